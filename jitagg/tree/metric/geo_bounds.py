"""The `geo_bounds` aggregation."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.geo import widen_bounds
from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.points import PointMetric
from jitagg.tree.rendering import Objects, objects, put, to_json
from jitagg.tree.slots import MIN, Slot
from jitagg.tree.values_options import ValuesOptions


class GeoBoundsOptions(ValuesOptions):
    wrap_longitude: bool = True


@register("geo_bounds", GeoBoundsOptions)
class GeoBounds(PointMetric):
    """The box around each bucket's points. It crosses the date line if that is narrower, and allowed."""

    state = {"least": Slot(np.float64, MIN, (6,))}
    figure_names = ("top", "left", "bottom", "right")
    update = staticmethod(widen_bounds)

    def result(self, state: Any, type: FieldType) -> dict[str, Array]:
        sides = np.where(np.isinf(state.least), np.nan, state.least) * np.tile([1, -1], 3)
        bottom, top, east_left, east_right, west_left, west_right = sides.T
        wraps = (east_right - west_left > 360 - east_left + west_right) & self.options.wrap_longitude
        left = np.where(wraps, east_left, np.fmin(west_left, east_left))
        right = np.where(wraps, west_right, np.fmax(west_right, east_right))
        return {"top": top, "left": left, "bottom": bottom, "right": right}

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        size, stats = answer.size, answer.stats
        corners = {
            f"{end}_{side}": objects(size, {"lat": to_json(stats[end]), "lon": to_json(stats[side])})
            for end, side in (("top", "left"), ("bottom", "right"))
        }
        rows = objects(size, {})
        put(rows, "bounds", objects(size, corners), stats["top"].present())
        return rows
