"""Geo points as latitude + longitude * 1j."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array

_GEOHASH_DIGITS = "0123456789bcdefghjkmnpqrstuvwxyz"
_WKT = re.compile(r"\s*POINT\s*\(([^()]*)\)\s*", re.IGNORECASE)


def parse_point(point: Json) -> complex:
    """`{"lat", "lon"}`, `"lat,lon"`, `[lon, lat]`, WKT, GeoJSON, or a geohash (its south-west corner)."""
    try:
        latitude, longitude = map(float, _coordinates(point))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise JitaggError(f"[{point}] is not a geo point") from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise JitaggError(f"[{point}] is not a geo point: latitude must lie within ±90, and longitude within ±180")
    return complex(latitude, longitude)


def geohash_cell(geohash: str) -> tuple[complex, complex]:
    """The south-west and north-east corners. A `ValueError` if this is no geohash."""
    bits = "".join(f"{_GEOHASH_DIGITS.index(digit):05b}" for digit in geohash[:12])
    across, up = bits[::2], bits[1::2]
    height, width = 180 / 2 ** len(up), 360 / 2 ** len(across)
    corner = complex(int(up, 2) * height - 90, int(across, 2) * width - 180)
    return corner, corner + complex(height, width)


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
