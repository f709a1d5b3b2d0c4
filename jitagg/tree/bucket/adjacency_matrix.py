"""The `adjacency_matrix` aggregation."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Annotated

import msgspec

from jitagg.common.validation import Json, Options
from jitagg.query import Matcher, parse_query
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.block import Block, Ordinals, Runs
from jitagg.tree.context import Binding, Search
from jitagg.tree.fixed_buckets import FixedBuckets
from jitagg.tree.keyers import Keyer
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.state import Rows, Scope, State
from jitagg.tree.values_options import all_fields


class AdjacencyMatrixOptions(Options):
    filters: Annotated[dict[str, Json], msgspec.Meta(min_length=1, max_length=100)]
    separator: str = "&"
    show_only_intersecting: bool = False


@register("adjacency_matrix", AdjacencyMatrixOptions)
class AdjacencyMatrix(FixedBuckets):
    """A bucket for each named query and each pair of them, unless it is empty."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        options, names = self.options, sorted(self.options.filters)
        self._queries = [parse_query(options.filters[key], f"{path}.filters.{key}") for key in names]
        groups: list[tuple[int, ...]] = [] if options.show_only_intersecting else [(i,) for i in range(len(names))]
        groups += itertools.combinations(range(len(names)), 2)
        self._cells = sorted((options.separator.join(names[i] for i in group), group) for group in groups)
        self.count = len(groups)

    def fields(self) -> set[str] | None:
        return all_fields(*(query.fields() for query in self._queries))

    def keyers(self, binding: Binding) -> list[Keyer]:
        matchers = [query.bind(binding.reader) for query in self._queries]
        return [_Intersections(matchers, [group for _, group in self._cells], self.positions())]

    def names(self, state: State, search: Search) -> list[str]:
        return [name for name, _ in self._cells]

    def select(self, state: State, scope: Scope, search: Search) -> State:
        return MultiBucket.select(self, state, scope, search)

    def arrange(self, state: State, search: Search) -> Rows:
        return MultiBucket.arrange(self, state, search)


class _Intersections(Keyer):
    """Each query is asked once, however many pairs it is in."""

    engine = "masks"

    def __init__(self, matchers: list[Matcher], groups: list[tuple[int, ...]], labels: Values) -> None:
        self._matchers, self._groups, self.labels = matchers, groups, labels

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        block = block.owned()
        masks = [matcher.mask(block.docs) for matcher in self._matchers]
        for key, group in enumerate(self._groups, start=1):
            if len(part := block.where(masks[group[0]] & masks[group[-1]])):
                yield part, Runs.constant(len(part), key)
