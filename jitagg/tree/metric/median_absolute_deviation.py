"""The `median_absolute_deviation` aggregation."""

from __future__ import annotations

from typing import Annotated

import msgspec
import numpy as np

from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.metric.base import VALUE
from jitagg.tree.metric.quantile_base import QuantileOptions, Quantiles
from jitagg.tree.quantiles.selection import Ranking
from jitagg.tree.rendering import is_unsigned

_MIDDLE = np.array([0.5])


class MedianAbsoluteDeviationOptions(QuantileOptions, kw_only=True):
    compression: Annotated[float, msgspec.Meta(gt=0)] = 1000.0


@register("median_absolute_deviation", MedianAbsoluteDeviationOptions)
class MedianAbsoluteDeviation(Quantiles):
    """The median distance of each bucket's values from their median. Times give milliseconds."""

    def figures(self, ranking: Ranking, type: FieldType) -> dict[str, Values]:
        deviations = ranking.quantiles(_MIDDLE, centres=ranking.quantiles(_MIDDLE)[:, 0])[:, 0]
        return {VALUE: Values(FieldType("double", type.mapping) if is_unsigned(type) else DOUBLE, deviations)}
