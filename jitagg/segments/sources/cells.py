"""Walk down through objects and lists to the values of a dotted name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain, repeat
from operator import attrgetter, is_not, methodcaller
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError, MappingError
from jitagg.kernels.jit import Array
from jitagg.segments.mappings import MAX_DEPTH

MAX_SIZE = 2**31
LISTS = (list, tuple, set, frozenset, np.ndarray)
_SCALARS = ("string", "integer", "floating", "boolean", "decimal", "date", "datetime", "timedelta")
_ARROW_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)


class Node(Protocol):
    """Objects with named parts: a table's rows, or cells that hold dicts or structs."""

    def names(self) -> Iterable[str]: ...

    def child(self, name: str, absent: Any = None) -> Cells | None:
        """`absent` stands in where a dict lacks the key."""


@dataclass(slots=True)
class Cells:
    """What some documents hold under one name: `values[offsets[i]:offsets[i + 1]]`, or else `values[i]`.

    `values` is a NumPy array, a pandas array or an Arrow chunked array, and may hold lists and objects in turn.
    """

    values: Any
    offsets: Array | None = None
    dtype: Any = None
    """The dtype of the pandas column whose entries these are."""

    @property
    def is_python(self) -> bool:
        return isinstance(self.values, np.ndarray) and self.values.dtype.kind == "O"

    @property
    def is_struct(self) -> bool:
        return isinstance(self.values, pa.ChunkedArray) and isinstance(self.values.type, pa.StructType)

    def holding(self, values: Any, offsets: Array | None) -> Cells:
        """The same documents, with entry `i` replaced by `values[offsets[i]:offsets[i + 1]]`, or else `values[i]`."""
        check_size(len(values), "values of one field")
        if offsets is None:
            return Cells(values, self.offsets, self.dtype)
        return Cells(values, offsets if self.offsets is None else offsets[self.offsets])

    def opened(self) -> Cells | None:
        """With one level of lists, or of Arrow's encodings, taken off; None if there is none."""
        if isinstance(self.values, pa.ChunkedArray):
            inner = _opened_arrow(self.values)
        else:
            inner = _opened_python(self.values) if self.is_python else None
        return inner and self.holding(*inner)

    def flat(self) -> Cells:
        """With no list left among the values."""
        cells = self
        for _ in range(MAX_DEPTH):
            if (inner := cells.opened()) is None:
                return cells
            cells = inner
        raise MappingError(f"lists may nest at most {MAX_DEPTH} deep")

    def objects(self) -> Cells | None:
        """The dicts or structs alone; None if there are none."""
        cells = self.flat()
        if cells.is_struct:
            kept = cells.values.is_valid().to_numpy()
        elif cells.is_python and (kinds := _kinds_among(cells.values, (Mapping,))):
            kept = is_of(cells.values, kinds)
        else:
            return None
        if kept.all():
            return cells
        values = without_views(cells.values).filter(kept) if cells.is_struct else cells.values[kept]
        return cells.holding(values, offsets_of(kept))

    def names(self) -> Iterable[str]:
        """The keys of cells that hold only objects."""
        return self.values.type.names if self.is_struct else map(str, self._keys())

    def child(self, name: str, absent: Any = None) -> Cells | None:
        """One key's values, from cells that hold only objects."""
        if self.is_struct:
            found = self.values.type.get_all_field_indices(name)
            return Cells(pc.struct_field(self.values, [only_column(name, found)]), self.offsets) if found else None
        values = self._values_of(name, absent)
        if any(map(is_not, values, repeat(absent))):
            return Cells(values, self.offsets)
        for key in self._keys():
            if not isinstance(key, str) and str(key) == name:
                return Cells(self._values_of(key, absent), self.offsets)
        return None

    def nulls(self) -> Array:
        values = self.values
        return values.is_null(nan_is_null=True).to_numpy() if isinstance(values, pa.ChunkedArray) else pd.isna(values)

    def python(self) -> Array:
        """The values as an array of Python objects."""
        if isinstance(self.values, pa.ChunkedArray):
            return object_array(self.values.to_pylist())
        return self.values if self.is_python else pd.Series(self.values, copy=False).to_numpy(object)

    def _values_of(self, key: Any, absent: Any) -> Array:
        try:
            return object_array(map(dict.get, self.values, repeat(key), repeat(absent)))
        except TypeError:  # other mappings, at twice the cost
            return object_array(map(methodcaller("get", key, absent), self.values))

    def _keys(self) -> Iterable[Any]:
        return dict.fromkeys(chain.from_iterable(self.values))


def find(node: Node, path: str, absent: Any = None) -> list[Cells]:
    """The cells of each spelling of a dotted path: any dot may lie within a key, or between two."""
    if path.count(".") > MAX_DEPTH:
        raise MappingError(f"objects may nest at most {MAX_DEPTH} deep")
    found = [] if (cells := node.child(path, absent)) is None else [cells]
    dot = -1
    while (dot := path.find(".", dot + 1)) >= 0:
        if (cells := node.child(path[:dot])) and (objects := cells.objects()):
            found += find(objects, path[dot + 1 :], absent)
    return found


