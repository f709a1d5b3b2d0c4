"""The `percentiles` aggregation."""

from __future__ import annotations

import functools
from typing import Annotated

import msgspec
import numpy as np

from jitagg.common.validation import Json
from jitagg.segments.formats import java_doubles
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.metric.accumulators import as_figure
from jitagg.tree.metric.base import Figures
from jitagg.tree.metric.quantile_base import MethodOptions, Quantiles
from jitagg.tree.quantiles.selection import Ranking
from jitagg.tree.rendering import Objects, figure_has_text, objects, put, to_json, to_text

MAX_POINTS = 10_000
POINTS = msgspec.Meta(min_length=1, max_length=MAX_POINTS)
Percents = Annotated[tuple[Annotated[float, msgspec.Meta(ge=0, le=100)], ...], POINTS]


class PercentilesOptions(MethodOptions, kw_only=True):
    percents: Percents = (1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0)


@functools.lru_cache(256)
def point_names(points: tuple[float, ...]) -> list[str]:
    return java_doubles(np.array(points)).to_pylist()


class AtPoints(Figures):
    """A figure at each of some numbers, which name it."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self.points = tuple(sorted(set(getattr(self.options, "percents", None) or self.options.values)))
        self.figure_names = point_names(self.points)

    def stat_named(self, name: str | None) -> str:
        """`50` names the same figure as `50.0`."""
        try:
            return self.figure_names[self.points.index(float(name or ""))]
        except ValueError:
            return super().stat_named(name)

    def typed_name(self, answer: Answer) -> str:
        return f"{'tdigest' if self.options.hdr is None else 'hdr'}_{self.kind}"

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return render_points(answer, self.points, self.options.format, keyed=self.options.keyed)


@register("percentiles", PercentilesOptions)
class Percentiles(AtPoints, Quantiles):
    """The values below which some percents of each bucket's lie: within 0.2% in rank, or `exact`."""

    def figures(self, ranking: Ranking, type: FieldType) -> dict[str, Values]:
        columns = (ranking.quantiles(np.array(self.points) / 100) * type.ticks_per_ms).T
        return {name: as_figure(column, type) for name, column in zip(self.figure_names, columns, strict=True)}


def render_points(answer: Answer, points: tuple[float, ...], format: str | None, *, keyed: bool) -> Objects:
    """`{"values": ...}`, by name if `keyed`, and else as a list of keys and values."""
    by_name, listed = objects(answer.size, {}), []
    for point, (name, column) in zip(points, answer.stats.items(), strict=True):
        rows, label = (by_name, name) if keyed else (objects(answer.size, {"key": [point] * answer.size}), "value")
        put(rows, label, to_json(column))
        if figure_has_text(answer.type, format):
            shown = (
                column
                if column.type.is_time
                else Values(msgspec.structs.replace(answer.type or DOUBLE, unit="ms"), column.data)
            )
            put(rows, f"{label}_as_string", to_text(shown, format), column.present())
        listed.append(rows)
    return objects(answer.size, {"values": by_name if keyed else map(list, zip(*listed, strict=True))})
