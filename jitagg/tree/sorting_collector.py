"""Count buckets by sorting their dense ordinals, where a table of them all would be mostly empty.

With millions of buckets this is several times faster than a hash table, and leaves rows that merge without one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.ordinals import dense_ordinals
from jitagg.segments.docs import positions_of, take
from jitagg.tree.block import Block, spelled_out
from jitagg.tree.collector import Collector
from jitagg.tree.context import Binding
from jitagg.tree.grouping import united
from jitagg.tree.keyers import Keyer
from jitagg.tree.ordinals import MOST_BUCKETS, DenseOrdinals
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Sparse, State

_FEWEST_DOCS = 50_000  # of a slice
_CELLS_PER_DOC = 6  # with fewer, a table of them all is faster
_MOST_WAITING = 1 << 23  # ordinals; sorting more at once would delay an interruption
_BYTES_TO_SORT = 40  # for each, with the temporaries


def suits_sorting(keyers: list[Keyer], binding: Binding) -> bool:
    """Whether dense ordinals exist, but are far more than the documents, of which there are many."""
    if binding.cells is not None or binding.docs_per_slice < _FEWEST_DOCS or not all(keyer.labels for keyer in keyers):
        return False
    *outer, last = (len(keyer.labels or ()) for keyer in keyers)
    owners = binding.bound.times(math.prod(outer)).limit
    if owners is None:
        return not outer and last > _FEWEST_DOCS // 100
    return owners <= MOST_BUCKETS and owners * last > _CELLS_PER_DOC * binding.docs_per_slice


class SortingCollector(Collector):
    """It has no children to collect. `guard` is told how many buckets have been found so far."""

    def __init__(
        self,
        keyers: list[Keyer],
        binding: Binding,
        memory: Memory,
        shared: dict[str, Rows],
        guard: Callable[[int], None],
    ) -> None:
        self._keyers, self._memory, self._shared, self._guard = keyers, memory, shared, guard
        self._labels = [keyer.labels for keyer in keyers if keyer.labels is not None]
        self._check, cells = binding.reader.workers.check, binding.bound.times(math.prod(map(len, self._labels))).limit
        self._none = np.zeros(1, np.uint32 if cells is not None and cells < 2**32 else np.int64)
        self._room = min(_MOST_WAITING, memory.breaker.limit // (8 * _BYTES_TO_SORT))
        self._waiting: list[Array] = []
        self._waiting_count = 0
        self._ordinals, self._counts = np.empty(0, np.int64), np.empty(0, np.int64)
        self.engine = " > ".join(f"{keyer.engine}/sorted" for keyer in keyers)

    def collect(self, block: Block) -> None:
        for ordinals in self._assign(block, 0):
            self._check()
            self._memory.charge(ordinals.nbytes)
            self._waiting.append(ordinals)
            self._waiting_count += len(ordinals)
            if self._waiting_count >= max(self._room, len(self._ordinals)):
                self._count_waiting()

    def partial(self, size: int) -> State:
        self._count_waiting()
        rows = Sparse(self._labels, self._ordinals - 1, State(len(self._counts), {DOC_COUNT: self._counts}))
        return State(size, tables={BUCKETS: rows}, shared=self._shared, type=self._keyers[0].type)

    def _assign(self, block: Block, depth: int) -> Iterator[Array]:
        """Only the last level's ordinals may pass 32 bits."""
        level = DenseOrdinals(len(self._labels[depth]))
        for part, keys in self._keyers[depth].assign(block):
            if depth + 1 < len(self._keyers):
                yield from self._assign(part.owned_by(level.assign(part, keys), level.count), depth + 1)
            else:
                ordinals = np.empty(len(part), self._none.dtype)
                dense_ordinals(part.ords, spelled_out(keys), level.width, ordinals)
                yield ordinals

    def _count_waiting(self) -> None:
        self._memory.breaker.afford(_BYTES_TO_SORT * (self._waiting_count + len(self._ordinals)))
        ordered = np.concatenate([self._none, *self._waiting])
        self._memory.charge(-ordered[1:].nbytes - 16 * len(self._ordinals))
        self._waiting, self._waiting_count = [], 0
        ordered.sort()
        firsts = positions_of(ordered[1:] != ordered[:-1])  # of each ordinal but 0, after the one that was added
        ordinals = take(ordered[1:], firsts).astype(np.int64, copy=False)
        counts = np.diff(firsts, append=np.uint32(len(ordered) - 1)).astype(np.int64)
        if len(self._ordinals):
            ordinals, (earlier, own) = united([self._ordinals, ordinals])
            totals = np.zeros(len(ordinals), np.int64)
            totals[own] = counts
            np.add.at(totals, earlier, self._counts)
            counts = totals
        self._memory.charge(16 * len(ordinals))
        self._ordinals, self._counts = ordinals, counts
        self._guard(len(ordinals))
