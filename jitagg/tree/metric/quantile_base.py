"""What the percentile family shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Options
from jitagg.kernels.quantiles import BUFFER
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.unify import common_type
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.metric.base import Figures
from jitagg.tree.quantiles.held import HELD, Held, Stack
from jitagg.tree.quantiles.selection import Ranking
from jitagg.tree.quantiles.sketch import PAGES, Buffers, joined, merge_pages
from jitagg.tree.slots import Move
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, Scope, State
from jitagg.tree.values_options import ValuesOptions, resolve

_FEWEST_HELD = 50_000  # documents of a slice; fewer are sooner sorted than read twice
_MOST_HELD = 64 << 20  # bytes, unless the figures must be exact


class QuantileOptions(ValuesOptions, kw_only=True):
    exact: bool = False


class TDigest(Options):
    compression: Annotated[float, msgspec.Meta(ge=0)] = 100.0


class Hdr(Options):
    number_of_significant_value_digits: Annotated[int, msgspec.Meta(ge=0, le=5)] = 3


class MethodOptions(QuantileOptions, kw_only=True):
    """One sketch serves both of the server's methods. `exact` is the way to ask for more than it gives."""

    keyed: bool = True
    tdigest: TDigest | None = None
    hdr: Hdr | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.tdigest is not None and self.hdr is not None:
            raise ValueError("give [tdigest] or [hdr], not both")


class Quantiles(Figures):
    """Figures read from the order of each bucket's values."""

    def figures(self, ranking: Ranking, type: FieldType) -> dict[str, Values]:
        raise NotImplementedError

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def bind(self, binding: Binding) -> Factory:
        source, room = resolve(self.options, binding.reader), self._room_to_hold(binding)
        likely = min(
            3 * binding.docs_per_slice, 2 * BUFFER * (binding.bound.limit or 1), binding.search.breaker.free // 256
        )
        exact, expected = self.options.exact, 0 if room else likely
        return lambda memory: _Gathering(source, Buffers(memory, exact=exact, expected=expected), memory, room)

    def _room_to_hold(self, binding: Binding) -> float:
        """The bytes of blocks that a slice may leave for `finish` to read."""
        search, reader = binding.search, binding.reader
        ends_here = binding.round.scope is Scope.FINAL and not search.is_paged
        if not ends_here or not reader.shortcuts or binding.docs_per_slice < _FEWEST_HELD:
            return 0
        share = reader.shard.root.size / sum(shard.root.size for shard in reader.siblings) / binding.slices
        return np.inf if self.options.exact else min(search.breaker.limit // 64, _MOST_HELD) * share

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        pages = merge_pages([state.tables[PAGES] for state in states], moves, size, breaker, exact=self.options.exact)
        merged = State(size, tables={PAGES: pages}, type=common_type(state.type for state in states))
        tables = [(state.tables.get(HELD), move) for state, move in zip(states, moves, strict=True)]
        if held := [(table, move) for table, move in tables if isinstance(table, Held)]:
            merged.tables[HELD] = Held.joined(held)
        return merged

    def finish(self, state: State, search: Search) -> Answer:
        search.breaker.afford(64 * state.size * len(self.figure_names))
        ranking = Ranking(state, search, exact=self.options.exact)
        figures = self.figures(ranking, state.type or DOUBLE)
        return Answer(self, state.size, figures, type=state.type, approximate=ranking.approximate)


class _Gathering(Collector):
    """Holds blocks while it has room for them, and puts the values of the others in buffers."""

    engine = "sorted_runs"

    def __init__(self, source: Source, buffers: Buffers, memory: Memory, room: float) -> None:
        self._source, self._buffers, self._memory, self._room = source, buffers, memory, room
        self._held: list[Block] = []

    def collect(self, block: Block) -> None:
        self._room -= (size := block.nbytes)
        if self._room >= 0:
            self._memory.charge(size)
            self._held.append(block.copy())
            self.shortcuts |= {"held_blocks"}
            return
        for part, values in self._source.read(block):
            self._buffers.add(part.ords, values.doubles(), part.owner_count)

    def partial(self, size: int) -> State:
        runs = self._buffers.runs(size)
        self._memory.charge(sum(rows.nbytes for rows in runs))
        tables: dict[str, Rows] = {PAGES: joined(runs)}
        if self._held:
            ordinals = np.arange(max(size, *(block.owner_count for block in self._held)) + 1, dtype=np.uint32)
            tables[HELD] = Held([Stack(self._source, self._held, ordinals * (ordinals <= size))])
        return State(size, tables=tables, type=self._source.type)
