"""`geo_bounding_box` and `geo_distance`: a point lies in a box or a circle."""

from __future__ import annotations

import math
import re
from typing import Literal

import numpy as np

from jitagg.common.errors import JitaggError, ParsingError
from jitagg.common.validation import Json, Options, validate
from jitagg.kernels.distance import EARTH_RADIUS
from jitagg.kernels.jit import Array
from jitagg.query.base import QUERIES, FieldQuery, Query, QueryOptions, split_field
from jitagg.query.columns import ValueMatcher
from jitagg.query.distance import distances, parse_distance
from jitagg.query.matcher import NONE, Cost, Matcher
from jitagg.segments.column import Column
from jitagg.segments.geo import geohash_cell, parse_point
from jitagg.segments.reader import Reader

_BBOX = re.compile(r"\s*BBOX\s*\(([^,]+),([^,]+),([^,]+),([^,]+)\)\s*", re.IGNORECASE)
_GEOHASH = re.compile("[0-9b-hjkmnp-z]+")


class GeoOptions(QueryOptions, kw_only=True):
    """A coordinate off the globe is refused, whatever the `validation_method`."""

    ignore_unmapped: bool = False
    validation_method: str = "strict"


class GeoQuery(FieldQuery):
    def __init__(self, body: Json, path: str) -> None:
        self.field, self.shape, options = split_field(body, self.options_type)
        Query.__init__(self, options, path)

    def matcher(self, reader: Reader) -> Matcher:
        if self.options.ignore_unmapped and not reader.shard.knows(self.field):
            return NONE
        field = reader.field(self.field)
        if field is None:
            return NONE
        if field.type.kind != "geo_point":
            raise JitaggError(f"field [{self.field}] is a {field.type.kind}; map it as a [geo_point]")
        return self.points_matcher(reader.column(field), reader)

    def points_matcher(self, column: Column, reader: Reader) -> Matcher:
        raise NotImplementedError


class Corners(Options):
    top_left: Json = None
    bottom_right: Json = None
    top_right: Json = None
    bottom_left: Json = None
    top: float | None = None
    bottom: float | None = None
    left: float | None = None
    right: float | None = None
    wkt: str | None = None


def parse_box(raw: Json, path: str) -> tuple[complex, complex]:
    """The south-west and north-east corners. A box whose west lies east of its east crosses the date line."""
    box = validate(raw, Corners, path)
    sides: dict[str, Json] = {"left": box.left, "right": box.right, "top": box.top, "bottom": box.bottom}
    if box.wkt is not None:
        if not (numbers := _BBOX.fullmatch(box.wkt)):
            raise ParsingError(f"[{box.wkt}] is not of the form BBOX (west, east, north, south)")
        sides = dict(zip(sides, numbers.groups(), strict=True))
    for name in ("top_left", "bottom_right", "top_right", "bottom_left"):
        if (corner := getattr(box, name)) is not None:
            is_cell = isinstance(corner, str) and _GEOHASH.fullmatch(corner)
            cell = geohash_cell(corner) if is_cell else (parse_point(corner),) * 2
            end, side = name.split("_")
            sides[end], sides[side] = cell[end == "top"].real, cell[side == "right"].imag
    if absent := [name for name, value in sides.items() if value is None]:
        raise ParsingError(f"the box lacks its [{absent[0]}]")
    least, greatest = parse_point([sides["left"], sides["bottom"]]), parse_point([sides["right"], sides["top"]])
    if least.real >= greatest.real or least.imag == greatest.imag:
        raise JitaggError("a box's top must lie north of its bottom, and its left apart from its right")
    return least, greatest


class BoxOptions(GeoOptions):
    type: Literal["memory", "indexed", "MEMORY", "INDEXED"] = "memory"


@QUERIES.register("geo_bounding_box")
class GeoBoundingBox(GeoQuery):
    options_type = BoxOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.corners = parse_box(self.shape, f"{path}.{self.field}")

    def points_matcher(self, column: Column, reader: Reader) -> Matcher:
        return _InBox(column, reader, *self.corners)


class _InBox(ValueMatcher):
    def __init__(self, column: Column, reader: Reader, least: complex, greatest: complex) -> None:
        super().__init__(column, reader)
        self.least, self.greatest = least, greatest

    def test(self, data: Array) -> Array:
        join = np.logical_and if self.least.imag < self.greatest.imag else np.logical_or
        across = join(data.imag >= self.least.imag, data.imag <= self.greatest.imag)
        return across & (data.real >= self.least.real) & (data.real <= self.greatest.real)


class DistanceOptions(GeoOptions):
    """A cluster's query measures along the arc for either `distance_type`."""

    distance: float | str
    unit: str = "m"
    distance_type: Literal["arc", "plane", "ARC", "PLANE"] = "arc"


@QUERIES.register("geo_distance")
class GeoDistance(GeoQuery):
    options_type = DistanceOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.centre, self.radius = parse_point(self.shape), parse_distance(self.options.distance, self.options.unit)
        if self.radius <= 0:
            raise JitaggError("[distance] must be greater than zero")

    def points_matcher(self, column: Column, reader: Reader) -> Matcher:
        return _InCircle(column, reader, self.centre, self.radius)


class _InCircle(ValueMatcher):
    cost = Cost.SLOW

    def __init__(self, column: Column, reader: Reader, centre: complex, radius: float) -> None:
        super().__init__(column, reader)
        self.centre, self.radius = centre, radius

    def test(self, data: Array) -> Array:
        near = abs(data.real - self.centre.real) <= math.degrees(self.radius / EARTH_RADIUS)  # spares the trigonometry
        near[near.nonzero()] = distances(data[near], self.centre) <= self.radius
        return near
