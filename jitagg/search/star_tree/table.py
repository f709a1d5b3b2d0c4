"""One level of a star-tree, as a small shard whose documents are its cells."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from jitagg.kernels.jit import Array
from jitagg.segments.column import Column
from jitagg.segments.field import Field, Space
from jitagg.segments.shard import Shard
from jitagg.segments.values import Values
from jitagg.tree.state import DOC_COUNT, State


class Declined(Exception):
    """The reason why a request must take the ordinary path."""


class Table(Shard):
    """A cell for each combination of its dimensions that occurs in the rows of `origin`. The others are rolled up."""

    def __init__(self, origin: Shard, dimensions: dict[Field, Values], cells: State) -> None:
        self.root, self.first_row = Space(cells.size, origin.root.segment_size), origin.first_row
        self.counts, self.states = cells.slots[DOC_COUNT].astype(np.int64), cells.children
        self._origin = origin
        self.dimensions = {
            field.name: field.holding(Column(values, None, self.root.segment_size, reused=True), self.root)
            for field, values in dimensions.items()
        }

    def field(self, name: str, space: Space | None = None) -> Field | None:
        found = self.dimensions.get(name)
        if found is None and (known := self._origin.field(name)):
            return self.dimensions.get(known.name)
        return found

    def dated(self, field: Field) -> Field | None:
        if (known := self._origin.field(field.name)) and self._origin.dated(known):
            raise Declined(f"[{field.name}] is stored as text, and the request reads it as dates")
        return None

    def knows(self, name: str) -> bool:
        return self._origin.knows(name)

    def field_names(self) -> list[str]:
        return self._origin.field_names()

    def dtype_of(self, name: str) -> Any:
        return self._origin.dtype_of(name)

    def type_name(self, name: str) -> str | None:
        return self._origin.type_name(name)

    def origin(self, space: Space) -> tuple[Any, int]:
        raise Declined("it holds no rows")

    def index(self) -> pd.Index:
        raise Declined("it holds no rows")

    def space(self, path: str) -> Space | None:
        raise Declined("it holds no nested documents")

    def documents(self, rows: Array, space: Space | None = None) -> list[dict[str, Any]]:
        raise Declined("it holds no rows")

    def labels(self, rows: Array) -> pd.Index:
        raise Declined("it holds no rows")
