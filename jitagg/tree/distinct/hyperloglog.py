"""HyperLogLog++ sketches for all of a node's buckets.

A bucket's state depends only on its set of values: their hashes if there are at most `3 * 2**p / 16`, else registers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels import hyperloglog as kernels
from jitagg.kernels.hyperloglog import COUNT, REGISTERS, REGISTERS_USED, SLOTS, START, TABLES_USED
from jitagg.kernels.jit import Array
from jitagg.segments.docs import positions_of, take
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.context import Search
from jitagg.tree.distinct.hashing import hashed_form, hashes_of, term_hashes
from jitagg.tree.distinct.key_bits import BITS, bits_set
from jitagg.tree.slots import Move
from jitagg.tree.state import Rows, State, places_of

_HASHES, _RANKS = "hashes", "registers"
_FIRST_VALUES = 16_384  # often enough to bring a lone bucket to registers, for which there is a faster loop


def precision_for(threshold: int) -> int:
    """The least `p`, from 4 to 18, at which `threshold` values are still counted exactly."""
    return min(max((-(-threshold * 4 // 3) * 4).bit_length(), 4), 18)


class Sketches:
    """Sketches that take values as they come."""

    def __init__(self, p: int, memory: Memory, owner_count: int) -> None:
        self._p, self._memory = p, memory
        self._heads = memory.full((owner_count + 1, 4), np.int64)
        self._tables, self._registers = np.zeros(0, np.uint64), np.zeros(0, np.uint8)
        self._used = np.zeros(2, np.int64)

    def add(self, block: Block, values: Values) -> None:
        """One bucket's numbers go straight to its registers, once it has them."""
        owner, done = block.sole_owner, 0
        if not owner or values.terms is not None:
            self.add_hashes(block.ords, hashes_of(values), block.owner_count)
            return
        while done < len(values) and not (owner < len(self._heads) and self._heads[owner, REGISTERS]):
            part = slice(done, done + max(done, _FIRST_VALUES))
            self.add_hashes(block.ords[part], hashes_of(values.take(part)), block.owner_count)
            done = part.stop
        if done < len(values):
            registers = self._registers[self._heads[owner, REGISTERS] - (1 << self._p) :]
            scratch = np.zeros(kernels.BATCH, np.uint32), np.zeros(kernels.BATCH, np.uint8)
            kernels.add_numbers_to_registers(*hashed_form(values.take(slice(done, None))), *scratch, registers, self._p)

    def start_with(self, ords: Array, registers: Array, expected: Array) -> None:
        """Give some ordinals their registers, and make the others' tables for so many values. All must be empty."""
        self._memory.charge(registers.nbytes)
        heads, p = self._heads, self._p
        heads[ords, REGISTERS] = np.arange(1, len(ords) + 1) << p
        slots = np.minimum(2 << np.frexp(expected)[1].astype(np.int64), 1 << p - 2)
        slots *= (expected > 0) & (heads[:, REGISTERS] == 0)
        heads[:, START], heads[:, SLOTS] = slots.cumsum() - slots, slots
        self._registers, self._tables = registers.ravel(), self._memory.full(int(slots.sum()) + (1 << p), np.uint64)
        self._used[REGISTERS_USED], self._used[TABLES_USED] = registers.size, slots.sum()

    def absorb(self, states: Sequence[State], moves: Sequence[Move]) -> None:
        """Add finished sketches to these, which must be empty. Registers can prove that a bucket needs no table."""

        def tables(name: str) -> Iterator[tuple[Array, Rows]]:
            for state, move in zip(states, moves, strict=True):
                if len(rows := state.tables[name]):
                    yield ((rows.owners if move is None else move[rows.owners]) + 1).astype(np.uint32), rows

        small = [(ords, rows.keys[0].data.view(np.uint64)) for ords, rows in tables(_HASHES)]
        p, totals, was_large = self._p, np.zeros(len(self._heads), np.int64), np.zeros(len(self._heads), bool)
        for ords, _ in small:
            np.add.at(totals, ords, 1)
        for ords, _ in tables(_RANKS):
            was_large[ords] = True
        tried = (was_large | (totals > most_hashes(p))).nonzero()[0]
        places = (places_of(tried, len(totals)) + 1).astype(np.uint32)
        registers = Memory(self._memory.breaker).full((len(tried) + 1, 1 << p), np.uint8)
        for ords, rows in tables(_RANKS):
            incoming = rows.state.slots[_RANKS].reshape(len(rows), 1 << p)  # bytes may claim any width
            kernels.merge_registers(places[ords], incoming, registers)
        for ords, hashes in small if len(tried) else ():
            raise_registers(take(places, ords), hashes, registers, p)
        is_large = was_large[tried] | (filled(registers[1:]) > most_hashes(p))
        self.start_with(tried[is_large], registers[1:][is_large], totals // max(len(small), 1))
        needs_table = self._heads[:, REGISTERS] == 0
        for ords, hashes in small:
            kept = positions_of(take(needs_table, ords))
            self.add_hashes(take(ords, kept), take(hashes, kept))

    def state(self, size: int) -> State:
        heads = self._memory.grown(self._heads, size + 1)[1 : size + 1]
        hashes = np.empty(heads[:, COUNT].sum() + 1, np.uint64)
        kernels.list_hashes(heads, self._tables, hashes)
        large = heads[:, REGISTERS].nonzero()[0]
        large = large[heads[large, REGISTERS].argsort()]
        return _state(heads[:, COUNT], hashes[:-1], large, self._registers[: len(large) << self._p], self._p)

    def add_hashes(self, ords: Array, hashes: Array, owner_count: int = 0) -> None:
        self._heads = self._memory.grown(self._heads, owner_count + 1)
        done, p, used = 0, self._p, self._used
        while len(hashes := hashes[done:]):
            ords = ords[done:]
            self._tables = self._memory.grown(self._tables, used[TABLES_USED] + (1 << p - 1) + 8)
            self._registers = self._memory.grown(self._registers, used[REGISTERS_USED] + (1 << p))
            scratch = np.zeros(3 * kernels.BATCH, np.uint64)
            done = kernels.add_hashes(ords, hashes, scratch, self._heads, self._tables, self._registers, used, p)


def raise_registers(ords: Array, hashes: Array, registers: Array, p: int) -> None:
    """`registers` has a row for each ordinal."""
    kernels.raise_registers(ords, hashes, np.zeros(kernels.BATCH, np.uint64), registers.ravel(), p)


def filled(registers: Array) -> Array:
    """How many of each row's registers are not 0. Each of those has seen a value of its own."""
    counts = np.empty(len(registers), np.int64)
    kernels.count_filled(registers, counts)
    return counts


def sketches_of_bits(bits: State, p: int, memory: Memory) -> State:
    """The very state that `Sketches` would have, from that of `KeyBits`."""
    words, labels = bits.slots[BITS], bits.shared[BITS].keys[0]
    of_terms = np.append(np.uint64(0), hashes_of(labels)) if labels.terms is None else term_hashes(labels.terms)
    counts = bits_set(words)
    is_large = counts > most_hashes(p)
    counts[is_large], large = 0, is_large.nonzero()[0]
    full = memory.full
    hashes, registers = full(int(counts.sum()), np.uint64), full(len(large) << p, np.uint8)
    packed, codes = full(len(of_terms) if len(large) else 0, np.uint32), full(len(of_terms) + 8, np.uint32)
    if len(large):
        kernels.pack_ranks(of_terms, p, packed)
    kernels.hash_terms(words, of_terms, packed, is_large, codes, hashes, registers, p)
    return _state(counts, hashes, large, registers, p)


def estimates_of_bits(bits: State, p: int, search: Search) -> tuple[Array, bool]:
    """As `estimates` of their sketches. Only the buckets that are past counting exactly need one."""
    counts = bits_set(bits.slots[BITS])
    large = (counts > most_hashes(p)).nonzero()[0]
    work = int(counts[large].sum())

    def estimate(rows: Any) -> None:
        counts[rows] = estimates(sketches_of_bits(bits.take(rows), p, Memory(search.breaker)), p)[0]

    if work:
        by_size: Any = large[counts[large].argsort()]
        search.workers.map(estimate, search.workers.share(by_size, work), work)
    return counts, work > 0


def estimates_of_values(rows: Rows, size: int, p: int, breaker: Breaker) -> tuple[Array, bool]:
    """As `estimates`, from a row for each distinct value of each owner."""
    counts = rows.occupied_per_owner(size)
    large = (counts > most_hashes(p)).nonzero()[0]
    if len(large):
        rows, registers = rows.of_owners(large, size).occupied(), Memory(breaker).full((len(large), 1 << p), np.uint8)
        raise_registers(rows.owners.astype(np.uint32), hashes_of(rows.keys[0]), registers, p)
        counts[large] = _estimated(registers, p)
    return counts, len(large) > 0


def _estimated(registers: Array, p: int) -> Array:
    estimated = np.empty(len(registers), np.int64)
    kernels.estimate(registers, estimated)
    return np.maximum(estimated, most_hashes(p) + 1)


def most_hashes(p: int) -> int:
    return 3 << p - 4


def _state(counts: Array, hashes: Array, large: Array, registers: Array, p: int) -> State:
    small = Rows(np.arange(len(counts)).repeat(counts), [Values(LONG, hashes.view(np.int64))], State(len(hashes)))
    ranks = Rows(large, [], State(len(large), {_RANKS: registers.reshape(len(large), 1 << p)}))
    return State(len(counts), tables={_HASHES: small, _RANKS: ranks})


def merge_sketches(states: Sequence[State], moves: Sequence[Move], size: int, p: int, breaker: Breaker) -> State:
    sketches = Sketches(p, Memory(breaker), size)
    sketches.absorb(states, moves)
    return sketches.state(size)


def estimates(state: State, p: int) -> tuple[Array, bool]:
    """Each bucket's count of distinct values, and whether any is approximate."""
    counts, large = np.bincount(state.tables[_HASHES].owners, minlength=state.size), state.tables[_RANKS]
    if len(large):
        counts[large.owners] = _estimated(large.state.slots[_RANKS], p)
    return counts, len(large) > 0
