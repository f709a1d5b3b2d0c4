"""Typed columns from a response's JSON, which tells a value's type only by how it is written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from jitagg.common.validation import Json
from jitagg.segments.mappings import Mappings
from jitagg.segments.strings import encode_strings
from jitagg.segments.types import BOOLEAN, DOUBLE, KEYWORD, LONG, FieldType
from jitagg.segments.values import Values


def strings(items: Sequence[Json]) -> Values:
    texts = pa.array([item if item is None else str(item) for item in items], pa.large_string())
    return Values(KEYWORD, *encode_strings(texts))


def counts(items: Sequence[Json]) -> Values:
    return Values(LONG, np.array([item or 0 for item in items], np.int64))


def doubles(items: Sequence[Json], type: FieldType = DOUBLE) -> Values:
    """Null is NaN, and so is "NaN"; the infinities too come as text."""
    return Values(type, np.array([np.nan if item is None else float(item) for item in items], np.float64))


def numbers(items: Sequence[Json], type: FieldType | None) -> Values:
    """Integers where the type says so, or else where all are written as such."""
    held = [item for item in items if item is not None]
    if type is None:
        type = LONG if held and all(isinstance(item, int) for item in held) else DOUBLE
    if type.kind == "double" or not all(float(item).is_integer() and -(2**63) <= item < 2**64 for item in held):
        return doubles(items, type)
    data = np.array([int(item or 0) for item in items], np.int64 if max(held, default=0) < 2**63 else np.uint64)
    valid = None if len(held) == len(items) else np.array([item is not None for item in items])
    return Values(replace(type, dtype="bool") if type.kind == "boolean" else type, data, None, valid)


def dates(options: Any) -> FieldType:
    return FieldType("date", zone=getattr(options, "time_zone", None))


def mapped_type(options: Any, mappings: Mappings) -> FieldType | None:
    """The type of the values that an aggregation reads, if the mappings tell. Dates are milliseconds in JSON."""
    name = getattr(options, "field", None)
    described = mappings.properties.get(mappings.target(name)) if name else None
    if described is None or described.is_object or getattr(options, "script", None) is not None:
        return None
    type = described.field_type()
    return FieldType(type.kind, format=type.format)


def type_behind(texts: Sequence[Json], options: Any) -> FieldType | None:
    """What the `_as_string` twins of numbers say of them: that they are dates or booleans, or else nothing."""
    text = next((text for text in texts if text is not None), None)
    if text in ("true", "false", True, False):
        return BOOLEAN
    if not isinstance(text, str) or re.fullmatch(r"-?\d+\.\d+(E-?\d+)?", text):  # as unsigned longs are written
        return None
    pattern = re.sub("'[^']*'", "", getattr(options, "format", None) or "")
    return None if re.search("[#0]", pattern) else dates(options)
