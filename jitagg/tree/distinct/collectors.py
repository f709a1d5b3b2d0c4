"""The collectors that end in sketches."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector
from jitagg.tree.context import Binding
from jitagg.tree.distinct.hashing import hashes_of, hashes_of_strings
from jitagg.tree.distinct.head_start import HeadStart, suits_head_start
from jitagg.tree.distinct.hyperloglog import Sketches, sketches_of_bits
from jitagg.tree.distinct.key_bits import KeyBits
from jitagg.tree.keyers import Keyer
from jitagg.tree.sources import Source
from jitagg.tree.state import State


class Sketching(Collector):
    engine = "direct"

    def __init__(
        self, source: Source | pa.ChunkedArray, p: int, memory: Memory, binding: Binding, peers: list[Array]
    ) -> None:
        owners = binding.bound.limit or 0
        self._source, self._sketches, self._check = source, Sketches(p, memory, owners), binding.reader.workers.check
        self._head_start = HeadStart(p, Memory(memory.breaker), owners, peers) if suits_head_start(binding, p) else None

    def collect(self, block: Block) -> None:
        if self._head_start is not None:
            self.shortcuts |= {"held_blocks"}
            if not self._head_start.hold(block, self._hashed(block)):
                self._end_head_start()
        elif isinstance(self._source, Source):
            for part, values in self._source.read(block):
                self._sketches.add(part, values)
        else:
            self._sketches.add_hashes(*next(self._hashed(block)), block.owner_count)

    def partial(self, size: int) -> State:
        self._end_head_start()
        return self._sketches.state(size)

    def _hashed(self, block: Block) -> Iterator[tuple[Array, Array]]:
        if isinstance(self._source, Source):
            return ((part.ords, hashes_of(values)) for part, values in self._source.read(block))
        return iter([(block.ords, hashes_of_strings(self._source, block.docs))])

    def _end_head_start(self) -> None:
        head_start, self._head_start = self._head_start, None
        for block in head_start.hand_over(self._sketches) if head_start else ():
            self._check()
            self.collect(block)


class HashedBits(KeyBits):
    """Bits of keys that end as sketches, which merge with any shard's."""

    def __init__(self, keyer: Keyer, memory: Memory, owner_count: int, p: int) -> None:
        super().__init__(keyer, memory, owner_count)
        self._p = p

    def partial(self, size: int) -> State:
        return sketches_of_bits(super().partial(size), self._p, self._memory)
