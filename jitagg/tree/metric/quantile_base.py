"""What the percentile family shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import msgspec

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
from jitagg.tree.quantile_sketch import PAGES, Buffers, SortedRuns, joined, merge_pages
from jitagg.tree.slots import Move
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, State
from jitagg.tree.values_options import ValuesOptions, resolve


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

    def figures(self, runs: SortedRuns, pages: Rows, type: FieldType, search: Search) -> dict[str, Values]:
        raise NotImplementedError

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def bind(self, binding: Binding) -> Factory:
        source = resolve(self.options, binding.reader)
        likely = min(
            3 * binding.docs_per_slice, 2 * BUFFER * (binding.bound.limit or 1), binding.search.breaker.free // 256
        )
        return lambda memory: _Buffering(source, Buffers(memory, exact=self.options.exact, expected=likely), memory)

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        pages = merge_pages([state.tables[PAGES] for state in states], moves, size, breaker, exact=self.options.exact)
        return State(size, tables={PAGES: pages}, type=common_type(state.type for state in states))

    def finish(self, state: State, search: Search) -> Answer:
        search.breaker.afford(64 * state.size * len(self.figure_names))
        runs = SortedRuns(state.tables[PAGES], state.size)
        figures = self.figures(runs, state.tables[PAGES], state.type or DOUBLE, search)
        return Answer(self, state.size, figures, type=state.type, approximate=runs.approximate)


class _Buffering(Collector):
    engine = "sorted_runs"

    def __init__(self, source: Source, buffers: Buffers, memory: Memory) -> None:
        self._source, self._buffers, self._memory = source, buffers, memory

    def collect(self, block: Block) -> None:
        for part, values in self._source.read(block):
            self._buffers.add(part.ords, values.doubles(), part.owner_count)

    def partial(self, size: int) -> State:
        runs = self._buffers.runs(size)
        self._memory.charge(sum(rows.nbytes for rows in runs))
        return State(size, tables={PAGES: joined(runs)}, type=self._source.type)
