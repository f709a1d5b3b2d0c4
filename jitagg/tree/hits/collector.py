"""Collect hits as references to their documents."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector
from jitagg.tree.context import Binding
from jitagg.tree.hits.bundle import Bundle
from jitagg.tree.hits.heaps import Heaps
from jitagg.tree.hits.origins import Origin, lineage
from jitagg.tree.hits.sorting import SortKey, ranks_of
from jitagg.tree.state import Rows, State
from jitagg.tree.tally import Counter

HITS, TOTAL, ORIGINS, ORIGIN, DOC, ROW = "hits", "total", "origins", "origin", "doc", "row"


def origin_table(origins: list[Origin]) -> Rows:
    return Rows(np.zeros(len(origins), np.int64), [], State(len(origins), {ORIGIN: np.array(origins, object)}))


def origins_of(state: State) -> list[Origin]:
    table = state.shared[ORIGINS]
    if not table.keys or table.keys[0].terms is None:
        return list(table.state.slots[ORIGIN])
    return [Bundle(data) for data in table.keys[0].terms.array.to_pylist()]


class HitCollector(Collector):
    engine = "heaps"
    counts_documents = True

    def __init__(
        self,
        sort: list[SortKey],
        room: int,
        readers: list[Callable[[Block], Values]],
        origin: Origin,
        binding: Binding,
        memory: Memory,
    ) -> None:
        self._sort, self._readers, self._origin, self._reader = sort, readers, origin, binding.reader
        self._counter, self._heaps = Counter(memory, binding.bound), Heaps(room, len(readers) or 1, memory)

    def collect(self, block: Block) -> None:
        self._counter.count(block)
        ranks = ranks_of(
            self._sort, [read(block) for read in self._readers], None if self._readers else block.docs.ids()
        )
        self._heaps.offer(block.ords, block.owner_count, block.docs, ranks)

    def documents(self, size: int) -> Array:
        return self._counter.column(0, size)

    def partial(self, size: int) -> State:
        (owners, docs), space = self._heaps.drain(size), self._reader.space
        kept = Docs(0, space.size, docs.astype(np.uint32))
        keys = [read(Block(kept, np.ones(len(docs), np.uint8), 1, kept)) for read in self._readers]
        rows = lineage(space, docs)[0] + self._reader.shard.first_row
        hits = Rows(owners, keys, State(len(docs), {DOC: docs, ROW: rows, ORIGIN: np.zeros(len(docs), np.int64)}))
        totals = {TOTAL: self.documents(size).astype(np.int64)}
        return State(size, totals, {}, {HITS: hits}, {ORIGINS: origin_table([self._origin])})
