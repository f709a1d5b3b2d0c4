"""Geo points as latitude + longitude * 1j."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.terms import buffers_of

_SOUTH_WEST = complex(-90, -180)
_GEOHASH_LENGTH = 12
_GEOHASH_DIGITS = "0123456789bcdefghjkmnpqrstuvwxyz"
GEOHASH = f"^[{_GEOHASH_DIGITS}]{{1,{_GEOHASH_LENGTH}}}$"
_WKT = re.compile(r"\s*POINT\s*\(([^()]*)\)\s*", re.IGNORECASE)


def parse_point(point: Json) -> complex:
    """`{"lat", "lon"}`, `"lat,lon"`, `[lon, lat]`, WKT, GeoJSON, or a geohash (its south-west corner)."""
    try:
        latitude, longitude = map(float, _coordinates(point))
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise JitaggError(f"[{point}] is not a geo point") from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise JitaggError(f"[{point}] is not a geo point: latitude must lie within ±90, and longitude within ±180")
    return complex(latitude, longitude)


def geohash_cell(geohash: str) -> tuple[complex, complex]:
    """The south-west and north-east corners. A `ValueError` if this is no geohash."""
    if not geohash:
        raise ValueError
    digits = list(map(_GEOHASH_DIGITS.index, geohash[:_GEOHASH_LENGTH]))
    corner = _SOUTH_WEST + sum(map(list.__getitem__, _geohash_steps(), digits))
    bits = 5 * len(digits)
    return corner, corner + complex(180 / 2 ** (bits // 2), 360 / 2 ** (bits - bits // 2))


def geohash_corners(geohashes: pa.ChunkedArray) -> Array:
    """The south-west corners of strings that fit `GEOHASH`. A null has NaN."""
    padded = pc.ascii_rpad(geohashes.fill_null(""), _GEOHASH_LENGTH, "0").combine_chunks()
    characters = buffers_of(padded)[1][: len(padded) * _GEOHASH_LENGTH].reshape(-1, _GEOHASH_LENGTH)
    steps = np.zeros((_GEOHASH_LENGTH, 128), np.complex128)
    steps[:, list(_GEOHASH_DIGITS.encode())] = _geohash_steps()
    corners = np.where(geohashes.is_valid().to_numpy(), _SOUTH_WEST, np.nan)
    for place, column in zip(steps, characters.T, strict=True):
        corners += place[column]
    return corners


@functools.cache
def _geohash_steps() -> list[list[complex]]:
    """How far each digit moves a corner, at each place. Bits halve the longitudes and the latitudes in turn."""
    halves = [90 / 2 ** (bit // 2) * (1 if bit % 2 else 2j) for bit in range(5 * _GEOHASH_LENGTH)]
    bits = np.arange(32) >> np.arange(5)[::-1, None] & 1
    return (np.reshape(halves, (-1, 5)) @ bits).tolist()


def quantized(points: Array) -> Array:
    """The points as Lucene stores them: each coordinate rounded down to one of 2**32 steps."""
    steps = np.array([180, 360]) / 2**32
    pairs = np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)
    return (np.minimum(np.floor(pairs / steps), 2**31 - 1) * steps).view(np.complex128).ravel()


def _coordinates(point: Json) -> tuple[Json, Json]:
    """Latitude, then longitude."""
    if isinstance(point, Mapping):
        if point.get("geohash") is not None:
            return _coordinates(point["geohash"])
        if str(point.get("type")).lower() != "point":
            return point["lat"], point["lon"]
        point = point["coordinates"]
    elif isinstance(point, str):
        if wkt := _WKT.fullmatch(point):
            point = wkt[1].split()
        elif "," in point:
            latitude, longitude, *height = point.split(",")
            point = [longitude, latitude, *height]
        else:
            corner, _ = geohash_cell(point)
            return corner.real, corner.imag
    if len(point) not in (2, 3):  # a height is allowed, and ignored
        raise ValueError
    return point[1], point[0]
