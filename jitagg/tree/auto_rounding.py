"""The units that `auto_date_histogram` chooses from, and keys that coarsen as an owner's dates spread."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.calendar import CYCLE, DAY
from jitagg.kernels.extremes import widen
from jitagg.kernels.jit import Array
from jitagg.segments.dates.rounding import Rounding
from jitagg.segments.docs import take
from jitagg.segments.types import DATE
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals
from jitagg.tree.keyers import Keyer
from jitagg.tree.sources import Source

NO_EXTENT = np.iinfo(np.int64).max, np.iinfo(np.int64).min


class Unit(NamedTuple):
    letter: str
    mean_length: int
    multiples: tuple[int, ...]


UNITS = {
    "second": Unit("s", 1000, (1, 5, 10, 30)),
    "minute": Unit("m", 60_000, (1, 5, 10, 30)),
    "hour": Unit("h", 3_600_000, (1, 3, 12)),
    "day": Unit("d", DAY, (1, 7)),
    "month": Unit("M", CYCLE // 4800, (1, 3)),
    "year": Unit("y", CYCLE // 400, (1, 5, 10, 20, 50, 100)),
}


class Ladder:
    """The units from the finest allowed. A level is a place among them; each unit's buckets nest in the next one's."""

    def __init__(self, finest: str, target: int, zone: str | None) -> None:
        names = list(UNITS)[list(UNITS).index(finest) :]
        self.units = [UNITS[name] for name in names]
        self.roundings = [Rounding.parse(calendar_interval=name, time_zone=zone) for name in names]
        self.lengths = np.array([unit.mean_length for unit in self.units])
        self._too_long = [1.01 * unit.mean_length * (target * unit.multiples[-1] + 2) for unit in self.units[:-1]]

    def least_levels(self, lows: Array, highs: Array) -> Array:
        """For each extent, a level that no extent around it can end up below."""
        return np.searchsorted(self._too_long, highs.astype(np.float64) - lows)

    def floor(self, instants: Array, levels: Array) -> Array:
        if not len(levels) or levels.min() == levels.max():
            return self.roundings[levels.max(initial=0)].floor(instants)
        starts = np.empty(len(instants), np.int64)
        for level in range(int(levels.min()), int(levels.max()) + 1):
            chosen = np.flatnonzero(levels == level)
            starts[chosen] = self.roundings[level].floor(instants[chosen])
        return starts

    def units_between(self, firsts: Array, instants: Array, levels: Array) -> Array:
        """How many units lie between the start `firsts` and the unit of each instant. None strays far from the mean."""
        lengths = self.lengths[levels]
        return (self.floor(instants, levels) - firsts + lengths // 4) // lengths

    def units_later(self, firsts: Array, counts: Array, levels: Array) -> Array:
        lengths = self.lengths[levels]
        return self.floor(firsts + (counts + 1) * lengths - lengths // 4 - 1, levels)


def millis_of(values: Values) -> Array:
    if values.data.dtype.kind == "f":
        return values.data.clip(-9.2e18, 9.2e18).astype(np.int64)
    return values.data.astype(np.int64, copy=False) // values.type.ticks_per_ms


class _Instants(Keyer):
    def label(self, keys: Array) -> Values:
        return Values(DATE, keys)


class EarlierKeyer(_Instants):
    """For each entry that an `OwnersKeyer` has just given, its document's key before; or its own, for the first."""

    engine = "earlier"
    keys: Array

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        yield block, self.keys


class OwnersKeyer(_Instants):
    """Rounds each owner's dates in a way of its own. Its `earlier` is sound only if it serves one slice."""

    engine = "coarsening"

    def __init__(self, source: Source, start_of: Callable[[Array, Array], Array]) -> None:
        self.type, self._source, self._start_of = source.type, source, start_of
        self.earlier = EarlierKeyer()

    def keys_of(self, labels: Values) -> tuple[Array, Array]:
        return labels.data, np.ones(len(labels), bool)

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        block = block.owned()
        for whole in self._source.batches(block):
            values, positions, repeats = whole.where(whole.values.present())
            if not len(values):
                continue
            starts = self.earlier.keys = self._start_of(millis_of(values), block.at(positions).ords)
            if repeats and positions is not None:
                starts = starts[np.lexsort([starts, positions])]
                follows, before = np.append(False, positions[1:] == positions[:-1]), np.roll(starts, 1)
                kept = ~follows | (starts != before)
                self.earlier.keys = np.where(follows, before, starts)[kept]
                starts, positions = starts[kept], positions[kept]
            yield block.at(positions), starts


class Extents:
    """One slice's least and greatest instant of each owner so far."""

    def __init__(self, ladder: Ladder, memory: Memory) -> None:
        self._ladder, self._memory, self._extents = ladder, memory, np.empty((2, 0), np.int64)

    def up_to(self, count: int) -> Array:
        """Those of ordinals 0 to `count`."""
        if (held := self._extents.shape[1]) <= count:
            added = max(count + 1 - held, held)
            self._memory.charge(16 * added)
            self._extents = np.hstack([self._extents, np.array(NO_EXTENT)[:, None].repeat(added, axis=1)])
        return self._extents[:, : count + 1]

    def coarsened(self, instants: Array, owners: Array) -> Array:
        """Widen the extents, and round the instants as coarsely as those now allow."""
        lows, highs = self.up_to(int(owners.max()))
        widen(owners, instants, lows, highs, np.empty(len(lows), np.uint8))
        if len(lows) < len(owners):
            return self._ladder.floor(instants, take(self._ladder.least_levels(lows, highs).astype(np.uint8), owners))
        return self._ladder.floor(instants, self._ladder.least_levels(lows[owners], highs[owners]))
