"""The `geo_distance` aggregation."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

from jitagg.common.validation import Json
from jitagg.kernels.distance import EARTH_RADIUS
from jitagg.kernels.jit import Array
from jitagg.query.distance import distances, metres_per
from jitagg.segments.geo import parse_point
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.block import Block
from jitagg.tree.bucket.range import RangeAggregation, RangeOptions
from jitagg.tree.context import Binding, Search
from jitagg.tree.points import point_source
from jitagg.tree.sources import Batch, Source
from jitagg.tree.state import State


class GeoDistanceOptions(RangeOptions, kw_only=True):
    origin: Json
    unit: str = "m"
    distance_type: Literal["arc", "plane", "ARC", "PLANE"] = "arc"


@register("geo_distance", GeoDistanceOptions)
class GeoDistance(RangeAggregation):
    """A bucket for each ring around `origin`. An open start is 0, and a start of 0 is keyed as open."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._origin, self._metres = parse_point(self.options.origin), metres_per(self.options.unit)
        self._measure = distances if self.options.distance_type.lower() == "arc" else _plane_distances

    def source(self, binding: Binding) -> Source:
        points = point_source(self.options, binding.reader)
        return _Measured(points, lambda data: self._measure(data, self._origin) / self._metres)

    def bounds(self, type: FieldType, now: int, *, stored: bool = False) -> list[tuple[Any, Any]]:
        return [(0.0 if start == -np.inf else start, stop) for start, stop in super().bounds(type, now)]

    def response_order(self, state: State, search: Search) -> Array:
        return np.arange(self.count)

    def names(self, state: State, search: Search) -> list[str]:
        named = zip(self.options.ranges, super().names(state, search), strict=True)
        return [f"*{name[3:]}" if entry.key is None and name.startswith("0.0-") else name for entry, name in named]


class _Measured(Source):
    type, dtype = DOUBLE, np.float64

    def __init__(self, points: Source, measure: Callable[[Array], Array]) -> None:
        self._points, self._measure, self.multiplies = points, measure, points.multiplies

    def batches(self, block: Block) -> Iterator[Batch]:
        for batch in self._points.batches(block):
            yield batch._replace(values=Values(DOUBLE, self._measure(batch.values.data)))


def _plane_distances(points: Array, origin: complex) -> Array:
    east = (points.imag - origin.imag) * np.cos(np.radians(points.real + origin.real) / 2)
    return np.radians(np.sqrt(east**2 + (points.real - origin.real) ** 2)) * EARTH_RADIUS
