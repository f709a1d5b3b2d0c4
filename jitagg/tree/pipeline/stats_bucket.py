"""The `sum_bucket`, `avg_bucket`, `stats_bucket` and `extended_stats_bucket` pipelines."""

from __future__ import annotations

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.metric.extended_stats import ExtendedFigures, Sigma, spread_figures
from jitagg.tree.metric.stats import Stats, render_stats
from jitagg.tree.pipeline.base import PipelineOptions, Result
from jitagg.tree.pipeline.sibling import SiblingPipeline, extremes, totals
from jitagg.tree.rendering import Objects


class ExtendedStatsBucketOptions(PipelineOptions, kw_only=True):
    sigma: Sigma = 2.0


@register("sum_bucket")
class SumBucket(SiblingPipeline):
    """The sum of a figure over a sibling's buckets."""

    def summarise(self, values: Array, owners: Array, size: int) -> Result:
        return totals(values, owners, size)


@register("avg_bucket")
class AvgBucket(SiblingPipeline):
    """The mean of a figure over a sibling's buckets."""

    def summarise(self, values: Array, owners: Array, size: int) -> Result:
        return totals(values, owners, size) / np.bincount(owners, minlength=size)


@register("stats_bucket")
class StatsBucket(SiblingPipeline):
    """The count, minimum, maximum, mean and sum of a figure over a sibling's buckets."""

    figure_names = Stats.figure_names

    def summarise(self, values: Array, owners: Array, size: int) -> Result:
        return _stats(values, owners, size)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return render_stats(answer, self.options.format)


@register("extended_stats_bucket", ExtendedStatsBucketOptions)
class ExtendedStatsBucket(ExtendedFigures, SiblingPipeline):
    """As `stats_bucket`, with variances, standard deviations, and bounds `sigma` deviations from the mean."""

    def summarise(self, values: Array, owners: Array, size: int) -> Result:
        stats = _stats(values, owners, size)
        squares = totals((values - stats["avg"][owners]) ** 2, owners, size)
        return {**stats, **spread_figures(stats["count"], stats["avg"], squares, self.options.sigma)}


def _stats(values: Array, owners: Array, size: int) -> dict[str, Array]:
    count, total = np.bincount(owners, minlength=size), totals(values, owners, size)
    low, high = (extremes(pick, values, owners, size) for pick in (np.minimum, np.maximum))
    return {"count": count, "min": low, "max": high, "avg": total / count, "sum": total}
