"""Map (owning ordinal, key) to a bucket ordinal. Ordinal 0 is no bucket, so owner 0 always maps to 0."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.intrinsics import count_up, prefetch
from jitagg.kernels.jit import Array, helper, kernel, u64

_AHEAD = 24  # rows between a slot's prefetch and its probe: about one trip to memory


@kernel
def dense_ordinals(owners: Array, keys: Array, width: int, out: Array) -> None:
    """Give each owner `width` ordinals in a row, for keys from 1 up. Key 0 is no key."""
    step = u64(np.uint32(width))
    for i in range(len(keys)):
        ordinal = u64(np.uint32(owners[i] - np.uint32(1))) * step + u64(keys[i])
        out[i] = ordinal if (owners[i] != 0) & (keys[i] != 0) else u64(0)


@kernel
def fill_runs(ends: Array, ords: Array, out: Array) -> None:
    """Write each run's ordinal over its stretch. `out` has eight spare entries, so short runs need no loop."""
    start = 0
    for run in range(len(ends)):
        ordinal = ords[run]
        count_up(out, start, ordinal, 0)
        for i in range(start + 8, ends[run]):
            out[u64(i)] = ordinal
        start = ends[run]


@helper
def _home(owner: Any, key: Any, shift: Any) -> Any:
    mixed = u64(key) + u64(owner) * u64(0xD6E8FEB86659FD93)
    return ((mixed ^ (mixed >> u64(32))) * u64(0x9E3779B97F4A7C15)) >> shift


@kernel
def hash_ordinals(
    owners: Array, keys: Array, out: Array, slots: Array, bits: int, pair_owners: Array, pair_keys: Array, count: int,
    adding: bool,
) -> tuple[int, int]:  # fmt: skip
    """Find each pair's ordinal. A new pair gets the next one if `adding`, and else 0.

    `slots` holds `2**bits` entries of (key, owner << 32 | ordinal), and the `pair_` arrays the `count` pairs so far.
    It stops when those are full, so that the caller can charge and grow. Return the rows done and the new count.
    """
    shift, last = u64(64 - bits), u64((1 << bits) - 1)
    for i in range(len(keys)):
        ahead = u64(min(i + _AHEAD, len(keys) - 1))
        prefetch(slots, _home(owners[ahead], keys[ahead], shift) * u64(2))
        owner, key = u64(owners[i]), u64(keys[i])
        slot, entry = _home(owner, key, shift), u64(0)
        while owner:
            entry = slots[slot * u64(2) + u64(1)]
            if not entry or ((slots[slot * u64(2)] == key) & (entry >> u64(32) == owner)):
                break
            slot = (slot + u64(1)) & last
        if not entry and owner and adding:
            if count == len(pair_keys):
                return i, count
            pair_owners[count], pair_keys[count] = owner, key
            count += 1
            entry = owner << u64(32) | u64(count)
            slots[slot * u64(2)], slots[slot * u64(2) + u64(1)] = key, entry
        out[i] = entry
    return len(keys), count


@kernel
def unite(left: Array, right: Array, out: Array, left_places: Array, right_places: Array) -> int:
    """Write the union of two ascending sets, and the place in it of each one's members. Return its size."""
    i = j = size = u64(0)
    while i < u64(len(left)) and j < u64(len(right)):
        a, b = left[i], right[j]
        out[size], left_places[i], right_places[j] = min(a, b), size, size
        i, j, size = i + u64(a <= b), j + u64(b <= a), size + u64(1)
    for rest in range(i, u64(len(left))):
        out[size], left_places[rest] = left[rest], size
        size += u64(1)
    for rest in range(j, u64(len(right))):
        out[size], right_places[rest] = right[rest], size
        size += u64(1)
    return size
