"""The buckets of a date histogram, in milliseconds since 1970."""

from __future__ import annotations

import re

import numpy as np

from jitagg.common.errors import JitaggError, suggestion
from jitagg.kernels.calendar import CYCLE, DAY
from jitagg.kernels.date_buckets import CLOCK, DATES, FARTHEST, FIXED, floor_times, walk_buckets
from jitagg.kernels.jit import Array
from jitagg.segments.dates.zones import Zone, zone_named
from jitagg.segments.docs import take
from jitagg.segments.edges import MANY_VALUES, Edges

_YEAR = CYCLE // 400
_MONDAY = 4 * DAY
_LONGEST = 2**58
_UNITS = {  # the rule at clock changes, months, mean length and origin
    ("second", "1s"): (CLOCK, 0, 1000, 0),
    ("minute", "1m"): (CLOCK, 0, 60_000, 0),
    ("hour", "1h"): (CLOCK, 0, 3_600_000, 0),
    ("day", "1d"): (DATES, 0, DAY, 0),
    ("week", "1w"): (DATES, 0, 7 * DAY, _MONDAY),
    ("month", "1M"): (DATES, 1, _YEAR // 12, 0),
    ("quarter", "1q"): (DATES, 3, _YEAR // 4, 0),
    ("year", "1y"): (DATES, 12, _YEAR, 0),
}
_CALENDAR = {name: unit for names, unit in _UNITS.items() for name in names}
_NANOS = {"nanos": 1, "micros": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9, "d": DAY * 10**6}
_DURATION = re.compile(r"\s*([+-]?\d{1,19})\s*((?i:nanos|micros|ms|s|h|d)|m)\s*", re.ASCII)


def duration_nanos(text: str) -> int:
    if text in ("0", "+0", "-0"):
        return 0
    if match := _DURATION.fullmatch(text):
        return int(match[1]) * _NANOS[match[2].lower()]
    raise JitaggError(f"cannot read [{text}] as a length of time: expected a whole number and one of ms, s, m, h or d")


def parse_duration(text: str) -> int:
    """The whole milliseconds of `90m`, `-1d` or `+6h`."""
    nanos = duration_nanos(text)
    return nanos // 10**6 if nanos >= 0 else -(-nanos // 10**6)


class Rounding:
    """Gives each instant the key of its bucket."""

    def __init__(self, unit: tuple[int, int, int, int], zone: Zone, shift: int) -> None:
        _, months, self._length, origin = unit
        self.zone, self.shift = zone, shift
        self.step = None if months or zone.fixed_offset is None else self._length
        """The length of every bucket, if all are equally long."""
        self._grid = (*unit, shift)
        self._phase = (origin + shift - (zone.fixed_offset or 0)) % self._length
        self._reach = 2 * self._length + abs(shift)

    @classmethod
    def parse(
        cls,
        *,
        calendar_interval: str | None = None,
        fixed_interval: str | None = None,
        interval: str | float | None = None,
        time_zone: str | None = None,
        offset: str | float | None = None,
    ) -> Rounding:
        """From the options of a request. A number as `interval` or `offset` is milliseconds."""
        given = [option for option in (calendar_interval, fixed_interval, interval) if option is not None]
        if len(given) != 1:
            raise JitaggError("exactly one of [calendar_interval], [fixed_interval] and [interval] is required")
        if fixed_interval is None and given[0] in _CALENDAR:
            unit = _CALENDAR[str(given[0])]
        elif calendar_interval is not None:
            raise JitaggError(
                f"[{calendar_interval}] is not a single calendar unit (multiples need [fixed_interval])"
                + suggestion(calendar_interval, _CALENDAR)
            )
        else:
            unit = (FIXED, 0, _milliseconds(given[0]), 0)
            if unit[2] < 1:
                raise JitaggError(f"the interval [{given[0]}] must be at least 1ms")
        return cls(unit, zone_named(time_zone), _milliseconds(offset or 0))

    def floor(self, instants: Array) -> Array:
        instants = np.ascontiguousarray(instants, np.int64)
        if self.step is not None:
            return (instants - self._phase) // self.step * self.step + self._phase
        if len(instants) > MANY_VALUES and (edges := self._few_edges(instants)) is not None:
            return take(np.append(0, edges), Edges(edges, len(edges)).bins(instants))
        keys = np.empty(len(instants), np.int64)
        floor_times(self.zone.table_around(instants, self._reach), self._grid, instants, keys)
        return keys

    def count(self, first: int, last: int) -> int:
        """No fewer than the buckets from that of `first` to that of `last`, and exact if there is a `step`."""
        first, last = int(first), int(last)
        if self.step is not None:
            return (last - self._phase) // self.step - (first - self._phase) // self.step + 1
        count = (last - first) // self._length + 3
        # A fixed interval starts twice when the clock goes back over its start.
        return count + min(count, 2 * (last - first) // _YEAR + 2) if self._grid[0] == FIXED else count

    def edges(self, first: int, last: int) -> Array:
        """The ascending keys of all instants from `first` to `last`, and then the next key."""
        first, last = _within_reach(first), _within_reach(last)
        if self.step is not None:
            start = first - (first - self._phase) % self.step
            return start + self.step * np.arange(self.count(first, last) + 1, dtype=np.int64)
        size = max(self.count(first, last), 0) + 1
        while True:
            keys = np.empty(size, np.int64)
            size, monotone = self._walk(first, last, keys)
            if size <= len(keys):
                return keys[:size] if monotone else np.unique(keys[:size])

    def monotone(self, first: int, last: int) -> bool:
        """Whether each instant from `first` to `last` has the last edge at or before it as its key."""
        if self.zone.fixed_offset is not None:
            return True
        return self._walk(_within_reach(first), _within_reach(last), np.empty(0, np.int64))[1]

    def _few_edges(self, instants: Array) -> Array | None:
        """Their edges, if those are far fewer than they are, and tell each one's key."""
        first, last = int(instants.min()), int(instants.max())
        are_few = max(-first, last) < FARTHEST and 8 * self.count(first, last) < len(instants)
        return self.edges(first, last) if are_few and self.monotone(first, last) else None

    def _walk(self, first: int, last: int, keys: Array) -> tuple[int, bool]:
        return walk_buckets(self.zone.table(first - self._reach, last + self._reach), self._grid, first, last, keys)


def _milliseconds(length: str | float) -> int:
    millis = parse_duration(length) if isinstance(length, str) else length
    if not abs(millis) <= _LONGEST:
        raise JitaggError(f"[{length}] is longer than the limit of {_LONGEST}ms")
    return int(millis)


def _within_reach(instant: int) -> int:
    if abs(int(instant)) > FARTHEST:
        raise JitaggError(f"the date [{instant}] is too far from 1970 to be put in a bucket")
    return int(instant)
