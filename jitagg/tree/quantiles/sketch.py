"""A mergeable sketch of each bucket's values: sorted runs, in which a value stands for `weight` of the originals.

Values gather in a buffer. A full one is sorted, by NumPy's vectorized sort, and every n-th value moves up a level with
n times the weight, which shifts no rank by more than n places. The few least and greatest stay, so tails are sharper,
and the extremes exact. A bucket that never fills a buffer is exact.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.quantiles import (
    ARENA_USED,
    BUFFER,
    CURSOR,
    OUTBOX_USED,
    PAGE,
    SPILLED,
    START,
    TAILS,
    buffer_values,
    copy_runs,
    select_ranks,
    thin_buffers,
)  # fmt: skip
from jitagg.tree.slots import Move
from jitagg.tree.state import Rows, State

PAGES = "pages"
"""The state's one table. A run takes consecutive rows, each with a page of `values`; its first row has its `length`."""

_SHORT_RUN = 256  # rows this short sort in registers, 2.5 times faster; their larger errors cancel only when many
_WHOLE_SORTS = 20  # so a bucket's first buffers sort whole, which keeps 0.2% in rank over five deviations away
_OUTBOX = 32  # buffers that are sorted in one call; exact ones stay there, and fault less in huge pages
_MOST_RUNS = 64  # a merge rebuilds the sketch of a bucket that has gathered more
_MOST_LEVELS = 30


def _weight(level: Array) -> Array:
    """The first level thins by 8, as it sees every value. Later ones thin by 4, as their errors weigh more."""
    return np.where(level, np.int64(2) << 2 * level.clip(0, _MOST_LEVELS), 1)


