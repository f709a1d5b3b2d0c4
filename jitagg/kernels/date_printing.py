"""Print instants by a compiled date pattern. Each helper writes at `at`, and returns where it ended."""

from __future__ import annotations

import numpy as np

from jitagg.kernels import date_tokens as t
from jitagg.kernels.calendar import DAY, date_of, first_day, period_at, weekday_of
from jitagg.kernels.jit import Array, helper, kernel, u64


@helper
def _byte(out: Array, at: int, byte: int) -> int:
    out[u64(at)] = byte
    return at + 1


@helper
def _text(out: Array, at: int, text: Array) -> int:
    for place in range(len(text)):
        at = _byte(out, at, text[u64(place)])
    return at


@helper
def _digits(out: Array, at: int, value: int, width: int) -> int:
    while width < 19 and value >= t.TENS[u64(width)]:
        width += 1
    rest = u64(value)
    for place in range(at + width - 1, at - 1, -1):
        out[u64(place)] = u64(t.ZERO) + rest % u64(10)
        rest //= u64(10)
    return at + width


@helper
def _fraction(out: Array, at: int, nanos: int, least: int, most: int) -> int:
    end = _digits(out, at, nanos // t.TENS[u64(9 - most)], most)
    while end > at + least and out[u64(end - 1)] == t.ZERO:
        end -= 1
    return end


@helper
def _offset(out: Array, at: int, seconds: int, flags: int, least: int, most: int) -> int:
    if seconds == 0 and flags & t.ZULU:
        return _byte(out, at, t.LETTER_Z)
    at = _byte(out, at, t.MINUS if seconds < 0 else t.PLUS)
    rest, size = abs(seconds), 3600
    for part in range(most):
        if part < least or rest >= size or (rest and part + 1 < most):
            at = _byte(out, at, t.COLON) if part and flags & t.COLONS else at
            at = _digits(out, at, rest // size, 2)
        rest, size = rest % size, size // 60
    return at


@helper
def _epoch(out: Array, at: int, millis: int, nanos: int, unit: int) -> int:
    whole, part = millis // unit, (millis % unit * 1_000_000 + nanos) * (1000 // unit)
    if whole < 0:
        at = _byte(out, at, t.MINUS)
        whole, part = -(whole + (part > 0)), -part % 1_000_000_000
    at = _digits(out, at, whole, 1)
    return _fraction(out, _byte(out, at, t.POINT), part, 1, 9) if part else at


@helper
def _split(fields: Array, days: int, milli: int) -> None:
    year, month, day = date_of(days)
    thursday = days + 4 - weekday_of(days)  # a week belongs to the year of its Thursday
    week_year = date_of(thursday)[0]
    hour, year_of_era = milli // 3_600_000, year if year > 0 else 1 - year
    fields[t.YEAR], fields[t.YEAR_OF_ERA], fields[t.SHORT_YEAR] = year, year_of_era, year_of_era % 100
    fields[t.WEEK_YEAR], fields[t.SHORT_WEEK_YEAR], fields[t.ERA] = week_year, abs(week_year) % 100, year > 0
    fields[t.QUARTER], fields[t.MONTH], fields[t.DAY_OF_MONTH] = (month + 2) // 3, month, day
    fields[t.WEEK], fields[t.WEEKDAY] = (thursday - first_day(week_year, 1)) // 7 + 1, weekday_of(days)
    fields[t.DAY_OF_YEAR], fields[t.HALF_DAY], fields[t.HOUR] = days - first_day(year, 1) + 1, hour // 12, hour
    fields[t.HOUR_TO_24], fields[t.HOUR_TO_11] = (hour + 23) % 24 + 1, hour % 12
    fields[t.HOUR_TO_12], fields[t.MILLI_OF_DAY] = (hour + 11) % 12 + 1, milli
    fields[t.MINUTE], fields[t.SECOND] = milli // 60_000 % 60, milli // 1000 % 60


@kernel
def print_dates(
    program: Array,
    zone: Array,
    zone_name: Array,
    is_region: bool,
    ticks: Array,
    ticks_per_ms: int,
    out: Array,
    ends: Array,
) -> None:
    """Write the texts one after another, with their Arrow offsets in `ends`."""
    fields = np.empty(t.FIELDS, np.int64)
    at = ends[0] = 0
    for i in range(len(ticks)):
        millis, rest = divmod(ticks[u64(i)], ticks_per_ms)
        nanos, offset = rest * (1_000_000 // ticks_per_ms), period_at(zone, millis)[2]
        carry, milli = divmod(millis % DAY + offset, DAY)
        _split(fields, millis // DAY + carry, milli)
        fields[t.NANO] = milli % 1000 * 1_000_000 + nanos
        for row in range(len(program)):
            operation, subject = program[u64(row), 0], program[u64(row), 1]
            least, most, extra = program[u64(row), 2], program[u64(row), 3], program[u64(row), 4]
            if operation == t.LITERAL:
                at = _byte(out, at, subject)
            elif operation == t.NUMBER or operation == t.LOOSE_NUMBER:
                value = fields[u64(subject)]
                if value < 0 or (subject <= t.WEEK_YEAR and least >= 4 and value >= t.TENS[u64(least)]):
                    at = _byte(out, at, t.MINUS if value < 0 else t.PLUS)
                at = _digits(out, at, abs(value), least)
            elif operation == t.FRACTION:
                at = _fraction(out, at, fields[t.NANO], subject, extra)
            elif operation == t.OFFSET:
                at = _offset(out, at, offset // 1000, subject, least, most)
            elif operation == t.EPOCH:
                at = _epoch(out, at, millis, nanos, subject)
            elif operation == t.WORD:
                for place in range(t.SHORT):
                    byte = t.WORDS[u64(least + fields[u64(subject)] - extra), u64(place)]
                    at = _byte(out, at, byte) if byte else at
            elif operation == t.ZONE:
                if extra and is_region:
                    at = _text(out, at, t.GMT)
                    at = _offset(out, at, offset // 1000, t.COLONS, 2, 3) if offset else at
                else:
                    at = _text(out, at, zone_name)
            elif operation == t.ACCEPT:
                break
        ends[u64(i + 1)] = at
