"""Count buckets by sorting their dense ordinals, where a table of them all would be mostly empty.

With millions of buckets this is several times faster than a hash table, and leaves rows that merge without one.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.docs import positions_of, take
from jitagg.tree.block import Block
from jitagg.tree.bucket_collector import BucketCollector
from jitagg.tree.contents import Contents
from jitagg.tree.grouping import united
from jitagg.tree.keyers import Keyer
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Sparse, State

_MOST_WAITING = 1 << 23  # ordinals; sorting more at once would delay an interruption
_BYTES_TO_SORT = 32  # for each, with the temporaries


class SortingCollector(BucketCollector):
    """It has no children to collect."""

    def __init__(
        self,
        keyers: list[Keyer],
        contents: Contents,
        memory: Memory,
        shared: dict[str, Rows],
        guard: Callable[[int], None],
    ) -> None:
        super().__init__(keyers, [True] * len(keyers), contents, memory, shared)
        self.engine, self._memory, self._found = self.engine.replace("/dense", "/sorted"), memory, guard
        self._room = min(_MOST_WAITING, memory.breaker.limit // (8 * _BYTES_TO_SORT))
        self._waiting: list[Array] = []
        self._waiting_count = 0
        self._ordinals, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)

    def collect(self, block: Block) -> None:
        self._contents.collect(block, count=False)  # for its check of the time
        for keyed in self._assign(block, 0):
            self._memory.charge(4 * len(keyed))
            self._waiting.append(keyed.ords)
            self._waiting_count += len(keyed)
            if self._waiting_count >= max(self._room, len(self._ordinals)):
                self._count_waiting()

    def partial(self, size: int) -> State:
        self._count_waiting()
        counts = State(len(self._counts), {DOC_COUNT: self._counts})
        rows = Sparse([keyer.labels for keyer in self._keyers if keyer.labels is not None], self._ordinals - 1, counts)
        return State(size, tables={BUCKETS: rows}, shared=self._shared, type=self._keyers[0].type)

    def _count_waiting(self) -> None:
        self._memory.breaker.afford(_BYTES_TO_SORT * (self._waiting_count + len(self._ordinals)))
        ordered = np.concatenate([np.zeros(1, np.uint32), *self._waiting], dtype=np.uint32)
        self._memory.charge(-4 * self._waiting_count - 16 * len(self._ordinals))
        self._waiting, self._waiting_count = [], 0
        ordered.sort()
        before = positions_of(ordered[1:] != ordered[:-1])  # each ordinal's first entry; ordinal 0 has none
        ordinals = take(ordered[1:], before).astype(np.int64)
        counts = np.diff(before, append=np.uint32(len(ordered) - 1)).astype(np.int64)
        if len(self._ordinals):
            ordinals, (earlier, own) = united([self._ordinals, ordinals])
            totals = np.zeros(len(ordinals), np.int64)
            totals[own] = counts
            np.add.at(totals, earlier, self._counts)
            counts = totals
        self._memory.charge(16 * len(ordinals))
        self._ordinals, self._counts = ordinals, counts
        self._found(len(ordinals))
