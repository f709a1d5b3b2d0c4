"""Minimum and maximum. A branch beats a store here: extremes seldom change, and NaN never passes it.

`held` marks the buckets that have had a value, as that value may be the very one that they start with.
"""

from __future__ import annotations

from typing import Any

from jitagg.kernels.jit import Array
from jitagg.kernels.scatter import scatter


@scatter
def lower(bucket: int, value: Any, least: Array, held: Array, start: Any) -> None:
    """Keep the bucket's least value."""
    if (value < least[bucket]) | (value == start):
        least[bucket], held[bucket] = min(least[bucket], value), 1


@scatter
def heighten(bucket: int, value: Any, greatest: Array, held: Array, start: Any) -> None:
    """Keep the bucket's greatest value."""
    if (value > greatest[bucket]) | (value == start):
        greatest[bucket], held[bucket] = max(greatest[bucket], value), 1


@scatter
def widen(bucket: int, value: Any, least: Array, greatest: Array, held: Array) -> None:
    """Keep both. They start the wrong way round, so that any first value lies outside them."""
    if (value < least[bucket]) | (value > greatest[bucket]):
        least[bucket], greatest[bucket], held[bucket] = min(least[bucket], value), max(greatest[bucket], value), 1


@scatter
def widen_often(bucket: int, value: Any, least: Array, greatest: Array, held: Array) -> None:
    """As `widen`, for buckets with so few values each that no branch could be predicted."""
    low, high = least[bucket], greatest[bucket]
    least[bucket], greatest[bucket] = value if value < low else low, value if value > high else high
    held[bucket] |= value == value
