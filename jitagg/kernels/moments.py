"""Everything that `extended_stats` needs of some doubles, in one pass."""

from __future__ import annotations

from typing import Any

from jitagg.kernels.intrinsics import add_at
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import eight, read_ahead

SUM, COUNT, DISTANCES, SQUARES, NANS = 0, 1, 2, 3, 5
WIDTH = 8
"""Of a row of sums. NaNs go to its second half, where only their count means anything."""
LEAST, GREATEST, CENTRE = range(3)
MARKS = 4
"""The width of a row of marks, which start as infinity, its negative and NaN."""


@helper
def _add(bucket: Any, row: Any, value: float, sums: Array, marks: Array) -> None:
    at = u64(bucket) * u64(MARKS)
    least, greatest, centre = marks[at + u64(LEAST)], marks[at + u64(GREATEST)], marks[at + u64(CENTRE)]
    if (value < least) | (value > greatest):
        centre = centre if centre == centre else value
        marks[at + u64(LEAST)], marks[at + u64(GREATEST)] = min(least, value), max(greatest, value)
        marks[at + u64(CENTRE)] = centre
    distance = value - centre
    add_at(sums, row + u64(WIDTH // 2) * u64(value != value), (value, 1.0, distance, distance * distance))


@kernel
def add_moments(ords: Array, values: Array, sums: Array, lanes: int, marks: Array) -> None:
    """Distances are from a bucket's first value: their squares keep the variance that a large mean would drown."""
    whole, stride, lane_step = len(ords) // 8, u64(WIDTH * lanes), u64(WIDTH if lanes > 1 else 0)
    for group in range(whole):
        i = u64(8 * group)
        read_ahead(values, i)
        buckets, items = eight(ords, i), eight(values, i)
        for lane in range(8):
            _add(buckets[lane], u64(buckets[lane]) * stride + u64(lane) * lane_step, items[lane], sums, marks)
    for rest in range(8 * whole, len(ords)):
        _add(ords[rest], u64(ords[rest]) * stride, values[rest], sums, marks)
