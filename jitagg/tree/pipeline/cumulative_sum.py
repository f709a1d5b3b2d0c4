"""The `cumulative_sum` pipeline."""

from __future__ import annotations

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.kernels.windows import running_sums
from jitagg.tree.aggregation import register
from jitagg.tree.pipeline.base import PathOptions, SequencePipeline
from jitagg.tree.pipeline.series import Series


@register("cumulative_sum", PathOptions)
class CumulativeSum(SequencePipeline):
    """The sum up to and including each bucket. A gap adds nothing."""

    def compute(self, series: Series) -> Array:
        sums = np.empty(len(series.values))
        running_sums(series.values, np.ascontiguousarray(series.owners, np.int64), sums)
        return sums
