"""What the client knows of a Dask frame's fields: which columns a request needs, and which names exist."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import dask
import pandas as pd

from jitagg.common.validation import Json
from jitagg.dask.categories import without_placeholders
from jitagg.segments.docs import SEGMENT_SIZE
from jitagg.segments.mappings import Mappings, ancestors
from jitagg.segments.shard import Shard, make_shards
from jitagg.segments.sources.tables import table_of


class Schema:
    """A partition may be empty, or have most of its columns left unread. This tells it what the whole frame has."""

    def __init__(self, blank: pd.DataFrame, mappings: Json) -> None:
        self._blank, self.mappings = without_placeholders(blank), mappings
        self._described = Mappings(mappings)
        self._inner_names: dict[Any, list[str]] = {}
        plain = blank.reset_index(drop=True)
        self._names = {label: next(iter(table_of(plain[[label]], snapshot=False).names())) for label in blank.columns}

    def columns_for(self, fields: Iterable[str] | None) -> list[Any]:
        """The columns that hold the fields, lie above them or lie below them."""
        if fields is None:
            return list(self._names)
        origins = self._origins(fields)
        above = {path for origin in origins for path in ancestors(origin)}
        return [
            label
            for label, name in self._names.items()
            if name in above or origins.intersection([name, *ancestors(name)])
        ]

    def look_inside(self, frame: Any, fields: Iterable[str] | None) -> None:
        """Learn the keys of the dicts in the object columns that the fields reach into. No dtype tells them."""
        origins = None if fields is None else self._origins(name.removesuffix(".keyword") for name in fields)
        unknown = None if origins is None else origins - self._described.properties.keys()
        above = {path for origin in unknown or () for path in ancestors(origin)}
        for label, dtype in self._blank.dtypes.items():
            is_reached = unknown is None or self._names[label] in above
            if is_reached and pd.api.types.is_object_dtype(dtype) and label not in self._inner_names:
                found = dask.compute(*map(dask.delayed(_field_names), frame[[label]].to_delayed()))
                self._inner_names[label] = sorted(set().union(*found))

    def shards(self) -> list[Shard]:
        """Shards that lend their fields' names and types to a partition's."""
        names = dict.fromkeys(name for names in self._inner_names.values() for name in names)
        parts = [self._blank, [names]] if names else [self._blank]
        return [make_shards([part], self.mappings, SEGMENT_SIZE, reused=False)[0] for part in parts]

    def _origins(self, fields: Iterable[str]) -> set[str]:
        """The names in the data that feed the fields, or the mapped fields below them."""
        described, asked = self._described, set(fields)
        below = (name for name in described.properties if not asked.isdisjoint(ancestors(name)))
        return {origin for name in (*asked, *below) for origin in described.origins(described.target(name))}


def _field_names(partition: pd.DataFrame) -> list[str]:
    return make_shards([partition], None, SEGMENT_SIZE, reused=False)[0].field_names()
