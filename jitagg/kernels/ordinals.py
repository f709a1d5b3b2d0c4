"""Map (owning ordinal, key) to a bucket ordinal. Ordinal 0 is no bucket, so owner 0 always maps to 0."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.intrinsics import count_up, prefetch
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import CACHED_BYTES


@kernel
def dense_ordinals(owners: Array, keys: Array, width: int, out: Array) -> None:
    """Give each owner `width` ordinals in a row, for keys from 1 up. Key 0 is no key."""
    step = np.uint32(width)
    for i in range(len(keys)):
        ordinal = np.uint32(np.uint32(owners[i] - np.uint32(1)) * step + keys[i])
        out[i] = ordinal if (owners[i] != 0) & (keys[i] != 0) else np.uint32(0)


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


@helper
def _look_at_home(owners: Array, keys: Array, out: Array, slots: Array, shift: Any, homes: Array) -> bool:
    """Write the ordinals of the pairs that lie in their first slot, and else 0. Return whether any pair is left."""
    for i in range(len(keys)):
        homes[i] = _home(owners[i], keys[i], shift) * u64(2)
    for i in range(len(keys) if slots.nbytes > CACHED_BYTES else 0):
        prefetch(slots, homes[i])
    left = False
    for i in range(len(keys)):
        entry = slots[homes[i] + u64(1)]
        found = (slots[homes[i]] == u64(keys[i])) & (entry >> u64(32) == u64(owners[i]))
        out[i] = entry * u64(found)
        left |= not found and owners[i] != 0
    return left


@kernel
def hash_ordinals(
    owners: Array, keys: Array, out: Array, slots: Array, bits: int, pair_owners: Array, pair_keys: Array, count: int,
    adding: bool, homes: Array,
) -> tuple[int, int]:  # fmt: skip
    """Find each pair's ordinal, as many at a time as the scratch `homes` holds. A new pair gets the next if `adding`.

    `slots` holds `2**bits` entries of (key, owner << 32 | ordinal), and the `pair_` arrays the `count` pairs so far.
    It stops when those are full, so that the caller can charge and grow. Return the rows done and the new count.
    """
    for start in range(0, len(keys), len(homes)):
        stop = min(start + len(homes), len(keys))
        if not _look_at_home(owners[start:stop], keys[start:stop], out[start:stop], slots, u64(64 - bits), homes):
            continue
        for i in range(start, stop):
            if out[u64(i)] or not owners[u64(i)]:
                continue
            owner, key, slot = u64(owners[u64(i)]), u64(keys[u64(i)]), homes[u64(i - start)]
            entry = slots[slot + u64(1)]
            while entry and not ((slots[slot] == key) & (entry >> u64(32) == owner)):
                slot = (slot + u64(2)) & u64(len(slots) - 1)
                entry = slots[slot + u64(1)]
            if not entry and adding:
                if count == len(pair_keys):
                    return i, count
                pair_owners[count], pair_keys[count] = owner, key
                count += 1
                entry = owner << u64(32) | u64(count)
                slots[slot], slots[slot + u64(1)] = key, entry
            out[u64(i)] = entry
    return len(keys), count
