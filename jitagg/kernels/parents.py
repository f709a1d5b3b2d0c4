"""Bring nested documents back to their parents."""

from __future__ import annotations

from jitagg.kernels.jit import Array, kernel, u64

BITS = 64


@kernel
def mark_first_meetings(ords: Array, parents: Array, met: Array, first: Array) -> None:
    """Mark where a parent first meets each ordinal from 1 to `BITS`. `met` has a word for each parent."""
    for i in range(len(ords)):
        place = u64(ords[i]) - u64(1)
        bit = u64(place < u64(BITS)) << (place & u64(BITS - 1))
        word = met[parents[i]]
        first[i] = bit & ~word != 0
        met[parents[i]] = word | bit
