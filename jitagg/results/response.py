"""The result of a search."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from jitagg.results.display import response_html, response_text
from jitagg.results.folding import folded
from jitagg.results.frames import tidy_frame, visible_children
from jitagg.results.plots import plot
from jitagg.search.coordinator import Outcome
from jitagg.search.request import HITS
from jitagg.tree.answer import Answer
from jitagg.tree.contents import put_children
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.state import DOC_COUNT


class Response(Mapping[str, Any]):
    """Columns of results. It reads as OpenSearch's JSON, which is built only when first asked for."""

    def __init__(self, outcome: Outcome) -> None:
        self._outcome, root, matching = outcome, outcome.answer, outcome.matching
        self._total, self._hits = int(matching.stats[DOC_COUNT].data[0]), matching.children.get(HITS)
        self._answer = Answer(root.node, 1, children=visible_children(root))
        self._json: dict[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The response as OpenSearch would send it: a new copy at each call."""
        outcome, total = self._outcome, self._total
        response: dict[str, Any] = {
            "took": round(outcome.seconds * 1000),
            "timed_out": False,
            "_shards": {"total": outcome.shards, "successful": outcome.shards, "skipped": 0, "failed": 0},
            "hits": {"total": {"value": total, "relation": "eq"}, "max_score": None, "hits": []},
        }
        if self._hits is not None:
            response |= self._hits.node.render(self._hits, False)[0]
        if self._answer.children:
            response["aggregations"] = {}
            put_children([response["aggregations"]], self._answer.children.values(), outcome.typed_keys)
        if outcome.profile is not None:
            response["profile"] = outcome.profile
        return response

    def to_frame(self, path: str | None = None, *, depth: int | None = None) -> pd.DataFrame:
        """A row for each innermost bucket: each level's key, `doc_count`, and then the metrics.

        `path`, such as `"a"` or `"a>b"`, picks among sibling bucket aggregations. `depth` stops after so many levels.
        Under `top_hits` there is a row for each hit. The response's own hits are the frame if the request has no
        aggregations, and otherwise at the path `"hits"`.
        """
        hits, named = self._hits, self._answer.children
        wants_hits = not named if path is None else path == "hits" and path not in named
        if wants_hits and hits is not None and isinstance(hits.node, TopHits):
            return hits.node.frame(hits)[1]
        return tidy_frame(folded(self._answer), path, depth)

    def plot(self, metric: str | None = None, ax: Any = None) -> Any:
        """Draw a metric, or the counts, with matplotlib. The chart's kind follows the buckets. It returns the axes."""
        return plot(self._answer, metric, ax)

    def __repr__(self) -> str:
        return response_text(self._answer, self._total, self._outcome)

    def _repr_html_(self) -> str:
        return response_html(self._answer, self._total, self._outcome)

    def __getitem__(self, name: str) -> Any:
        return self._as_json()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._as_json())

    def __len__(self) -> int:
        return len(self._as_json())

    def _as_json(self) -> dict[str, Any]:
        if self._json is None:
            self._json = self.to_dict()
        return self._json
