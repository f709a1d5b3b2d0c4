"""The `bucket_script` pipeline."""

from __future__ import annotations

import numpy as np

from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.context import Search
from jitagg.tree.pipeline.base import buckets_of
from jitagg.tree.pipeline.scripted import ScriptedOptions, ScriptedPipeline, numbers_of


class BucketScriptOptions(ScriptedOptions, kw_only=True):
    format: str | None = None


@register("bucket_script", BucketScriptOptions)
class BucketScript(ScriptedPipeline):
    """A script's number for each bucket, from the figures that `buckets_path` names."""

    def apply(self, parent: Answer, search: Search) -> Answer:
        contents, series = buckets_of(parent).contents, self.read(parent)
        numbers, absent = np.full(contents.size, np.nan), np.zeros(contents.size, bool)
        if self.options.gap_policy == "skip":
            for each in series.values():
                absent |= ~each.held
        for rows, results in self.results(series, np.flatnonzero(~absent)):
            numbers[rows], absent[rows] = numbers_of(results), False if results.valid is None else ~results.valid
        self.attach(contents, numbers, parent, absent)
        return parent
