"""Put together the values that different rows came to, and take them apart by type."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from jitagg.kernels.jit import Array
from jitagg.kernels.place import place
from jitagg.script.distinct import Tables, as_arrow, identity
from jitagg.script.value import CONTAINERS, PRIMITIVES, Mixture, Value
from jitagg.segments.docs import positions_of, take
from jitagg.segments.terms import Terms

Part = tuple[Array, Value]
"""Some `uint32` positions, and the value that has a row for each."""


def put(out: Array, rows: Array, data: Any) -> None:
    """`out[rows] = data`, without NumPy's widening and checking of each position."""
    bits = f"u{out.itemsize}" if out.itemsize <= 8 else out.dtype
    place(np.ascontiguousarray(data, out.dtype).view(bits), rows, out.view(bits))


def split(value: Value) -> Iterator[Part]:
    """The rows of each type in a `def`. With no rows at all, every type that it could have."""
    for number, option in enumerate(value.detail.options):
        rows = positions_of(value.data == number)
        if len(rows) or not len(value.data):
            yield rows, option.take(take(value.detail.ranks, rows))


def _flattened(parts: Sequence[Part]) -> Iterator[Part]:
    """The same rows, in parts of one type each."""
    for rows, value in parts:
        if value.type == "def":
            yield from ((take(rows, inner), option) for inner, option in split(value))
        else:
            yield rows, value


def merge(tables: Tables, parts: Sequence[Part], size: int) -> Value:
    """One value from parts that hold each of `size` rows once."""
    groups: dict[Hashable, list[Part]] = {}
    for rows, value in _flattened(parts):
        groups.setdefault(_kind(value), []).append((rows, value))
    if len(groups) == 1:
        return _scattered(tables, groups.popitem()[1], size)
    numbers, ranks, options = np.empty(size, np.uint32), np.empty(size, np.uint32), list[Value]()
    for group in groups.values():
        count, packed = 0, []
        for rows, value in group:
            packed.append((np.arange(count, count + len(rows), dtype=np.uint32), value))
            put(numbers, rows, len(options))
            put(ranks, rows, packed[-1][0])
            count += len(rows)
        options.append(_scattered(tables, packed, count))
    return Value("def", numbers, Mixture(options, ranks))


def tabulated(tables: Tables, constants: Sequence[Value]) -> Value:
    """A row for each constant."""
    rows = np.arange(len(constants), dtype=np.uint32)[:, None]
    return merge(tables, list(zip(rows, constants, strict=True)), len(constants))


def shared_terms(tables: Tables, strings: Sequence[Value]) -> tuple[list[Array], Terms]:
    """The codes of each value in one dictionary."""
    if all(each.varies and each.detail is strings[0].detail for each in strings):
        return [each.data for each in strings], strings[0].detail

    def build(kept: bool) -> tuple[list[Array], Terms]:
        dictionaries = [each.detail.array if each.varies else as_arrow(each) for each in strings]
        codes, terms = tables.encode(pa.chunked_array(dictionaries), kept)
        codes = np.insert(codes, 0, 0)
        starts = np.cumsum([0, *map(len, dictionaries)])
        return [codes[start : start + len(each) + 1] for start, each in zip(starts, dictionaries, strict=False)], terms

    recodings, terms = tables.get(("union", *map(identity, strings)), build)
    pairs = zip(recodings, strings, strict=True)
    return [take(recoding, each.data) if each.varies else recoding[1] for recoding, each in pairs], terms


def _kind(value: Value) -> Hashable:
    """Values of one kind fit in one array."""
    if value.type == "String":
        return value.type
    return id(value) if value.type in CONTAINERS and not value.varies else (value.type, value.detail)


def _scattered(tables: Tables, parts: list[Part], size: int) -> Value:
    first = parts[0][1]
    if not first.varies and all(value is first or first.data is None for _, value in parts):
        return first
    if first.type in CONTAINERS:
        keys = first.data if first.type == "Map" else range(len(first.data))
        items = {key: merge(tables, [(rows, value.data[key]) for rows, value in parts], size) for key in keys}
        return Value(first.type, items if first.type == "Map" else tuple(items.values()), first.detail)
    arrays, detail = [value.data for _, value in parts], first.detail
    if first.type == "String":
        arrays, detail = shared_terms(tables, [value for _, value in parts])
    data = np.empty(size, PRIMITIVES.get(first.type) or arrays[0].dtype)
    for (rows, _), array in zip(parts, arrays, strict=True):
        put(data, rows, array)
    return Value(first.type, data, detail)
