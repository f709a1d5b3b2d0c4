"""Number the bin that each value falls in, from 1 up to `width`. Outside those, and for NaN, it is 0."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import read_ahead

_CHUNK = 256  # values that stay in the first-level cache while every edge passes over them


@kernel
def offset_bins(values: Array, low: Any, out: Array) -> None:
    """A bin for each integer from `low` up."""
    for i in range(len(values)):
        out[i] = u64(values[i]) - u64(low) + u64(1)


@kernel
def even_bins(values: Array, origin: int, step: int, width: int, out: Array) -> None:
    """Bins of `step` integers from `origin` on. A reciprocal and a correction vectorize, as a division would not."""
    reciprocal = 1.0 / step
    for i in range(len(values)):
        distance = values[i] - origin
        index = np.int64(distance * reciprocal)
        rest = distance - index * step
        index += np.int64(rest >= step) - np.int64(rest < 0)
        out[i] = index + 1 if u64(index) < u64(width) else 0


@kernel
def floor_bins(values: Array, offset: float, interval: float, first: float, width: int, out: Array) -> None:
    """Bins of `floor((value - offset) / interval)`, of which `first` is the first."""
    for i in range(len(values)):
        index = np.floor((values[i] - offset) / interval) - first
        out[i] = np.int32(index + 1 if (index >= 0) & (index < width) else 0.0)


@kernel
def count_edges(values: Array, edges: Array, width: int, out: Array) -> None:
    """The number of edges at or below each value, by trying them all, which is fastest for a few."""
    for start in range(0, len(values), _CHUNK):
        part, bins = values[start : start + _CHUNK], out[start : start + _CHUNK]
        for i in range(len(part)):
            bins[i] = 0
        for i in range(0, len(part), 8):
            read_ahead(part, i)
        for group in range(len(edges) // 4):
            a, b, c, d = edges[4 * group], edges[4 * group + 1], edges[4 * group + 2], edges[4 * group + 3]
            for i in range(len(part)):
                bins[i] += (
                    np.uint8(part[i] >= a) + np.uint8(part[i] >= b) + np.uint8(part[i] >= c) + np.uint8(part[i] >= d)
                )
        for edge in edges[len(edges) // 4 * 4 :]:
            for i in range(len(part)):
                bins[i] += np.uint8(part[i] >= edge)
        for i in range(len(part) if width < len(edges) else 0):
            bins[i] = bins[i] if bins[i] <= width else np.uint8(0)


@helper
def _cell(value: Any, low: float, scale: float, cells: int) -> Any:
    position = (value - low) * scale
    return u64(np.int64(min(position, cells - 1.0) if position > 0 else 0.0))


@kernel
def index_edges(edges: Array, low: float, scale: float, below: Array) -> None:
    """Cut the line into even cells, and count the edges that lie in earlier cells than each."""
    count = 0
    for cell in range(len(below)):
        while count < len(edges) and _cell(edges[count], low, scale, len(below)) < u64(cell):
            count += 1
        below[cell] = min(count, len(edges) - 1)


@kernel
def search_edges(values: Array, edges: Array, low: float, scale: float, below: Array, width: int, out: Array) -> None:
    """As `count_edges`, for many: start from the value's cell, which seldom holds more than one edge."""
    for i in range(len(values)):
        value = values[i]
        count = u64(below[_cell(value, low, scale, len(below))])
        count += u64(value >= edges[count])
        while count < u64(len(edges)) and value >= edges[count]:
            count += u64(1)
        out[i] = count if count <= u64(width) else u64(0)
