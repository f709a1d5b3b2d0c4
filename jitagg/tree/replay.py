"""A later round of a multi-bucket aggregation, for the sake of children that earlier ones deferred."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.tree.block import Block, looked_up
from jitagg.tree.collector import Collector
from jitagg.tree.contents import Contents
from jitagg.tree.context import Binding
from jitagg.tree.keyers import Keyer, Restricted
from jitagg.tree.ordinals import DenseOrdinals, HashedOrdinals
from jitagg.tree.state import BUCKETS, Rows, State


class Replay:
    """Finds, in one shard, the documents of buckets that an earlier round kept. An ordinal is its row plus 1."""

    def __init__(self, known: Rows, keyers: list[Keyer], binding: Binding) -> None:
        self._count, self._keyers = len(known), list(keyers)
        self._tables: list[HashedOrdinals | int] = []
        self._memory = Memory(binding.search.breaker)
        ords, count = (known.owners + 1).astype(np.uint32), binding.bound.limit or 0
        for depth, (keyer, labels) in enumerate(zip(keyers, known.keys, strict=True)):
            keys, found = keyer.keys_of(labels)
            if keyer.labels is not None and len(keyer.labels) > len(known) and count > 1:
                kept = np.zeros(len(keyer.labels) + 1, bool)  # the few keys that any owner kept make a small table
                kept[keys] = True
                keyer = self._keyers[depth] = Restricted(keyer, kept[1:])
                keys = kept[1:].cumsum(dtype=np.uint32)[keys.astype(np.int64) - 1] * found
            ords, count = self._add_level(ords * found, count, keys, keyer, binding)
        self._rows = self._memory.full(count + 1, np.uint32)
        self._rows[ords] = np.arange(1, len(known) + 1)
        self._rows[0] = 0

    def _add_level(self, ords: Array, count: int, keys: Array, keyer: Keyer, binding: Binding) -> tuple[Array, int]:
        width = None if keyer.labels is None else len(keyer.labels)
        if width is not None and count * width <= max(binding.reader.space.size, len(ords)):
            self._tables.append(width)
            return np.where(ords, (ords.astype(np.int64) - 1) * width + keys, 0), count * width
        table = HashedOrdinals(
            self._memory, expected=len(ords) + min(8 * len(ords), 8192)
        )  # most probes should miss at once
        self._tables.append(table)
        return table.find(ords, keys), table.count

    def assign(self, block: Block, depth: int = 0) -> Iterator[Block]:
        if depth == len(self._tables):
            yield block.owned_by(looked_up(self._rows, block.owners), self._count)
            return
        table = self._tables[depth]
        for part, keys in self._keyers[depth].assign(block):
            if isinstance(table, HashedOrdinals):
                keyed = part.owned_by(table.assign(part, keys, adding=False), table.count)
            else:
                dense = DenseOrdinals(table)
                keyed = part.owned_by(dense.assign(part, keys), dense.count)
            yield from self.assign(keyed, depth + 1)


class ReplayCollector(Collector):
    engine = "replay"

    def __init__(self, known: Rows, replay: Replay, contents: Contents) -> None:
        self._known, self._replay, self._contents = known, replay, contents

    def collect(self, block: Block) -> None:
        for keyed in self._replay.assign(block):
            self._contents.collect(keyed)

    def partial(self, size: int) -> State:
        known = self._known
        return State(size, tables={BUCKETS: known.holding(self._contents.partial(len(known)))})
