"""Read texts by a compiled date pattern. Each helper returns where it ended, or `_FAILED`, and what it read."""

from __future__ import annotations

import numpy as np

from jitagg.kernels import date_tokens as t
from jitagg.kernels.calendar import DAY, date_of, first_day, weekday_of
from jitagg.kernels.jit import Array, helper, kernel, u64

_FAILED = -1
_LAST_YEAR = 292_000_000  # as far as int64 milliseconds go
_BEFORE_TIME = tuple(b"T ")
_UTC, _GMT = (int.from_bytes(name) for name in (b"UTC", b"GMT"))


@helper
def _peek(text: Array, at: int, end: int) -> int:
    return int(text[u64(at)]) if at < end else -1


@helper
def _digits(text: Array, at: int, end: int, least: int, most: int) -> tuple[int, int]:
    start, value, end = at, 0, min(end, at + most)
    while at < end and t.ZERO <= text[u64(at)] <= t.ZERO + 9:
        value = 10 * value + (text[u64(at)] - t.ZERO)
        at += 1
    return at if at - start >= least else _FAILED, value


@helper
def _number(text: Array, at: int, end: int, is_year: bool, least: int, most: int, spared: int) -> tuple[int, int]:
    """A year may have a sign, and one of four digits or more needs a sign to be longer than that."""
    sign = _peek(text, at, end) if is_year else 0
    if sign == t.MINUS or (sign == t.PLUS and least >= 4):
        at += 1
    elif is_year and least >= 4:
        most = least
    if spared:
        most = min(most, max(least, _digits(text, at, end, 0, most + spared)[0] - at - spared))
    stop, value = _digits(text, at, end, least, most)
    if sign == t.MINUS and stop == end and stop - at > 4:  # a lone -86400000 is the day before 1970, and no year
        return _FAILED, 0
    return stop, -value if sign == t.MINUS else value


@helper
def _fraction(text: Array, at: int, end: int, least: int, most: int) -> tuple[int, int]:
    stop, value = _digits(text, at, end, least, most)
    return stop, value * t.TENS[u64(9 - max(stop - at, 0))]


@helper
def _word(text: Array, at: int, end: int, first: int, stop: int) -> tuple[int, int]:
    for word in range(first, stop):
        size = 0
        while t.WORDS[u64(word), u64(size)] and t.WORDS[u64(word), u64(size)] == _peek(text, at + size, end):
            size += 1
        if t.WORDS[u64(word), u64(size)] == 0:
            return at + size, word - first
        if size >= t.SHORT:
            return at + t.SHORT, word - first
    return _FAILED, 0


@helper
def _offset(text: Array, at: int, end: int, flags: int, least: int, most: int) -> tuple[int, int]:
    if flags & t.ZULU and _peek(text, at, end) == t.LETTER_Z:
        return at + 1, 0
    named = False
    if flags & t.ANY_STYLE:
        name = _peek(text, at, end) << 16 | _peek(text, at + 1, end) << 8 | _peek(text, at + 2, end)
        named, least, most = name in (_UTC, _GMT), 1, 3
        at += 3 * named
    sign = _peek(text, at, end)
    if sign != t.PLUS and sign != t.MINUS:
        return at if named else _FAILED, 0
    at, seconds = at + 1, 0
    for part in range(most):
        colon = part > 0 and _peek(text, at, end) == t.COLON
        stop, value = _digits(text, at + colon, end, 2, 2)
        if stop == _FAILED or value > 59 or (part and not flags & t.ANY_STYLE and colon != bool(flags & t.COLONS)):
            at = _FAILED if part < least else at
            break
        at, seconds = stop, seconds + value * (3600 if part == 0 else 60 if part == 1 else 1)
    return at if seconds <= 18 * 3600 else _FAILED, 1000 * (-seconds if sign == t.MINUS else seconds)


