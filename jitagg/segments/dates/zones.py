"""Time zones, as tables of their clock changes."""

from __future__ import annotations

import bisect
import datetime as dt
import functools
import re
import zoneinfo

import numpy as np

from jitagg.common.errors import JitaggError, suggestion
from jitagg.kernels.calendar import CYCLE, DAY, EARLIEST, SETTLED, find_instants, find_offsets
from jitagg.kernels.jit import Array
from jitagg.segments.docs import take
from jitagg.segments.edges import MANY_VALUES, Edges

_OFFSET = re.compile(r"(UTC|GMT|UT|)([+-])(?:(\d)|(\d\d)(?:(:?)([0-5]\d)(?:\5([0-5]\d))?)?)", re.ASCII)
_MS = dt.timedelta(milliseconds=1)
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_PROBE = 3 * DAY  # no zone's clock has changed twice within 95 hours
_STRETCH = 512 * _PROBE
"""Changes are found, and kept, for about four years at a time."""
_FIRST_STRETCH = -47_482 * DAY // _STRETCH  # 1840, before any zone's first change
_LAST_STRETCH = (SETTLED + CYCLE) // _STRETCH + 1


class Zone:
    """A zone. Instants, local times and offsets are all milliseconds."""

    def __init__(self, name: str, tzinfo: dt.tzinfo) -> None:
        self.name = name
        self.tzinfo = tzinfo
        offset = tzinfo.utcoffset(None)
        self.fixed_offset = None if offset is None else offset // _MS
        """The offset, if it never changes."""
        self._only_period = np.array([[EARLIEST], [self.fixed_offset or 0]], np.int64)

    def __reduce__(self) -> tuple[object, ...]:
        return zone_named, (self.name,)

    def table(self, first: int, last: int) -> Array:
        """The periods that kernels need from `first` to `last`, and for some days around."""
        if self.fixed_offset is not None:
            return self._only_period
        first, last = first - 7 * DAY, last + 7 * DAY
        if last >= SETTLED + CYCLE:  # later instants are looked up whole cycles earlier
            first = min(first, SETTLED - _STRETCH)
        low, high = (min(max(time // _STRETCH, _FIRST_STRETCH), _LAST_STRETCH) for time in (first, last))
        return _table(self.tzinfo, low, high)

    def table_around(self, times: Array, reach: int = 0) -> Array:
        if self.fixed_offset is not None or not len(times):
            return self._only_period
        return self.table(int(times.min()) - reach, int(times.max()) + reach)

    def offsets_at(self, instants: Array) -> Array:
        instants = np.ascontiguousarray(instants, np.int64)
        table = self.table_around(instants)
        if len(instants) > MANY_VALUES and instants.max() < SETTLED + CYCLE:
            return take(np.append(0, table[1]), Edges(table[0], table.shape[1]).bins(instants))
        out = np.empty(len(instants), np.int64)
        find_offsets(table, instants, out)
        return out

    def to_utc(self, local: Array) -> Array:
        """A repeated local time gives its first instant. A skipped one moves later by the length of the gap."""
        local, out = np.ascontiguousarray(local, np.int64), np.empty(len(local), np.int64)
        find_instants(self.table_around(local), local, out)
        return out


@functools.lru_cache(maxsize=1024)
def zone_named(name: str | None) -> Zone:
    """The zone of an IANA name, or of an offset such as `+05:30`, `-08` or `UTC+3`. None is UTC."""
    if name is None or name in ("Z", "UTC", "UT", "GMT"):
        return Zone(name or "Z", dt.UTC)
    if match := _OFFSET.fullmatch(name):
        prefix, sign, hour, hours, _, minutes, seconds = match.groups("")
        size = dt.timedelta(hours=int(hour or hours), minutes=int(minutes or 0), seconds=int(seconds or 0))
        if size > dt.timedelta(hours=18):
            raise JitaggError(f"the time zone [{name}] is more than 18 hours from UTC")
        tzinfo = dt.timezone(-size if sign == "-" else size)
        return Zone(prefix + str(tzinfo).removeprefix("UTC") or "Z", tzinfo)
    try:
        return Zone(name, zoneinfo.ZoneInfo(name))
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise JitaggError(f"unknown time zone [{name}]{suggestion(name, zoneinfo.available_timezones())}") from None


@functools.lru_cache(maxsize=256)
def _table(tzinfo: dt.tzinfo, low: int, high: int) -> Array:
    periods = [(EARLIEST, _offset_at(tzinfo, low * _STRETCH))]
    for stretch in range(low, high + 1):
        periods += _changes(tzinfo, stretch)
    return np.array(periods, np.int64).T.copy()


@functools.cache
def _changes(tzinfo: dt.tzinfo, stretch: int) -> list[tuple[int, int]]:
    """Each change's instant and new offset. `zoneinfo` lists none, so probe and bisect."""
    changes = []
    start = stretch * _STRETCH
    offset = _offset_at(tzinfo, start)
    for probe in range(start + _PROBE, start + _STRETCH + 1, _PROBE):
        if (following := _offset_at(tzinfo, probe)) != offset:
            seconds = range(probe - _PROBE, probe + 1, 1000)
            found = bisect.bisect_left(seconds, True, key=lambda time: _offset_at(tzinfo, time) == following)
            changes.append((seconds[found], offset := following))
    return changes


def _offset_at(tzinfo: dt.tzinfo, instant: int) -> int:
    offset = (_EPOCH + instant * _MS).astimezone(tzinfo).utcoffset()
    return offset // _MS if offset else 0
