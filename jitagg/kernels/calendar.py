"""The proleptic Gregorian calendar and zone offsets, on milliseconds since 1970.

A zone is a table of two rows: the instants at which its periods start, ascending from `EARLIEST`, and their offsets.
"""

from __future__ import annotations

from jitagg.kernels.jit import Array, helper, kernel, u64

DAY = 86_400_000
CYCLE_DAYS = 146_097
"""Dates and weekdays repeat every 400 years, and so do the standing rules of every zone."""
CYCLE = CYCLE_DAYS * DAY
SETTLED = 47_482 * DAY
"""The year 2100, after which zones have standing rules only."""
EARLIEST, LATEST = -(2**63), 2**63 - 1
_MARCH_OF_YEAR_0 = -719_468


@helper
def date_of(days: int) -> tuple[int, int, int]:
    """Year, month and day. Years are counted from March here, which puts the leap day last."""
    century, quarters = divmod(4 * (days - _MARCH_OF_YEAR_0) + 3, CYCLE_DAYS)
    year, quarters = divmod(quarters | 3, 1461)
    month, fifths = divmod(5 * (quarters >> 2) + 2, 153)
    late = month >= 10
    return 100 * century + year + late, month + 3 - 12 * late, fifths // 5 + 1


@helper
def first_day(year: int, month: int) -> int:
    """The days from 1970 to the start of a month, which may lie outside 1 to 12."""
    year, month = divmod(12 * year + month - 3, 12)
    return _MARCH_OF_YEAR_0 + 365 * year + (year >> 2) - year // 100 + year // 400 + (153 * month + 2) // 5


@helper
def weekday_of(days: int) -> int:
    """1 for Monday to 7 for Sunday."""
    return (days + 3) % 7 + 1


@helper
def period_at(zone: Array, time: int) -> tuple[int, int, int]:
    """The start, end and offset of the period that holds an instant."""
    shift = (time - SETTLED) // CYCLE * CYCLE if time >= SETTLED + CYCLE else 0
    at, size = 0, zone.shape[1]
    while size > 1:
        half = size >> 1
        at += half if zone[0, u64(at + half)] <= time - shift else 0
        size -= half
    start = zone[0, u64(at)] + shift if at else EARLIEST
    end = min(zone[0, u64(at + 1)], LATEST - shift) + shift if at + 1 < zone.shape[1] else LATEST
    return start, end, zone[1, u64(at)]


@kernel
def find_offsets(zone: Array, times: Array, out: Array) -> None:
    for i in range(len(times)):
        out[u64(i)] = period_at(zone, times[u64(i)])[2]


@kernel
def find_instants(zone: Array, local_times: Array, out: Array) -> None:
    """A repeated local time is its first instant; a skipped one is read with the offset before the change."""
    for i in range(len(local_times)):
        local = local_times[u64(i)]
        _, end, offset = period_at(zone, max(local, EARLIEST + DAY) - DAY)
        while end != LATEST and local - offset >= end:
            start, end, following = period_at(zone, end)
            if local - following < start:
                break
            offset = following
        out[u64(i)] = local - offset
