"""Distinct values as a bit for each bucket and dense key."""

from __future__ import annotations

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.hyperloglog import count_terms, mark_terms
from jitagg.kernels.jit import Array
from jitagg.kernels.scatter import AHEAD
from jitagg.tree.block import Block, spelled_out
from jitagg.tree.collector import Collector
from jitagg.tree.keyers import Keyer
from jitagg.tree.slots import Slot
from jitagg.tree.state import Rows, State

BITS = "bits"
BIT_SLOTS = {BITS: Slot(np.uint64, np.bitwise_or)}
_BATCH = 2048


class KeyBits(Collector):
    """Its state merges only with that of the same keyer. It shares a table with no rows, which carries the labels."""

    engine = "ordinals"

    def __init__(self, keyer: Keyer, memory: Memory, owner_count: int) -> None:
        assert keyer.labels is not None
        self._keyer, self._memory = keyer, memory
        self._labels = Rows(np.zeros(0, np.int64), [keyer.labels], State(0))
        self._words = memory.full((owner_count + 1, len(keyer.labels) // 64 + 1), np.uint64)

    def collect(self, block: Block) -> None:
        self._words = words = self._memory.grown(self._words, block.owner_count + 1)
        for part, keys in self._keyer.assign(block):
            places = np.zeros(_BATCH + AHEAD, np.uint64)
            mark_terms(part.ords, spelled_out(keys), places, words.ravel().view(np.uint8), words.strides[0])

    def partial(self, size: int) -> State:
        words = self._memory.grown(self._words, size + 1)[1 : size + 1]
        words[:, 0] &= ~np.uint64(1)  # key 0 is no value
        return State(size, {BITS: words}, shared={BITS: self._labels})


def bits_set(words: Array) -> Array:
    counts = np.empty(len(words), np.int64)
    count_terms(words, counts)
    return counts
