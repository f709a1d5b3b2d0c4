"""Read cells as geo points."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError
from jitagg.segments.encoding import Stored
from jitagg.segments.geo import GEOHASH, geohash_corners, parse_point, quantized
from jitagg.segments.mappings import MAX_DEPTH, Property
from jitagg.segments.sources.cells import LISTS, Cells, Node, find, merged, offsets_of
from jitagg.segments.sources.coercion import OUT_OF_RANGE, coerce, decoded
from jitagg.segments.sources.inference import infer
from jitagg.segments.types import DOUBLE

_NOWHERE = complex(np.nan, np.nan)
_NUMBER = "[-+.0-9eE]+"
_SPELLINGS = (f"^(?P<lat>{_NUMBER}), ?(?P<lon>{_NUMBER})$", rf"^POINT ?\((?P<lon>{_NUMBER}) (?P<lat>{_NUMBER})\)$")


def read_points(node: Node, paths: list[str], size: int, mapping: Property) -> Stored:
    cells = merged([part for path in paths for part in find(node, path, None if mapping.null_value is None else ())])
    if cells is None:
        cells = _from_columns(node, f"{paths[0]}.") or Cells(np.full(size, _NOWHERE))
    else:
        cells = (mapping.null_value is None and _from_uniform(cells)) or _from_any(cells, mapping)
    points = cells.values
    outside = (np.abs(points.real) > 90) | (np.abs(points.imag) > 180)
    for point in () if mapping.ignore_malformed else points[outside].tolist():
        parse_point({"lat": point.real, "lon": point.imag})  # which refuses it
    return Stored(quantized(np.where(outside | np.isnan(points), _NOWHERE, points)), None, cells.offsets)


def _joined(latitudes: Cells, longitudes: Cells) -> Cells:
    pairs = np.column_stack([coerce(cells, DOUBLE).values for cells in (latitudes, longitudes)])
    return Cells(pairs.view(np.complex128).ravel(), latitudes.offsets)


def _from_columns(node: Node, prefix: str) -> Cells | None:
    """Points from a column of latitudes and one of longitudes."""
    latitudes, longitudes = merged(find(node, f"{prefix}lat")), merged(find(node, f"{prefix}lon"))
    return latitudes and longitudes and _joined(latitudes, longitudes)


def _from_uniform(cells: Cells) -> Cells | None:
    """For cells that all have one spelling. Any fault is left for `_from_any` to name, or to ignore."""
    try:
        return _from_pairs(cells) or _from_flat(cells.flat())
    except (JitaggError, *OUT_OF_RANGE):
        return None


def _from_pairs(cells: Cells) -> Cells | None:
    """For cells that are all `[lon, lat]`."""
    inner = Cells(cells.values).opened()
    if inner is None or inner.offsets is None:
        return None
    held = ~cells.nulls()
    if (np.diff(inner.offsets)[held] != 2).any() or not held.any():
        return None
    if inner.is_python:
        if pd.api.types.infer_dtype(inner.values) not in ("floating", "integer", "mixed-integer-float"):
            return None
    elif not pa.types.is_primitive(inner.values.type):
        return None
    starts = np.where(held, inner.offsets[:-1], -1)
    numbers = coerce(inner, DOUBLE)
    return _joined(Cells(numbers.spread(starts + held).values, cells.offsets), Cells(numbers.spread(starts).values))


def _from_flat(cells: Cells) -> Cells | None:
    """For cells that are all objects of one shape, or all strings of one."""
    count = len(cells.values) - cells.nulls().sum()
    if objects := cells.objects():
        return _from_objects(objects) if len(objects.values) == count else None
    if (typed := infer(cells)) is None or typed.type.kind != "keyword":
        return None
    strings = decoded(typed.values)
    strings = pc.if_else(pc.equal(strings, ""), None, strings)
    first = pc.first(strings).as_py() or ""
    for pattern in _SPELLINGS:
        if re.match(pattern, first) and (parts := pc.extract_regex(strings, pattern)).null_count == strings.null_count:
            return _from_columns(Cells(parts, cells.offsets), "")
    if pc.all(pc.match_substring_regex(strings, GEOHASH)).as_py():
        return Cells(geohash_corners(strings), cells.offsets)
    return None


def _from_objects(objects: Cells) -> Cells | None:
    names = set(objects.names())
    if (
        names == {"type", "coordinates"}
        and (types := objects.child("type"))
        and (pairs := objects.child("coordinates"))
    ):
        return _from_pairs(pairs) if (types.python() == "Point").all() else None
    return _from_columns(objects, "") if names == {"lat", "lon"} else None


def _from_any(cells: Cells, mapping: Property) -> Cells:
    lists = [list(_points(value, mapping)) for value in cells.python()]
    points = np.fromiter(chain.from_iterable(lists), np.complex128)
    return cells.holding(points, offsets_of(np.fromiter(map(len, lists), np.int64, len(lists))))


def _points(value: Any, mapping: Property, depth: int = 0) -> Iterator[complex]:
    is_list = isinstance(value, LISTS)
    if is_list and depth < MAX_DEPTH and not isinstance(next(iter(value), None), numbers.Number):
        for item in value:
            yield from _points(item, mapping, depth + 1)
        return
    parts = value.values() if isinstance(value, dict) else value if is_list else [value]
    if all(pd.isna(part) is True or (isinstance(part, str) and not part) for part in parts):
        value = mapping.null_value
    try:
        if value is not None:
            yield parse_point(value)
    except JitaggError:
        if not mapping.ignore_malformed:
            raise
