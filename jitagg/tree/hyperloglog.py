"""HyperLogLog++ sketches for all of a node's buckets.

A bucket's state depends only on its set of values: their hashes if there are at most `3 * 2**p / 16`, else registers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels import hyperloglog as kernels
from jitagg.kernels.hashes import string_hashes
from jitagg.kernels.hyperloglog import COUNT, REGISTERS, REGISTERS_USED, TABLES_USED
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs, take
from jitagg.segments.terms import Terms, buffers_of
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.context import Search
from jitagg.tree.key_bits import BITS, bits_set
from jitagg.tree.slots import Move
from jitagg.tree.state import Rows, State

_HASHES, _RANKS = "hashes", "registers"
_FIRST_VALUES = 16_384  # often enough to bring a lone bucket to registers, for which there is a faster loop


def precision_for(threshold: int) -> int:
    """The least `p`, from 4 to 18, at which `threshold` values are still counted exactly."""
    return min(max((-(-threshold * 4 // 3) * 4).bit_length(), 4), 18)


def term_hashes(terms: Terms) -> Array:
    """The hash for each code; 0 for code 0."""
    if "hashes" not in terms.derived:
        hashes = np.zeros(len(terms) + 1, np.uint64)
        _hash_strings(terms.array, Docs(0, len(terms)), hashes[1:])
        terms.derived["hashes"] = hashes
    return terms.derived["hashes"]


def _hash_strings(strings: pa.Array, rows: Docs, out: Array) -> None:
    offsets, data = buffers_of(strings)
    string_hashes(rows.take(offsets), rows.take(offsets[1:]), data, out)
    if strings.null_count:
        out *= rows.take(strings.is_valid().to_numpy(zero_copy_only=False))


class Sketches:
    """Sketches that take values as they come."""

    def __init__(self, p: int, memory: Memory, owner_count: int) -> None:
        self._p, self._memory = p, memory
        self._heads = memory.full((owner_count + 1, 4), np.int64)
        self._tables, self._registers = np.zeros(0, np.uint64), np.zeros(0, np.uint8)
        self._used = np.zeros(2, np.int64)

    def add(self, block: Block, values: Values) -> None:
        self._heads = self._memory.grown(self._heads, block.owner_count + 1)
        if values.terms is not None:
            self._add_hashes(block.ords, take(term_hashes(values.terms), values.data))
            return
        data = values.data.view(np.int64) if values.data.dtype == np.uint64 else values.data
        scale = 1_000_000 // values.type.ticks_per_ms if values.type.is_time else 1
        owner, done = block.sole_owner, 0
        while done < len(data) and not (owner and self._heads[owner, REGISTERS]):
            part = slice(done, done + (max(done, _FIRST_VALUES) if owner else len(data)))
            hashes = np.empty(len(data[part]), np.uint64)
            kernels.hash_numbers(data[part], scale, hashes)
            self._add_hashes(block.ords[part], hashes)
            done = part.stop
        if done < len(data):
            registers = self._registers[self._heads[owner, REGISTERS] - (1 << self._p) :]
            scratch = np.zeros(kernels.BATCH, np.uint32), np.zeros(kernels.BATCH, np.uint8)
            kernels.add_numbers_to_registers(data[done:], scale, *scratch, registers, self._p)

    def add_strings(self, block: Block, strings: pa.ChunkedArray) -> None:
        """Take the documents' values from a column that is not encoded."""
        self._heads, docs = self._memory.grown(self._heads, block.owner_count + 1), block.docs
        hashes = np.empty(len(block), np.uint64)
        part = strings[docs.start : docs.stop]
        part = part.chunk(0) if part.num_chunks == 1 else part.cast(pa.large_binary()).combine_chunks()
        _hash_strings(part, Docs(0, docs.stop - docs.start, docs.picks), hashes)
        self._add_hashes(block.ords, hashes)

    def absorb(self, states: Sequence[State], moves: Sequence[Move]) -> None:
        """Add finished sketches to these, which must be empty."""

        def ords(rows: Rows, move: Move) -> Array:
            return ((rows.owners if move is None else move[rows.owners]) + 1).astype(np.uint32)

        large = [
            (ords(state.tables[_RANKS], move), state.tables[_RANKS]) for state, move in zip(states, moves, strict=True)
        ]
        owners = np.unique(np.concatenate([owners for owners, _ in large]))
        self._registers = self._memory.full(len(owners) << self._p, np.uint8)
        self._heads[owners, REGISTERS] = np.arange(1, len(owners) + 1) << self._p
        self._used[REGISTERS_USED] = len(self._registers)
        for owners, rows in large:
            if len(rows):
                incoming = rows.state.slots[_RANKS].reshape(len(rows), 1 << self._p)  # bytes may claim any width
                kernels.merge_registers(self._heads[owners, REGISTERS], incoming, self._registers)
        for state, move in zip(states, moves, strict=True):
            if len(rows := state.tables[_HASHES]):
                self._add_hashes(ords(rows, move), rows.keys[0].data.view(np.uint64))

    def state(self, size: int) -> State:
        heads = self._memory.grown(self._heads, size + 1)[1 : size + 1]
        hashes = np.empty(heads[:, COUNT].sum() + 1, np.uint64)
        kernels.list_hashes(heads, self._tables, hashes)
        large = heads[:, REGISTERS].nonzero()[0]
        large = large[heads[large, REGISTERS].argsort()]
        return _state(heads[:, COUNT], hashes[:-1], large, self._registers[: len(large) << self._p], self._p)

    def _add_hashes(self, ords: Array, hashes: Array) -> None:
        done, p, used = 0, self._p, self._used
        while len(hashes := hashes[done:]):
            ords = ords[done:]
            self._tables = self._memory.grown(self._tables, used[TABLES_USED] + (1 << p - 1))
            self._registers = self._memory.grown(self._registers, used[REGISTERS_USED] + (1 << p))
            scratch = np.zeros(2 * kernels.BATCH, np.uint64)
            done = kernels.add_hashes(ords, hashes, scratch, self._heads, self._tables, self._registers, used, p)


