"""Distances on the Earth, taken as a sphere."""

from __future__ import annotations

import math

from jitagg.kernels.jit import Array, kernel

EARTH_RADIUS = 6_371_008.7714
"""The mean radius in metres."""


@kernel
def haversine(points: Array, origin: complex, out: Array) -> None:
    """Metres from `origin` to each point, both as latitude + longitude * 1j in degrees. NaN stays NaN."""
    half, shrink = math.pi / 360, math.cos(math.radians(origin.real))
    for i in range(len(points)):
        point = points[i]
        north, east = math.sin((point.real - origin.real) * half), math.sin((point.imag - origin.imag) * half)
        chord = math.sqrt(north * north + shrink * math.cos(math.radians(point.real)) * east * east)
        out[i] = 2 * EARTH_RADIUS * math.asin(1.0 if chord > 1 else chord)
