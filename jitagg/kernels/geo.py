"""Cells, bounds and sums of points, which are latitude + longitude * 1j in degrees."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import scatter


@helper
def _tile_row(latitude: float, tiles: int) -> int:
    sine = math.sin(math.radians(latitude))
    row = (0.5 - np.log((1 + sine) / (1 - sine)) / (4 * math.pi)) * tiles
    return int(min(max(row, 0.0), tiles - 1))


@kernel
def tile_rows(zoom: int, rows: Array) -> None:
    """The Web Mercator row at evenly spaced latitudes from -90 to 90, and once more at 90."""
    for i in range(len(rows)):
        rows[i] = _tile_row(min(i * 180 / (len(rows) - 2) - 90, 90.0), 1 << zoom)


@kernel
def tile_cells(points: Array, zoom: int, rows: Array, out: Array) -> None:
    """`1 + (x << zoom | y)`, or 0 for no point. Between two equal `rows`, no trigonometry is needed."""
    tiles, scale = 1 << zoom, (len(rows) - 2) / 180
    for i in range(len(points)):
        latitude, longitude = points[i].real, points[i].imag
        if latitude != latitude:
            out[i] = 0
            continue
        band = u64((latitude + 90) * scale)
        y = rows[band] if rows[band] == rows[band + u64(1)] else _tile_row(latitude, tiles)
        out[i] = 1 + (min(int((longitude + 180) / 360 * tiles), tiles - 1) << zoom | y)


@helper
def _spaced(fraction: float) -> int:
    """The first 30 bits of a fraction, each with a zero above it."""
    bits = min(int(fraction * 2**30), 2**30 - 1)
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@kernel
def hash_cells(points: Array, digits: int, out: Array) -> None:
    """1 plus the geohash as a number, or 0 for no point."""
    for i in range(len(points)):
        present = points[i].real == points[i].real
        point = points[i] if present else 0j
        bits = _spaced((point.imag + 180) / 360) << 1 | _spaced((point.real + 90) / 180)
        out[i] = ((bits >> (60 - 5 * digits)) + 1) * present


@helper
def _lower(least: Array, bucket: int, column: Any, value: float) -> None:
    if value < least[bucket, column]:
        least[bucket, column] = value


@scatter
def widen_bounds(bucket: int, point: complex, least: Array) -> None:
    """Keep the least latitude, eastern longitude and western longitude, each followed by the least of its negative."""
    side = u64(2 + 2 * (point.imag < 0))
    _lower(least, bucket, 0, point.real)
    _lower(least, bucket, 1, -point.real)
    _lower(least, bucket, side, point.imag)
    _lower(least, bucket, side + u64(1), -point.imag)


@scatter
def add_point(bucket: int, point: complex, sums: Array) -> None:
    """Add to the bucket's latitudes, longitudes and count."""
    sums[bucket, 0] += point.real
    sums[bucket, 1] += point.imag
    sums[bucket, 2] += 1