def sketches_of_bits(bits: State, p: int, memory: Memory) -> State:
    """The very state that `Sketches` would have, from that of `KeyBits` on keywords."""
    words, terms = bits.slots[BITS], bits.shared[BITS].keys[0].terms
    assert terms is not None
    counts = bits_set(words)
    is_large = counts > _most_hashes(p)
    counts[is_large], large = 0, is_large.nonzero()[0]
    full, of_terms = memory.full, term_hashes(terms)
    hashes, registers = full(int(counts.sum()), np.uint64), full(len(large) << p, np.uint8)
    packed, codes = full(len(of_terms) if len(large) else 0, np.uint32), full(len(of_terms) + 8, np.uint32)
    if len(large):
        kernels.pack_ranks(of_terms, p, packed)
    kernels.hash_terms(words, of_terms, packed, is_large, codes, hashes, registers, p)
    return _state(counts, hashes, large, registers, p)


def estimates_of_bits(bits: State, p: int, search: Search) -> tuple[Array, bool]:
    """As `estimates` of their sketches. Only the buckets that are past counting exactly need one."""
    counts = bits_set(bits.slots[BITS])
    large = (counts > _most_hashes(p)).nonzero()[0]
    work = int(counts[large].sum())

    def estimate(rows: Any) -> None:
        counts[rows] = estimates(sketches_of_bits(bits.take(rows), p, Memory(search.breaker)), p)[0]

    if work:
        by_size: Any = large[counts[large].argsort()]
        search.workers.map(estimate, search.workers.share(by_size, work), work)
    return counts, work > 0


def _most_hashes(p: int) -> int:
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
        estimated = np.empty(len(large), np.int64)
        kernels.estimate(large.state.slots[_RANKS], estimated)
        counts[large.owners] = np.maximum(estimated, _most_hashes(p) + 1)
    return counts, len(large) > 0
