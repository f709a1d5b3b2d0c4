"""Find the distinct values of a large column one range at a time, so that each range's table stays in cache."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import eight, scatter

PARTS = 255
"""The ranges are numbered from 1, and 0 stands for no value."""
_FIRST_BITS = 15


@kernel
def find_parts(keys: Array, low: int, scale: float, out: Array) -> None:
    """Each key's range. They are `1 / scale` wide from `low` on, and the first and the last have no end."""
    for i in range(len(keys)):
        out[i] = np.int32(min(max((np.float64(keys[i] >> 1) - np.float64(low >> 1)) * 2 * scale, 0.0), PARTS - 1.0)) + 1


@kernel
def find_places(parts: Array, cursors: Array, out: Array) -> None:
    """Where each entry goes, if each part fills up from its cursor on."""
    for group in range(len(parts) // 8):
        own = eight(parts, u64(8 * group))
        for lane in range(8):
            out[u64(8 * group + lane)] = place = cursors[own[lane]]
            cursors[own[lane]] = place + np.uint32(1)
    for i in range(len(parts) // 8 * 8, len(parts)):
        out[i] = cursors[parts[i]]
        cursors[parts[i]] += 1


@scatter
def put_in_place(place: int, key: int, out: Array) -> None:
    """`out[place] = key`."""
    out[place] = key


@helper
def _home(key: Any, shift: Any) -> Any:
    return ((u64(key) ^ u64(key) >> u64(32)) * u64(0x9E3779B97F4A7C15)) >> shift


@helper
def _slot_of(key: Any, slots: Array, bits: int, distinct: Array, earlier: int) -> Any:
    """Where the table has a key's number, or would put it. The `earlier` numbers of other parts count as free."""
    slot = _home(key, u64(64 - bits))
    while slots[slot] > earlier and distinct[slots[slot]] != key:
        slot = (slot + u64(1)) & u64((1 << bits) - 1)
    return slot


@kernel
def number_parts(keys: Array, starts: Array, slots: Array, distinct: Array, counts: Array) -> int:
    """Replace each key by a number, from 1 up as they first appear. List and count them. Return how many there are.

    In piece `p`, the keys of part `n` lie from `starts[n, p]` to `starts[n + 1, p]`. The table takes as much of `slots`
    as it needs, which is less than 16 entries for each key of a part.
    """
    found, bits = 0, 4
    while bits < _FIRST_BITS and 2 << bits <= len(slots):
        bits += 1
    for part in range(len(starts) - 1):
        earlier = found
        for piece in range(starts.shape[1]):
            run = keys[starts[part, piece] : starts[part + 1, piece]]
            for i in range(len(run)):
                slot = _slot_of(run[i], slots, bits, distinct, earlier)
                if slots[slot] > earlier:
                    run[i] = slots[slot]
                    continue
                found += 1
                distinct[found] = run[i]
                run[i] = slots[slot] = found
                if found - earlier > 1 << bits - 2:
                    slots[: 1 << bits], bits = 0, bits + 2
                    for number in range(earlier + 1, found + 1):
                        slots[_slot_of(distinct[number], slots, bits, distinct, earlier)] = number
            for group in range(len(run) // 8):
                for number in eight(run, u64(8 * group)):
                    counts[u64(number)] += 1
            for i in range(len(run) // 8 * 8, len(run)):
                counts[run[i]] += 1
    return found
