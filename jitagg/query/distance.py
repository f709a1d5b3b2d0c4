"""Lengths as requests write them, and distances between points."""

from __future__ import annotations

import re

import numpy as np

from jitagg.common.errors import ParsingError, suggestion
from jitagg.kernels.distance import haversine
from jitagg.kernels.jit import Array

_UNITS = {
    "mm millimeters": 0.001,
    "cm centimeters": 0.01,
    "m meters": 1.0,
    "km kilometers": 1000.0,
    "in inch": 0.0254,
    "ft feet": 0.3048,
    "yd yards": 0.9144,
    "mi miles": 1609.344,
    "NM nmi nauticalmiles": 1852.0,
}
_METRES = {name: metres for names, metres in _UNITS.items() for name in names.split()}
_LENGTH = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*([A-Za-z]*)")


def metres_per(unit: str) -> float:
    if unit not in _METRES:
        raise ParsingError(f"unknown distance unit [{unit}]{suggestion(unit, _METRES)}")
    return _METRES[unit]


def parse_distance(distance: float | str, unit: str = "m") -> float:
    """The metres in `"12km"`, or in a bare number of `unit`."""
    if not (parts := _LENGTH.fullmatch(str(distance).strip())):
        raise ParsingError(f"[{distance}] is not a distance such as 12km")
    return float(parts[1]) * metres_per(parts[2] or unit)


def distances(points: Array, origin: complex) -> Array:
    """Metres along the Earth's surface from `origin` to each point; NaN where there is no point."""
    out = np.empty(len(points))
    haversine(np.ascontiguousarray(points).view(np.float64), origin, out)
    return out
