"""The `stats` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.context import Binding
from jitagg.tree.metric.accumulators import (
    EXTREME_SLOTS,
    SUM_SLOTS,
    Extremes,
    Sums,
    extreme_figure,
    extreme_sort_values,
    mean_figure,
    sum_figure,
)
from jitagg.tree.metric.base import Accumulator, Metric
from jitagg.tree.rendering import Objects, figure_has_text, objects, put, to_json, to_text
from jitagg.tree.sources import Source


@register("stats")
class Stats(Metric):
    """The count, minimum, maximum, mean and sum of each bucket's values."""

    state = SUM_SLOTS | EXTREME_SLOTS
    figure_names: Sequence[str] = ("count", "min", "max", "avg", "sum")

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [Sums(source.dtype, memory, binding), Extremes(("min", "max"), source, memory, binding)]

    def result(self, state: Any, type: FieldType) -> dict[str, Array | Values]:
        return {
            "count": state.count,
            "min": extreme_figure(state, "min", type),
            "max": extreme_figure(state, "max", type),
            "avg": mean_figure(state, type),
            "sum": sum_figure(state, type),
        }

    def sort_values(self, answer: Answer, stat: str) -> Values:
        values = self.path_values(answer, stat)
        return extreme_sort_values(values, stat) if stat in ("min", "max") else values

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return render_stats(answer, self.options.format)


def render_stats(answer: Answer, format: str | None) -> Objects:
    stats = answer.stats
    rows = objects(answer.size, {name: to_json(stats[name]) for name in Stats.figure_names})
    if figure_has_text(answer.type, format):
        for name in Stats.figure_names[1:]:
            put(rows, f"{name}_as_string", to_text(stats[name], format, bare_booleans=True), stats["count"].data > 0)
    return rows
