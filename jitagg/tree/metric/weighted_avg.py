"""The `weighted_avg` aggregation."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.common.memory import Memory
from jitagg.common.validation import Options
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import add_pairs, weigh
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
        self._tally = Tally(add_pairs, memory, binding.bound)

    def collect(self, block: Block) -> None:
        may_fail = self._weights.column is None or self._weights.multiplies
        for part, values in self._values.read(block.owned() if may_fail else block):
            doubles = values.doubles()
            if may_fail:
                part, doubles = part.where(~np.isnan(doubles)), doubles[~np.isnan(doubles)]
            pairs = np.empty(len(doubles), np.complex128)
            weigh(doubles, self._weights.per_document(part, "only"), pairs.view(np.float64))
            self._tally.add(part, pairs)

    def partial(self, size: int) -> State:
        return State(size, {name: self._tally.column(place, size) for place, name in enumerate(WeightedAvg.state)})
