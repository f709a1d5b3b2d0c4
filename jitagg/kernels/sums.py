"""Counts and sums. A bucket's accumulators lie side by side in one row, and one instruction adds to them all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jitagg.kernels.intrinsics import add_at, prefetch
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import AHEAD, CACHED_BYTES, eight, read_ahead

LANES = 8
"""With few buckets each add waits for the one before it, so each bucket gets several rows, taken in turn."""


class Adder(NamedTuple):
    """Kernels that add into a flat table with `width` accumulators to a row."""

    width: int
    dtype: Any
    scattered: Any
    """`(ords, values, table, lanes)`, where a bucket has `lanes` rows: 1 or `LANES`."""
    in_runs: Any
    """`(ends, ords, values, table)`, where run `i` stops at `ends[i]` and belongs to `ords[i]`."""


def adder(width: int, dtype: Any, quicker: Any = None) -> Callable[[Callable[[Any], tuple[Any, ...]]], Adder]:
    """Make the kernels from a function that gives a value's four addends, of which the first `width` count.

    `quicker(table, row, value)` may add one value to a row in fewer instructions.
    """

    def build(addends: Callable[[Any], tuple[Any, ...]]) -> Adder:
        helper(addends)
        add = helper(quicker or (lambda table, row, value: add_at(table, row, addends(value)[:width])))

        def scattered(ords: Array, values: Array, table: Array, lanes: int) -> None:
            whole, stride = len(ords) // 8, u64(width * lanes)
            lane_step = u64(width if lanes > 1 else 0)
            far = whole - AHEAD // 8 if table.nbytes > CACHED_BYTES else 0
            for group in range(whole):
                i = u64(8 * group)
                if group < far:
                    for bucket in eight(ords, i + u64(AHEAD)):
                        prefetch(table, u64(bucket) * stride)
                read_ahead(values, i)
                buckets, items = eight(ords, i), eight(values, i)
                for lane in range(LANES):
                    add(table, u64(buckets[lane]) * stride + u64(lane) * lane_step, items[lane])
            for rest in range(8 * whole, len(ords)):
                add(table, u64(ords[rest]) * stride, values[rest])

        def in_runs(ends: Array, ords: Array, values: Array, table: Array) -> None:
            start = 0
            for run in range(len(ends)):
                a = b = c = d = dtype(0)
                for i in range(start, ends[run]):
                    more = addends(values[u64(i)])
                    a, b, c, d = a + more[0], b + more[1], c + more[2], d + more[3]
                add_at(table, u64(ords[run]) * u64(width), (a, b, c, d)[:width])
                start = ends[run]

        in_any_order = {"reassoc"}  # lets the run's sums vectorize, and still honours NaN and infinity
        return Adder(
            width, dtype, kernel(scattered, around=addends), kernel(in_runs, around=addends, fastmath=in_any_order)
        )

    return build


@adder(1, np.uint32)
def count(value: Any) -> tuple[int, ...]:
    """Entries, whatever they hold."""
    return 1, 0, 0, 0


@adder(2, np.int64)
def add_entries(value: Any) -> tuple[int, ...]:
    """As `count`, in 64 bits and in the place where the others have their counts."""
    return 0, 1, 0, 0


@adder(2, np.int64)
def add_narrow(value: Any) -> tuple[Any, ...]:
    """Sum and count of integers of up to 32 bits."""
    return np.int64(value), 1, 0, 0


@adder(4, np.int64)
def add_wide(value: Any) -> tuple[Any, ...]:
    """Sum of the low halves, count, and sum of the high halves of 64-bit integers, none of which can overflow."""
    return np.int64(np.uint32(value)), 1, np.int64(value >> np.uint8(32)), 0


def _set_nan_aside(table: Array, row: Any, value: float) -> None:
    add_at(table, row + u64(2) * u64(value != value), (value, 1.0))


@adder(4, np.float64, _set_nan_aside)
def add_floats(value: float) -> tuple[float, ...]:
    """Sum and count of the doubles that are not NaN, a column that means nothing, and the count of NaNs."""
    present = value == value
    return value if present else 0.0, 1.0 if present else 0.0, 0.0, 0.0 if present else 1.0


@adder(2, np.float64)
def add_pairs(value: complex) -> tuple[float, ...]:
    """Sums of two numbers, given as the parts of one."""
    return value.real, value.imag, 0.0, 0.0


@kernel
def weigh(values: Array, weights: Array, out: Array) -> None:
    """Each value times its weight, and that weight, side by side; zeros where either is NaN."""
    for i in range(len(values)):
        product, present = values[i] * weights[i], (values[i] == values[i]) & (weights[i] == weights[i])
        out[2 * i], out[2 * i + 1] = product if product == product else 0.0, weights[i] if present else 0.0


@kernel
def fold_lanes(lanes: Array, width: int, table: Array) -> None:
    """Add each bucket's `LANES` rows to its row of `table`, and clear them."""
    for bucket in range(len(lanes) // (LANES * width)):
        for lane in range(LANES):
            for column in range(width):
                at = u64((bucket * LANES + lane) * width + column)
                table[u64(bucket * width + column)] += lanes[at]
                lanes[at] = 0
