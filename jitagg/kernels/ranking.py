"""Find each owner's best rows without sorting them all."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64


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
    `heaps[bases[owner] : bases[owner + 1]]`, in no order; `seen` and `totals` get its eligible rows and their counts.
    """
    for group in range(len(counts) // width):
        owner = np.int64(owners[group]) if len(owners) else group
        base, room, held, total = bases[owner], bases[owner + 1] - bases[owner], seen[owner], np.int64(0)
        worst = np.int64(scores[heaps[base]]) ^ flip if held > room else np.iinfo(np.int64).max
        for row in range(group * width, (group + 1) * width):
            count = np.int64(counts[u64(row)])
            total += count if count >= floor else 0
            if np.int64(scores[u64(row)]) ^ flip > worst or count < floor:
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
        totals[owner] += total
