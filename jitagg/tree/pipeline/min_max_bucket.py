"""The `min_bucket` and `max_bucket` pipelines."""

from __future__ import annotations

import dataclasses
from typing import Any, ClassVar

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.metric.base import VALUE
from jitagg.tree.pipeline.base import buckets_of
from jitagg.tree.pipeline.buckets_path import without_children
from jitagg.tree.pipeline.series import Series
from jitagg.tree.pipeline.sibling import SiblingPipeline, extremes
from jitagg.tree.rendering import Objects, put, split

_WINNERS = "[winners]"


class _ExtremeBucket(SiblingPipeline):
    pick: ClassVar[np.ufunc]

    def summarise(self, values: Array, owners: Array, size: int) -> Array:
        return extremes(self.pick, values, owners, size)

    def annotate(self, answer: Answer, series: Series, source: Answer) -> None:
        rows = np.flatnonzero(series.values == answer.stats[VALUE].data[series.owners])
        answer.children[_WINNERS] = dataclasses.replace(source, buckets=without_children(series.buckets).take(rows))

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        rows, winners = super().render(answer, typed_keys), answer.children[_WINNERS]
        sibling: Any = self.sibling
        buckets = buckets_of(winners)
        put(rows, "keys", split(sibling.bucket_names(winners, buckets), buckets.starts(answer.size)))
        return rows

    def typed_name(self, answer: Answer) -> str:
        return "bucket_metric_value"


@register("min_bucket")
class MinBucket(_ExtremeBucket):
    """The least of a figure over a sibling's buckets, with the keys of those that have it."""

    pick = np.minimum


@register("max_bucket")
class MaxBucket(_ExtremeBucket):
    """The greatest of a figure over a sibling's buckets, with the keys of those that have it."""

    pick = np.maximum
