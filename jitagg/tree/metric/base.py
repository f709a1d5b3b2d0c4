"""What every metric shares: a values source, state in slots, and figures as columns."""

from __future__ import annotations

import functools
from collections.abc import Collection, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from jitagg.common.errors import JitaggError, suggestion
from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Options
from jitagg.kernels.jit import Array
from jitagg.segments.column import Column, Extent
from jitagg.segments.docs import Docs, positions_of, take
from jitagg.segments.types import DOUBLE, LONG, NUMERIC, FieldType, Kind
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.rendering import Objects, figure_has_text, objects, put, to_json, to_text
from jitagg.tree.slots import Combine, Move, Slot, merge_slots
from jitagg.tree.sources import Source
from jitagg.tree.state import State
from jitagg.tree.values_options import ValuesOptions, resolve

VALUE = "value"


class Figures(Aggregation):
    """An aggregation whose result is one `value` per bucket, or several named figures."""

    figure_names: Sequence[str] = (VALUE,)
    """The figures that an `order` or a `buckets_path` may name."""

    def stat_named(self, name: str | None) -> str:
        if name is None and VALUE not in self.figure_names:
            raise JitaggError(
                f"[{self.name}] has several figures; name one, as in [{self.name}.{self.figure_names[0]}]"
            )
        if name is not None and name not in self.figure_names:
            raise JitaggError(f"[{self.name}] has no figure [{name}]{suggestion(name, self.figure_names)}")
        return name or VALUE

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        rows = objects(answer.size, {name: to_json(column) for name, column in answer.stats.items()})
        format = getattr(self.options, "format", None)
        value = answer.stats.get(VALUE)
        if value is not None and figure_has_text(value.type, format):
            put(rows, "value_as_string", to_text(value, format), value.present())
        return rows


class Metric(Figures):
    """Declare `state`, add to it in `collect`, and turn it into figures in `result`. The framework does the rest."""

    options_type: ClassVar[type[Options]] = ValuesOptions
    is_light = True
    accepts: ClassVar[Collection[Kind]] = NUMERIC
    assumed: ClassVar[FieldType | None] = DOUBLE
    """How to read a script's results, and `missing` on an unmapped field; None leaves them as they are."""
    state: Mapping[str, Slot] = {}
    combine: Combine | None = None
    """Define it as a method if slots cannot merge one by one: it gets two aligned states, and returns their merge."""

    def collect(self, state: Any, ords: Array, values: Array) -> None:
        """Add `values[i]`, a double that is never NaN, to row `ords[i]` of the slots, in place. Times are in ms."""
        raise NotImplementedError

    def result(self, state: Any, type: FieldType) -> Mapping[str, Array | Values]:
        """A column for each figure, for all buckets at once. NaN is null. `type` is that of the values."""
        raise NotImplementedError

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [Declared(self, memory, binding)]

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def source(self, binding: Binding) -> Source:
        return resolve(self.options, binding.reader, self.accepts, self.assumed)

    def bind(self, binding: Binding) -> Factory:
        source = self.source(binding)
        return lambda memory: MetricCollector(source, self.accumulators(source, memory, binding), binding)

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        return merge_slots(self.state, states, moves, size, self.combine)

    def finish(self, state: State, search: Search) -> Answer:
        with np.errstate(all="ignore"):
            figures = self.result(SimpleNamespace(**state.slots), state.type or DOUBLE)
        return Answer(self, state.size, {name: as_values(column) for name, column in figures.items()}, type=state.type)


def as_values(column: Array | Values) -> Values:
    return column if isinstance(column, Values) else Values(DOUBLE if column.dtype.kind == "f" else LONG, column)


class Accumulator:
    """Fills some of a metric's slots, for one slice."""

    def add(self, block: Block, values: Values) -> None:
        raise NotImplementedError

    def slots(self, size: int) -> dict[str, Array]:
        raise NotImplementedError

    def look_up(self, owner: int, owner_count: int, extent: Extent, docs: Docs) -> bool:
        """Add a whole segment from its extent alone, if that is enough."""
        return False

    def entries(self, size: int) -> Array:
        """How many entries each bucket has had, NaNs included. Only where `counts_entries` is set."""
        raise NotImplementedError

    counts_entries = False
    looks_up = False


