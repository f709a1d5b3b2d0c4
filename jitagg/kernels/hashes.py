"""Hashes whose exact values matter: partitions must agree with OpenSearch's, and sketches with stored ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.chunks import hash_bytes
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import read_ahead

_LOW_32 = 0xFFFFFFFF


@helper
def _times(word: Any, factor: int) -> Any:
    return word * u64(factor) & u64(_LOW_32)


@helper
def _rotated(word: Any, bits: int) -> Any:
    return (word << u64(bits) | word >> u64(32 - bits)) & u64(_LOW_32)


@kernel
def murmur3(offsets: Array, data: Array, seed: int, out: Array) -> None:
    """MurmurHash3, x86 32-bit, of each string."""
    for row in range(len(out)):
        start, stop, state = offsets[row], offsets[row + 1], u64(seed)
        for at in range(start, stop, 4):
            word = u64(0)
            for byte in range(min(4, stop - at)):
                word |= u64(data[at + byte]) << u64(8 * byte)
            state ^= _times(_rotated(_times(word, 0xCC9E2D51), 15), 0x1B873593)
            if stop - at >= 4:
                state = (_rotated(state, 13) * u64(5) + u64(0xE6546B64)) & u64(_LOW_32)
        state ^= u64(stop - start)
        state = _times(state ^ state >> u64(16), 0x85EBCA6B)
        state = _times(state ^ state >> u64(13), 0xC2B2AE35)
        out[row] = state ^ state >> u64(16)


@helper
def mixed(word: Any) -> Any:
    """Stafford's 64-bit mix, variant 9: a bijection. It also works on NumPy arrays."""
    word = (word ^ word >> u64(32)) * u64(0x4CD6944C5CC20B6D)
    word = (word ^ word >> u64(29)) * u64(0xFC12C5B19D3259E9)
    return word ^ word >> u64(32)


@helper
def number_hash(value: Any, scale: int) -> Any:
    """The same for equal integers and doubles, once integers are multiplied by `scale`. It is 0 for NaN alone."""
    whole = np.int64(value if abs(value) < 2.0**63 else 0) if isinstance(value, float) else np.int64(value)
    bits = whole * scale if whole == value else np.float64(value).view(np.int64)
    return max(mixed(u64(bits) + u64(0x9E3779B97F4A7C15)), u64(1)) if value == value else u64(0)


@kernel
def string_hashes(starts: Array, stops: Array, data: Array, out: Array) -> None:
    """A hash of each string that is never 0."""
    for row in range(len(out)):
        start = u64(starts[row])
        read_ahead(data, start)
        out[row] = hash_bytes(data, start, u64(stops[row]) - start)[1]
    for row in range(len(out)):  # apart, as this vectorizes
        out[row] = max(mixed(out[row] + u64(stops[row] - starts[row]) * u64(0x9E3779B97F4A7C15)), u64(1))
