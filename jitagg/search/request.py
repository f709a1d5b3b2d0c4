"""A search request, validated into a query and a tree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jitagg.common.errors import UnsupportedError
from jitagg.common.validation import Json, Natural, Options, validate
from jitagg.query import Query, parse_query
from jitagg.search.plain import plain
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.bucket.filter import Filter
from jitagg.tree.context import Binding
from jitagg.tree.parsing import attach_children
from jitagg.tree.single_bucket import Selector, SingleBucket
from jitagg.tree.values_options import all_fields

POST_FILTER = "[post_filter]"
"""The name of a hidden child of the root. No name in a request can hold brackets."""


class _Body(Options, rename={"from_": "from"}):
    query: Json = None
    post_filter: Json = None
    aggs: Json = None
    aggregations: Json = None
    size: Natural = 0
    from_: Natural = 0
    sort: Json = None
    _source: Json = None
    profile: bool = False
    track_total_hits: bool | int = True  # the total is always exact, which satisfies any setting
    stats: list[str] = []  # labels for a cluster's own statistics

    unsupported = (
        "collapse", "derived", "docvalue_fields", "explain", "ext", "fields", "highlight", "indices_boost", "knn",
        "min_score", "pit", "rescore", "runtime_mappings", "script_fields", "search_after", "search_pipeline",
        "seq_no_primary_term", "slice", "stored_fields", "suggest", "terminate_after", "timeout", "track_scores",
        "version",
    )  # fmt: skip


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
        self.root = Root("", body.query, "query")
        self.root.path = ""
        attach_children(self.root, self.json)
        if body.size:
            raise UnsupportedError("hits are not supported yet")
        if body.post_filter is not None:
            self._hide(Filter(POST_FILTER, body.post_filter, "post_filter"), self.root)

    @property
    def query(self) -> Query | None:
        return self.root.options

    def fields(self) -> set[str] | None:
        """The names of the fields that the request may read; None if that can be any."""
        return all_fields(*(node.fields() for node in self.root.walk()))

    @staticmethod
    def _hide(node: Aggregation, parent: Aggregation) -> None:
        node.parent = parent
        parent.children.append(node)
