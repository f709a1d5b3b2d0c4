"""A field of one shard, encoded when first used."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from jitagg.common.workers import Workers
from jitagg.kernels.jit import Array
from jitagg.segments.column import Column
from jitagg.segments.docs import SEGMENT_SIZE, Docs
from jitagg.segments.encoding import Stored, encode, encode_only, has_many_terms
from jitagg.segments.once import Once
from jitagg.segments.types import FieldType


@dataclass(eq=False)
class Space:
    """A numbering of documents: a shard's rows, or the objects at a nested path."""

    size: int
    segment_size: int
    path: str = ""
    parent: Space | None = None
    offsets: Array | None = None
    """For a nested path: document `i` of the parent space holds documents `offsets[i]` up to `offsets[i + 1]`."""
    star_tree: Any = None
    """What the search layer has precomputed of these documents."""

    def __post_init__(self) -> None:
        if self.segment_size == SEGMENT_SIZE:  # by default, every thread gets the same number of equal segments
            threads = Workers().threads_for(self.size)
            count = threads * math.ceil(self.size / SEGMENT_SIZE / threads)
            self.segment_size = math.ceil(self.size / count) if count > 1 else SEGMENT_SIZE

    def segments(self) -> list[Docs]:
        step = self.segment_size
        return [Docs(start, min(start + step, self.size)) for start in range(0, self.size, step)]


class Field:
    """A name, a type and the way to its column.

    `reused` says that searches will come back, so that narrower copies and index structures repay their cost.
    `inferred` says that no mapping gave the type, so that strings may yet be read as dates.
    `fielddata` says that the mapping allows aggregations on a text field's words.
    """

    def __init__(
        self,
        name: str,
        type: FieldType,
        space: Space,
        read: Callable[[], Stored],
        *,
        reused: bool,
        inferred: bool = False,
        fielddata: bool = False,
    ) -> None:
        self.name, self.type, self.space, self.reused = name, type, space, reused
        self.inferred, self.fielddata = inferred, fielddata
        self._read = read
        self._once = Once()

    @property
    def encoded(self) -> Column | None:
        """The column, if it has been built."""
        return self._once.peek("column")

    def stored(self) -> Stored:
        """The values as they were read from the source, before encoding."""
        return self._once.get("stored", self._read)

    def column(self, workers: Workers) -> Column:
        def build() -> Column:
            column = encode(self.stored(), self.type, self.space.segment_size, workers, reused=self.reused)
            self._once.forget("stored")
            return column

        return self._once.get("column", build)

    def is_plain_strings(self) -> bool:
        """Whether the field still is one unencoded string per document, so that `column_of` can spare work."""
        if self.encoded is not None or self.type.kind != "keyword":
            return False
        stored = self.stored()
        return stored.offsets is None and not pa.types.is_dictionary(stored.values.type)

    def has_many_terms(self, share: float = 0.25) -> bool:
        return self._once.get(("many terms", share), lambda: has_many_terms(self.stored().values, share))

    def column_of(self, matches: Sequence[Docs], workers: Workers) -> Column:
        """A throw-away column of plain strings that is right for the given documents only."""
        return encode_only(self.stored().values, matches, self.type, self.space.segment_size, workers)

    def holding(self, column: Column, space: Space) -> Field:
        """A field like this one, in another space, whose column is already built."""
        field = Field(self.name, self.type, space, self._read, reused=True, inferred=self.inferred)
        field._once.get("column", lambda: column)
        return field

    def derived(self, name: str, build: Callable[[], Any]) -> Any:
        """Something built from this field once, such as its strings read as dates."""
        return self._once.get(name, build)