@helper
def _epoch(text: Array, at: int, end: int, unit: int, round_up: bool) -> tuple[int, int, int]:
    """Milliseconds, and nanoseconds to add to them."""
    sign = -1 if _peek(text, at, end) == t.MINUS else 1
    at, whole = _digits(text, at + (sign < 0), end, 1, 18 if unit == 1 else 15)
    nanos = unit * 1_000_000 - 1 if round_up else 0
    if at != _FAILED and _peek(text, at, end) == t.POINT:
        at, part = _fraction(text, at + 1, end, 1, 9)
        nanos = sign * (part * unit // 1000)
    return at, sign * whole * unit, nanos


@helper
def _field(fields: Array, seen: int, field: int, default: int) -> int:
    return fields[u64(field)] if seen >> field & 1 else default


@helper
def _is_day(year: int, month: int, day: int) -> bool:
    leap = year & 3 == 0 and (year % 100 != 0 or year % 400 == 0)
    return 1 <= month <= 12 and 1 <= day <= (28 + leap if month == 2 else 30 + (month + (month >> 3)) % 2)


@helper
def _date(fields: Array, seen: int) -> tuple[bool, int]:
    """Whether the fields name a real day, and its number."""
    year = _field(fields, seen, t.YEAR_OF_ERA, 2000 + fields[t.SHORT_YEAR] if seen >> t.SHORT_YEAR & 1 else 1970)
    year = _field(fields, seen, t.YEAR, year if _field(fields, seen, t.ERA, 1) else 1 - year)
    year = _field(fields, seen, t.WEEK_YEAR, 2000 + _field(fields, seen, t.SHORT_WEEK_YEAR, year - 2000))
    weekday = _field(fields, seen, t.WEEKDAY, 1)
    if seen >> t.DAY_OF_YEAR & 1:
        days = first_day(year, 1) + fields[t.DAY_OF_YEAR] - 1
        real = date_of(days)[0] == year
    elif seen & (1 << t.WEEK | 1 << t.WEEK_YEAR | 1 << t.SHORT_WEEK_YEAR) and not seen >> t.MONTH & 1:
        fourth = first_day(year, 1) + 3  # always in week 1
        monday = fourth + 1 - weekday_of(fourth) + 7 * (_field(fields, seen, t.WEEK, 1) - 1)
        days, real = monday + weekday - 1, date_of(monday + 3)[0] == year
    else:
        month = _field(fields, seen, t.MONTH, 3 * _field(fields, seen, t.QUARTER, 1) - 2)
        day = _field(fields, seen, t.DAY_OF_MONTH, 1)
        days = first_day(year, month) + day - 1
        real = _is_day(year, month, day)
    if seen >> t.WEEKDAY & 1 and seen & ((1 << t.ERA) - 1) and seen & (1 << t.DAY_OF_MONTH | 1 << t.WEEK):
        real &= weekday == weekday_of(days)
    return real and abs(year) <= _LAST_YEAR, days


@helper
def _time(fields: Array, seen: int, round_up: bool) -> tuple[bool, int]:
    """Whether the fields name a real time of day, and its nanoseconds."""
    hour, real = 23 * round_up, True
    if seen & (1 << t.HOUR_TO_11 | 1 << t.HOUR_TO_12):
        hour = _field(fields, seen, t.HOUR_TO_11, fields[t.HOUR_TO_12])
        real = hour < 12 if seen >> t.HOUR_TO_11 & 1 else 1 <= hour <= 12
        hour = hour % 12 + 12 * _field(fields, seen, t.HALF_DAY, 0)
    elif seen >> t.HOUR_TO_24 & 1:
        real, hour = 1 <= fields[t.HOUR_TO_24] <= 24, fields[t.HOUR_TO_24] % 24
    hour, minute = _field(fields, seen, t.HOUR, hour), _field(fields, seen, t.MINUTE, 59 * round_up)
    second, nano = _field(fields, seen, t.SECOND, 59 * round_up), _field(fields, seen, t.NANO, 999_999_999 * round_up)
    milli = _field(fields, seen, t.MILLI_OF_DAY, ((hour * 60 + minute) * 60 + second) * 1000 + nano // 1_000_000)
    return real and milli < DAY and minute < 60 and second < 60, milli * 1_000_000 + nano % 1_000_000


@helper
def _pair(text: Array, at: int) -> int:
    """Two digits, or else a number too large for any field."""
    tens, ones = u64(text[u64(at)]) - u64(t.ZERO), u64(text[u64(at + 1)]) - u64(t.ZERO)
    return int(np.int64(u64(10) * tens + ones)) if max(tens, ones) < u64(10) else 10_000


@helper
def _iso(text: Array, at: int, end: int) -> tuple[bool, int, int, bool]:
    """The shortcut for a date and time to the second or finer: whether it applies, and the three results."""
    if end - at < 19:
        return False, 0, 0, False
    year, month, day = 100 * _pair(text, at) + _pair(text, at + 2), _pair(text, at + 5), _pair(text, at + 8)
    hour, minute, second = _pair(text, at + 11), _pair(text, at + 14), _pair(text, at + 17)
    days = first_day(year, month) + day - 1
    real = year < 10_000 and _is_day(year, month, day) and hour < 24 and minute < 60 and second < 60
    real &= text[u64(at + 4)] == text[u64(at + 7)] == t.MINUS and text[u64(at + 13)] == text[u64(at + 16)] == t.COLON
    real &= text[u64(at + 10)] in _BEFORE_TIME
    at, nanos, offset = at + 19, 0, 0
    if _peek(text, at, end) == t.POINT:
        at, nanos = _fraction(text, at + 1, end, 1, 9)
    local = at == end
    if at != _FAILED and not local:
        at, offset = _offset(text, at, end, t.ZULU | t.COLONS, 2, 2)
    millis = days * DAY + ((hour * 60 + minute) * 60 + second) * 1000 + nanos // 1_000_000 - offset
    return real and at == end, millis, nanos % 1_000_000, local


@kernel
def read_dates(
    program: Array, text: Array, ends: Array, round_up: bool, millis: Array, nanos: Array, local: Array
) -> int:
    """Give each text's milliseconds, the nanoseconds past them, and whether they are on a local clock.

    `ends` are Arrow offsets. Returns the index of the first text that cannot be read, or -1.
    """
    fields = np.zeros(t.FIELDS, np.int64)
    sections = np.empty((len(program), 3), np.int64)
    has_shortcut = program[0, 0] == t.ISO
    for i in range(len(millis)):
        at, end = ends[u64(i)], ends[u64(i + 1)]
        if has_shortcut and not round_up:
            done, millis[u64(i)], nanos[u64(i)], local[u64(i)] = _iso(text, at, end)
            if done:
                continue
        row, depth, seen = int(has_shortcut), 0, 0  # `seen` has a bit for each field
        while True:
            if row == len(program):
                return i
            operation, subject = program[u64(row), 0], program[u64(row), 1]
            least, most, extra = program[u64(row), 2], program[u64(row), 3], program[u64(row), 4]
            row += 1
            field, value = -1, 0
            if operation == t.LITERAL:
                at = at + 1 if _peek(text, at, end) in (subject, extra) else _FAILED
            elif operation == t.NUMBER or operation == t.LOOSE_NUMBER:
                field, least = subject, least if operation == t.NUMBER else 1
                at, value = _number(text, at, end, subject <= t.WEEK_YEAR, least, most, extra)
            elif operation == t.OPEN:
                sections[u64(depth), 0], sections[u64(depth), 1], sections[u64(depth), 2] = subject, at, seen
                depth += 1
            elif operation == t.CLOSE:
                depth -= 1
            elif operation == t.FRACTION:
                field, (at, value) = t.NANO, _fraction(text, at, end, least, most)
            elif operation == t.OFFSET or operation == t.ZONE:
                field, (at, value) = t.UTC_OFFSET, _offset(text, at, end, subject, least, most)
            elif operation == t.WORD:
                at, value = _word(text, at, end, least, most)
                field, value = subject, value + extra
            elif operation == t.EPOCH:
                field, (at, value, fields[t.NANO]) = t.EPOCH_MILLI, _epoch(text, at, end, subject, round_up)
            else:
                real, whole, part = at == end, fields[t.EPOCH_MILLI], fields[t.NANO]
                if real and not seen >> t.EPOCH_MILLI & 1:
                    (real_date, days), (real_time, part) = _date(fields, seen), _time(fields, seen, round_up)
                    real, whole = real_date and real_time, days * DAY - _field(fields, seen, t.UTC_OFFSET, 0)
                if real:
                    millis[u64(i)], nanos[u64(i)] = whole + part // 1_000_000, part % 1_000_000
                    local[u64(i)] = seen & (1 << t.UTC_OFFSET | 1 << t.EPOCH_MILLI) == 0
                    break
                at = _FAILED
            if at == _FAILED:
                depth -= 1
                row, at, seen = sections[u64(depth), 0], sections[u64(depth), 1], sections[u64(depth), 2]
            elif field >= 0:
                fields[u64(field)], seen = value, seen | 1 << field
    return -1
