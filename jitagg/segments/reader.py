"""One search's view of a shard."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from jitagg.common.errors import JitaggError, UnsupportedError, suggestion
from jitagg.common.workers import Workers
from jitagg.segments.column import Column
from jitagg.segments.field import Field, Space
from jitagg.segments.mappings import METADATA_FIELDS
from jitagg.segments.shard import Shard


@dataclass(slots=True)
class Reader:
    """What queries, scripts and aggregations bind to: a shard's fields, as seen from one space of documents."""

    shard: Shard
    space: Space
    workers: Workers
    now: int
    """What date math means by `now`, in nanoseconds since 1970."""
    allow_unmapped: bool = False
    siblings: Sequence[Shard] = ()
    """All the shards of the index. A field that any of them has is not unknown."""
    shortcuts: bool = True
    """Whether index structures may stand in for a visit to the documents."""

    def field(self, name: str) -> Field | None:
        """The field, or None if it has no values to offer here. An unknown name is refused unless that is allowed."""
        field = self.shard.field(name, self.space)
        if field is None:
            self.check_known(name)
        elif field.space is not self.space:
            if self.allow_unmapped:
                return None
            place = f"inside the nested path [{field.space.path}]" if field.space.path else "outside any nested path"
            raise JitaggError(f"field [{name}] lies {place}; reach it with [nested] or [reverse_nested]")
        return field

    def column(self, field: Field) -> Column:
        return field.column(self.workers)

    def within(self, path: str) -> Reader | None:
        """The view from a nested path, or from the root for an empty one. None if the shard has no such path."""
        space = self.shard.space(path)
        if space is None:
            self.check_known(path)
            return None
        return replace(self, space=space)

    def knows(self, name: str) -> bool:
        return any(shard.knows(name) for shard in self.siblings or [self.shard])

    def check_known(self, name: str) -> None:
        """A cluster has values in its metadata fields, so they never pass for empty."""
        if (not self.allow_unmapped or name in METADATA_FIELDS) and not self.knows(name):
            raise self.unknown(name, " (allow_unmapped=True makes it empty)")

    def unknown(self, name: str, remedy: str = "") -> JitaggError:
        if name in METADATA_FIELDS:
            return UnsupportedError(f"rows have no metadata field [{name}]; add a column of that name, or use another")
        names = {known for shard in self.siblings or [self.shard] for known in shard.field_names()}
        return JitaggError(f"unknown field [{name}]{suggestion(name, names)}{remedy}")
