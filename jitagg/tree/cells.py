"""Collect from documents that each stand for many rows, as the cells of a star-tree do."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.state import State

if TYPE_CHECKING:
    from jitagg.tree.aggregation import Aggregation
    from jitagg.tree.context import Binding


class Cells(NamedTuple):
    counts: Array
    """How many rows each cell stands for."""
    states: dict[Aggregation, State]
    """For each metric of the request, the state of each cell."""

    def bind(self, node: Aggregation, binding: Binding) -> Factory:
        if node not in self.states:
            return node.bind(binding)
        return lambda memory: _Merging(node, self.states[node], memory)


class _Merging(Collector):
    """A metric's own merge joins the stored states of each bucket's cells."""

    engine = "precomputed"

    def __init__(self, node: Aggregation, stored: State, memory: Memory) -> None:
        self._node, self._stored, self._memory = node, stored, memory
        self._cells: list[Array] = []
        self._moves: list[Array] = []

    def collect(self, block: Block) -> None:
        block = block.owned()
        self._memory.charge(len(block) * 8 * (2 + len(self._stored.slots)))
        self._cells.append(block.docs.ids())
        self._moves.append(block.ords - np.int64(1))

    def partial(self, size: int) -> State:
        nothing = np.empty(0, np.int64)
        parts = [self._stored.take(cells) for cells in self._cells or [nothing]]
        return self._node.merge(parts, self._moves or [nothing], size, self._memory.breaker)
