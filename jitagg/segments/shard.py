"""A table of documents, whose fields are found and encoded on demand."""

from __future__ import annotations

from typing import Any

from jitagg.segments.field import Field, Space


class Shard:
    """Rows of a DataFrame, an Arrow table or a list of documents, under some mappings."""

    root: Space
    """The shard's rows."""
    first_row: int
    """How many rows the shards before this one hold."""

    def field(self, name: str) -> Field | None:
        """The same `Field` at each call; None if the name has no type here (absent, an object, or never a value)."""
        raise NotImplementedError

    def dated(self, field: Field) -> Field | None:
        """An inferred keyword field read as ISO dates; None if its strings are not dates."""
        raise NotImplementedError

    def knows(self, name: str) -> bool:
        """Whether the data or the mappings have this name at all, as a field, an object or an empty column."""
        raise NotImplementedError

    def field_names(self) -> list[str]:
        """The dotted name of every leaf field, sub-fields included. No column is encoded to find them."""
        raise NotImplementedError

    def space(self, path: str) -> Space | None:
        """The same `Space` at each call: the root for "", a nested path's, or None if the path is unknown."""
        raise NotImplementedError


def make_shards(parts: list[Any], mappings: Any, segment_size: int, *, split: int = 1, reused: bool) -> list[Shard]:
    """A shard per part; or, with `split`, the one part's rows divided contiguously. `reused` makes a snapshot."""
    raise NotImplementedError
