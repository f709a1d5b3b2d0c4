"""`agg`: builders in, a DataFrame out."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from jitagg.builders.question import Question
from jitagg.common.errors import ParsingError
from jitagg.search.coordinator import search
from jitagg.search.options import SearchOptions, read_options
from jitagg.search.request import Request
from jitagg.segments.shard import Shard

_DEFAULTS = SearchOptions(max_buckets=None)
_MOST_BUCKETS = 65_535
_EXTENSIONS = ("exact", "order_by_pipeline")
"""Options that a cluster lacks."""


class Aggregates:
    """Gives `agg` to whatever has shards."""

    def _shards_to_search(self) -> Sequence[Shard]:
        raise NotImplementedError

    def agg(
        self, /, *buckets: Any, where: Any = None, options: Mapping[str, Any] | None = None, **metrics: Any
    ) -> pd.DataFrame:
        """A row for each innermost bucket: each level's key, `doc_count`, and then the metrics.

        `buckets` nest, outermost first, and a column's name stands for `terms`. Keywords name the columns of metrics
        and pipelines. `where` is a boolean mask or a query in the DSL, and `options` holds search options.
        """
        shards = self._shards_to_search()
        question = Question(buckets, where, metrics, shards)
        chosen = _DEFAULTS if options is None else read_options(agg_options(options))
        return question.frame(search(shards, Request(question.request), chosen))


def agg_options(given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The search options of `agg`, which sets no limit on buckets."""
    if not isinstance(given, Mapping | None):
        raise ParsingError(f"[options] must be a dict of search options, not a {type(given).__name__}")
    return {"max_buckets": None, **(given or {})}


def request(*buckets: Any, where: Any = None, **metrics: Any) -> dict[str, Any]:
    """The DSL for `agg`'s arguments, as plain JSON. It warns of whatever a cluster would refuse.

    It sees no data, so dates are bucketed in UTC unless a `time_zone` is given, and masks are refused.
    """
    parsed = Request(Question(buckets, where, metrics).request)
    for node in parsed.root.walk():
        for member in (node, *node.pipelines):
            used = [name for name in _EXTENSIONS if getattr(member.options, name, None)]
            if member.kind == "composite" and member.options.size > _MOST_BUCKETS:
                used.append("composite with no size")
            for name in [member.kind, *used] if type(member).is_extension else used:
                warnings.warn(f"{member.path}: a cluster would refuse [{name}], which only jitagg allows", stacklevel=2)
    return parsed.json
