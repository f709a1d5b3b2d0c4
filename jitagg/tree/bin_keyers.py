"""Keyers for which each key is an interval of values."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.kernels.bins import count_edges, even_bins, index_edges, search_edges
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.segments.runs import ROWS_PER_RUN, bin_runs
from jitagg.segments.terms import code_dtype
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals, Runs
from jitagg.tree.keyers import ValueKeyer
from jitagg.tree.sources import Source

_FEW_EDGES = 24  # up to here, trying every edge in vector registers beats a look-up
_CELLS_PER_EDGE = 2


class EdgeKeyer(ValueKeyer):
    """Key `k` holds the values from `edges[k - 1]` up to `edges[k]`. With no last edge, the last key has no end.

    Edges ascend, in the units of the values; `step` is their distance, if they are integers and it never varies.
    """

    engine = "edges"
    labels: Values

    def __init__(self, source: Source, edges: Array, labels: Values, reader: Reader, step: int | None = None) -> None:
        super().__init__(source)
        self.labels, self._edges, self._step, self._reader = labels, edges, step, reader
        if step is None and len(edges) > _FEW_EDGES:
            low, high = float(edges[1]), float(edges[-1])  # the first edge may be the least number there is
            self._below = np.empty(_CELLS_PER_EDGE * len(edges), np.uint32)
            self._cells = low, len(self._below) / max(high - low, 1e-300)
            index_edges(edges, *self._cells, self._below)

    def keys(self, values: Values) -> Array:
        return self._bins(values.data)

    def _bins(self, values: Array) -> Array:
        width = len(self.labels)
        out = np.empty(len(values), code_dtype(width))
        if self._step is not None:
            even_bins(values, int(self._edges[0]), self._step, width, out)
        elif len(self._edges) > _FEW_EDGES:
            search_edges(values, self._edges, *self._cells, self._below, width, out)
        else:
            count_edges(values, self._edges, width, out)
        return out

    def looks_up(self, docs: Docs) -> bool:
        column = self.source.column
        extent = None if column is None else column.known_extent(docs, self._reader.workers)
        return extent is not None and extent.ascending and len(self._edges) * ROWS_PER_RUN <= len(docs)

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        column, runs = self.source.column, None
        if column is not None and isinstance(block.owners, Runs) and self._reader.shortcuts:
            runs = bin_runs(column, block.docs, self._edges, self._bins, self._reader.workers)
        if runs is None:
            return super().assign(block)
        ends, bins = runs
        return iter([(block, Runs(ends, bins * (bins <= len(self.labels))))])
