"""The first and the last date of each owning bucket, in milliseconds."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.values import Values
from jitagg.tree.auto_rounding import NO_EXTENT, millis_of
from jitagg.tree.block import Block
from jitagg.tree.bucket_collector import BucketCollector
from jitagg.tree.collector import Collector
from jitagg.tree.context import Binding
from jitagg.tree.sources import Source
from jitagg.tree.state import BUCKETS, Rows, State

LOW, HIGH = "low", "high"


def matching_extent(source: Source, binding: Binding) -> Array:
    """The least and the greatest instant of the documents that the query matches, as a column."""
    column, reader = source.column, binding.reader

    def ends_in(docs: Docs) -> list[int]:
        ends = []
        for batch in source.batches(Block.top(docs, docs)):
            if len(values := batch.where(batch.values.present()).values):
                ends += millis_of(Values(values.type, np.array([values.data.min(), values.data.max()]))).tolist()
        return ends

    if column is not None and column.type.kind == "date" and binding.matches is None:
        known = column.extent(reader.workers)
        ends = [end // column.type.ticks_per_ms for end in (known.low, known.high) if known.low <= known.high]
    else:
        matches = [docs for docs in (binding.matches or reader.space.segments)() if len(docs)]
        ends = [end for found in reader.workers.map(ends_in, matches, reader.space.size) for end in found]
    return np.array((min(ends), max(ends)) if ends else NO_EXTENT, np.int64)[:, None]


class WithExtents(Collector):
    """Adds the extents to the buckets' state, and gives each row its second key if it has none."""

    def __init__(self, inner: BucketCollector, extents: Callable[[int], Array]) -> None:
        self._inner, self._extents, self.engine = inner, extents, inner.engine

    def collect(self, block: Block) -> None:
        self._inner.collect(block)
        self.shortcuts = self._inner.shortcuts

    def partial(self, size: int) -> State:
        state = self._inner.partial(size)
        rows = state.tables[BUCKETS].occupied()
        state.tables[BUCKETS] = Rows(rows.owners, [rows.keys[0], rows.keys[-1]], rows.state)
        state.slots[LOW], state.slots[HIGH] = self._extents(size)
        return state
