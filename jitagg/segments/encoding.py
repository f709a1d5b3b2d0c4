"""Turn the values read from a source into a column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from jitagg.common.workers import Workers
from jitagg.kernels.jit import Array
from jitagg.kernels.lists import sort_lists
from jitagg.segments.column import Column
from jitagg.segments.docs import Docs
from jitagg.segments.strings import encode_strings
from jitagg.segments.types import CODED, FieldType
from jitagg.segments.values import Values

_SAMPLE = 4096
_NOT_A_TIME = np.iinfo(np.int64).min


@dataclass(slots=True)
class Stored:
    """A field's values as the source has them, already of the field's type.

    `values` is an Arrow chunked array of strings, binaries or dictionaries of them for the coded kinds, with nulls.
    For the others it is a NumPy array of any width, stride and byte order, where NaN, NaT's integer (in times) and
    False in `valid` mean no value. Document `i` holds `offsets[i]` up to `offsets[i + 1]`, or else entry `i`.
    """

    values: Any
    valid: Array | None = None
    offsets: Array | None = None


def encode(stored: Stored, type: FieldType, segment_size: int, workers: Workers, *, reused: bool) -> Column:
    if type.kind in CODED:
        values = Values(type, *encode_strings(stored.values, workers))
    else:
        values = Values(type, _canonical(stored.values, type), None, _or_none(stored.valid))
    if stored.offsets is not None:
        if type.is_time:
            values = _without_nat(values)
        column = Column(*_tidy_lists(values, stored.offsets), segment_size, reused=reused)
    else:
        column = Column(values, None, segment_size, reused=reused)
        if type.is_time and column.extent(workers).low == _NOT_A_TIME:
            column = Column(_without_nat(values), None, segment_size, reused=reused)
    if reused and type.kind == "long":
        _narrow(column, workers)
    return column


def encode_only(
    strings: pa.ChunkedArray, matches: Sequence[Docs], type: FieldType, segment_size: int, workers: Workers
) -> Column:
    """A column in which only the matching documents have their value."""
    return Column(Values(type, *encode_strings(strings, workers, matches)), None, segment_size, reused=False)


def has_many_terms(strings: pa.ChunkedArray, share: float = 0.25) -> bool:
    """Whether more than that share of an even sample is distinct."""
    sample = strings.take(np.arange(0, len(strings), len(strings) // _SAMPLE + 1))
    return len(sample.unique()) > share * len(sample)


def _canonical(data: Array, type: FieldType) -> Array:
    """The data in one of the few dtypes that kernels are built for."""
    dtype: Any
    if type.kind in ("double", "geo_point"):
        dtype = np.float64 if type.kind == "double" else np.complex128
    elif data.dtype.kind == "u" and data.itemsize == 8:
        dtype = np.uint64 if data.max(initial=0) >> np.uint64(63) else np.int64
    else:
        dtype = np.int64 if type.is_time else np.promote_types(data.dtype, np.int16).newbyteorder("=")
    return np.require(np.asarray(data), dtype, ["C", "A"])


def _or_none(valid: Array | None) -> Array | None:
    return None if valid is None or valid.all() else np.ascontiguousarray(valid)


def _without_nat(values: Values) -> Values:
    valid = values.data != _NOT_A_TIME
    return Values(values.type, values.data, None, _or_none(valid if values.valid is None else valid & values.valid))


def _narrow(column: Column, workers: Workers) -> None:
    """Keep integers in the fewest bytes: scans are bound by memory."""
    low, high, *_ = column.extent(workers)
    data = column.values.data
    for dtype in (np.int16, np.int32):
        if dtype().itemsize < data.itemsize and np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
            column.values.data = data.astype(dtype)
            return


def _tidy_lists(values: Values, offsets: Array) -> tuple[Values, Array | None]:
    """Drop missing values, order each document's, and collapse its repeated keywords."""
    offsets = np.ascontiguousarray(offsets, np.int64)
    values, offsets = values.take(slice(offsets[0], offsets[-1])), offsets - offsets[0]
    data = values.data
    if (present := values.present()) is not None and not present.all():
        data, offsets = data[present], np.concatenate([[0], np.cumsum(present)])[offsets]
    if values.type.kind not in ("text", "geo_point"):
        data, offsets = data.copy(), offsets.copy()
        data = data[: sort_lists(data, offsets, values.terms is not None)]
    return Values(values.type, data, values.terms), offsets
