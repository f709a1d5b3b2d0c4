"""Number distinct strings as they first appear."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike

from jitagg.kernels.jit import Array
from jitagg.kernels.strings import NO_HEAD, SCRATCH, leading_words, number_strings, rehash_strings
from jitagg.segments.docs import positions_of, take
from jitagg.segments.terms import Terms, buffers_of, code_dtype

_NO_PICKS = np.empty(0, np.uint32)
_CACHED_BITS = 15  # a table of so many slots stays in the second-level cache


class StringTable:
    """Codes count from 1. One thread may use it at a time."""

    def __init__(self, binary: bool, expected: int = 0) -> None:
        self.count = 0
        self._type = pa.large_binary() if binary else pa.large_string()
        self._scratch, self._heads = _aligned(SCRATCH, np.uint64), np.array([0, 0, 0, NO_HEAD], np.uint64)
        self._offsets, self._data = np.zeros(1, np.int64), np.empty(32 * max(expected, 256), np.uint8)
        self._resize(max(12, (2 * expected - 1).bit_length()))

    def add(self, strings: pa.Array) -> Array:
        """Each string's code, and 0 for null."""
        codes = np.empty(len(strings), np.uint32)
        self.write(strings, None, codes)
        return codes

    def write(self, strings: pa.Array, picks: Array | None, out: Array) -> bool:
        """Write the codes of the picked rows, or of all, to the same rows of `out`; False if they outgrow its dtype."""
        offsets, data = buffers_of(strings)
        if strings.null_count:
            valid = strings.is_valid().to_numpy(zero_copy_only=False)
            out *= valid
            picks = positions_of(valid) if picks is None else picks[take(valid, picks)]
        done, stop, rows = 0, len(strings if picks is None else picks), _NO_PICKS if picks is None else picks
        ceiling = (1 << 8 * out.itemsize) - 1
        while True:
            room = len(self._offsets) - 1
            done, self.count = number_strings(
                offsets, data, rows, done, stop, out, self._scratch, self._slots, self._bits, self._shorts,
                self._heads, self._offsets, self._data, self.count, min(room, ceiling),
            )  # fmt: skip
            if done == stop or self.count == ceiling:
                return done == stop
            if self.count == room:
                self._resize(self._bits + (2 if self._bits < 18 else 1))
            else:
                row = done if picks is None else int(picks[done])
                self._data = _extended(self._data, 3 * len(self._data) + int(offsets[row + 1] - offsets[row]))

    def strings(self) -> pa.Array:
        """The strings, in the order of their codes."""
        buffers = [None, pa.py_buffer(self._offsets[: self.count + 1]), pa.py_buffer(self._data)]
        return pa.Array.from_buffers(self._type, self.count, buffers)

    def sorted(self) -> tuple[Array, Terms]:
        """The terms in byte order, after each code's new one there."""
        strings = self.strings()
        order = _byte_order(strings)
        recoding = np.zeros(self.count + 1, code_dtype(self.count))
        recoding[1:][order] = np.arange(1, self.count + 1)
        return recoding, Terms(strings.take(order))

    def _resize(self, bits: int) -> None:
        self._bits, self._slots = bits, np.zeros((1 << bits) + 3, np.uint64)
        self._shorts = np.zeros(2 << bits if bits <= _CACHED_BITS else 0, np.uint64)
        self._offsets = _extended(self._offsets, (1 << bits - 1) + 1)
        self._heads = _extended(self._heads, 4 * len(self._offsets))
        if self.count:
            rehash_strings(self._heads, self.count, self._slots, bits, self._shorts)


def _aligned(length: int, dtype: DTypeLike) -> Array:
    """As `np.empty`, from the start of a cache line, so that no head lies across two."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def _extended(array: Array, length: int) -> Array:
    longer = _aligned(length, array.dtype)
    longer[: len(array)] = array
    return longer


def _byte_order(strings: pa.Array) -> Array:
    """Sort by eight bytes as numbers, which is several times faster, and leave only their ties to Arrow."""
    words = np.empty(len(strings), np.uint64)
    if len(strings):
        leading_words(*buffers_of(strings), words)
    order = words.argsort()
    words = words[order]
    if (repeats := words[1:] == words[:-1]).any():
        tied = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
        order[tied] = order[tied][pc.sort_indices(strings.take(order[tied])).to_numpy()]
    return order
