"""Choose documents, and read their values."""

from __future__ import annotations

import numpy as np

from jitagg.kernels.intrinsics import copy_eight, count_ones, word_at
from jitagg.kernels.jit import Array, kernel, u64

SET_BITS = np.argsort(np.arange(256)[:, None] >> np.arange(8) & 1 == 0, kind="stable").astype(np.uint32).ravel()
"""For each byte, eight entries that start with the positions of its set bits."""


@kernel
def true_positions(mask: Array, set_bits: Array, out: Array) -> int:
    """Write the positions of a mask's ones, eight at a time and with no branch. Return how many."""
    found = u64(0)
    for group in range(len(mask) // 8):
        bits = word_at(mask, 8 * group) * u64(0x0102040810204080) >> u64(56)
        copy_eight(out, found, set_bits, bits * u64(8), 8 * group)
        found += count_ones(bits)
    for position in range(len(mask) // 8 * 8, len(mask)):
        out[found] = position
        found += u64(mask[position])
    return found


@kernel
def gather(source: Array, positions: Array, out: Array) -> None:
    """`out = source[positions]`, for unsigned positions."""
    for i in range(len(positions)):
        out[i] = source[positions[i]]


@kernel
def spans(offsets: Array, picks: Array, first: int, last: int, items: Array, entries: Array) -> None:
    """List the items that `offsets` gives each of `picks[first:last]`, beside the entry of `picks` that has it."""
    base, filled = offsets[0], 0
    for entry in range(first, last):
        doc = u64(picks[entry])
        for item in range(offsets[doc], offsets[doc + u64(1)]):
            items[filled] = item - base
            entries[filled] = entry
            filled += 1
