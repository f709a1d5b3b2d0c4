"""The `filters` aggregation."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.common.validation import Json, Options
from jitagg.query import Matcher, parse_query
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.block import Block, Ordinals, Runs
from jitagg.tree.context import Binding, Search
from jitagg.tree.fixed_buckets import FixedBuckets
from jitagg.tree.keyers import Keyer
from jitagg.tree.single_bucket import matching
from jitagg.tree.state import State
from jitagg.tree.values_options import all_fields


class FiltersOptions(Options):
    filters: dict[str, Json] | list[Json]
    other_bucket: bool | None = None
    other_bucket_key: str | None = None
    keyed: bool = True

    def __post_init__(self) -> None:
        if not self.filters:
            raise ValueError("[filters] cannot be empty")


@register("filters", FiltersOptions)
class Filters(FixedBuckets):
    """A bucket for each query, and optionally one for the documents that match none."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        options = self.options
        self._is_named = isinstance(options.filters, dict)
        entries = sorted(options.filters.items()) if self._is_named else enumerate(options.filters)
        self._queries = {str(key): parse_query(query, f"{path}.filters.{key}") for key, query in entries}
        has_other = options.other_bucket_key is not None if options.other_bucket is None else options.other_bucket
        self._names = [*self._queries, *([options.other_bucket_key or "_other_"] if has_other else [])]
        self.count = len(self._names)

    @property
    def is_keyed(self) -> bool:
        return self._is_named and self.options.keyed

    def fields(self) -> set[str] | None:
        return all_fields(*(query.fields() for query in self._queries.values()))

    def keyers(self, binding: Binding) -> list[Keyer]:
        return [_FilterByFilter([query.bind(binding.reader) for query in self._queries.values()], self.positions())]

    def names(self, state: State, search: Search) -> list[str]:
        return self._names

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        return super().render_keys(answer, buckets) if self._is_named else {}


class _FilterByFilter(Keyer):
    engine = "filter_by_filter"
    labels: Values

    def __init__(self, matchers: list[Matcher], labels: Values) -> None:
        self._matchers, self.labels = matchers, labels

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        for key, part in enumerate(self._parts(block.owned()), start=1):
            if len(part):
                yield part, Runs.constant(len(part), key)

    def _parts(self, block: Block) -> Iterator[Block]:
        if len(self.labels) == len(self._matchers):
            yield from (matching(block, matcher) for matcher in self._matchers)
            return
        matched = np.zeros(len(block), bool)
        for matcher in self._matchers:
            mask = matcher.mask(block.docs)
            matched |= mask
            yield block.where(mask)
        yield block.where(~matched)
