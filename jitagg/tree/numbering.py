"""Global ordinals for numbers: a column's sorted distinct values, their frequencies, and each entry's code."""

from __future__ import annotations

import numpy as np

from jitagg.common.memory import Memory
from jitagg.common.workers import Workers
from jitagg.kernels.jit import Array
from jitagg.kernels.partitions import PARTS, find_parts, find_places, number_parts, put_in_place
from jitagg.kernels.sums import count
from jitagg.segments.column import Column
from jitagg.segments.docs import SEGMENT_SIZE, take
from jitagg.segments.once import Once
from jitagg.segments.terms import code_dtype
from jitagg.segments.unify import from_sort_keys, sort_keys
from jitagg.segments.values import Values

BYTES_PER_VALUE = 48
"""What numbering takes at most, when every value is distinct."""
_SAMPLE = 8192
_PARTS_AT_ONCE = 8


def sampled_keys(values: Values) -> Array:
    """The distinct sort keys in an even sample."""
    sample = values.take(slice(None, None, len(values) // _SAMPLE + 1))
    present = sample.present()
    return np.unique(sort_keys(sample.data if present is None else sample.data[present]))


def has_many_values(values: Values, share: float = 1 / 3) -> bool:
    """Whether that share of a sample is distinct. By default, a hash table of them all would outgrow the cache."""
    return len(sampled_keys(values)) > share * _SAMPLE


class Numbering:
    """Threads sort pieces of the column into ranges of values, and then number the ranges, each in a small table."""

    def __init__(self, column: Column, workers: Workers, memory: Memory) -> None:
        self._column, self._memory, self._once, size = column, memory, Once(), len(column.values)
        memory.charge(size * BYTES_PER_VALUE)
        self._pieces = [slice(start, start + SEGMENT_SIZE) for start in range(0, size, SEGMENT_SIZE)]
        self._keys, self._parts = np.empty(size, np.int64), np.empty(size, np.uint8)
        self._starts = np.empty((PARTS + 2, len(self._pieces)), np.int64)
        sample = sampled_keys(column.values)
        low, high = (int(sample[len(sample) // 200]), int(sample[~(len(sample) // 200)])) if len(sample) else (0, 0)
        workers.map(lambda piece: self._scatter(piece, low, PARTS / (high - low + 1)), range(len(self._pieces)), size)
        found = workers.map(self._number, range(1, PARTS + 1, _PARTS_AT_ONCE), size)
        keys, counts, self._orders = zip(*found, strict=True)
        self.labels = Values(column.type, from_sort_keys(np.concatenate(keys), column.values.data.dtype))
        self.frequencies = np.concatenate([np.zeros(1, np.uint32), *counts])
        """How many entries have each code."""
        if column.reused:
            self.codes(workers)

    @property
    def nbytes(self) -> int:
        return self.labels.data.nbytes + self.frequencies.nbytes + sum(column.nbytes for column in self._once.built())

    def codes(self, workers: Workers) -> Column:
        """The column as codes, from 1, into `labels`. Only a search that needs more than frequencies pays for them."""
        return self._once.get("codes", lambda: self._gather(workers))

    def _scatter(self, piece: int, low: int, scale: float) -> None:
        rows = self._pieces[piece]
        values, parts, sizes = self._column.values.take(rows), self._parts[rows], np.zeros(PARTS + 1, np.uint32)
        keys, present = sort_keys(values.data), values.present()
        find_parts(keys, low, scale, parts)
        if present is not None:
            parts *= present
        count.scattered(parts, parts, sizes, 1)
        self._starts[:, piece] = rows.start
        self._starts[1:, piece] += sizes.cumsum(dtype=np.int64)
        put_in_place(self._places(piece), keys, self._keys[rows])
        self._keys[rows][: sizes[0]] = 0

    def _places(self, piece: int) -> Array:
        """Where each entry of a piece lies among its keys."""
        rows = self._pieces[piece]
        places = np.empty(len(self._parts[rows]), np.uint32)
        find_places(self._parts[rows], (self._starts[:-1, piece] - rows.start).astype(np.uint32), places)
        return places

    def _number(self, first: int) -> tuple[Array, Array, Array]:
        """Some ranges' distinct keys in order, their counts, and the numbers, less one, that now stand for them."""
        starts = self._starts[first : first + _PARTS_AT_ONCE + 1]
        sizes = np.diff(starts.sum(axis=1))
        slots = np.zeros(1 << max(16 * int(sizes.max()), 16).bit_length(), np.uint32)  # most of it is never touched
        keys, counts = np.empty(sizes.sum() + 1, np.int64), np.zeros(sizes.sum() + 1, np.uint32)
        found = number_parts(self._keys, starts, slots, keys, counts)
        order = keys[1 : found + 1].argsort()
        return keys[1:][order], counts[1:][order], order

    def _gather(self, workers: Workers) -> Column:
        column, ends = self._column, np.cumsum([0, *map(len, self._orders)], dtype=np.uint32)
        recoding = np.zeros(len(self.labels) + 1, code_dtype(len(self.labels)))
        for end, order in zip(ends.tolist(), self._orders, strict=False):
            recoding[end + 1 :][order] = np.arange(end + 1, end + 1 + len(order))
        offsets = np.insert(ends.repeat(_PARTS_AT_ONCE), 0, 0)
        codes = np.empty(len(self._keys), recoding.dtype)

        def gather(piece: int) -> None:
            rows = self._pieces[piece]
            numbers = self._keys[rows].astype(np.uint32)
            numbers += offsets[: PARTS + 1].repeat(np.diff(self._starts[:, piece]))
            codes[rows] = take(take(recoding, numbers), self._places(piece))

        workers.map(gather, range(len(self._pieces)), len(codes))
        del self._keys, self._parts, self._orders
        self._memory = None  # type: ignore[assignment]
        return Column(Values(column.type, codes), column.offsets, column.segment_size, reused=column.reused)
