"""The `bucket_selector` pipeline."""

from __future__ import annotations

import numpy as np

from jitagg.common.errors import ScriptError
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.pipeline.base import buckets_of
from jitagg.tree.pipeline.scripted import ScriptedOptions, ScriptedPipeline
from jitagg.tree.pipeline.selection import SelectingPipeline


@register("bucket_selector", ScriptedOptions)
class BucketSelector(SelectingPipeline, ScriptedPipeline):
    """Keeps the buckets that a script accepts. It sees a gap as NaN."""

    def keep(self, parent: Answer) -> Array:
        kept = np.zeros(len(buckets_of(parent)), bool)
        for rows, verdicts in self.results(self.read(parent), np.arange(len(kept))):
            if verdicts.type.kind != "boolean" or verdicts.valid is not None:
                raise ScriptError("the script must give a boolean for every bucket")
            kept[rows] = verdicts.data
        return np.flatnonzero(kept)
