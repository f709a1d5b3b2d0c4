"""The `weighted_avg` aggregation."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.common.memory import Memory
from jitagg.common.validation import Options
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import add_floats
from jitagg.segments.types import FieldType
from jitagg.tree.aggregation import register
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import VALUE, Metric
from jitagg.tree.slots import Slot
from jitagg.tree.sources import Source
from jitagg.tree.state import State
from jitagg.tree.tally import Tally
from jitagg.tree.values_options import ValuesOptions, ValueType, all_fields, resolve


class WeightedAvgOptions(Options):
    value: ValuesOptions
    weight: ValuesOptions
    format: str | None = None
    value_type: ValueType | None = None


@register("weighted_avg", WeightedAvgOptions)
class WeightedAvg(Metric):
    """The mean of each bucket's values, where each counts as much as its document's one weight."""

    state = {"products": Slot(), "weights": Slot()}

    def fields(self) -> set[str] | None:
        return all_fields(self.options.value.fields(), self.options.weight.fields())

    def bind(self, binding: Binding) -> Factory:
        values, weights = (resolve(options, binding.reader) for options in (self.options.value, self.options.weight))
        return lambda memory: _Weighing(values, weights, memory, binding)

    def result(self, state: Any, type: FieldType) -> dict[str, Array]:
        return {VALUE: np.where(state.weights == 0, np.nan, state.products / state.weights)}


class _Weighing(Collector):
    def __init__(self, values: Source, weights: Source, memory: Memory, binding: Binding) -> None:
        self._values, self._weights = values, weights
        self._tallies = {name: Tally(add_floats, memory, binding.bound) for name in WeightedAvg.state}

    def collect(self, block: Block) -> None:
        for part, values in self._values.read(block.owned()):
            doubles = values.doubles()
            if self._weights.column is None or self._weights.column.offsets is not None:  # a weight may yet fail
                part, doubles = part.where(~np.isnan(doubles)), doubles[~np.isnan(doubles)]
            weights = self._weights.per_document(part, "only")
            with np.errstate(all="ignore"):
                self._tallies["products"].add(part, doubles * weights)
            self._tallies["weights"].add(part, np.where(np.isnan(doubles), np.nan, weights))

    def partial(self, size: int) -> State:
        return State(size, {name: tally.column(0, size) for name, tally in self._tallies.items()})
