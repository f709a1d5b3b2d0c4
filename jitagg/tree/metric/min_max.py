"""The `min` and `max` aggregations."""

from __future__ import annotations

from typing import Any

from jitagg.common.memory import Memory
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.context import Binding
from jitagg.tree.metric.accumulators import (
    EXTREME_SLOTS,
    Extremes,
    extreme_figure,
    extreme_sort_values,
)
from jitagg.tree.metric.base import VALUE, Accumulator, Metric
from jitagg.tree.sources import Source


class _Extreme(Metric):
    state = EXTREME_SLOTS

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [Extremes((self.kind,), source, memory, binding)]

    def result(self, state: Any, type: FieldType) -> dict[str, Values]:
        return {VALUE: extreme_figure(state, self.kind, type)}

    def sort_values(self, answer: Answer, stat: str) -> Values:
        return extreme_sort_values(answer.stats[stat], self.kind)


@register("min")
class Min(_Extreme):
    """The least of each bucket's values; missing where it has none."""


@register("max")
class Max(_Extreme):
    """The greatest of each bucket's values; missing where it has none."""
