"""The `percentiles_bucket` pipeline."""

from __future__ import annotations

import contextlib

import numpy as np

from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.metric.percentiles import Percents, point_names, render_points
from jitagg.tree.ordering import ranked, sort_order
from jitagg.tree.pipeline.base import PipelineOptions, Result
from jitagg.tree.pipeline.sibling import SiblingPipeline
from jitagg.tree.rendering import Objects


class PercentilesBucketOptions(PipelineOptions, kw_only=True):
    percents: Percents = (1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0)
    keyed: bool = True


@register("percentiles_bucket", PercentilesBucketOptions)
class PercentilesBucket(SiblingPipeline):
    """Percentiles of a figure over a sibling's buckets: always one bucket's own value, never between two."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._percents = tuple(dict.fromkeys(self.options.percents))
        self.figure_names = point_names(self._percents)

    def stat_named(self, name: str | None) -> str:
        with contextlib.suppress(ValueError):
            name = self.figure_names[self._percents.index(float(name or ""))]
        return super().stat_named(name)

    def summarise(self, values: Array, owners: Array, size: int) -> Result:
        ascending = np.append(values[sort_order([owners, ranked(values)])], np.nan)
        counts = np.bincount(owners, minlength=size)
        starts = np.where(counts > 0, counts.cumsum() - counts, len(values))
        places = (np.array(self._percents)[:, None] / 100 * np.maximum(counts - 1, 0) + 0.5).astype(np.int64)
        return dict(zip(self.figure_names, ascending[starts + places], strict=True))

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        rows = render_points(answer, self._percents, self.options.format, keyed=self.options.keyed)
        for row in () if self.options.keyed else rows:  # unlike in `percentiles`, a listed text is named by its percent
            for name, entry in zip(self.figure_names, row["values"], strict=True):
                if "value_as_string" in entry:
                    entry[f"{name}_as_string"] = entry.pop("value_as_string")
        return rows
