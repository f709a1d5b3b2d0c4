"""A table of documents, whose fields are found and encoded on demand."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from jitagg.common.errors import JitaggError, MappingError, UnsupportedError
from jitagg.kernels.jit import Array
from jitagg.segments.encoding import Stored
from jitagg.segments.field import Field, Space
from jitagg.segments.mappings import INDEX_FIELD, Mappings, ancestors
from jitagg.segments.once import Once
from jitagg.segments.sources.cells import Cells, Node, check_size, find, leaf_names, merged, object_array
from jitagg.segments.sources.documents import json_of
from jitagg.segments.sources.inference import infer
from jitagg.segments.sources.reading import (
    constant,
    naming,
    read_dates,
    read_inferred,
    read_mapped,
    read_words,
    sliced,
    zone_of,
)
from jitagg.segments.sources.tables import Table, table_of
from jitagg.segments.types import KEYWORD, FieldType

_NO_MAPPINGS = Mappings()


class Shard(ABC):
    """Rows of a DataFrame, an Arrow table or a list of documents, under some mappings."""

    root: Space
    """The shard's rows."""
    first_row: int
    """How many rows the shards before this one hold."""
    _fields: Once

    @abstractmethod
    def field(self, name: str, space: Space | None = None) -> Field | None:
        """The same `Field` at each call; None if the name has no type here (absent, an object, or never a value).

        `space` is the asker's. Lists of objects that no mapping describes are flattened into it.
        """

    @abstractmethod
    def dated(self, field: Field) -> Field | None:
        """An inferred keyword field read as ISO dates; None if its strings are not dates."""

    @abstractmethod
    def knows(self, name: str) -> bool:
        """Whether a request may use this name at all, as a field, an object or an empty column."""

    @abstractmethod
    def field_names(self) -> list[str]:
        """The dotted name of every leaf field, sub-fields included. No column is encoded to find them."""

    @abstractmethod
    def space(self, path: str) -> Space | None:
        """The same `Space` at each call: the root for "", a nested path's, or None if the path is unknown."""

    @abstractmethod
    def documents(self, rows: Array, space: Space | None = None) -> list[dict[str, Any]]:
        """The `_source` of some documents, ready for JSON."""

    @abstractmethod
    def labels(self, rows: Array) -> pd.Index:
        """The source frame's index labels, or else row numbers counted across the shards."""

    @abstractmethod
    def dtype_of(self, name: str) -> Any:
        """The pandas dtype of the source column, if there is one."""

    @abstractmethod
    def index(self) -> pd.Index:
        """The labels of all its rows."""

    @abstractmethod
    def type_name(self, name: str) -> str | None:
        """The mapped type, or else the one that the first values suggest. The column is neither converted nor kept."""

    @abstractmethod
    def origin(self, space: Space) -> tuple[Node, int]:
        """What holds a space's documents as they were given, and where this shard's share of them starts."""

    def words(self, field: Field) -> Field:
        """A text field's distinct words as a keyword field, which is how aggregations see it."""
        return field.derived("words", lambda: _like(field, KEYWORD, partial(_words, field)))

    def built_fields(self) -> list[Field]:
        """The fields whose columns have been built."""
        return [field for field in dict.fromkeys(self._fields.built()) if field and field.encoded is not None]


