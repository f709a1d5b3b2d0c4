"""Give a result's keys the dtype of the column that they came from."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np
import pandas as pd

from jitagg.results.dtypes import to_pandas
from jitagg.segments.sources.cells import is_string
from jitagg.segments.values import Values
from jitagg.tree.bucket.other_terms import unused_label

_KINDS = {"long": "iu", "double": "iuf", "boolean": "b", "date": "M", "duration": "m"}
"""The kinds of dtype that each kind of key may take."""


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
        return pd.Index(array, dtype, copy=False) if _holds_text(dtype) else array
    if isinstance(dtype, pd.PeriodDtype) and keys.type.kind == "date" and keys.type.zone is None:
        periods = pd.DatetimeIndex(array).array.to_period(dtype.freq)
        return periods if ((periods.to_timestamp() == array) | pd.isna(array)).all() else array
    if dtype.kind not in _KINDS.get(keys.type.kind, "") or isinstance(dtype, pd.SparseDtype):
        return array
    return _times(array, dtype) if keys.type.is_time else _numbers(array, dtype)


def _numbers(array: Any, dtype: Any) -> Any:
    numbers = array if isinstance(array, np.ndarray) else array.dropna().to_numpy()
    with np.errstate(all="ignore"):
        cast = numbers.astype(getattr(dtype, "numpy_dtype", dtype))
    if not ((cast == numbers) | (numbers != numbers)).all() or (cast.dtype.kind != "f" and np.isnan(numbers).any()):
        return array
    if isinstance(dtype, np.dtype):
        return cast if numbers is array else array
    return pd.array(cast if numbers is array else array, dtype)


def _times(array: Any, dtype: Any) -> Any:
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        cast = pd.array(array).astype(dtype) if isinstance(dtype, pd.DatetimeTZDtype) else pd.array(array, dtype)
        if pd.array(array).equals(pd.array(cast.astype(array.dtype))):
            return cast
    return array


def _holds_text(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        return is_string(dtype.pyarrow_dtype)
    return isinstance(dtype, pd.StringDtype) or dtype == np.dtype(object)


def _is_nested(dtype: Any) -> bool:
    """Whether an Arrow column holds anything but plain strings where NumPy would see objects."""
    return isinstance(dtype, pd.ArrowDtype) and dtype.kind in "OU" and not _holds_text(dtype)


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
        categories = _as_keys(dtype.categories) if keys.terms is None else dtype.categories.astype(str)
        codes = categories.get_indexer(to_pandas(keys))
    if codes.min(initial=0) < 0 and pd.notna(array := to_pandas(keys))[codes < 0].any():
        if keys.terms is None:
            return array
        added = pd.Index(array[codes < 0]).dropna().unique()
        codes = np.where((codes < 0) & pd.notna(array), len(dtype.categories) + added.get_indexer(array), codes)
        dtype = pd.CategoricalDtype(dtype.categories.append(added), dtype.ordered)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _as_keys(categories: pd.Index) -> pd.Index:
    if isinstance(categories, pd.PeriodIndex):
        return categories.to_timestamp()
    return pd.DatetimeIndex(categories) if categories.inferred_type == "date" else categories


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
