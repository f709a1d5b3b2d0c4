"""Read flat cells as the type that they have of themselves."""

from __future__ import annotations

import datetime as dt
import ipaddress
import numbers
import uuid
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from itertools import repeat
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from jitagg.common.errors import MappingError, UnsupportedError
from jitagg.kernels.jit import Array
from jitagg.segments.sources.cells import Cells, is_of, is_string, object_array
from jitagg.segments.sources.tables import array_of, cells_of
from jitagg.segments.types import BOOLEAN, DATE, DOUBLE, KEYWORD, LONG, FieldType

NOT_A_TIME = np.iinfo(np.int64).min
_MS_PER_DAY = 86_400_000
_CATEGORY = FieldType("keyword", dtype="category")
_MASKED = (pd.arrays.IntegerArray, pd.arrays.BooleanArray)
_LABELS = (uuid.UUID, dt.time, pd.Interval, ipaddress.IPv4Address, ipaddress.IPv6Address, PurePath, Enum)
_FAMILIES: dict[str, Any] = {  # the first that fits: a bool is an int, a datetime a date, a timedelta64 an integer
    "strings": str,
    "booleans": (bool, np.bool_),
    "timedeltas": (dt.timedelta, np.timedelta64),
    "integers": numbers.Integral,
    "floats": (numbers.Real, Decimal),
    "datetimes": (dt.datetime, np.datetime64, pd.Period),
    "dates": dt.date,
    "labels": _LABELS,
}


class Typed(NamedTuple):
    """Values in the form that `Stored` describes."""

    type: FieldType
    values: Any
    valid: Array | None = None

    def present(self) -> Array:
        if isinstance(self.values, pa.ChunkedArray):
            return self.values.is_valid().to_numpy()
        present = self.values != NOT_A_TIME if self.type.is_time else self.values == self.values
        return present if self.valid is None else present & self.valid

    def spread(self, rows: Array | None) -> Typed:
        """Entry `rows[i]` at each `i`, and no value where that is -1. None leaves each in its place."""
        if rows is None:
            return self
        missing = rows < 0
        if isinstance(self.values, pa.ChunkedArray):
            return Typed(self.type, self.values.take(pa.array(rows, mask=missing)))
        if self.values.dtype.kind in "fc":
            return Typed(self.type, np.append(self.values, self.values.dtype.type("nan"))[rows])
        valid = ~missing if self.valid is None else np.append(self.valid, False)[rows]
        return Typed(self.type, np.append(self.values, self.values.dtype.type(0))[rows], valid)


def infer(cells: Cells) -> Typed | None:
    """None if they have no type, for want of any value."""
    values = cells.values
    if isinstance(values, pa.ChunkedArray):
        typed = _from_arrow(values)
    elif isinstance(values, np.ndarray):
        typed = _from_python(values) if values.dtype.kind == "O" else _from_numpy(values)
    else:
        typed = _from_pandas(values)
    if typed is None or cells.dtype is None or typed.type.dtype == "date":
        return typed
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return typed
    return Typed(_remembering(typed.type, cells.dtype), typed.values, typed.valid)


def families(values: Array) -> dict[str, Array]:
    """Where each family of Python objects lies. Missing values belong to none."""
    present = ~pd.isna(values)
    members: dict[str, set[type]] = {}
    for kind in set(map(type, values[present])):
        family = next((name for name, bases in _FAMILIES.items() if issubclass(kind, bases)), None)
        if family is None:
            raise _unreadable(kind.__name__)
        members.setdefault(family, set()).add(kind)
    if len(members) == 1:
        return dict.fromkeys(members, present)
    return {family: present & is_of(values, members[family]) for family in sorted(members)}


def ticks_of(times: Array, type: FieldType) -> Array:
    """Datetimes or timedeltas in the type's unit."""
    wanted = np.dtype(f"{times.dtype.kind}8[{type.unit}]")
    if times.dtype != wanted and not np.can_cast(wanted, times.dtype):
        held = times[~np.isnat(times)]
        edges = held[[held.argmin(), held.argmax()]] if len(held) else held
        limits = np.array([NOT_A_TIME + 2**50, -(NOT_A_TIME + 1)]).view(wanted).astype(times.dtype)
        for edge in edges[(edges < limits[0]) | (edges > limits[1])]:
            raise MappingError(f"[{edge}] is out of range for times in [{type.unit}]")
    return times.astype(wanted, copy=False).view(np.int64)