class _Whole(Shard):
    """All the rows of a table."""

    def __init__(
        self, table: Table, mappings: Mappings, segment_size: int, first_row: int, *, reused: bool, alone: bool
    ) -> None:
        self.root, self.first_row = Space(table.size, segment_size), first_row
        self._table, self._mappings, self._reused, self._alone = table, mappings, reused, alone
        self._fields, self._once = Once(), Once()

    def field(self, name: str, space: Space | None = None) -> Field | None:
        name = self._mappings.target(name)
        if name == INDEX_FIELD and not self._holds(name):
            return self._index_field(space.path if space else "")
        path = self._home(name, space.path if space else "") if "." in name else ""
        return self._fields.get((name, path), lambda: self._find_field(name, path))

    def dated(self, field: Field) -> Field | None:
        def read() -> Field | None:
            found = read_dates(field.name, field.stored())
            return found and _like(field, found[0], partial(_given, found[1]))

        if not field.inferred or field.type.kind != "keyword":
            return None
        return self._fields.get((field.name, field.space.path, "dated"), read)

    def knows(self, name: str) -> bool:
        if name == INDEX_FIELD or self._holds(name):
            return True
        names = self._once.get(
            "known", lambda: {path for leaf in self.field_names() for path in (leaf, *filter(None, ancestors(leaf)))}
        )
        return name in names or self._string_behind(name) in names

    def field_names(self) -> list[str]:
        def gather() -> list[str]:
            described = self._mappings.properties
            names = [name for name, mapping in described.items() if not mapping.is_object]
            return names + [name for name in dict.fromkeys(leaf_names(self._table)) if self._is_dynamic(name)]

        return list(self._once.get("names", gather))

    def space(self, path: str) -> Space | None:
        if not path:
            return self.root
        if nest := self._nest(path):
            return nest[0]
        described = self._mappings.type_of(path)
        if described or self.field(path) or any(name.startswith(f"{path}.") for name in self.field_names()):
            reason = f"it is mapped as [{described}]" if described else "it holds no lists of objects"
            raise JitaggError(f"the path [{path}] is not nested: {reason}")
        return None

    def documents(self, rows: Array, space: Space | None = None) -> list[dict[str, Any]]:
        rows = np.asarray(rows, np.int64)
        nest = self._nest(space.path) if space and space.path else None
        with naming("_source"):
            return json_of(nest[1], rows) if nest else self._table.documents(rows)

    def labels(self, rows: Array) -> pd.Index:
        rows = np.asarray(rows, np.int64)
        labels = self._table.labels(rows)
        return pd.Index(rows + self.first_row) if labels is None else labels

    def dtype_of(self, name: str) -> Any:
        name = self._mappings.origins(self._mappings.target(name))[0]
        dtype = self._table.dtype_of(name)
        return self._table.dtype_of(behind) if dtype is None and (behind := self._string_behind(name)) else dtype

    def type_name(self, name: str) -> str | None:
        if mapped := self._mappings.type_of(name):
            return mapped
        with naming(name):
            cells = merged(find(self._table, name))
            flat = cells and cells.flat()
            typed = flat and infer(Cells(flat.values[:10_000], None, flat.dtype))
        return (typed.type.mapping or typed.type.kind) if typed else None

    def origin(self, space: Space) -> tuple[Node, int]:
        return self._place(space.path)[1], 0

    def index(self) -> pd.Index:
        labels = self._table.index
        return pd.RangeIndex(self.first_row, self.first_row + self.root.size) if labels is None else labels

    def _holds(self, name: str) -> bool:
        if name in self._mappings.properties:
            return True
        # Kept, as looking for a key means a pass over a list of documents.
        return self._mappings.admits(name) and self._once.get(("holds", name), lambda: bool(self._table.child(name)))

    def _index_field(self, path: str) -> Field:
        space = self._place(path)[0]
        read = partial(constant, self._mappings.index_name, space.size)
        return self._fields.get(
            (INDEX_FIELD, path), lambda: Field(INDEX_FIELD, KEYWORD, space, read, reused=self._reused)
        )

    def _is_dynamic(self, name: str) -> bool:
        return name not in self._mappings.properties and self._mappings.admits(name)

    def _string_behind(self, name: str) -> str | None:
        """The column that `column.keyword` stands for, where no mapping says otherwise."""
        column = name.removesuffix(".keyword")
        return column if column != name and self._is_dynamic(column) else None

    def _home(self, name: str, asker: str) -> str:
        """The path of the space in which the asker finds this field."""
        home = self._mappings.nested_path(name)
        if len(asker) > len(home):
            return asker if name.startswith(f"{asker}.") else home
        return asker if self._mappings.is_seen_from(home, asker) else home

    def _place(self, path: str) -> tuple[Space, Node]:
        """A space that is known to exist, and its documents."""
        return (self._nest(path) if path else None) or (self.root, self._table)

    def _find_field(self, name: str, path: str) -> Field | None:
        if not self._mappings.admits(name):
            return None
        space, node = self._place(path)
        origins = self._mappings.origins(name)
        if len({self._mappings.nested_path(origin) for origin in origins}) > 1:
            raise UnsupportedError(f"field [{name}]: jitagg does not support [copy_to] across nested paths")
        paths = [origin.removeprefix(f"{path}.") for origin in origins] if path else origins
        if (mapping := self._mappings.properties.get(name)) is None:
            return self._infer_field(name, space, node, paths)
        self._mappings.check_supported(name)
        if mapping.is_object:
            return None
        type = mapping.field_type()
        if type.kind == "date":
            type = replace(type, zone=zone_of(name, node, paths))
        read = partial(read_mapped, name, node, paths, space.size, mapping, type)
        return Field(name, type, space, read, reused=self._reused, fielddata=mapping.fielddata)

    def _infer_field(self, name: str, space: Space, node: Node, paths: list[str]) -> Field | None:
        if found := read_inferred(name, node, paths):
            if not self._alone and _is_blank(*found):
                return None
            self._mappings.check_supported(name)
            read, dates = partial(_given, found[1]), self._mappings.detects_dates
            return Field(name, found[0], space, read, reused=self._reused, inferred=dates)
        field = self.field(behind, space) if (behind := self._string_behind(name)) else None
        return field if field and field.type.kind == "keyword" else None

    def _nest(self, path: str) -> tuple[Space, Cells] | None:
        return self._once.get(("nest", path), lambda: self._find_nest(path))

    def _find_nest(self, path: str) -> tuple[Space, Cells] | None:
        """The objects at a path that is mapped as nested, or that holds objects and is not mapped at all."""
        is_mapped = self._mappings.type_of(path) == "nested"
        if not is_mapped and not self._is_dynamic(path):
            return None
        outer = (
            self._mappings.nested_path(path)
            if is_mapped
            else next(a for a in ancestors(path) if not a or self._nest(a))
        )
        parent, node = self._place(outer)
        inner = path.removeprefix(f"{outer}.") if outer else path
        with naming(path):
            cells = merged(find(node, inner))
            objects = cells and cells.objects()
            if any(name.startswith(f"{inner}.") for name in node.names()):
                if not is_mapped:
                    return None
                raise MappingError(f"a nested path must hold objects, but the data has dotted keys under [{inner}]")
        if objects is None:
            if not is_mapped:
                return None
            objects = Cells(object_array(()), np.zeros(parent.size + 1, np.int64))
        offsets = np.arange(parent.size + 1) if objects.offsets is None else objects.offsets
        return Space(len(objects.values), parent.segment_size, path, parent, offsets), Cells(objects.values)


