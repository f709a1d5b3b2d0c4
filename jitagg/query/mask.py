"""`mask`: the rows that a caller has picked already, by position. A cluster lacks it."""

from __future__ import annotations

import numpy as np

from jitagg.common.errors import JitaggError, ParsingError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.query.base import QUERIES, Query, QueryOptions
from jitagg.query.matcher import Mask, Matcher
from jitagg.segments.docs import Docs
from jitagg.segments.field import Space
from jitagg.segments.reader import Reader


class MaskOptions(QueryOptions):
    rows: Json


@QUERIES.register("mask")
class MaskQuery(Query):
    options_type = MaskOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        rows = self.options.rows
        if not isinstance(rows, memoryview) or rows.format != "?" or rows.ndim != 1:
            raise ParsingError("a mask cannot be written in JSON; pass it to `agg` as [where]")
        self._flags = np.ascontiguousarray(rows)

    def fields(self) -> set[str] | None:
        return set()

    def matcher(self, reader: Reader) -> Matcher:
        first, size = reader.shard.first_row, reader.shard.root.size
        if first + size > len(self._flags):
            raise JitaggError(f"the mask has {len(self._flags):,} rows, and the data has more")
        return _Flagged(_spread(self._flags[first : first + size], reader.space))


def _spread(flags: Array, space: Space) -> Array:
    """A nested document has the flag of its row."""
    if space.parent is None or space.offsets is None:
        return flags
    return _spread(flags, space.parent).repeat(np.diff(space.offsets))


class _Flagged(Matcher):
    def __init__(self, flags: Array) -> None:
        self._flags = flags

    def mask(self, docs: Docs) -> Mask:
        return docs.take(self._flags)
