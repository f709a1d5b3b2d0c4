"""Lists and maps, from `params` or from literals. Scripts read them, and never change them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import ScriptError, UnsupportedError
from jitagg.script.distinct import per_distinct
from jitagg.script.frame import Frame
from jitagg.script.members import method
from jitagg.script.merging import merge, tabulated
from jitagg.script.value import CONTAINERS, NULL, PRIMITIVES, Value, primitive
from jitagg.segments.docs import positions_of


def checked_index(index: Value, length: Any, *, from_end: bool = False) -> Any:
    """An index that lies within `length`. Between brackets, a negative one counts from the end."""
    data = index.expect("int").data
    data = data + (data < 0) * length if from_end else data
    if ((data < 0) | (data >= length)).any():
        raise ScriptError("the index is out of bounds")
    return data


def _find(frame: Frame, keys: tuple[Any, ...], needle: Value) -> Any:
    """Where each row's needle first comes among some `Value.key`s, or -1."""
    if not needle.varies:
        return np.int32(keys.index(needle.key()) if needle.key() in keys else -1)
    if needle.type != "String" and needle.type not in PRIMITIVES:
        raise UnsupportedError(f"jitagg's scripts cannot search for a [{needle.type}]")
    candidates = [data if type == needle.type else None for type, data, _ in keys]
    if needle.type in ("float", "double"):
        candidates = [data and float(data) for data in candidates]

    def search(needles: pa.Array) -> pa.Array:
        return pc.index_in(needles, pa.array(candidates, needles.type)).fill_null(-1)

    if needle.type == "String":
        return per_distinct(frame.tables, "find", search, needle, variant=keys).data
    return search(pa.array(needle.data.astype(PRIMITIVES[needle.type], copy=False))).to_numpy()


def _pick(frame: Frame, items: Sequence[Value], index: Any) -> Value:
    """Each row's item."""
    if not isinstance(index, np.ndarray):
        return items[index]
    index = index.astype(np.uint32)
    if any(item.varies or item.type in CONTAINERS for item in items):
        chosen = [positions_of(index == number) for number in range(len(items))]
        parts = [
            (rows, item.take(rows)) for rows, item in zip(chosen, items, strict=True) if len(rows) or not len(frame)
        ]
        return merge(frame.tables, parts, len(frame))
    key: tuple[Hashable, ...] = ("items", *(item.key() for item in items))
    return frame.tables.get(key, lambda _: tabulated(frame.tables, items)).take(index)


@method("List,Map", "size")
@method("List", "getLength")
def _size(frame: Frame, container: Value) -> Value:
    return primitive("int", len(container.data))


@method("List,Map", "isEmpty")
def _is_empty(frame: Frame, container: Value) -> Value:
    return primitive("boolean", not container.data)


@method("List", "get", 1)
def _item(frame: Frame, items: Value, index: Value) -> Value:
    return _pick(frame, items.data, checked_index(index, len(items.data)))


@method("List", "[]", 1)
def _bracketed_item(frame: Frame, items: Value, index: Value) -> Value:
    return _pick(frame, items.data, checked_index(index, len(items.data), from_end=True))


@method("List", "indexOf", 1)
def _index_of(frame: Frame, items: Value, needle: Value) -> Value:
    return Value("int", _find(frame, tuple(item.key() for item in items.data), needle))


@method("List", "contains", 1)
def _contains(frame: Frame, items: Value, needle: Value) -> Value:
    return Value("boolean", _index_of(frame, items, needle).data >= 0)


@method("Map", "containsKey", 1)
def _contains_key(frame: Frame, map: Value, key: Value) -> Value:
    return Value("boolean", _find(frame, tuple(map.data), key) >= 0)


@method("Map", "get,[]", 1)
@method("Map", "getOrDefault", 2)
def _entry(frame: Frame, map: Value, key: Value, default: Value = NULL) -> Value:
    if not key.varies:
        return map.data.get(key.key(), default)
    return _pick(frame, [default, *map.data.values()], _find(frame, tuple(map.data), key) + 1)
