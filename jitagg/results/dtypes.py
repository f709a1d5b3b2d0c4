"""Turn typed values into pandas arrays."""

from __future__ import annotations

import contextlib
import re
from typing import Any

import numpy as np
import pandas as pd

from jitagg.kernels.jit import Array
from jitagg.segments.dates.zones import zone_named
from jitagg.segments.formats import format_values
from jitagg.segments.values import Values
from jitagg.tree.bucket.other_terms import unused_label

_NOT_A_TIME = np.iinfo(np.int64).min
_KINDS = {"long": "iu", "double": "iuf", "boolean": "b", "date": "M", "duration": "m"}
_TEXT = pd.Series([""]).dtype  # `str` on pandas 3, and `object` before


def to_pandas(values: Values) -> Any:
    """An array of its own, in the dtype that the field's column had where that can hold the values."""
    data, type = values.data, values.type
    if values.terms is not None:
        strings = values.terms.decode(data) if type.kind != "ip" else format_values(values)
        return (
            strings.to_numpy(zero_copy_only=False)
            if _TEXT is np.dtype(object)
            else _TEXT.construct_array_type()(strings, dtype=_TEXT)
        )
    if type.is_time:
        return _times(values)
    if data.dtype.kind in "fO":
        return np.array(values.doubles(), np.float32 if type.dtype == "float32" else np.float64)
    if type.kind == "boolean" and type.dtype != "int64":
        data = data != 0
    elif re.fullmatch(r"u?int(8|16|32|64)", type.dtype):
        data = data.astype(type.dtype) if (data.astype(type.dtype) == data).all() else data.copy()
    else:
        data = data.astype(np.uint64 if data.dtype == np.uint64 else np.int64)
    if values.valid is None or values.valid.all():
        return data
    return (pd.arrays.BooleanArray if data.dtype == bool else pd.arrays.IntegerArray)(data, ~values.valid)


def to_source_dtype(keys: Values, dtype: Any) -> Any:
    """Keys in the very dtype of the column that they came from, unless that would change one of them."""
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(keys, dtype)
    array = to_pandas(keys)
    if array.dtype == dtype:
        return array
    if not len(keys) and keys.type.kind != "date" and not _is_nested(dtype):
        return pd.Series([], dtype=dtype)
    if keys.terms is not None:
        is_text = isinstance(dtype, pd.StringDtype) or (dtype.kind in "OU" and not _is_nested(dtype))
        return pd.Index(array, dtype, copy=False) if is_text else array
    if dtype.kind not in _KINDS.get(keys.type.kind, "") or isinstance(dtype, pd.SparseDtype):
        return array
    if not keys.type.is_time and getattr(dtype, "numpy_dtype", dtype) == array.dtype:
        return pd.array(array, dtype)
    with contextlib.suppress(TypeError, ValueError, OverflowError), np.errstate(all="ignore"):
        cast = array.astype(dtype) if isinstance(dtype, np.dtype) else pd.array(array, dtype)
        present, back = ~pd.isna(array), cast.astype(array.dtype) if keys.type.is_time else cast
        if np.array_equal(present, ~pd.isna(cast)) and (back[present] == array[present]).all():
            return cast
    return array


def _is_nested(dtype: Any) -> bool:
    """Whether an Arrow column holds anything but strings where NumPy would see objects."""
    return isinstance(dtype, pd.ArrowDtype) and dtype.kind == "O"


def _categorical(keys: Values, dtype: pd.CategoricalDtype) -> Any:
    """A string that is no category, as `missing` can make, becomes one."""
    if dtype.categories.dtype == object and dtype.categories.inferred_type.startswith("mixed"):
        return to_pandas(keys)  # two of them may have the same text
    if keys.terms is not None and len(keys.terms) <= len(dtype.categories):
        known, places = keys.terms.derived.get("categories", (None, None))
        if known is not dtype.categories:
            terms = to_pandas(Values(keys.type, np.arange(1, len(keys.terms) + 1), keys.terms))
            places = np.append(-1, dtype.categories.astype(str).get_indexer(terms))
            keys.terms.derived["categories"] = dtype.categories, places
        codes = places[keys.data]
    else:
        categories = dtype.categories if keys.terms is None else dtype.categories.astype(str)
        codes = categories.get_indexer(to_pandas(keys))
    if codes.min(initial=0) < 0 and pd.notna(array := to_pandas(keys))[codes < 0].any():
        if keys.terms is None:
            return array
        added = pd.Index(array[codes < 0]).dropna().unique()
        codes = np.where((codes < 0) & pd.notna(array), len(dtype.categories) + added.get_indexer(array), codes)
        dtype = pd.CategoricalDtype(dtype.categories.append(added), dtype.ordered)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def with_label(keys: Any, label: str) -> Any:
    """The keys with a label where there is none, in a dtype that can hold it."""
    if not pd.isna(keys).any():
        return keys
    keys = pd.Series(keys, dtype=keys.dtype, copy=False)
    is_categorical = isinstance(keys.dtype, pd.CategoricalDtype)
    if not is_categorical and not pd.api.types.is_string_dtype(keys.dtype):
        keys = keys.astype(object)
    label = unused_label(label, keys.dropna().tolist())
    if is_categorical and label not in keys.cat.categories:
        keys = keys.cat.add_categories(label)
    return keys.where(keys.notna(), label)


def _times(values: Values) -> Any:
    type, ticks = values.type, values.data
    present = values.valid
    if ticks.dtype.kind in "fO":
        doubles = ticks.astype(np.float64)
        if (np.abs(doubles) >= 2.0**63).any():  # a sum that no time can hold
            return values.doubles()
        present = ~np.isnan(doubles)
        ticks = np.where(present, doubles, 0).round()
    ticks = ticks.astype(np.int64)
    if present is not None:
        ticks[~present] = _NOT_A_TIME
    times = _in_source_unit(ticks.view(f"{'M' if type.kind == 'date' else 'm'}8[{type.unit}]"), type.dtype)
    if type.kind == "date" and type.zone is not None:
        return pd.array(times).tz_localize("UTC").tz_convert(zone_named(type.zone).tzinfo)
    return times


def _in_source_unit(times: Array, dtype: str) -> Array:
    unit = re.search(r"\[(s|ms|us|ns)\b", dtype)
    if unit is None:
        return times
    converted = times.astype(f"{times.dtype.kind}8[{unit[1]}]")
    return converted if np.array_equal(converted.astype(times.dtype).view(np.int64), times.view(np.int64)) else times
