"""The `sum` aggregation."""

from __future__ import annotations

from typing import Any

from jitagg.common.memory import Memory
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.context import Binding
from jitagg.tree.metric.accumulators import (
    SUM_SLOTS,
    Sums,
    sum_figure,
)
from jitagg.tree.metric.base import VALUE, Accumulator, Metric
from jitagg.tree.sources import Source


@register("sum")
class Sum(Metric):
    """The sum of each bucket's values: exact for integers, and 0 where it has none."""

    state = SUM_SLOTS

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [Sums(source.dtype, memory, binding)]

    def result(self, state: Any, type: FieldType) -> dict[str, Values]:
        return {VALUE: sum_figure(state, type)}
