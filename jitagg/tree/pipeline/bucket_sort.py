"""The `bucket_sort` pipeline."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.validation import INT_MAX, Json, Natural, Options, Positive
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.ordering import is_descending, ranked, sort_order
from jitagg.tree.pipeline.base import GapPolicy, buckets_of
from jitagg.tree.pipeline.buckets_path import KEY
from jitagg.tree.pipeline.selection import SelectingPipeline


class Direction(Options):
    unsupported = ("missing", "mode", "nested", "numeric_type", "unmapped_type")

    order: str = "asc"


Sort = str | dict[str, str | Direction]


class BucketSortOptions(Options, rename={"from_": "from"}):
    sort: Sort | list[Sort] = []
    from_: Natural = 0
    size: Positive | None = None
    gap_policy: GapPolicy = "skip"


@register("bucket_sort", BucketSortOptions)
class BucketSort(SelectingPipeline):
    """Sorts its parent's buckets, and keeps `size` of them after the first `from`. Ties keep their order."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        options = self.options
        self._criteria = [
            (text, is_descending(way if isinstance(way, str) else way.order))
            for sort in (options.sort if isinstance(options.sort, list) else [options.sort])
            for text, way in ({sort: "asc"} if isinstance(sort, str) else sort).items()
        ]
        if not (self._criteria or options.from_ or options.size):
            raise JitaggError("[bucket_sort] needs a [sort], a [size] or a [from]")

    def path_texts(self) -> dict[str, str]:
        return {text: text for text, _ in self._criteria if text != KEY}

    def keep(self, parent: Answer) -> Array:
        buckets, series = buckets_of(parent), self.read(parent)
        ranks = [
            rank
            for text, descending in self._criteria
            for rank in (_key_ranks(buckets, descending) if text == KEY else [ranked(series[text].values, descending)])
        ]
        rows = sort_order([buckets.owners, *ranks, np.arange(len(buckets))])
        if series and all(text != KEY for text, _ in self._criteria):  # a bucket with nothing to sort by is dropped
            rows = rows[np.any([each.held for each in series.values()], axis=0)[rows]]
        owners = buckets.owners[rows]
        places = np.arange(len(rows)) - owners.searchsorted(np.arange(parent.size))[owners] - self.options.from_
        return rows[(places >= 0) & (places < (self.options.size or INT_MAX))]


def _key_ranks(buckets: Buckets, descending: bool) -> Iterator[Array]:
    """A composite's missing bucket has the least key."""
    for key in buckets.keys.values():
        if (present := key.present()) is not None:
            yield ranked(present, descending)
        yield ranked(key, descending)
