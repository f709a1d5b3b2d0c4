"""Pipelines that sum up the buckets of a multi-bucket aggregation beside them."""

from __future__ import annotations

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.context import Search
from jitagg.tree.paths import elements_of
from jitagg.tree.pipeline.base import Pipeline, Result
from jitagg.tree.pipeline.buckets_path import BucketsPath, enter, is_multi_bucket
from jitagg.tree.pipeline.series import Series


class SiblingPipeline(Pipeline):
    """Its path starts at the sibling, and goes on inside each of that one's buckets. A subclass writes `summarise`."""

    sibling: Aggregation

    def summarise(self, values: Array, owners: Array, size: int) -> Result:
        """A result for each of `size` owners, from the values that are not gaps, whose `owners` ascend from 0."""
        raise NotImplementedError

    def annotate(self, answer: Answer, series: Series, source: Answer) -> None:
        """Add to the answer what only its JSON shows."""

    def resolve(self, parent: Aggregation, text: str) -> BucketsPath:
        elements = elements_of(text)
        self.sibling = enter(parent, elements, text)
        if not is_multi_bucket(self.sibling):
            raise JitaggError(
                f"the path [{text}] must start at a multi-bucket aggregation, "
                f"but [{self.sibling.name}] is a [{self.sibling.kind}]"
            )
        return BucketsPath(self.sibling, text, elements)

    def reads(self) -> list[Aggregation]:
        return [self.sibling]

    def apply(self, parent: Answer, search: Search) -> Answer:
        contents = parent if parent.buckets is None else parent.buckets.contents
        source = contents.children[self.sibling.name]
        (series,) = self.read(source).values()
        with np.errstate(all="ignore"):
            result = self.summarise(series.values[series.held], series.owners[series.held], source.size)
        self.annotate(self.attach(contents, result, source), series, source)
        return parent


def totals(values: Array, owners: Array, size: int) -> Array:
    return np.bincount(owners, values, size).astype(np.float64, copy=False)


def extremes(pick: np.ufunc, values: Array, owners: Array, size: int) -> Array:
    """Each owner's `np.minimum` or `np.maximum`; NaN where it has no values."""
    found, firsts = np.full(size, np.nan), np.flatnonzero(np.diff(owners, prepend=-1))
    found[owners[firsts]] = pick.reduceat(values, firsts)
    return found
