"""A bounded heap of the least entries for each bucket, with its greatest on top.

An entry is a row of `pool`: its ranks, then its document. Row 0 is scratch. `heaps[bucket]` is a heap's first row and
its length. A heap that is out of space moves to the pool's end, at twice the size.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import eight

LAST = np.iinfo(np.int64).max
FIRST_SPACE = 4


@kernel
def rank_doubles(values: Array, flip: int, missing: int, out: Array) -> None:
    """Integers in the order of the values, or in reverse if `flip` is -1."""
    for i in range(len(values)):
        bits = np.float64(values[i] + 0.0).view(np.int64)
        out[i] = bits ^ ((bits >> 63) & LAST) ^ flip if values[i] == values[i] else missing


@helper
def _is_less(pool: Array, a: Any, b: Any) -> Any:
    column = 0
    while column + 1 < pool.shape[1] and pool[u64(a), column] == pool[u64(b), column]:
        column += 1
    return pool[u64(a), column] < pool[u64(b), column]


@helper
def _copy(pool: Array, source: Any, target: Any) -> None:
    for column in range(pool.shape[1]):
        pool[u64(target), column] = pool[u64(source), column]


@helper
def _replace_top(pool: Array, base: int, length: int) -> None:
    """Drop the greatest entry, for the one in scratch."""
    at = 0
    while 2 * at + 1 < length:
        child = 2 * at + 1
        child += child + 1 < length and _is_less(pool, base + child, base + child + 1)
        if not _is_less(pool, 0, base + child):
            break
        _copy(pool, base + child, base + at)
        at = child
    _copy(pool, 0, base + at)


@helper
def _push(pool: Array, base: int, at: int) -> None:
    while at and _is_less(pool, base + (at - 1) // 2, 0):
        _copy(pool, base + (at - 1) // 2, base + at)
        at = (at - 1) // 2
    _copy(pool, 0, base + at)


@helper
def _next_contender(ords: Array, leading: Array, thresholds: Array, at: int, step: int) -> int:
    """The first position from `at` on whose rank could enter its bucket's heap, or else one past the end."""
    while 8 <= at < len(ords) - 8:
        first = u64(at if step > 0 else at - 7)
        buckets, ranks, hopeless = eight(ords, first), eight(leading, first), True
        for lane in range(8):
            hopeless &= ranks[lane] > thresholds[buckets[lane]]
        if not hopeless:
            break
        at += 8 * step
    while 0 <= at < len(ords) and (leading[u64(at)] > thresholds[ords[u64(at)]] or ords[u64(at)] == 0):
        at += step
    return at


@kernel
def offer(
    ords: Array, ranks: Array, start: int, picks: Array, at: int, step: int, room: int, thresholds: Array,
    heaps: Array, pool: Array, used: int,
) -> tuple[int, int]:  # fmt: skip
    """Keep each bucket's `room` least documents, going from position `at` by `step`, until the pool is out of rows.

    `ranks` has a row per key. Documents are `start` plus `picks`, or plus the position if there are none. Return the
    position reached, and the pool's rows in use.
    """
    leading = ranks[0]
    i = _next_contender(ords, leading, thresholds, at, step)
    while 0 <= i < len(ords):
        bucket = ords[u64(i)]
        for key in range(len(ranks)):
            pool[0, key] = ranks[key, u64(i)]
        pool[0, len(ranks)] = start + (np.int64(picks[u64(i)]) if len(picks) else i)
        base, length = heaps[bucket, 0], heaps[bucket, 1]
        if length < room:
            if length == 0 or (length >= FIRST_SPACE and length & (length - 1) == 0):
                space = min(room, max(FIRST_SPACE, 2 * length))
                if used + space > len(pool):
                    return i, used
                for entry in range(length):
                    _copy(pool, base + entry, used + entry)
                base, used = used, used + space
            _push(pool, base, length)
            length += 1
            heaps[bucket, 0], heaps[bucket, 1] = base, length
        elif _is_less(pool, 0, base):
            _replace_top(pool, base, length)
        if length == room:
            thresholds[bucket] = pool[u64(base), 0]
        i = _next_contender(ords, leading, thresholds, i + step, step)
    return i, used


@kernel
def drain(heaps: Array, pool: Array, out: Array) -> None:
    """Empty the heaps in turn into `out`, each one's documents from the least."""
    done = 0
    for bucket in range(len(heaps)):
        base, length = heaps[bucket, 0], heaps[bucket, 1]
        for left in range(length - 1, -1, -1):
            out[done + left] = pool[base, pool.shape[1] - 1]
            _copy(pool, base + left, 0)
            _replace_top(pool, base, left)
        done += length
