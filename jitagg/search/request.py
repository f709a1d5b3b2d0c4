"""A search request, validated into a query and a tree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jitagg.common.errors import JitaggError, located
from jitagg.common.validation import Json, Natural, Options, validate
from jitagg.query import Query, parse_query
from jitagg.search.plain import plain
from jitagg.segments.dates.rounding import duration_nanos
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.bucket.filter import Filter
from jitagg.tree.context import Binding
from jitagg.tree.metric.top_hits import TopHits, TopHitsOptions
from jitagg.tree.parsing import attach_children
from jitagg.tree.single_bucket import Selector, SingleBucket
from jitagg.tree.values_options import all_fields

POST_FILTER, HITS = "[post_filter]", "[hits]"
"""The names of hidden nodes. No name in a request can hold brackets."""


class _Body(Options, rename={"from_": "from"}):
    query: Json = None
    post_filter: Json = None
    aggs: Json = None
    aggregations: Json = None
    size: Natural = 0
    timeout: str | None = None
    profile: bool = False
    track_total_hits: bool | int = True  # the total is always exact, which satisfies any setting
    stats: list[str] = []  # labels for a cluster's own statistics

    # These only shape hits, so they have no effect unless `size` asks for some.
    from_: Natural = 0
    sort: Json = None
    _source: Json = None
    docvalue_fields: Json = None
    explain: Json = None
    fields: Json = None
    highlight: Json = None
    script_fields: Json = None
    seq_no_primary_term: Json = None
    stored_fields: Json = None
    track_scores: Json = None
    version: Json = None

    unsupported = (
        "collapse", "derived", "ext", "indices_boost", "knn", "min_score", "pit", "rescore", "runtime_mappings",
        "search_after", "search_pipeline", "slice", "suggest", "terminate_after",
    )  # fmt: skip


_OF_HITS = {*TopHitsOptions.__struct_encode_fields__, *TopHitsOptions.unsupported}


class Root(SingleBucket):
    """The one bucket of the documents that match the query."""

    def parse(self, body: Json) -> Query | None:
        return None if body is None else parse_query(body, self.path)

    def fields(self) -> set[str] | None:
        return set() if self.options is None else self.options.fields()

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        return binding, lambda: lambda block: [block]


class Request:
    def __init__(self, given: Any) -> None:
        self.json = plain(given)
        body = validate(self.json, _Body, "")
        self.profile = body.profile
        self.timeout = None if body.timeout in (None, "-1") else _seconds(str(body.timeout))
        self.root = Root("", body.query, "query")
        self.root.path = ""
        attach_children(self.root, self.json)
        holder: Aggregation = self.root
        if body.post_filter is not None:
            self._hide(holder := Filter(POST_FILTER, body.post_filter, "post_filter"), self.root)
        if body.size:
            given = {name: value for name, value in self.json.items() if name in _OF_HITS and value not in (None, {})}
            self._hide(TopHits(HITS, given, ""), holder)

    @property
    def query(self) -> Query | None:
        return self.root.options

    @property
    def needs_rounds(self) -> bool:
        return any(node.needs_rounds for node in self.root.walk())

    def fields(self) -> set[str] | None:
        """The names of the fields that the request may read; None if that can be any."""
        return all_fields(*(node.fields() for node in self.root.walk()))

    @staticmethod
    def _hide(node: Aggregation, parent: Aggregation) -> None:
        node.parent = parent
        parent.children.append(node)


def _seconds(timeout: str) -> float:
    with located("timeout"):
        if (nanos := duration_nanos(timeout)) < 0:
            raise JitaggError(f"[{timeout}] is negative")
    return nanos / 1e9
