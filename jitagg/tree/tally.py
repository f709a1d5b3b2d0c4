"""A table of per-bucket sums that kernels add into."""

from __future__ import annotations

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import LANES, Adder, add_narrow, count, fold_lanes
from jitagg.tree.block import Block, Runs
from jitagg.tree.bound import CardinalityUpperBound

_LANE_BYTES = 128 << 10  # lanes pay only while they stay near the first-level cache
_ROWS_PER_LANE = 16  # and while a block is much longer than they are


class Tally:
    """A row of `adder.width` sums for each ordinal."""

    def __init__(self, adder: Adder, memory: Memory, bound: CardinalityUpperBound) -> None:
        self._adder, self._memory = adder, memory
        self.table = memory.full(((bound.limit or 0) + 1, adder.width), adder.dtype)
        self._lanes = self.table[:0].ravel()

    def add(self, block: Block, values: Array, *more: Array) -> None:
        """`more` goes to an adder that keeps further state of its own."""
        adder, owners, rows = self._adder, block.owners, block.owner_count + 1
        table = self.reserve(block.owner_count).ravel()
        lane_items = rows * LANES * adder.width
        if isinstance(owners, Runs):
            adder.in_runs(owners.ends, owners.ords, values, table)
        elif lane_items * table.itemsize <= _LANE_BYTES and rows * LANES * _ROWS_PER_LANE <= len(values):
            self._lanes = self._memory.grown(self._lanes, lane_items)
            adder.scattered(owners, values, self._lanes, LANES, *more)
            fold_lanes(self._lanes[:lane_items], adder.width, table)  # summing each block apart also rounds less
        else:
            adder.scattered(owners, values, table, 1, *more)

    def reserve(self, owner_count: int) -> Array:
        self.table = self._memory.grown(self.table, owner_count + 1)
        return self.table

    def column(self, position: int, size: int) -> Array:
        return self.reserve(size)[1 : size + 1, position]


class Counter(Tally):
    """How many entries each ordinal has had."""

    def __init__(self, memory: Memory, bound: CardinalityUpperBound) -> None:
        super().__init__(count, memory, bound)

    def count(self, block: Block) -> None:
        owners = block.owners
        if not isinstance(owners, Runs):
            self.add(block, owners)
        elif len(owners.ords) == 1:
            self.reserve(block.owner_count)[owners.ords[0], 0] += len(block)
        else:
            self.add(block, np.empty(len(block), np.uint8))  # never read: the compiler reduces each run to its length


class WeightedCounter(Tally):
    """A counter of documents that each stand for several."""

    def __init__(self, memory: Memory, bound: CardinalityUpperBound, weights: Array) -> None:
        super().__init__(add_narrow, memory, bound)
        self._weights = weights

    def count(self, block: Block) -> None:
        self.add(block, block.docs.take(self._weights))
