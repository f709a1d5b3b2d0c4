"""Keyers for which each key is an interval of values."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.kernels.bins import count_edges, even_bins, index_edges, search_edges
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.segments.terms import code_dtype
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals, Runs
from jitagg.tree.keyers import ValueKeyer
from jitagg.tree.sources import Source

_FEW_EDGES = 24  # up to here, trying every edge in vector registers beats a look-up
_CELLS_PER_EDGE = 2
_ROWS_PER_RUN = 16  # shorter runs cost more to find than their documents do to visit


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
        width = len(self.labels)
        out = np.empty(len(values), code_dtype(width))
        if self._step is not None:
            even_bins(values.data, int(self._edges[0]), self._step, width, out)
        elif len(self._edges) > _FEW_EDGES:
            search_edges(values.data, self._edges, *self._cells, self._below, width, out)
        else:
            count_edges(values.data, self._edges, width, out)
        return out

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        runs = self._runs(block.docs) if isinstance(block.owners, Runs) and self._reader.shortcuts else None
        return super().assign(block) if runs is None else iter([(block, runs)])

    def _runs(self, docs: Docs) -> Runs | None:
        """The keys as runs, found with no visit to the documents: if they share a bin, or their column is sorted."""
        column = self.source.column
        extent = None if column is None else column.known_extent(docs, self._reader.workers)
        if column is None or extent is None or not extent.complete:
            return None
        bounds = np.array([extent.low, extent.high], self._edges.dtype)
        first, last = self._edges.searchsorted(bounds, "right").tolist()
        if first != last and (not extent.ascending or (last - first) * _ROWS_PER_RUN > len(docs)):
            return None
        ends = np.full(last - first + 1, len(docs))
        if first != last:
            data = column.values.data[docs.start : docs.stop]
            cuts = data.searchsorted(self._edges[first:last].astype(data.dtype))
            ends[:-1] = cuts if docs.picks is None else docs.picks.searchsorted(cuts.astype(np.uint32))
        keys = np.arange(first, last + 1, dtype=np.uint32)
        if last > len(self.labels):
            keys[-1] = 0
        return Runs(ends, keys)
