"""Round instants down on a zone's local clock.

A grid is `(rule, months, length, origin, shift)`. Its local starts come every `months` months, or if that is 0, every
`length` milliseconds from `origin`. `shift` is elapsed time, taken off before rounding and added back after.
"""

from __future__ import annotations

from jitagg.kernels.calendar import DAY, EARLIEST, date_of, first_day, period_at
from jitagg.kernels.jit import Array, helper, kernel, u64

Grid = tuple[int, int, int, int, int]
DATES, CLOCK, FIXED = range(3)
"""The rules at a clock change: for calendar units of a day or more, for shorter ones, and for fixed intervals."""
FARTHEST = 2**62
"""Instants count as no farther than this from 1970, 146 million years, so that nothing overflows."""
_CLEAR = 3 * DAY  # no clock change moves a time this far


@helper
def _cell(grid: Grid, local: int) -> tuple[int, int]:
    """The local start and end around a local time."""
    _, months, length, origin, _ = grid
    if months == 0:
        start = local - (local - origin) % length
        return start, start + length
    year, month, _ = date_of(local // DAY)
    month -= (month - 1) % months
    return first_day(year, month) * DAY, first_day(year, month + months) * DAY


@helper
def _key(zone: Array, grid: Grid, local: int, change: int, offset: int) -> int:
    """The instant of a local start, as seen from the period that began at `change`."""
    rule, _, length, _, _ = grid
    while change != EARLIEST and local - change < DAY:
        if change - local > _CLEAR:
            change, _, offset = period_at(zone, local + 2 * DAY)
            continue
        earlier_change, _, earlier = period_at(zone, change - 1)
        if local >= change + max(offset, earlier):
            break
        if offset > earlier:  # the clock skipped ahead
            if rule == CLOCK:
                local = _cell(grid, change + earlier - 1)[0]
            elif local >= change + earlier:
                return change
        elif rule != DATES:
            if local >= change + offset or (rule == CLOCK and earlier - offset >= length):
                break
            if rule == FIXED:
                local = _cell(grid, change + earlier - 1)[0]
        change, offset = earlier_change, earlier
    return local - offset


@kernel
def floor_times(zone: Array, grid: Grid, times: Array, out: Array) -> None:
    shift = grid[4]
    low = high = key = 0  # neighbours often share a bucket
    for i in range(len(times)):
        time = min(max(times[u64(i)], -FARTHEST), FARTHEST) - shift
        if not low <= time < high:
            change, next_change, offset = period_at(zone, time)
            start, end = _cell(grid, time + offset)
            low, high = max(change, start - offset), min(next_change, end - offset)
            key = _key(zone, grid, start, change, offset) + shift
        out[u64(i)] = key


@kernel
def walk_buckets(zone: Array, grid: Grid, first: int, last: int, out: Array) -> tuple[int, bool]:
    """List each key met from `first` to `last`, and the next new one, as far as `out` has room.

    Returns their number, and whether each took over at its own instant, so that they ascend.
    """
    shift = grid[4]
    time, last = first - shift, last - shift
    count, latest, monotone = 0, EARLIEST, True
    while True:
        change, next_change, offset = period_at(zone, time)
        start, end = _cell(grid, time + offset)
        key = _key(zone, grid, start, change, offset)
        if key > last or (time <= last and key != latest):
            if count < len(out):
                out[u64(count)] = key + shift
            count += 1
            if key > last:
                return count, monotone
            monotone &= count == 1 or key == time
            latest = key
        settled = time + offset - start > _CLEAR
        time = min(next_change, end - offset)
        if settled:
            time = max(time, end - offset - _CLEAR)
