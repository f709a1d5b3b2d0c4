"""The `serial_diff` pipeline."""

from __future__ import annotations

import numpy as np

from jitagg.common.validation import Positive
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.pipeline.base import PipelineOptions, SequencePipeline
from jitagg.tree.pipeline.series import Series


class SerialDiffOptions(PipelineOptions, kw_only=True):
    lag: Positive = 1


@register("serial_diff", SerialDiffOptions)
class SerialDiff(SequencePipeline):
    """The change since `lag` buckets before."""

    def compute(self, series: Series) -> Array:
        return series.values - series.earlier(series.values, self.options.lag)

    def absent(self, series: Series) -> Array:
        return np.isnan(self.compute(series))
