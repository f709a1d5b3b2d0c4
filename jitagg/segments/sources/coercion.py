"""Read flat cells as the type that a mapping asks for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError, MappingError
from jitagg.kernels.jit import Array
from jitagg.segments.addresses import parse_address
from jitagg.segments.dates.formats import date_format
from jitagg.segments.encoding import has_many_terms
from jitagg.segments.literals import as_stored
from jitagg.segments.sources.cells import Cells, object_array
from jitagg.segments.sources.inference import NOT_A_TIME, Typed, families, infer, strings_of, ticks_of
from jitagg.segments.types import CODED, DOUBLE, KEYWORD, LONG, FieldType

OUT_OF_RANGE = (ArithmeticError, pd.errors.OutOfBoundsDatetime, pd.errors.OutOfBoundsTimedelta)
"""What NumPy and pandas raise for a value that no dtype of its kind holds."""

_INTEGERS: dict[str, Any] = {
    "byte": np.int8,
    "short": np.int16,
    "integer": np.int32,
    "": np.int64,
    "unsigned_long": np.uint64,
}


def coerce(cells: Cells, type: FieldType, *, lenient: bool = False) -> Typed:
    """An entry for each of the cells' values. `lenient` makes a value that does not fit a missing one."""
    size = len(cells.values)
    try:
        if cells.is_python:
            return _from_python(cells.values, type)
        typed = infer(cells)
        return no_values(type, size) if typed is None else convert(typed, type)
    except (JitaggError, *OUT_OF_RANGE):
        if not lenient:
            raise
    values = cells.python().copy()
    codes, spellings = pd.factorize(object_array(map(repr, values)))
    examples = np.empty(len(spellings), object)
    examples[codes] = values
    values[~_fits(examples, type)[codes]] = None
    return _from_python(values, type)