class Buffers:
    """One level of every bucket's sketch. If `exact`, full buffers are kept whole, and there is no next level."""

    def __init__(self, memory: Memory, *, exact: bool, level: int = 0, expected: int = 0) -> None:
        self._memory, self._exact, self._level = memory, exact, level
        self._heads, self._used = np.zeros((0, 4), np.int64), np.zeros(2, np.int64)
        self._arena, self._outbox = memory.full(expected, np.float64), np.empty((0, BUFFER))
        self._outbox_ords, self._places = np.empty(0, np.uint32), np.empty(256, np.int64)
        self._kept: list[Rows] = []
        self._next: Buffers | None = None
        self._spills = 0

    def at_level(self, level: int) -> Buffers:
        if level <= self._level:
            return self
        self._next = self._next or Buffers(self._memory, exact=False, level=self._level + 1)
        return self._next.at_level(level)

    def add(self, ords: Array, values: Array, owner_count: int) -> None:
        self._heads, used = self._memory.grown(self._heads, owner_count + 1), self._used
        while len(values):
            self._arena = self._memory.grown(
                self._arena, used[ARENA_USED] + min(BUFFER, 2 * used[ARENA_USED] + PAGE * len(values))
            )
            done = buffer_values(
                ords,
                values,
                self._places,
                self._heads.ravel(),
                self._arena,
                self._outbox.ravel(),
                self._outbox_ords,
                used,
            )
            ords, values = ords[done:], values[done:]
            if len(values) and used[OUTBOX_USED] == len(self._outbox):
                self._spill(owner_count)
                if len(self._outbox) < _OUTBOX * (4 if self._exact else 1):  # small searches never need much of it
                    self._outbox = self._memory.grown(self._outbox, 2 * len(self._outbox) + 2)
                    self._outbox_ords = np.resize(self._outbox_ords, len(self._outbox))

    def _spill(self, owner_count: int) -> None:
        count, self._used[OUTBOX_USED] = self._used[OUTBOX_USED], 0
        if not count:
            return
        ords, full = self._outbox_ords[:count].copy(), self._outbox[:count]
        if self._exact:
            full.sort()
            self._kept.append(_pages(ords.astype(np.int64) - 1, np.full(count, BUFFER), 0, full))
            self._outbox = self._memory.full(self._outbox.shape, np.float64)
            return
        widths = np.where(self._heads[ords, SPILLED] > _WHOLE_SORTS, _SHORT_RUN, BUFFER)
        changes = [0, *(np.flatnonzero(widths[1:] != widths[:-1]) + 1).tolist(), count]
        for first, stop in itertools.pairwise(changes):
            full[first:stop].reshape(-1, widths[first]).sort()
        step = 4 if self._level else 8
        thinned, tails = np.empty((count, (BUFFER - TAILS) // step)), np.empty((count, TAILS))
        thin_buffers(full, widths, step, self._spills, thinned, tails)
        self._spills += count
        self.at_level(self._level + 1).add(ords.repeat(thinned.shape[1]), thinned.ravel(), owner_count)
        self.add(ords.repeat(TAILS), tails.ravel(), owner_count)

    def runs(self, size: int) -> list[Rows]:
        """The pages of this level and those above it."""
        while self._used[OUTBOX_USED]:
            self._spill(size)
        heads = self._heads[1 : size + 1]
        lengths = heads[:, CURSOR] - heads[:, START]
        owners = lengths.nonzero()[0]
        values = sorted_pages(self._arena, heads[owners, START], lengths[owners], self._memory)
        above = [] if self._next is None else self._next.runs(size)
        return [*self._kept, _pages(owners, lengths[owners], self._level, values), *above]


def sorted_pages(source: Array, starts: Array, lengths: Array, memory: Memory) -> Array:
    """Some stretches of `source`, each sorted and from the start of a page. Those of like length sort together."""
    spans = -(-lengths // PAGE) * PAGE
    places, out = spans.cumsum() - spans, memory.full(int(spans.sum()), np.float64)
    classes = np.frexp(spans - 1)[1]
    for bits in np.bincount(classes).nonzero()[0].tolist():
        members = (classes == bits).nonzero()[0]
        at_once = max(1, _OUTBOX * BUFFER >> bits)
        for runs in (members[first : first + at_once] for first in range(0, len(members), at_once)):
            width = int(spans[runs].max())
            padded, rows = np.empty((len(runs), width)), np.arange(0, len(runs) * width, width)
            copy_runs(source, starts[runs], lengths[runs], padded.ravel(), rows, width)
            padded.sort()
            copy_runs(padded.ravel(), rows, lengths[runs], out, places[runs], PAGE)
    return out


def _pages(owners: Array, lengths: Array, level: int, values: Array) -> Rows:
    pages = -(-lengths // PAGE)
    first_lengths = np.zeros(values.size // PAGE, np.int16)
    first_lengths[pages.cumsum() - pages] = lengths
    slots = {
        "values": values.reshape(-1, PAGE),
        "length": first_lengths,
        "level": np.full(len(first_lengths), level, np.int8),
    }
    return Rows(owners.repeat(pages), [], State(len(first_lengths), slots))


def joined(tables: Sequence[Rows], moves: Sequence[Move] = ()) -> Rows:
    owners = [rows.owners if move is None else move[rows.owners] for rows, move in itertools.zip_longest(tables, moves)]
    if len(tables) == 1:
        return Rows(owners[0], [], tables[0].state)
    slots = {name: np.concatenate([rows.state.slots[name] for rows in tables]) for name in tables[0].state.slots}
    return Rows(np.concatenate(owners), [], State(sum(map(len, tables)), slots))


def merge_pages(tables: Sequence[Rows], moves: Sequence[Move], size: int, breaker: Breaker, *, exact: bool) -> Rows:
    breaker.afford(sum(rows.nbytes for rows in tables))
    rows = joined(tables, moves)
    crowded = np.bincount(rows.owners[rows.state.slots["length"] > 0], minlength=size) > _MOST_RUNS
    if exact or not crowded.any():
        return rows
    buffers, runs = (
        Buffers(Memory(breaker), exact=False),
        SortedRuns(rows.take(crowded[rows.owners].nonzero()[0]), size),
    )
    for level in np.unique(runs.levels).tolist():
        chosen = runs.levels == level
        lengths = runs.lengths[chosen]
        values = np.empty(lengths.sum())
        copy_runs(runs.values, runs.starts[chosen], lengths, values, lengths.cumsum() - lengths, 1)
        buffers.at_level(level).add((runs.owners[chosen] + 1).astype(np.uint32).repeat(lengths), values, size)
    return joined([rows.take((~crowded[rows.owners]).nonzero()[0]), *buffers.runs(size)])


def positions_at(shares: Array, counts: Array) -> Array:
    """A row for each owner of so many values, and a column for each share."""
    return np.maximum(counts - 1, 0)[:, None] * shares


class SortedRuns:
    """The reading side of the sketches of `size` owners."""

    def __init__(self, pages: Rows, size: int) -> None:
        slots = pages.state.slots
        firsts = (slots["length"] > 0).nonzero()[0]
        firsts = firsts[pages.owners[firsts].argsort(kind="stable")]
        self.values, self.starts, self.owners = slots["values"].ravel(), firsts * PAGE, pages.owners[firsts]
        self.lengths = np.minimum(slots["length"][firsts], len(self.values) - self.starts)
        self.levels = slots["level"][firsts].astype(np.int64).clip(0, _MOST_LEVELS)
        self._weights = _weight(self.levels)
        self.counts = np.bincount(self.owners, self.lengths * self._weights, size)

    @property
    def approximate(self) -> bool:
        return bool(self.levels.any())

    def at(self, positions: Array) -> Array:
        """The values at each owner's row of positions; linear between the two nearest ranks, as in pandas."""
        below = np.floor(positions)
        ranks, past = below.astype(np.int64), positions - below
        firsts, found = self.owners.searchsorted(np.arange(len(ranks) + 1)), np.empty((2, *ranks.shape))
        windows = np.empty((len(self.starts), 4), np.int64)
        select_ranks(self.values, self.starts, self.starts + self.lengths, self._weights, firsts, ranks, windows, found)
        low, high = found[0], np.where(past > 0, found[1], found[0])
        with np.errstate(invalid="ignore", over="ignore"):
            gap = high - low
            return np.where(
                low == high, low, np.where(np.isfinite(gap), low + gap * past, low * (1 - past) + high * past)
            )

    def replace_values(self, values: Array, memory: Memory) -> None:
        """Let other values, in the same places, stand in for these."""
        self.values = sorted_pages(values, self.starts, self.lengths, memory)
        spans = -(-self.lengths // PAGE) * PAGE
        self.starts = spans.cumsum() - spans
