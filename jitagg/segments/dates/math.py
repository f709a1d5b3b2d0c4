"""Date math, such as `now-1d/d` and `2024-01-01||+1M/M`, in nanoseconds since 1970."""

from __future__ import annotations

import re

import numpy as np

from jitagg.kernels.calendar import DAY, date_of, first_day, weekday_of
from jitagg.kernels.date_buckets import FARTHEST
from jitagg.segments.dates.formats import NANOS_PER_MS, DateError, DateFormat
from jitagg.segments.dates.zones import Zone, zone_named

MAX_EXPRESSION_LENGTH = 1000
_STEP = re.compile(r"(?:/1?|([+-])(\d{0,10}))([yMwdhHms])", re.ASCII)
_MONTHS = {"y": 12, "M": 1}
_DAYS = {"w": 7, "d": 1}
_ELAPSED = {"h": 3_600_000, "H": 3_600_000, "m": 60_000, "s": 1000}


def evaluate(text: str, format: DateFormat, *, now: int, zone: str | None = None, round_up: bool = False) -> int:
    """A date, with or without math. `round_up` takes the last nanosecond of a rounding, or of a lone date's time."""
    if len(text) > MAX_EXPRESSION_LENGTH:
        raise DateError(f"a date with its math may have {MAX_EXPRESSION_LENGTH} characters, not {len(text)}")
    if text.startswith("now"):
        start, steps = now, text[3:]
    else:
        anchor, bars, steps = text.partition("||")
        start = format.parse_one(anchor, zone, round_up and not bars)
    (time, nanos), clock, at = divmod(start, NANOS_PER_MS), zone_named(zone), 0
    while at < len(steps):
        if not (step := _STEP.match(steps, at)):
            raise DateError(
                f"cannot read the date math [{text}] at [{steps[at:]}]: "
                "expected steps such as +1d, -2h or /M, in the units y, M, w, d, h, H, m and s"
            )
        sign, digits, unit = step.groups()
        if sign:
            time = _add(time, int(sign + (digits or "1")), unit, clock)
        elif round_up:
            time, nanos = _add(_floor(time, unit, clock), 1, unit, clock), NANOS_PER_MS - 1
            time = (time if unit in _ELAPSED else _floor(time, unit, clock)) - 1  # the day may have begun after 00:00
        else:
            time, nanos = _floor(time, unit, clock), 0
        at = step.end()
    return time * NANOS_PER_MS + nanos


def _add(time: int, count: int, unit: str, zone: Zone) -> int:
    if unit in _ELAPSED:
        return time + count * _ELAPSED[unit]
    offset = _offset(time, zone)
    days, milli = divmod(time + offset, DAY)
    if unit in _DAYS:
        days += count * _DAYS[unit]
    else:
        year, month, day = date_of(days)
        month += count * _MONTHS[unit]
        days = min(first_day(year, month) + day, first_day(year, month + 1)) - 1
    return _instant(days * DAY + milli, offset, zone)


def _floor(time: int, unit: str, zone: Zone) -> int:
    offset = _offset(time, zone)
    local = time + offset
    if unit in _ELAPSED:
        return _instant(local - local % _ELAPSED[unit], offset, zone)
    days = local // DAY
    if unit in _MONTHS:
        year, month, _ = date_of(days)
        days = first_day(year, month if unit == "M" else 1)
    elif unit == "w":
        days -= weekday_of(days) - 1
    return _instant(days * DAY, offset, zone)


def _offset(time: int, zone: Zone) -> int:
    if abs(time) > FARTHEST:
        raise DateError("the date math goes beyond 146 million years from 1970")
    return zone.offsets_at(np.array([time])).item() if zone.fixed_offset is None else zone.fixed_offset


def _instant(local: int, offset: int, zone: Zone) -> int:
    """The instant of a local time: with `offset` if that is in force then, so a repeated hour keeps its side."""
    return local - offset if _offset(local - offset, zone) == offset else zone.to_utc(np.array([local])).item()
