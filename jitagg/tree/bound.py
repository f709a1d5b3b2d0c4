"""How many buckets can own an aggregator's documents."""

from __future__ import annotations

from typing import NamedTuple


class CardinalityUpperBound(NamedTuple):
    """A parent hands this to its children. It sizes their arrays, and picks dense or hashed ordinals."""

    limit: int | None

    def times(self, width: int | None) -> CardinalityUpperBound:
        return MANY if self.limit is None or width is None else CardinalityUpperBound(self.limit * width)

    def __str__(self) -> str:
        return {None: "MANY", 1: "ONE"}.get(self.limit) or str(self.limit)


ONE = CardinalityUpperBound(1)
MANY = CardinalityUpperBound(None)
