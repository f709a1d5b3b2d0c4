"""Spare large buckets the tables of hashes that every sketch starts as, which are ten times slower than registers."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.docs import take
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.distinct.hyperloglog import Sketches, filled, most_hashes, raise_registers

_MOST_BYTES = 32 << 20  # of registers, and of held blocks


def suits_head_start(binding: Binding, p: int) -> bool:
    """Whether there are several buckets, and documents enough for each to outgrow a table."""
    owners = binding.bound.limit or 0
    documents = min(binding.reader.space.size, 4 * binding.docs_per_slice)
    room = min(_MOST_BYTES, binding.search.breaker.limit // (16 * binding.slices), 4 * documents)
    return owners > 1 and owners << p <= room and binding.reader.shortcuts


class HeadStart:
    """Every bucket gets registers, and the blocks are held. Those buckets that stay small then read them again.

    `peers` gathers the registers of all the shard's slices, which together may prove a bucket large. They may still be
    rising when they are read; the merged sketch is the same however far they have got.
    """

    def __init__(self, p: int, memory: Memory, owner_count: int, peers: list[Array]) -> None:
        self._p, self._memory, self._peers = p, memory, peers
        self._registers = memory.full((owner_count + 1, 1 << p), np.uint8)
        peers.append(self._registers)
        self._held: list[Block] = []

    def hold(self, block: Block, hashed: Iterator[tuple[Array, Array]]) -> bool:
        """Return whether it pays to go on."""
        for ords, hashes in hashed:
            raise_registers(ords, hashes, self._registers, self._p)
        self._memory.charge(block.nbytes)
        self._held.append(block.copy())
        has_room = self._memory.used < self._registers.nbytes + min(_MOST_BYTES, self._memory.breaker.limit // 64)
        return has_room and (len(self._held) > 1 or 8 * filled(self._registers[1:]).max() > most_hashes(self._p))

    def hand_over(self, sketches: Sketches) -> Iterator[Block]:
        """Give `sketches` the registers of the large buckets, and yield the documents of the others."""
        counts = np.append(0, filled(self._registers[1:]))
        is_large = counts > most_hashes(self._p)
        doubted = (~is_large & (counts > 0)).nonzero()[0]
        together = functools.reduce(np.maximum, (registers[doubted] for registers in self._peers.copy()))
        is_large[doubted] = filled(together) > most_hashes(self._p)
        sketches.start_with(is_large.nonzero()[0], self._registers[is_large], counts)
        is_small = ~is_large & (counts > 0)
        for block in self._held if is_small.any() else ():
            if len(rest := block.where(take(is_small, block.copy().ords))):
                yield rest
