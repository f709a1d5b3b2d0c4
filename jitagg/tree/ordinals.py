"""Give each (owning ordinal, key) pair a bucket ordinal of its own."""

from __future__ import annotations

import numpy as np

from jitagg.common.errors import CircuitBreakingError
from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.ordinals import dense_ordinals, hash_ordinals
from jitagg.kernels.sums import count
from jitagg.segments.docs import take
from jitagg.tree.block import Block, Ordinals, Runs, spelled_out

MOST_BUCKETS = 2**31
_FEWEST_BITS = 8
_FEW_PAIRS, _ROWS_PER_CELL = 1 << 16, 8


class DenseOrdinals:
    """Every owner has an ordinal for every key from 1 to `width`, used or not."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.count = 0

    def assign(self, block: Block, keys: Ordinals) -> Ordinals:
        self.count = _checked(block.owner_count * self.width)
        owner = block.sole_owner
        if owner == 1:
            return keys
        if owner and isinstance(keys, Runs):
            return Runs(keys.ends, np.where(keys.ords, keys.ords + np.uint32((owner - 1) * self.width), 0))
        out = np.empty(len(block), np.uint32)
        dense_ordinals(block.ords, spelled_out(keys), self.width, out)
        return out

    def pairs(self, rows: Array) -> tuple[Array, Array]:
        """The owner's row and the key behind each bucket's row. A row is an ordinal less one."""
        owners, keys = np.divmod(rows, max(self.width, 1))
        return owners, keys + 1


class HashedOrdinals:
    """Pairs are numbered as they first appear. Keys are any 64 bits, or dense keys, where 0 is no key."""

    def __init__(self, memory: Memory, expected: int = 0) -> None:
        self.count = 0
        self._memory = memory
        self._slots = self._owners = self._keys = np.empty(0)
        self._resize(max(_FEWEST_BITS, (2 * expected - 1).bit_length()))

    def assign(self, block: Block, keys: Ordinals, *, adding: bool = True) -> Array:
        keys = spelled_out(keys)
        width = int(keys.max(initial=0)) if keys.itemsize < 8 and self.count < _FEW_PAIRS else len(keys)
        if block.owner_count * width * _ROWS_PER_CELL >= len(keys):
            return self.find(block.ords, keys, adding=adding)
        # Few pairs can occur, so hash each of them once.
        grid = DenseOrdinals(width)
        cells, table = spelled_out(grid.assign(block, keys)), np.zeros(grid.count + 1, np.uint32)
        count.scattered(cells, cells, table, 1)
        rows = table[1:].nonzero()[0]
        owners, own_keys = grid.pairs(rows)
        table[0], table[rows + 1] = 0, self.find(owners + 1, own_keys, adding=adding)
        return take(table, cells)

    def find(self, owners: Array, keys: Array, *, adding: bool = True) -> Array:
        if keys.itemsize < 8:
            owners, keys = owners * (keys != 0), keys.astype(np.int64)
        owners, keys = owners.astype(np.uint32, copy=False), keys.view(np.int64)
        out, done = np.empty(len(keys), np.uint32), 0
        while (done := done + self._probe(owners[done:], keys[done:], out[done:], adding)) < len(keys):
            self._resize(self._bits + (2 if self._bits < 20 else 1))
        return out

    def pairs(self, rows: Array | slice) -> tuple[Array, Array]:
        return self._owners[rows].astype(np.int64) - 1, self._keys[rows]

    def _probe(self, owners: Array, keys: Array, out: Array, adding: bool) -> int:
        done, self.count = hash_ordinals(
            owners, keys, out, self._slots, self._bits, self._owners, self._keys, self.count, adding
        )
        return done

    def _resize(self, bits: int) -> None:
        old_bytes = self._slots.nbytes + self._owners.nbytes + self._keys.nbytes
        owners, keys, room = self._owners[: self.count], self._keys[: self.count], _checked(1 << bits - 1)
        self._bits, self._slots = bits, self._memory.full(2 << bits, np.uint64)
        self._owners, self._keys = self._memory.full(room, np.uint32), self._memory.full(room, np.int64)
        if self.count:
            self.count = 0
            self._probe(owners, keys, np.empty(len(keys), np.uint32), True)
        self._memory.charge(-old_bytes)


def _checked(buckets: int) -> int:
    if buckets > MOST_BUCKETS:
        raise CircuitBreakingError(f"one aggregation cannot collect more than {MOST_BUCKETS:,} buckets")
    return buckets
