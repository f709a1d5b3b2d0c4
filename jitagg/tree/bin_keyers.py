"""Keyers for which each key is an interval of values."""

from __future__ import annotations

from collections.abc import Iterator

from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.edges import Edges
from jitagg.segments.reader import Reader
from jitagg.segments.runs import ROWS_PER_RUN, bin_runs
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals, Runs
from jitagg.tree.keyers import ValueKeyer
from jitagg.tree.sources import Source


class EdgeKeyer(ValueKeyer):
    """The keys are the bins of `Edges`."""

    engine = "edges"
    labels: Values

    def __init__(self, source: Source, edges: Array, labels: Values, reader: Reader, step: int | None = None) -> None:
        super().__init__(source)
        self.labels, self._edges, self._reader = labels, edges, reader
        self._bins = Edges(edges, len(labels), step).bins

    def keys(self, values: Values) -> Array:
        return self._bins(values.data)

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
