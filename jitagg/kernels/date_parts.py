"""One part of each local time, such as its hour."""

from __future__ import annotations

from jitagg.kernels.calendar import DAY, date_of, first_day, weekday_of
from jitagg.kernels.jit import Array, helper, kernel, u64

MINUTE, HOUR, WEEKDAY, DAY_OF_MONTH, DAY_OF_YEAR, WEEK, MONTH, QUARTER, YEAR = range(9)


@helper
def _part_of_date(days: int, part: int) -> int:
    if part == WEEK:
        days += 4 - weekday_of(days)  # an ISO week belongs to the year of its Thursday
    year, month, day = date_of(days)
    if part == WEEK:
        return (days - first_day(year, 1)) // 7 + 1
    if part == DAY_OF_YEAR:
        return days - first_day(year, 1) + 1
    if part == QUARTER:
        return (month + 2) // 3
    return day if part == DAY_OF_MONTH else month if part == MONTH else year


@kernel
def find_parts(local_times: Array, part: int, out: Array) -> None:
    for i in range(len(local_times)):
        time = local_times[u64(i)]
        if part == MINUTE:
            out[u64(i)] = time // 60_000 % 60
        elif part == HOUR:
            out[u64(i)] = time // 3_600_000 % 24
        elif part == WEEKDAY:
            out[u64(i)] = weekday_of(time // DAY) - 1
        else:
            out[u64(i)] = _part_of_date(time // DAY, part)
