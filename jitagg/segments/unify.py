"""Bring values from different shards to one type and one dictionary."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from jitagg.common.errors import JitaggError
from jitagg.kernels.extents import ordered_bits
from jitagg.kernels.jit import Array
from jitagg.segments.strings import encode_strings
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values

_SIGN = np.iinfo(np.int64).min


def common_type(types: Iterable[FieldType | None]) -> FieldType | None:
    """The type that holds them all; None if every one is None."""
    known = list(dict.fromkeys(type for type in types if type is not None))
    if len(known) < 2:
        return known[0] if known else None
    kinds = {type.kind for type in known}
    if kinds == {"long", "double"}:
        return DOUBLE
    if len(kinds) > 1:
        raise JitaggError(f"the field is {' in one shard and '.join(sorted(kinds))} in another; give it a mapping")
    finest = max(known, key=lambda type: type.ticks_per_ms)
    zones = {type.zone for type in known}
    mapping = finest.mapping if all(type.mapping == finest.mapping for type in known) else ""
    dtype = finest.dtype if all(type.dtype == finest.dtype for type in known) else ""
    return replace(finest, dtype=dtype, mapping=mapping, zone=finest.zone if len(zones) == 1 else "UTC")


def common_dtype(arrays: Sequence[Array]) -> Any:
    """As NumPy would promote them, except that unsigned longs stay exact beside signed ones that are not negative."""
    dtype = np.result_type(*(array.dtype for array in arrays))
    integers = all(array.dtype.kind in "iu" for array in arrays)
    return np.uint64 if dtype.kind == "f" and integers and all(array.min(initial=0) >= 0 for array in arrays) else dtype


def in_ticks_of(data: Array, source: FieldType, target: FieldType) -> Array:
    factor = target.ticks_per_ms // source.ticks_per_ms
    if factor == 1:
        return data
    if np.abs(data).max(initial=0) > np.iinfo(np.int64).max // factor:
        raise JitaggError(f"one shard counts time in {target.unit}, which cannot hold another shard's values")
    return data * factor


def concatenate(parts: Sequence[Values]) -> Values:
    """All the parts' entries in turn. The type of a part with no value counts only if none has any."""
    held = [part for part in parts if len(part)]
    if len(held) < 2:
        return (held or parts)[0]
    model = next((part for part in held if _has_value(part)), held[0])
    held = [part if _has_value(part) else _blank_like(model, len(part)) for part in held]
    type = common_type(part.type for part in held)
    assert type is not None
    terms = held[0].terms
    if all(part.terms is terms for part in held):
        arrays = [in_ticks_of(part.data, part.type, type) for part in held]
    else:
        dictionaries = [part.terms.array for part in held if part.terms is not None]
        codes, terms = encode_strings(pa.chunked_array(dictionaries))
        tables = np.split(codes, np.cumsum([len(dictionary) for dictionary in dictionaries[:-1]]))
        arrays = [np.insert(table, 0, 0)[part.data] for table, part in zip(tables, held, strict=True)]
    valid = None
    if any(part.valid is not None for part in held):
        valid = np.concatenate([np.ones(len(part), bool) if part.valid is None else part.valid for part in held])
    return Values(type, np.concatenate(arrays, dtype=common_dtype(arrays), casting="unsafe"), terms, valid)


def _has_value(part: Values) -> bool:
    return part.valid is None or bool(part.valid.any())


def _blank_like(model: Values, length: int) -> Values:
    return Values(model.type, np.zeros(length, model.data.dtype), model.terms, np.zeros(length, bool))


def sort_keys(data: Array) -> Array:
    """Numbers as `int64` that sort as they do, and are equal where they are."""
    if data.dtype.kind == "f":
        return ordered_bits((data + 0.0).view(np.int64))
    return data.view(np.int64) ^ _SIGN if data.dtype == np.uint64 else data.astype(np.int64, copy=False)


def from_sort_keys(keys: Array, dtype: Any) -> Array:
    """The numbers behind `sort_keys`, in the 64-bit type of a dtype's kind."""
    if dtype.kind == "f":
        return ordered_bits(keys).view(np.float64)
    return (keys ^ _SIGN).view(np.uint64) if dtype == np.uint64 else keys


def key_bits(values: Values) -> Array:
    """64 bits for each entry, equal where the entries are: -0.0 is 0.0."""
    data = values.data
    if data.dtype.kind == "f":
        return (data + 0.0).view(np.int64)
    return np.ascontiguousarray(data).view(np.int64) if data.itemsize == 8 else data.astype(np.int64)
