"""Fences around the blocks of a nearly sorted column, and the runs of bins that they prove."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.lists import shell_sort

BLOCK = 256
SAMPLE = 8
_REACH = 3.0  # how far past the middle of a block's sample its fence lies, in widths of that middle


@kernel
def fence_blocks(values: Array, sample: Array, lows: Array, highs: Array, is_stray: Array) -> None:
    """Mark the values that lie far from the others of their block, and find the extent of those others."""
    for block in range(len(lows)):
        part, marks = values[block * BLOCK : (block + 1) * BLOCK], is_stray[block * BLOCK : (block + 1) * BLOCK]
        for i in range(SAMPLE):
            sample[i] = part[(2 * i + 1) * len(part) // (2 * SAMPLE)]
        shell_sort(sample, 0, SAMPLE)
        low = high = middle = sample[2]
        reach = _REACH * (np.float64(sample[SAMPLE - 3]) - np.float64(middle))
        floor, ceiling = middle - reach, sample[SAMPLE - 3] + reach
        for i in range(len(part)):
            marks[i] = is_far = (part[i] < floor) | (part[i] > ceiling)
            kept = middle if is_far else part[i]
            low, high = min(low, kept), max(high, kept)
        lows[block], highs[block] = low, high


@helper
def _bin(edges: Array, value: Any) -> Any:
    """The number of edges at or below a value, with no branch that depends on it."""
    first, count = u64(0), u64(len(edges))
    while count > u64(1):
        half = count >> u64(1)
        first, count = first + half * u64(edges[first + half] <= value), count - half
    return np.int64(first) + (edges[first] <= value)


@helper
def _is_in(edges: Array, bin: int, low: Any, high: Any) -> Any:
    return (bin == 0 or edges[bin - 1] <= low) and (bin == len(edges) or high < edges[bin])


@helper
def _extend(ends: Array, bins: Array, count: int, end: int, bin: Any) -> int:
    count += count == 0 or bins[count - 1] != bin
    ends[count - 1], bins[count - 1] = end, bin
    return count


@kernel
def fenced_runs(
    values: Array, lows: Array, highs: Array, stray_rows: Array, strays: Array, edges: Array, ends: Array, bins: Array
) -> int:
    """Write the runs of `_bin`, reading `values` only in blocks that an edge cuts. Return how many; 0 if too many.

    `strays` holds the bins of `stray_rows`.
    """
    count = stray = bin = 0
    for block in range(len(lows)):
        row, stop = block * BLOCK, min((block + 1) * BLOCK, len(values))
        if count + BLOCK > len(ends):
            return 0
        if not _is_in(edges, bin, lows[block], lows[block]):
            bin = _bin(edges, lows[block])
        is_whole = _is_in(edges, bin, lows[block], highs[block])
        while stray < len(strays) and stray_rows[stray] < stop:
            if is_whole:
                if stray_rows[stray] > row:
                    count = _extend(ends, bins, count, stray_rows[stray], bin)
                row = stray_rows[stray] + 1
                count = _extend(ends, bins, count, row, np.int64(strays[stray]))
            stray += 1
        while row < stop:
            if not is_whole and not _is_in(edges, bin, values[row], values[row]):
                bin = _bin(edges, values[row])
            row = stop if is_whole else row + 1
            count = _extend(ends, bins, count, row, bin)
    return count
