"""Find each owner's best rows without sorting them all."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64

_CHUNK = 128  # rows that one vectorized look can rule out
_LAST = np.iinfo(np.int64).max


@helper
def _survey(counts: Array, floor: int, scores: Array, flip: int) -> tuple[Any, Any]:
    """The sum of the counts that reach `floor`, and the best score."""
    total, best = np.int64(0), np.int64(_LAST)
    for i in range(len(counts)):
        total += np.int64(counts[i]) if np.int64(counts[i]) >= floor else 0
        best = min(best, np.int64(scores[i]) ^ flip)
    return total, best


@helper
def _worse(a: Any, b: Any, scores: Array, flip: int, ties: Array) -> Any:
    left, right = np.int64(scores[a]) ^ flip, np.int64(scores[b]) ^ flip
    return left > right or (left == right and (ties[a] > ties[b] if len(ties) else a > b))


@helper
def _sink(heap: Array, base: int, size: int, at: int, scores: Array, flip: int, ties: Array) -> None:
    row = heap[base + at]
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += child + 1 < size and _worse(heap[base + child + 1], heap[base + child], scores, flip, ties)
        if not _worse(heap[base + child], row, scores, flip, ties):
            break
        heap[base + at], at = heap[base + child], child
    heap[base + at] = row


@kernel
def keep_best(
    owners: Array, width: int, counts: Array, floor: int, scores: Array, flip: int, ties: Array, bases: Array,
    heaps: Array, seen: Array, totals: Array,
) -> None:  # fmt: skip
    """Keep the rows with the least `scores ^ flip`, then the least `ties` or position, among counts of `floor` or more.

    Rows belong to `owners`, or if that is empty, `width` at a time to each owner in turn. An owner's rows go to
    `heaps[bases[owner] : bases[owner + 1]]`, in no order; `totals` gets the counts of its eligible rows.
    """
    tie_loses = 0 if len(ties) else 1  # to an earlier row
    end = 0
    while end < len(counts):
        start, end = end, end + width
        owner = np.int64(owners[start]) if len(owners) else start // width
        while end < len(owners) and owners[end] == owner:
            end += 1
        base, room, held = bases[owner], bases[owner + 1] - bases[owner], seen[owner]
        worst = (np.int64(scores[heaps[base]]) ^ flip) if held > room else _LAST
        for first in range(start, end, _CHUNK):
            stop = min(first + _CHUNK, end)
            total, best = _survey(counts[first:stop], floor, scores[first:stop], flip)
            totals[owner] += total
            if best > worst or (best == worst and held > room and tie_loses):
                continue
            for row in range(first, stop):
                if np.int64(scores[u64(row)]) ^ flip > worst or np.int64(counts[u64(row)]) < floor:
                    continue
                if held < room:
                    heaps[base + held] = row
                else:
                    for at in range(room // 2 - 1 if held == room else -1, -1, -1):  # only an overflow needs a heap
                        _sink(heaps, base, room, at, scores, flip, ties)
                    if _worse(heaps[base], row, scores, flip, ties):
                        heaps[base] = row
                        _sink(heaps, base, room, 0, scores, flip, ties)
                    worst = np.int64(scores[heaps[base]]) ^ flip
                held += 1
        seen[owner] = held