class SlotArrays:
    """The arrays of some slots, with an entry for each ordinal, charged and grown as needed."""

    def __init__(self, slots: Mapping[str, Slot], memory: Memory, binding: Binding, dtype: Any = None) -> None:
        self._slots, self._memory, rows = slots, memory, (binding.bound.limit or 0) + 1
        self._arrays = {
            name: memory.full((rows, *slot.shape), slot.dtype or dtype, slot.neutral(slot.dtype or dtype))
            for name, slot in slots.items()
        }

    def reserve(self, owner_count: int) -> dict[str, Array]:
        for name, array in self._arrays.items():
            if owner_count >= len(array):
                self._arrays[name] = self._memory.grown(array, owner_count + 1, self._slots[name].neutral(array.dtype))
        return self._arrays

    def rows(self, size: int) -> dict[str, Array]:
        return {name: array[1 : size + 1] for name, array in self.reserve(size).items()}


class Declared(Accumulator):
    """Calls a metric's own `collect`, with nothing that it could misuse: no gaps, no discard bucket, only copies."""

    def __init__(self, metric: Metric, memory: Memory, binding: Binding) -> None:
        self._metric, self._arrays = metric, SlotArrays(metric.state, memory, binding, np.float64)

    def add(self, block: Block, values: Values) -> None:
        self.add_columns(block, [values.doubles()], 0)

    def add_columns(self, block: Block, columns: list[Array], shown: int | slice = slice(None)) -> None:
        """Collect the entries that have a value in every column. `collect` sees the `shown` rows of their table."""
        ords = block.ords
        whole = functools.reduce(np.logical_and, (column == column for column in columns), ords != 0)
        if not whole.all():
            kept = positions_of(whole)
            ords, columns = take(ords, kept), [take(column, kept) for column in columns]
        if len(ords):
            state = _Slots(**self._arrays.rows(block.owner_count))
            self._metric.collect(state, np.subtract(ords, 1, dtype=np.uint32), np.array(columns)[shown])

    def slots(self, size: int) -> dict[str, Array]:
        return self._arrays.rows(size)


class _Slots(SimpleNamespace):
    def __setattr__(self, name: str, array: Array) -> None:
        if array is not getattr(self, name, None):  # `state.total += more` assigns the same array
            raise AttributeError(f"state.{name} cannot be replaced; change a declared slot in place, as with += or [:]")


class MetricCollector(Collector):
    def __init__(self, source: Source, accumulators: list[Accumulator], binding: Binding) -> None:
        self._source, self._accumulators, self._reader = source, accumulators, binding.reader
        column = source.column
        one_each = column is not None and column.offsets is None and source.is_complete
        self.counts_documents = one_each and accumulators[0].counts_entries
        indexed = column is not None and column.reused and binding.reader.shortcuts
        self._indexed: Column | None = column if indexed and any(part.looks_up for part in accumulators) else None

    def collect(self, block: Block) -> None:
        accumulators = self._accumulators if self._indexed is None else self._after_look_ups(block, self._indexed)
        if accumulators:
            for part, values in self._source.read(block):
                for accumulator in accumulators:
                    accumulator.add(part, values)

    def _after_look_ups(self, block: Block, column: Column) -> list[Accumulator]:
        """The accumulators that a whole segment's figures could not satisfy."""
        owner, docs = block.sole_owner, block.docs
        extent = column.known_extent(docs, self._reader.workers) if owner and column.is_segment(docs) else None
        if owner is None or extent is None:
            return self._accumulators
        left = [part for part in self._accumulators if not part.look_up(owner, block.owner_count, extent, docs)]
        if len(left) < len(self._accumulators):
            self.shortcuts |= {"segment_extents"}
        return left

    def documents(self, size: int) -> Array:
        return self._accumulators[0].entries(size)

    def partial(self, size: int) -> State:
        slots = {name: slot for accumulator in self._accumulators for name, slot in accumulator.slots(size).items()}
        return State(size, slots, type=self._source.type)
