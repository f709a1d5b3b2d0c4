"""The `median_absolute_deviation` aggregation."""

from __future__ import annotations

from typing import Annotated

import msgspec
import numpy as np

from jitagg.common.memory import Memory
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.context import Search
from jitagg.tree.metric.base import VALUE
from jitagg.tree.metric.quantile_base import QuantileOptions, Quantiles
from jitagg.tree.quantile_sketch import SortedRuns
from jitagg.tree.rendering import is_unsigned
from jitagg.tree.state import Rows

_MIDDLE = np.array([0.5])


class MedianAbsoluteDeviationOptions(QuantileOptions, kw_only=True):
    compression: Annotated[float, msgspec.Meta(gt=0)] = 1000.0


@register("median_absolute_deviation", MedianAbsoluteDeviationOptions)
class MedianAbsoluteDeviation(Quantiles):
    """The median distance of each bucket's values from their median. Times give milliseconds."""

    def figures(self, runs: SortedRuns, pages: Rows, type: FieldType, search: Search) -> dict[str, Values]:
        values, medians = pages.state.slots["values"], runs.quantiles(_MIDDLE)[pages.owners]
        with np.errstate(invalid="ignore", over="ignore"):
            distances = np.where(values == medians, 0.0, np.abs(values - medians))
        runs.replace_values(distances.ravel(), Memory(search.breaker))
        return {
            VALUE: Values(
                FieldType("double", type.mapping) if is_unsigned(type) else DOUBLE, runs.quantiles(_MIDDLE)[:, 0]
            )
        }