def merged(parts: list[Cells]) -> Cells | None:
    """Each document's values from all the parts."""
    if len(parts) < 2:
        return parts[0] if parts else None
    counts = [np.ones(len(part.values), np.int64) if part.offsets is None else np.diff(part.offsets) for part in parts]
    owners = np.concatenate([np.repeat(np.arange(len(count)), count) for count in counts])
    values = np.concatenate([part.python() for part in parts])
    return Cells(values[owners.argsort(kind="stable")], offsets_of(np.sum(counts, axis=0)))


def leaf_names(node: Node, prefix: str = "") -> Iterable[str]:
    for name in node.names():
        try:
            objects = cells.objects() if prefix.count(".") < MAX_DEPTH and (cells := node.child(name)) else None
        except JitaggError:  # a faulty column fails only the requests that use it
            objects = None
        yield from leaf_names(replace(objects, offsets=None), f"{prefix}{name}.") if objects else [prefix + name]


def check_size(size: int, what: str) -> None:
    if size > MAX_SIZE:
        raise JitaggError(f"a shard holds at most {MAX_SIZE:,} {what}, not {size:,}; use Index.from_shards")


def only_column(name: str, positions: list[int]) -> int:
    if len(positions) > 1:
        raise MappingError(f"{len(positions)} columns are named [{name}]; rename or drop all but one")
    return positions[0]


def object_array(items: Iterable[Any]) -> Array:
    return np.fromiter(items, object)


def offsets_of(counts: Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def is_of(values: Array, kinds: set[type]) -> Array:
    """Where the object's own class is one of these."""
    return np.fromiter(map(kinds.__contains__, map(type, values)), bool, len(values))


def _kinds_among(values: Array, bases: tuple[type, ...]) -> set[type]:
    if pd.api.types.infer_dtype(values) in _SCALARS:  # the commonest columns, told many times faster
        return set()
    return {kind for kind in set(map(type, values)) if issubclass(kind, bases)}


def _opened_python(values: Array) -> tuple[Any, Array] | None:
    # Arrow's converter is no use here: among lists, it reads a string as a list of its characters.
    if not (kinds := _kinds_among(values, LISTS)):
        return None
    lists, single = values.copy(), ~is_of(values, kinds)
    lists[single] = object_array(zip(values[single]))
    try:
        counts = np.fromiter(map(len, lists), np.int64, len(lists))
    except TypeError:
        raise MappingError("it holds an array of no dimensions, where a scalar belongs") from None
    numbers = (
        _joined_numbers(lists, single, counts) if kinds == {np.ndarray} and pd.isna(values[single]).all() else None
    )
    return object_array(chain.from_iterable(lists)) if numbers is None else numbers, offsets_of(counts)


def _joined_numbers(arrays: Array, null: Array, counts: Array) -> pa.ChunkedArray | None:
    """Vectors of one numeric dtype, as pandas reads Parquet's lists, with no object made of each number."""
    held = arrays[~null]
    (dtype, dimensions), *others = set(map(attrgetter("dtype", "ndim"), held))
    if others or dimensions != 1 or dtype.char not in "?bhilqBHILQfd":
        return None
    gaps = np.repeat(null, counts)
    numbers = np.zeros(len(gaps), dtype.char)
    numbers[~gaps] = np.concatenate(held.tolist())
    return pa.chunked_array([pa.array(numbers, mask=gaps)])


def _opened_arrow(values: pa.ChunkedArray) -> tuple[Any, Array | None] | None:
    kind = values.type
    if isinstance(kind, pa.MapType):
        return object_array(None if pairs is None else dict(pairs) for pairs in values.to_pylist()), None
    if isinstance(kind, _ARROW_LISTS):
        return pc.list_flatten(values), offsets_of(pc.list_value_length(values).fill_null(0).to_numpy())
    if isinstance(kind, pa.DictionaryType):
        if pa.types.is_string_view(kind.value_type):
            return values.cast(pa.dictionary(kind.index_type, pa.large_string())), None
        if not is_string(kind.value_type):
            return pa.chunked_array([chunk.dictionary_decode() for chunk in values.chunks], kind.value_type), None
    elif isinstance(kind, pa.RunEndEncodedType):
        return pc.run_end_decode(values), None
    elif isinstance(kind, pa.BaseExtensionType) and kind.extension_name.startswith("pandas."):
        if values.null_count and kind.extension_name == "pandas.interval":  # intervals of integers cannot be missing
            return kind.to_pandas_dtype().__from_arrow__(values.drop_null()), offsets_of(values.is_valid().to_numpy())
        return kind.to_pandas_dtype().__from_arrow__(values), None
    elif isinstance(kind, pa.UnionType | pa.BaseExtensionType):
        return object_array(values.to_pylist()), None
    return None


def without_views(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow can neither filter nor take from views of strings, at any depth."""
    return values.cast(_type_without_views(values.type))


def _type_without_views(kind: pa.DataType) -> pa.DataType:
    if "_view" not in str(kind):
        return kind
    if isinstance(kind, pa.StructType):
        return pa.struct([field.with_type(_type_without_views(field.type)) for field in kind])
    if isinstance(kind, pa.MapType):
        return pa.map_(_type_without_views(kind.key_type), _type_without_views(kind.item_type))
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.large_list(_type_without_views(kind.value_type))
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def is_string(kind: pa.DataType) -> bool:
    return pa.types.is_large_string(kind) or pa.types.is_string(kind)
