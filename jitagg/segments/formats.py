"""Values as text: OpenSearch's `key_as_string` and `value_as_string`."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.segments.addresses import format_address
from jitagg.segments.dates.formats import date_format
from jitagg.segments.decimals import decimal_format, java_doubles
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values

__all__ = ["check_format", "format_values", "java_doubles"]

_LARGEST = float(2**63 - 1024)  # of the doubles that fit int64


def check_format(type: FieldType, format: str | None) -> None:
    """Refuse a bad pattern, or any pattern for a kind that takes none."""
    if format is None:
        return
    if type.kind == "date":
        date_format(format)
    elif type.kind in ("long", "double", "duration"):
        decimal_format(format)
    else:
        raise JitaggError(f"a field of type [{type.mapping or type.kind}] takes no [format], but [{format}] was given")


def format_values(values: Values, format: str | None = None, zone: str | None = None) -> pa.StringArray:
    """Each value's text, and null where there is no value."""
    check_format(values.type, format)
    if values.terms is not None:
        return _terms(values)
    texts = _dates(values, format, zone) if values.type.kind == "date" else _numbers(values, format)
    present = values.data == values.data
    if values.valid is not None:
        present &= values.valid
    return texts if present.all() else pc.if_else(present, texts, None)


def _terms(values: Values) -> pa.StringArray:
    assert values.terms is not None
    terms = values.terms.decode(values.data)
    if values.type.kind == "ip":
        return pa.array([term and format_address(term) for term in terms.to_pylist()], pa.string())
    return terms.cast(pa.string())


def _dates(values: Values, format: str | None, zone: str | None) -> pa.StringArray:
    ticks, unit = values.data, values.type.unit
    if ticks.dtype.kind not in "iu":  # a computed date is cut to milliseconds, which also hold far larger sums
        millis = np.asarray(ticks, np.float64) / values.type.ticks_per_ms
        millis = np.where(millis == millis, millis, 0).clip(-_LARGEST, _LARGEST)
        if unit == "ns":  # as a double, a whole millisecond's nanoseconds can fall just short of it
            millis = np.where(np.abs(millis.round() - millis) <= 2 * np.spacing(np.abs(millis)), millis.round(), millis)
        ticks, unit = millis.astype(np.int64), "ms"
    elif values.valid is not None:
        ticks = np.where(values.valid, ticks, 0)
    return date_format(format or values.type.format).format(ticks, unit, zone)


def _numbers(values: Values, format: str | None) -> pa.StringArray:
    if values.type.kind == "boolean":
        return pa.array(values.data != 0).cast(pa.string())
    numbers: Array = values.data
    if values.type.kind == "duration" and values.type.ticks_per_ms > 1:
        numbers = values.doubles()
    if format is not None:
        return pa.array(map(decimal_format(format).format, numbers.tolist()), pa.string())
    if numbers.dtype.kind != "f":
        return pa.array(numbers.astype(str) if numbers.dtype.kind == "O" else numbers).cast(pa.string())
    texts = java_doubles(numbers)
    if values.type.kind == "duration" and values.data.dtype.kind == "i":  # whole milliseconds, whatever the tick
        whole, rest = np.divmod(values.data, values.type.ticks_per_ms)
        return pc.if_else(rest == 0, pa.array(whole).cast(pa.string()), texts)
    return texts
