"""The `geo_centroid` aggregation."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.geo import add_point
from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.points import PointMetric
from jitagg.tree.rendering import Objects, objects, put, to_json
from jitagg.tree.slots import Slot


@register("geo_centroid")
class GeoCentroid(PointMetric):
    """The mean latitude and the mean longitude of each bucket's points."""

    state = {"sums": Slot(shape=(3,))}
    figure_names = ("lat", "lon", "count")
    update = staticmethod(add_point)

    def result(self, state: Any, type: FieldType) -> dict[str, Array]:
        latitudes, longitudes, count = state.sums.T
        return {"lat": latitudes / count, "lon": longitudes / count, "count": count.astype(np.int64)}

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        stats, rows = answer.stats, objects(answer.size, {})
        locations = objects(answer.size, {name: to_json(stats[name]) for name in ("lat", "lon")})
        put(rows, "location", locations, stats["count"].data > 0)
        put(rows, "count", to_json(stats["count"]))
        return rows