def convert(typed: Typed, type: FieldType) -> Typed:
    if type.kind in CODED:
        strings = _as_text(typed)
        return _parsed(strings, _addresses, type) if type.kind == "ip" else Typed(type, strings)
    if typed.type.kind == "keyword":
        return _parsed(typed.values, _PARSERS[type.kind], type)
    if type.kind == "date":
        return _as_dates(typed, type)
    if (typed.type.kind == "boolean") != (type.kind == "boolean"):
        return _flags(typed, type)
    if type.kind == "boolean":
        return Typed(type, typed.values, typed.valid)
    if typed.type.is_time:
        ticks = typed.type.ticks_per_ms
        typed = Typed(LONG, typed.values // ticks if type.kind == "long" else typed.values / ticks, typed.present())
    return _as_integers(typed, type) if type.kind == "long" else _as_floats(typed, type)


def no_values(type: FieldType, size: int) -> Typed:
    if type.kind in CODED:
        return Typed(
            type, pa.chunked_array([pa.nulls(size, pa.large_binary() if type.kind == "ip" else pa.large_string())])
        )
    if type.kind == "double":
        return Typed(type, np.full(size, np.nan))
    return Typed(type, np.zeros(size, np.uint64 if type.mapping == "unsigned_long" else np.int64), np.zeros(size, bool))


def joined(parts: list[Typed]) -> Typed:
    """Values of one type, end to end."""
    if isinstance(parts[0].values, pa.ChunkedArray):
        chunks = [chunk for part in parts for chunk in decoded(part.values).chunks]
        return Typed(parts[0].type, pa.chunked_array(chunks, decoded(parts[0].values[:0]).type))
    type = parts[0].type
    dtype = np.float64 if type.kind == "double" else np.uint64 if type.mapping == "unsigned_long" else np.int64
    values = np.concatenate([part.values for part in parts], dtype=dtype, casting="unsafe")
    return Typed(type, values, None if type.kind == "double" else np.concatenate([part.present() for part in parts]))


def decoded(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    """Large strings or large binaries, out of any dictionary."""
    kind = getattr(strings.type, "value_type", strings.type)
    return strings.cast(kind if pa.types.is_large_binary(kind) else pa.large_string())


def distinct(strings: pa.ChunkedArray) -> tuple[pa.Array, Array | None]:
    """The strings to parse, trimmed and null where blank, and each entry's place among them, for `Typed.spread`."""
    plain, rows = decoded(strings).combine_chunks(), None
    if not has_many_terms(plain):
        coded = plain.dictionary_encode()
        plain, rows = coded.dictionary, coded.indices.fill_null(-1).to_numpy()
    trimmed = pc.utf8_trim_whitespace(plain)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed), rows


def _fits(values: Array, type: FieldType) -> Array:
    """Which values can be converted. Few cannot, as a rule, so they are found by splitting."""
    try:
        _from_python(values, type)
    except (JitaggError, *OUT_OF_RANGE):
        if len(values) == 1:
            return np.zeros(1, bool)
        return np.concatenate([_fits(part, type) for part in np.array_split(values, min(len(values), 16))])
    return np.ones(len(values), bool)


def _from_python(values: Array, type: FieldType) -> Typed:
    """Each family of objects is converted apart, so that no float costs an integer its digits."""
    if pd.api.types.infer_dtype(values) == "string":
        return convert(Typed(KEYWORD, strings_of(values)), type)
    parts, rows, done = [], np.full(len(values), -1), 0
    for family, where in families(values).items():
        members = values[where]
        if family in ("integers", "floats") and type.kind in CODED:
            typed = Typed(KEYWORD, strings_of(object_array(map(str, members))))
        elif family == "integers" and type.kind == "double":
            typed = Typed(DOUBLE, members.astype(np.float64))
        else:
            typed = infer(Cells(members)) or no_values(type, len(members))
        parts.append(convert(typed, type))
        rows[where], done = np.arange(done, done + len(members)), done + len(members)
    if not parts:
        return no_values(type, len(values))
    return parts[0] if len(parts) == 1 and done == len(values) else joined(parts).spread(rows)


def _parsed(strings: pa.ChunkedArray, parse: Callable[[pa.Array, FieldType], Typed], type: FieldType) -> Typed:
    texts, rows = distinct(strings)
    return parse(texts, type).spread(rows)


def _as_text(typed: Typed) -> pa.ChunkedArray:
    if typed.type.kind == "keyword":
        return typed.values
    values, missing = typed.values, ~typed.present()
    if typed.type.kind == "date":
        unit = "D" if typed.type.dtype == "date" else typed.type.unit
        values = np.datetime_as_string(values.view(f"M8[{typed.type.unit}]"), unit, "UTC")
    elif typed.type.kind == "duration":
        values = values / typed.type.ticks_per_ms
    if values.dtype.kind == "f":  # pandas keeps integers that have gaps as floats
        whole = np.where(missing, 0, values)
        is_whole = (np.abs(whole, dtype=np.float64) < 2**63).all() and (whole == np.trunc(whole)).all()
        values = whole.astype(np.int64) if is_whole else values.astype(str)
    return pa.chunked_array(
        [pa.array(values.astype(values.dtype.newbyteorder("=")), mask=missing).cast(pa.large_string())]
    )


def _as_dates(typed: Typed, type: FieldType) -> Typed:
    if typed.type.kind != "date":
        return _parsed(_as_text(typed), _dates, type)
    return Typed(type, ticks_of(typed.values.view(f"M8[{typed.type.unit}]"), type), typed.valid)


def _as_integers(typed: Typed, type: FieldType) -> Typed:
    """Fractions are cut toward zero."""
    values, valid, dtype = typed.values, typed.valid, _INTEGERS[type.mapping]
    if values.dtype.kind == "f":
        valid = typed.present()
        values = np.trunc(np.where(valid, values, 0))
    limits = np.iinfo(dtype)
    if not np.can_cast(values.dtype, dtype):
        held = values if valid is None else values[valid]
        for edge in held.min(initial=0).item(), held.max(initial=0).item():
            if not limits.min <= edge <= limits.max:
                raise MappingError(f"[{edge}] is out of range for [{type.mapping or 'long'}]")
        if values.dtype.kind == "f" or valid is not None:
            values = (values if valid is None else np.where(valid, values, 0)).astype(dtype)
    return Typed(type, values, valid)


def _as_floats(typed: Typed, type: FieldType) -> Typed:
    values = typed.values if typed.valid is None else np.where(typed.valid, typed.values, np.nan)
    stored = as_stored(values, type)
    for value in values[~np.isfinite(stored) & np.isfinite(values)] if type.mapping else ():
        raise MappingError(f"[{value}] is out of range for [{type.mapping}]")
    return Typed(type, stored)


def _flags(typed: Typed, type: FieldType) -> Typed:
    """Booleans as numbers, or ones and zeros as booleans."""
    present = typed.present()
    for value in typed.values[present & (typed.values != 0) & (typed.values != 1)]:
        raise MappingError(f"[{value}] is not a boolean")
    flags = typed.values == 1
    return (
        Typed(type, flags, present)
        if type.kind == "boolean"
        else convert(Typed(LONG, flags.view(np.int8), present), type)
    )


def _numbers(strings: pa.Array, type: FieldType) -> Typed:
    with suppress(pa.ArrowInvalid):  # Arrow reads the plain spellings, and Python all the others
        numbers = strings.cast(pa.int64() if type.kind == "long" else pa.float64())
        return coerce(Cells(pa.chunked_array([numbers])), type)
    texts = strings.to_numpy(zero_copy_only=False)
    return _from_python(object_array(_number(text) if text else None for text in texts), type)


def _number(text: str) -> int | float:
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise MappingError(f"[{text}] is not a number") from None


def _booleans(strings: pa.Array, type: FieldType) -> Typed:
    lowered = pc.utf8_lower(strings)
    for text in strings.filter(pc.invert(pc.is_in(lowered, pa.array(["true", "false", None])))):
        raise MappingError(f"[{text}] is not a boolean")
    flags = pc.equal(lowered, "true")
    return Typed(type, *(part.to_numpy(zero_copy_only=False) for part in (flags.fill_null(False), flags.is_valid())))


def _dates(strings: pa.Array, type: FieldType) -> Typed:
    ticks = date_format(type.format).parse(strings, type.unit)
    return Typed(type, ticks, ticks != NOT_A_TIME)


def _addresses(strings: pa.Array, type: FieldType) -> Typed:
    addresses = [text and parse_address(text) for text in strings.to_pylist()]
    return Typed(type, pa.chunked_array([pa.array(addresses, pa.large_binary())]))


_PARSERS = {"long": _numbers, "double": _numbers, "boolean": _booleans, "date": _dates}
