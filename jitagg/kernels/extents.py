"""Minimum, maximum and order of a stretch of a column, in one pass that vectorizes."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64


@kernel
def integer_extent(values: Array) -> tuple[Any, Any, int]:
    """The least and greatest of at least one value, and how often a value is below the one before."""
    low = high = values[0]
    descents = 0
    for i in range(len(values) - 1):
        value = values[u64(i + 1)]
        low, high = min(low, value), max(high, value)
        descents += value < values[u64(i)]
    return low, high, descents


@helper
def ordered_bits(bits: Any) -> Any:
    """Map a double's bits to an integer that sorts as the double does, or back again."""
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


@kernel
def float_extent(values: Array) -> tuple[float, float, int, int]:
    """As `integer_extent`, with the NaN count before the descents. It compares bits, as floats do not vectorize."""
    top = 0x7FF0000000000000  # infinity
    low, high, missing, descents = top, ordered_bits(top | -(1 << 63)), 0, 0
    for i in range(len(values)):
        value = values[u64(i)]
        key = ordered_bits(np.float64(value).view(np.int64))
        low, high = min(low, key if value == value else top), max(high, key if value == value else ~top)
        missing += value != value
    for i in range(0 if missing else len(values) - 1):
        descents += values[u64(i + 1)] < values[u64(i)]
    least, greatest = np.int64(ordered_bits(low)).view(np.float64), np.int64(ordered_bits(high)).view(np.float64)
    return float(least), float(greatest), missing, descents
