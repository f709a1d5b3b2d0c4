"""Distances on the Earth, taken as a sphere. Series stand in for the C library's functions, which do not vectorize."""

from __future__ import annotations

import math

import numpy as np

from jitagg.kernels.intrinsics import polynomial
from jitagg.kernels.jit import Array, helper, kernel

EARTH_RADIUS = 6_371_008.7714
"""The mean radius in metres."""

# Taylor's, highest power first, with terms enough for a double: up to a quarter turn, and up to a sine of a half.
_SINE = tuple((-1) ** n / math.factorial(2 * n + 1) for n in reversed(range(11)))
_ARCSINE = tuple(math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in reversed(range(24)))


@helper
def _sine(degrees: float) -> float:
    """Right but for its sign, and for that too from -90 to 90."""
    angle = (degrees - 180 * np.rint(degrees * (1 / 180))) * (math.pi / 180)
    return angle * polynomial(angle * angle, _SINE)


@kernel
def haversine(coordinates: Array, origin: complex, out: Array) -> None:
    """Metres from `origin` to each point, as latitude and longitude in degrees, side by side. NaN stays NaN."""
    shrink = _sine(90 - abs(origin.real))
    for i in range(len(out)):
        latitude, longitude = coordinates[2 * i], coordinates[2 * i + 1]
        north, east = _sine((latitude - origin.real) / 2), _sine((longitude - origin.imag) / 2)
        out[i] = math.sqrt(north * north + shrink * _sine(90 - abs(latitude)) * east * east)
    for i in range(len(out)):
        chord = 1.0 if out[i] > 1 else out[i]
        sine = math.sqrt((1 - chord) / 2) if chord > 0.5 else chord
        arc = sine * polynomial(sine * sine, _ARCSINE)
        out[i] = 2 * EARTH_RADIUS * (math.pi / 2 - 2 * arc if chord > 0.5 else arc)
