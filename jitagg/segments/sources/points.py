"""Read cells as geo points."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.segments.encoding import Stored
from jitagg.segments.geo import parse_point, quantized
from jitagg.segments.mappings import MAX_DEPTH, Property
from jitagg.segments.sources.cells import LISTS, Node, find, merged, offsets_of
from jitagg.segments.sources.coercion import coerce
from jitagg.segments.types import DOUBLE

_NOWHERE = complex(np.nan, np.nan)


def read_points(node: Node, paths: list[str], size: int, mapping: Property) -> Stored:
    cells = merged([part for path in paths for part in find(node, path, ())])
    if cells is None:
        return _from_coordinates(node, f"{paths[0]}.", mapping) or Stored(np.full(size, _NOWHERE))
    if isinstance(cells.values, pa.ChunkedArray) and mapping.null_value is None:
        flat = cells.flat()
        if flat.is_struct and set(flat.names()) == {"lat", "lon"} and (stored := _from_coordinates(flat, "", mapping)):
            return stored
    lists = [list(_points(value, mapping)) for value in cells.python()]
    counts = np.fromiter(map(len, lists), np.int64, len(lists))
    if counts.max(initial=0) <= 1:
        return Stored(
            quantized(np.array([held[0] if held else _NOWHERE for held in lists], complex)), None, cells.offsets
        )
    cells = cells.holding(np.array([point for held in lists for point in held], complex), offsets_of(counts))
    return Stored(quantized(cells.values), None, cells.offsets)


def _from_coordinates(node: Node, prefix: str, mapping: Property) -> Stored | None:
    """Points from a column of latitudes and one of longitudes."""
    latitudes, longitudes = merged(find(node, f"{prefix}lat")), merged(find(node, f"{prefix}lon"))
    if latitudes is None or longitudes is None:
        return None
    points: Array = np.empty(len(latitudes.values), complex)
    points.real, points.imag = (coerce(cells, DOUBLE).values for cells in (latitudes, longitudes))
    outside = (np.abs(points.real) > 90) | (np.abs(points.imag) > 180)
    if outside.any() and not mapping.ignore_malformed:
        parse_point({"lat": float(points.real[outside][0]), "lon": float(points.imag[outside][0])})  # which refuses it
    points[outside | np.isnan(points)] = _NOWHERE
    return Stored(quantized(points), None, latitudes.offsets)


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
