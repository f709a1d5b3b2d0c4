"""One field's values for a whole shard, and the index structures over them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from jitagg.common.workers import Workers
from jitagg.kernels.extents import float_extent, integer_extent
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.once import Once
from jitagg.segments.values import Values


class Extent(NamedTuple):
    """What is known of some values, in the units of `data`. With no value, `low` is above `high`."""

    low: Any
    high: Any
    complete: bool
    """Every entry holds a value."""
    ascending: bool
    """Complete, and in order."""


NOTHING = Extent(1, 0, complete=False, ascending=False)


class Column:
    """Immutable and contiguous. If `offsets` is set, document `i` holds the values `offsets[i]` up to `offsets[i + 1]`.

    Those values are never missing. They ascend within a document, and keywords and addresses do not repeat there.
    The words of a text field stay in their order, and geo points in theirs.
    """

    def __init__(self, values: Values, offsets: Array | None, segment_size: int, *, reused: bool) -> None:
        self.values, self.offsets, self.segment_size, self.reused = values, offsets, segment_size, reused
        self.type, self.terms = values.type, values.terms
        self.structures = Once()
        """Index structures, each built at its first use."""

    def read(self, docs: Docs) -> Values:
        """An entry per document of a single-valued column, or per item that `Docs.expand` gave."""
        values = self.values
        valid = None if values.valid is None else docs.take(values.valid)
        return Values(self.type, docs.take(values.data), self.terms, valid)

    def read_all(self, docs: Docs) -> Iterator[tuple[Values, Array | None]]:
        """Every value, in chunks, with its document's position in `docs`; None if there is an entry per document."""
        if self.offsets is None:
            yield self.read(docs), None
        else:
            for items, positions in docs.expand(self.offsets):
                yield self.read(items), positions

    def counts(self, docs: Docs) -> Array:
        """How many values each document has."""
        if self.offsets is not None:
            return docs.take(self.offsets[1:]) - docs.take(self.offsets)
        present = self.read(docs).present()
        return np.ones(len(docs), np.int64) if present is None else present.astype(np.int64)

    def is_segment(self, docs: Docs) -> bool:
        """Whether the documents are one whole segment of a single-valued column, or all: their figures are kept."""
        if not docs.is_range or self.offsets is not None or docs.start % self.segment_size:
            return False
        size = len(self.values.data)
        return docs.stop == min(docs.start + self.segment_size, size) or docs.stop - docs.start == size

    def extent(self, workers: Workers) -> Extent:
        """The extent of the whole column."""
        return self.structures.get("extent", lambda: _joined(self._segment_extents(workers)))

    def known_extent(self, docs: Docs, workers: Workers) -> Extent | None:
        """An extent that covers these documents' values, or None where finding it would cost more than it saves."""
        if not self.reused and self.structures.peek("extents") is None:
            return None
        if self.offsets is None and docs.stop - docs.start == len(self.values):
            return self.extent(workers)
        if self.offsets is None and docs.start // self.segment_size == (docs.stop - 1) // self.segment_size:
            return self._segment_extents(workers)[docs.start // self.segment_size]
        start, stop = (docs.start, docs.stop) if self.offsets is None else self.offsets[[docs.start, docs.stop]]
        extents = self._segment_extents(workers)[start // self.segment_size : -(-stop // self.segment_size)]
        extent = _joined(extents)
        return extent if self.offsets is None else extent._replace(complete=False, ascending=False)

    def _segment_extents(self, workers: Workers) -> list[Extent]:
        size = len(self.values)
        return self.structures.get(
            "extents", lambda: workers.map(self._measure, range(0, size, self.segment_size), size)
        )

    def _measure(self, start: int) -> Extent:
        values = self.values.take(slice(start, start + self.segment_size))
        if values.data.dtype.kind in "fc":  # points have no order, so their extent is that of their latitudes
            low, high, missing, descents = float_extent(np.ascontiguousarray(values.data.real))
            return Extent(low, high, not missing, not missing and not descents) if low <= high else NOTHING
        data = values.data if values.valid is None else values.data[values.valid]
        if not len(data):
            return NOTHING
        low, high, descents = integer_extent(data)
        complete = len(data) == len(values) and (self.terms is None or low > 0)
        return Extent(low, high, complete, complete and not descents)

    @property
    def nbytes(self) -> int:
        """Bytes of the values and of the structures built so far."""
        parts = [self.values.data, self.values.valid, self.offsets, None if self.terms is None else self.terms.array]
        return sum(getattr(part, "nbytes", 0) for part in parts + self.structures.built())


def _joined(extents: list[Extent]) -> Extent:
    if len(extents) == 1:
        return extents[0]
    held = [extent for extent in extents if extent.low <= extent.high]
    if not held:
        return NOTHING
    return Extent(
        min(extent.low for extent in held),
        max(extent.high for extent in held),
        all(extent.complete for extent in extents),
        all(extent.ascending for extent in extents)
        and all(held[i].high <= held[i + 1].low for i in range(len(held) - 1)),
    )
