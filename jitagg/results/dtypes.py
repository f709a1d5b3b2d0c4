"""Turn typed values into pandas arrays."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from jitagg.kernels.jit import Array
from jitagg.segments.dates.zones import zone_named
from jitagg.segments.formats import format_values
from jitagg.segments.values import Values

_NOT_A_TIME = np.iinfo(np.int64).min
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


def _times(values: Values) -> Any:
    type, ticks = values.type, values.data
    present = values.valid
    if ticks.dtype.kind in "fO":
        doubles = ticks.astype(np.float64)
        if (np.abs(doubles) >= 2.0**63).any():  # a sum that the unit cannot hold
            coarser = Values(replace(type, unit="ms", dtype=""), values.doubles())
            return _times(coarser) if type.ticks_per_ms > 1 else coarser.data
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
