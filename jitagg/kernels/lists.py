"""Work on the few values that one document holds."""

from __future__ import annotations

from jitagg.kernels.jit import Array, helper, kernel


@helper
def shell_sort(values: Array, start: int, stop: int) -> None:
    """Insertion sort on the usual short list, yet far from quadratic on a list of millions."""
    gap = 1
    while 9 * gap < stop - start:
        gap = gap * 9 // 4 + 1
    while gap:
        for i in range(start + gap, stop):
            value, j = values[i], i
            while j - gap >= start and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value
        gap = max(1, gap * 4 // 9) if gap > 1 else 0


@kernel
def sort_lists(values: Array, offsets: Array, distinct: bool) -> int:
    """Sort each list in place, and close up its repeats if `distinct`. Return how many values are left."""
    kept = start = 0
    for doc in range(len(offsets) - 1):
        stop, first = offsets[doc + 1], kept
        shell_sort(values, start, stop)
        for i in range(start, stop):
            if not distinct or kept == first or values[i] != values[kept - 1]:
                values[kept] = values[i]
                kept += 1
        start, offsets[doc + 1] = stop, kept
    return kept


@kernel
def mark_distinct(entries: Array, keys: Array, distinct: Array) -> None:
    """Sort the keys of each run of equal entries in place, and mark the first of each key there."""
    start = 0
    for stop in range(1, len(entries) + 1):
        if stop == len(entries) or entries[stop] != entries[start]:
            shell_sort(keys, start, stop)
            for i in range(start, stop):
                distinct[i] = i == start or keys[i] != keys[i - 1]
            start = stop
