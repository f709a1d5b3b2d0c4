"""The `filter` aggregation."""

from __future__ import annotations

from collections.abc import Callable

from jitagg.common.validation import Json
from jitagg.query import Query, parse_query
from jitagg.tree.aggregation import register
from jitagg.tree.context import Binding
from jitagg.tree.single_bucket import Selector, SingleBucket, matching


@register("filter")
class Filter(SingleBucket):
    """One bucket, of the documents that match a query."""

    def parse(self, body: Json) -> Query:
        return parse_query(body, self.path)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        matcher = self.options.bind(binding.reader)
        return binding, lambda: lambda block: [matching(block, matcher)]
