"""Each bucket's best documents so far."""

from __future__ import annotations

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.heaps import LAST, drain, offer
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs

_NO_PICKS = np.empty(0, np.uint32)


class Heaps:
    """Keeps the `room` documents with the least ranks for each ordinal. The lower document wins a tie."""

    def __init__(self, room: int, keys: int, memory: Memory) -> None:
        self._room, self._memory, self._used = room, memory, 1
        self._thresholds, self._heaps = memory.full(1, np.int64, -LAST), memory.full((1, 2), np.int64)
        self._pool = memory.full((64, keys + 1), np.int64)

    def offer(self, ords: Array, owner_count: int, docs: Docs, ranks: Array) -> None:
        if not self._room or not len(ords):
            return
        self._reserve(owner_count)
        picks = _NO_PICKS if docs.picks is None else docs.picks
        # From the better end, as on sorted data each document would otherwise displace the one before.
        at, step = (len(ords) - 1, -1) if ranks[0, -1] < ranks[0, 0] else (0, 1)
        while True:
            state = self._thresholds, self._heaps, self._pool, self._used
            at, self._used = offer(ords, ranks, docs.start, picks, at, step, self._room, *state)
            if not 0 <= at < len(ords):
                return
            self._pool = self._memory.grown(self._pool, 2 * len(self._pool))

    def drain(self, size: int) -> tuple[Array, Array]:
        """The owners, counted from 0, and their documents, best first. Call it once."""
        self._reserve(size)
        heaps = self._heaps[1 : size + 1]
        self._memory.charge(16 * int(heaps[:, 1].sum()))
        owners = np.arange(size).repeat(heaps[:, 1])
        docs = np.empty(len(owners), np.int64)
        drain(heaps, self._pool, docs)
        return owners, docs

    def _reserve(self, owner_count: int) -> None:
        self._thresholds = self._memory.grown(self._thresholds, owner_count + 1, LAST)
        self._heaps = self._memory.grown(self._heaps, owner_count + 1)
