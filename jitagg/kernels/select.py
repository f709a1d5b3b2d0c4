"""Choose documents, and read their values."""

from __future__ import annotations

import numpy as np

from jitagg.kernels.intrinsics import copy_eight, count_ones, count_up, shuffle_eight, word_at
from jitagg.kernels.jit import Array, kernel, u64
from jitagg.kernels.scatter import read_ahead

SET_BITS = np.argsort(np.arange(256)[:, None] >> np.arange(8) & 1 == 0, kind="stable").astype(np.uint32).ravel()
"""For each byte, eight entries that start with the positions of its set bits."""


@kernel
def pack_mask(mask: Array, bits: Array) -> int:
    """Set a bit for each of a mask's ones, and return how many."""
    found = u64(0)
    for group in range(len(mask) // 8):
        word = word_at(mask, 8 * group)
        bits[group] = word * u64(0x0102040810204080) >> u64(56)
        found += count_ones(word)
    for position in range(len(mask) // 8 * 8, len(mask)):
        bits[position // 8] |= mask[position] << position % 8
        found += u64(mask[position])
    return found


@kernel
def compress(source: Array, bits: Array, set_bits: Array, out: Array) -> None:
    """`out = source[mask]`, for a mask that `pack_mask` packed. `out` has eight spare entries."""
    found = u64(0)
    for group in range(len(source) // 64):
        word = word_at(bits, 8 * group)
        for lane in range(8):
            byte = word >> u64(8 * lane) & u64(255)
            read_ahead(source, 64 * group + 8 * lane)
            shuffle_eight(out, found, source, 64 * group + 8 * lane, set_bits, byte * u64(8))
            found += count_ones(byte)
    for position in range(len(source) // 64 * 64, len(source)):
        out[found] = source[position]
        found += u64(bits[position // 8] >> position % 8 & 1)


@kernel
def set_positions(bits: Array, set_bits: Array, out: Array) -> None:
    """The positions of the bits that `pack_mask` set. `out` has eight spare entries."""
    found = u64(0)
    for group in range(len(bits) // 8):
        word = word_at(bits, 8 * group)
        for lane in range(8):
            byte = word >> u64(8 * lane) & u64(255)
            copy_eight(out, found, set_bits, byte * u64(8), 64 * group + 8 * lane)
            found += count_ones(byte)


@kernel
def gather(source: Array, positions: Array, out: Array) -> None:
    """`out = source[positions]`, for unsigned positions."""
    for i in range(len(positions)):
        out[i] = source[positions[i]]


@kernel
def spans(offsets: Array, picks: Array, first: int, last: int, items: Array, entries: Array) -> None:
    """List the items that `offsets` gives each of `picks[first:last]`, beside the entry of `picks` that has it.

    Both lists have eight spare entries, so short spans need no loop.
    """
    base, filled = offsets[0], 0
    for entry in range(first, last):
        doc = u64(picks[u64(entry)])
        start, length = offsets[doc] - base, offsets[doc + u64(1)] - offsets[doc]
        for done in range(0, max(length, 1), 8):
            count_up(items, filled + done, start + done, 1)
            count_up(entries, filled + done, entry, 0)
        filled += length
