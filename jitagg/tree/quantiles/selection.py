"""Quantiles of a state, which may have sketches, held blocks or both.

Held blocks are read twice: to count each bucket's values by bin, and to gather those in the few bins that hold the
wanted ranks. That is exact, and several times faster than a sketch, which sorts every value.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from jitagg.common.memory import Memory
from jitagg.common.workers import Result
from jitagg.kernels.jit import Array
from jitagg.kernels.quantiles import PAGE, mark_ranks, measure_distances, spread_cells
from jitagg.kernels.sums import count
from jitagg.segments.docs import positions_of, take
from jitagg.tree.context import Search
from jitagg.tree.quantiles.held import HELD, Held, Piece, Stack, sample
from jitagg.tree.quantiles.sketch import PAGES, Buffers, SortedRuns, joined, positions_at
from jitagg.tree.state import Rows, State

Read = Callable[[Piece], Iterator[tuple[Array, Array]]]

_CELLS = 1 << 16  # of all buckets together, so that their counts stay in cache
_FEWEST_BINS, _MOST_BINS = 64, 8192
_VALUES_PER_CELL = 4  # with fewer, the counts cost more than sorting all the values
_MOST_OCTAVES = 12


class Ranking:
    """The order of each owner's values."""

    def __init__(self, state: State, search: Search, *, exact: bool) -> None:
        self._size, self._search, self._exact = state.size, search, exact
        self._pages, held = state.tables[PAGES], state.tables.get(HELD)
        self._pieces = held.pieces() if isinstance(held, Held) else []
        self._entries = sum(len(piece.block) for piece in self._pieces)
        self._memory = Memory(search.breaker)
        self.approximate = False
        if exact:  # ties can make every value a candidate, and a refusal should not depend on them
            search.breaker.afford(8 * self._entries)

    def quantiles(self, shares: Array, centres: Array | None = None) -> Array:
        """A row for each owner, and a column for each share. With `centres`, of the distances from an owner's own."""
        if self._pieces and self._size and not len(self._pages):
            found = self._narrowed(shares, centres)
            if found is not None:
                return found
        if self._pieces:
            self._pages = joined([self._pages, *self._gathered(_every_value, exact=self._exact)])
            self._pieces = []
        runs = SortedRuns(self._pages, self._size)
        if centres is not None:
            owners = self._pages.owners.astype(np.uint32).repeat(PAGE)
            runs.replace_values(_distances(owners, runs.values, centres), self._memory)
        self.approximate |= runs.approximate
        return runs.at(positions_at(shares, runs.counts))

    def _narrowed(self, shares: Array, centres: Array | None) -> Array | None:
        """None if the bins would not leave out enough of the values."""
        rows = self._size + 1
        bins = min(max(_CELLS // rows, 2 * _FEWEST_BINS), _MOST_BINS, self._entries // (rows * _VALUES_PER_CELL))
        if bins < max(_FEWEST_BINS, 4 * len(shares)) or self._entries >= 2**32:
            return None
        scale = _scale(sample(self._pieces), bins, centres)

        @functools.cache
        def by_ordinal(stack: Stack) -> tuple[Array, Array | None]:
            """The first cell and the centre of each ordinal as it was collected."""
            return stack.ordinals * np.uint32(bins), None if centres is None else np.append(0, centres)[stack.ordinals]

        def read(piece: Piece) -> Iterator[tuple[Array, Array]]:
            firsts, own = by_ordinal(piece.stack)
            for ords, values in piece.read():
                values, cells = values if own is None else _distances(ords, values, own), np.empty(len(ords), np.uint32)
                spread_cells(ords, values, firsts, *scale, bins, cells)
                yield cells, values

        counts = functools.reduce(np.add, self._map(lambda hand: self._counted(hand, read, rows * bins)))
        counts, wanted = counts.reshape(rows, bins)[1:], self._memory.full((rows, bins), np.uint8)
        positions = positions_at(shares, counts[:, 1:].sum(axis=1, dtype=np.int64))
        candidates = mark_ranks(counts, positions, wanted[1:])
        if not self._exact and (candidates * 4 > self._entries or candidates * 64 > self._search.breaker.limit):
            return None

        def chosen(piece: Piece) -> Iterator[tuple[Array, Array]]:
            for cells, values in read(piece):
                kept = positions_of(take(wanted.ravel(), cells))
                yield take(cells, kept) // np.uint32(bins), take(values, kept)

        return SortedRuns(joined(self._gathered(chosen, exact=True)), self._size).at(positions)

    def _counted(self, hand: Sequence[Piece], read: Read, size: int) -> Array:
        counts = Memory(self._search.breaker).full(size, np.uint32)
        for piece in hand:
            self._search.workers.check()
            for cells, _ in read(piece):
                count.scattered(cells, cells, counts, 1)
        return counts

    def _gathered(self, read: Read, *, exact: bool) -> list[Rows]:
        def gather(hand: Sequence[Piece]) -> tuple[list[Rows], Memory]:
            memory = Memory(self._search.breaker)
            buffers = Buffers(memory, exact=exact)
            for piece in hand:
                self._search.workers.check()
                for ords, values in read(piece):
                    buffers.add(ords, values, self._size)
            return buffers.runs(self._size), memory

        tables = [rows for runs, _ in self._map(gather) for rows in runs]
        self._memory.charge(2 * sum(rows.nbytes for rows in tables))  # joining copies them
        return tables

    def _map(self, work: Callable[[Sequence[Piece]], Result]) -> list[Result]:
        workers = self._search.workers
        return workers.map(work, workers.share(self._pieces, self._entries), self._entries)


def _every_value(piece: Piece) -> Iterator[tuple[Array, Array]]:
    return ((take(piece.stack.ordinals, ords), values) for ords, values in piece.read())


def _distances(ords: Array, values: Array, centres: Array) -> Array:
    out = np.empty(len(values))
    measure_distances(ords, values, np.ascontiguousarray(centres), out)
    return out


def _scale(ordered: Array, bins: int, centres: Array | None) -> tuple[float, float, int, int]:
    """How `spread_cells` should cut values like these. A poor choice costs time, but changes no answer."""
    if centres is not None and len(ordered):
        ordered = np.sort(_distances(np.arange(len(ordered), dtype=np.uint32) % len(centres), ordered, centres))
        ordered = ordered[np.isfinite(ordered)]
    places = (np.array([0.002, 0.25, 0.5, 0.75, 0.998]) * len(ordered)).astype(int)
    low, lower, centre, upper, high = (ordered[places] / 2).tolist() if len(ordered) else [0.0] * 5
    spread = max((upper - lower) or (high - low) or 1.0, 1e-300)
    below, above = (min(math.log2(2 * gap / spread + 2), _MOST_OCTAVES) for gap in (centre - low, high - centre))
    finest = math.floor(math.log2(bins / (below + above)))
    return 2 * centre, 1 / spread, finest, round(bins * below / (below + above))