@lru_cache(256)
def _remembering(type: FieldType, dtype: Any) -> FieldType:
    """Cached, as printing a dtype takes longer than all the rest of reading a column."""
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) or (type.kind != "keyword" and dtype == np.dtype(object)):
        return type
    return replace(type, dtype=str(dtype))


@lru_cache(256)
def _type_of(dtype: np.dtype[Any]) -> FieldType:
    if dtype.kind in "Mm":
        unit: Any = np.datetime_data(dtype)[0]
        return FieldType("date" if dtype.kind == "M" else "duration", unit=unit if unit in ("us", "ns") else "ms")
    if dtype.kind not in "biuf":
        raise _unreadable(dtype)
    if dtype.kind == "f":
        return FieldType("double", {2: "half_float", 4: "float"}.get(dtype.itemsize, ""), dtype=dtype.name)
    return BOOLEAN if dtype.kind == "b" else replace(LONG, dtype=dtype.name)


def _from_numpy(values: Array, valid: Array | None = None, zone: str | None = None) -> Typed:
    type = _type_of(values.dtype)
    if type.is_time:
        return Typed(replace(type, zone=zone) if zone else type, ticks_of(values, type))
    return Typed(type, values, valid)


def _from_pandas(array: Any) -> Typed | None:
    if isinstance(array, pd.Categorical):
        return _from_categorical(array)
    if isinstance(array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        times = array.asi8.view(f"{array.dtype.kind}8[{array.unit}]")
        return _from_numpy(times, zone=_zone_of(array.dtype))
    if isinstance(array, _MASKED):
        return _from_numpy(array._data, ~array._mask)  # every public way to these copies them
    if isinstance(array, pd.arrays.FloatingArray):
        return _from_numpy(array.to_numpy(array.dtype.numpy_dtype, na_value=np.nan))
    if isinstance(array, pd.arrays.PeriodArray):
        return _from_pandas(array.to_timestamp())
    return infer(Cells(np.asarray(array)))


def _from_categorical(array: pd.Categorical) -> Typed | None:
    categories, codes = array.categories, array.codes
    if not len(categories) or (typed := infer(cells_of(array_of(categories)))) is None:
        return None
    if typed.type.kind != "keyword":
        return typed.spread(codes)
    codes = np.ascontiguousarray(codes)
    valid = pa.py_buffer(np.packbits(codes >= 0, bitorder="little")) if codes.min(initial=0) < 0 else None
    indices = pa.Array.from_buffers(pa.from_numpy_dtype(codes.dtype), len(codes), [valid, pa.py_buffer(codes)])
    terms = typed.values.chunk(0) if typed.values.num_chunks == 1 else typed.values.combine_chunks()
    return Typed(_CATEGORY, pa.chunked_array([pa.DictionaryArray.from_arrays(indices, terms, safe=False)]))


def _from_arrow(values: pa.ChunkedArray) -> Typed | None:
    kind = values.type
    if is_string(kind) or isinstance(kind, pa.DictionaryType):
        return Typed(KEYWORD, values)
    if pa.types.is_string_view(kind):
        return Typed(KEYWORD, values.cast(pa.large_string()))
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        if not values.null_count:
            return _from_numpy(values.to_numpy())
        return _from_numpy(values.fill_null(pa.scalar(0).cast(kind)).to_numpy(), values.is_valid().to_numpy())
    if pa.types.is_date(kind):
        return Typed(replace(DATE, dtype="date"), ticks_of(values.to_numpy(), DATE))
    if pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        return _from_numpy(values.to_numpy(), zone=getattr(kind, "tz", None))
    if pa.types.is_decimal(kind):
        if kind.scale <= 0:
            with suppress(pa.ArrowInvalid):
                return _from_arrow(values.cast(pa.decimal256(76)).cast(pa.int64()))
            return _from_python(object_array(None if n is None else int(n) for n in values.to_pylist()))
        return Typed(DOUBLE, values.cast(pa.large_string()).cast(pa.float64()).to_numpy())  # text rounds correctly
    if pa.types.is_time(kind):
        texts = values.cast(pa.time64("ns")).cast(pa.large_string())
        return Typed(KEYWORD, pc.replace_substring_regex(texts, r"\.0{9}$|000$", ""))  # as Python writes a time
    if pa.types.is_null(kind):
        return None
    raise _unreadable(kind)


def _from_python(values: Array) -> Typed | None:
    if pd.api.types.infer_dtype(values) == "string":
        return Typed(KEYWORD, strings_of(values))
    found = families(values)
    if not found:
        return None
    names = set(found)
    if len(names) > 1 and names not in ({"integers", "floats"}, {"dates", "datetimes"}, {"labels", "strings"}):
        examples = " and ".join(f"{name} such as [{values[where][0]}]" for name, where in found.items())
        raise MappingError(f"it mixes {examples}; give it one type in the mappings")
    present = np.logical_or.reduce(list(found.values()))
    typed = _from_family(values[present], names)
    return typed if present.all() else typed.spread(np.where(present, np.cumsum(present) - 1, -1))


def _from_family(values: Array, names: set[str]) -> Typed:
    if "floats" in names and not all(map(_is_written_whole, values)):
        return Typed(DOUBLE, values.astype(np.float64))
    if names <= {"integers", "floats"}:
        low, high = int(values.min()), int(values.max())
        for dtype in np.int64, np.uint64:
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return Typed(LONG, values.astype(dtype))
        raise MappingError(f"integers from {low} to {high} do not fit 64 bits; map it as [double] or [keyword]")
    if "booleans" in names:
        return Typed(BOOLEAN, values.astype(bool))
    if "timedeltas" in names:
        return _from_numpy(pd.to_timedelta(values).to_numpy())
    if "datetimes" in names:
        return _from_datetimes(values)
    if "dates" in names:
        days = np.fromiter(map(dt.date.toordinal, values), np.int64, len(values)) - dt.date(1970, 1, 1).toordinal()
        return Typed(replace(DATE, dtype="date"), days * _MS_PER_DAY)
    return Typed(KEYWORD, strings_of(object_array(map(_label, values)) if "labels" in names else values))


def _is_written_whole(number: Any) -> bool:
    """Databases hand out identifiers as decimals of scale 0, whose digits a double would lose."""
    return number.same_quantum(1) if isinstance(number, Decimal) else isinstance(number, numbers.Integral)


def _label(value: Any) -> str:
    return str(value.value if isinstance(value, Enum) else value)


def _unreadable(type: object) -> UnsupportedError:
    return UnsupportedError(f"jitagg cannot read values of type [{type}]; convert them to strings, numbers or times")


def _from_datetimes(values: Array) -> Typed:
    """The zone is kept if all the values share it."""
    if set(map(type, values)) == {dt.datetime}:
        times = pa.array(values, pa.timestamp("us")).to_numpy()  # pandas 2 stops at the year 2262
    else:
        values = object_array(value.start_time if isinstance(value, pd.Period) else value for value in values)
        times = pd.to_datetime(values, utc=True).tz_localize(None).to_numpy()
    clocks = list(map(getattr, values, repeat("tzinfo"), repeat(None)))
    zones = set(map(_zone_name, dict(zip(map(id, clocks), clocks, strict=True)).values()))  # some zones do not hash
    return _from_numpy(times, zone=zones.pop() if len(zones) == 1 else None)


def strings_of(values: Array) -> pa.ChunkedArray:
    try:
        return pa.chunked_array([pa.array(values, pa.large_string(), from_pandas=True)])
    except UnicodeError as error:
        raise MappingError(f"a string is not valid Unicode: {error}") from None


@lru_cache(256)
def _zone_of(dtype: Any) -> str | None:
    return _zone_name(getattr(dtype, "tz", None))


def _zone_name(zone: dt.tzinfo | None) -> str | None:
    if zone is None:
        return None
    try:
        return pa.lib.tzinfo_to_string(zone)
    except (pa.ArrowException, ValueError):  # a zone with no name: the instants stay right, and are shown in UTC
        return "UTC"