class _Part(Shard):
    """A run of another shard's rows. Types are inferred over all the rows, so that the parts agree."""

    def __init__(self, whole: Shard, start: int, stop: int) -> None:
        self.root, self.first_row = Space(stop - start, whole.root.segment_size), start
        self._whole, self._fields, self._spaces = whole, Once(), Once()

    def field(self, name: str, space: Space | None = None) -> Field | None:
        return self._share_of(self._whole.field(name, space))

    def dated(self, field: Field) -> Field | None:
        whole = self._whole.field(field.name, field.space) if field.inferred else None
        return self._share_of(whole and self._whole.dated(whole))

    def knows(self, name: str) -> bool:
        return self._whole.knows(name)

    def field_names(self) -> list[str]:
        return self._whole.field_names()

    def space(self, path: str) -> Space | None:
        whole = self._whole.space(path)
        return whole and self._span(whole)[0]

    def documents(self, rows: Array, space: Space | None = None) -> list[dict[str, Any]]:
        whole = self._whole.space(space.path if space else "") or self._whole.root
        return self._whole.documents(np.asarray(rows, np.int64) + self._span(whole)[1], whole)

    def labels(self, rows: Array) -> pd.Index:
        return self._whole.labels(np.asarray(rows, np.int64) + self.first_row)

    def dtype_of(self, name: str) -> Any:
        return self._whole.dtype_of(name)

    def type_name(self, name: str) -> str | None:
        return self._whole.type_name(name)

    def origin(self, space: Space) -> tuple[Node, int]:
        whole = self._whole.space(space.path) or self._whole.root
        return self._whole.origin(whole)[0], self._span(whole)[1]

    def index(self) -> pd.Index:
        return self._whole.index()[self.first_row : self.first_row + self.root.size]

    def _share_of(self, whole: Field | None) -> Field | None:
        if whole is None:
            return None
        space, start = self._span(whole.space)
        read = partial(_slice, whole, start, start + space.size)
        flags = {"reused": whole.reused, "inferred": whole.inferred, "fielddata": whole.fielddata}
        return self._fields.get(
            (whole.name, space.path, whole.type), lambda: Field(whole.name, whole.type, space, read, **flags)
        )

    def _span(self, whole: Space) -> tuple[Space, int]:
        """This part's share of a space, and where that starts."""
        if whole.parent is None or whole.offsets is None:
            return self.root, self.first_row
        parent, start = self._span(whole.parent)
        offsets = whole.offsets[start : start + parent.size + 1]
        first, size = int(offsets[0]), int(offsets[-1] - offsets[0])
        return self._spaces.get(
            whole.path, lambda: Space(size, whole.segment_size, whole.path, parent, offsets - first)
        ), first


def make_shards(parts: list[Any], mappings: Any, segment_size: int, *, split: int = 1, reused: bool) -> list[Shard]:
    """A shard per part; or, with `split`, the one part's rows divided contiguously. `reused` makes a snapshot."""
    described = _NO_MAPPINGS if mappings is None else Mappings(mappings)
    shards: list[Shard] = []
    rows = 0
    for part in parts:
        table = table_of(part, snapshot=reused)
        check_size(-(-table.size // split), "rows")
        shards.append(_Whole(table, described, segment_size, rows, reused=reused, alone=len(parts) == 1))
        rows += table.size
    if split == 1:
        return shards
    [whole] = shards
    return [_Part(whole, start, stop) for start, stop in pairwise(rows * i // split for i in range(split + 1))]


def _like(field: Field, type: FieldType, read: partial[Stored]) -> Field:
    return Field(field.name, type, field.space, read, reused=field.reused)


def _is_blank(type: FieldType, stored: Stored) -> bool:
    """pandas makes floats of a column with no values, whatever it holds in the other parts."""
    return type.kind == "double" and bool(np.isnan(stored.values[:1]).all() and np.isnan(stored.values).all())


def _given(stored: Stored) -> Stored:
    return stored


def _words(field: Field) -> Stored:
    return read_words(field.stored())


def _slice(field: Field, start: int, stop: int) -> Stored:
    return sliced(field.stored(), start, stop)
