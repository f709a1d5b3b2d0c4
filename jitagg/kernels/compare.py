"""Test a stretch of a column against a query's values, into a mask."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, kernel, u64

_SEARCHES = 512
"""Binary searches that advance in step, so that none waits on its own loads."""


@kernel
def between(values: Array, low: Any, high: Any, out: Array) -> None:
    """Whether `low <= value <= high`. Bounds of the values' own dtype keep the vectors narrow."""
    for i in range(len(values)):
        out[i] = (low <= values[i]) & (values[i] <= high)


@kernel
def look_up(values: Array, base: int, table: Array, out: Array) -> None:
    """`table[value - base]` for integers, where the last entry stands for everything outside the table."""
    last = u64(len(table) - 1)
    for i in range(len(values)):
        out[i] = table[min(u64(np.int64(values[i]) - base), last)]


@kernel
def in_intervals(values: Array, lows: Array, highs: Array, out: Array) -> None:
    """Whether each value lies in one of some closed intervals, which are disjoint, in order, and at least one."""
    firsts = np.empty(_SEARCHES, np.uint64)
    for start in range(0, len(values), _SEARCHES):
        block, count = values[start : start + _SEARCHES], u64(len(lows))
        firsts[:] = 0
        while count > u64(1):
            half = count >> u64(1)
            for i in range(len(block)):
                firsts[i] += half * u64(lows[firsts[i] + half] <= block[i])
            count -= half
        for i in range(len(block)):
            out[u64(start + i)] = (lows[firsts[i]] <= block[i]) & (block[i] <= highs[firsts[i]])


@kernel
def mark_owners(hits: Array, owners: Array, out: Array) -> None:
    """Set `out[owner]` for each item that is a hit. An owner's items are adjacent, and `out` starts clear."""
    previous, found = np.int64(-1), False
    for i in range(len(hits)):
        owner = np.int64(owners[i])
        found = (found & (owner == previous)) | hits[i]
        out[owners[i]] = found
        previous = owner


@kernel
def has_phrase(words: Array, starts: Array, stops: Array, lows: Array, highs: Array, out: Array) -> None:
    """Whether each stretch of `words` has a run whose n-th code lies from `lows[n]` to `highs[n]`."""
    for doc in range(len(starts)):
        found = False
        for first in range(starts[doc], stops[doc] - len(lows) + 1):
            n = 0
            while n < len(lows) and lows[n] <= words[u64(first + n)] <= highs[n]:
                n += 1
            found |= n == len(lows)
        out[doc] = found
