"""Turn columns into OpenSearch's JSON, a column at a time: the only place with Python objects per bucket."""

from __future__ import annotations

import collections
import itertools
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.formats import format_values
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values

Objects = list[dict[str, Json]]


def objects(size: int, columns: Mapping[str, Iterable[Json]]) -> Objects:
    """An object per row, with a member per column."""
    template = dict.fromkeys(columns)
    rows = list(map(dict.copy, itertools.repeat(template, size)))
    for name, column in columns.items():
        put(rows, name, column)
    return rows


def put(rows: Objects, name: str, column: Iterable[Json], where: Array | None = None) -> None:
    """Set a member of each row, or of those where a mask holds."""
    targets: Iterable[dict[str, Json]] = rows
    if where is not None:
        chosen = where.tolist()
        targets, column = itertools.compress(rows, chosen), itertools.compress(column, chosen)
    collections.deque(map(operator.setitem, targets, itertools.repeat(name), column), maxlen=0)


def split(rows: list[Any], starts: Array) -> list[list[Any]]:
    bounds = starts.tolist()
    return [rows[start:stop] for start, stop in itertools.pairwise(bounds)]


def to_json(values: Values) -> list[Json]:
    """Strings, or numbers with times in milliseconds. NaN is null, unless `valid` tells the two apart."""
    if values.terms is not None:
        return format_values(values).to_pylist()
    data, ticks = values.data, values.type.ticks_per_ms
    if ticks > 1:
        data = data // ticks if data.dtype.kind in "iO" and not (data % ticks).any() else values.doubles()
    if data.dtype.kind == "f" and not np.isfinite(data).all():
        numbers, data = data, data.astype(object)
        data[numbers == np.inf], data[numbers == -np.inf] = "Infinity", "-Infinity"
        data[np.isnan(numbers)] = None if values.valid is None else "NaN"
    if values.valid is not None and not values.valid.all():
        data = np.where(values.valid, data.astype(object), None)  # type: ignore[call-overload]
    return data.tolist()


def has_text(type: FieldType | None, format: str | None) -> bool:
    """Whether numbers of this type come with an `_as_string` twin."""
    return format is not None or (type is not None and type.kind in ("date", "boolean"))


def figure_has_text(type: FieldType | None, format: str | None) -> bool:
    """Figures and edges of an `unsigned_long` have a twin too, though its terms do not."""
    return has_text(type, format) or is_unsigned(type)


def is_unsigned(type: FieldType | None) -> bool:
    return type is not None and type.mapping == "unsigned_long"


def to_text(values: Values, format: str | None, zone: str | None = None, *, bare_booleans: bool = False) -> list[Json]:
    """Each value as text. The server's stats and ranges leave booleans unquoted, and unsigned longs too."""
    if bare_booleans and values.type.kind == "boolean":
        return (values.data != 0).tolist()
    if format is None and is_unsigned(values.type):
        values = Values(DOUBLE, values.doubles())
        if bare_booleans:
            return to_json(values)
    return format_values(values, format, zone).to_pylist()
