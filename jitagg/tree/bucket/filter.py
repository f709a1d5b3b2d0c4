"""The `filter` aggregation."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jitagg.common.validation import Json
from jitagg.query import Query, parse_query
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.context import Binding, Search
from jitagg.tree.rendering import Objects, put
from jitagg.tree.single_bucket import Selector, SingleBucket, matching
from jitagg.tree.slots import MAX, Slot
from jitagg.tree.state import State

_UNMAPPED = "unmapped"
"""Marks a query on an unmapped field. The server rewrites such a filter, which leaves it with an empty `meta`."""


@register("filter")
class Filter(SingleBucket):
    """One bucket, of the documents that match a query."""

    bucket_slots = SingleBucket.bucket_slots | {_UNMAPPED: Slot(np.int8, MAX)}

    def parse(self, body: Json) -> Query:
        return parse_query(body, self.path)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        matcher = self.options.bind(binding.reader)
        return binding, lambda: lambda block: [matching(block, matcher)]

    def marks(self, binding: Binding) -> list[str]:
        reader = binding.reader
        return [_UNMAPPED] if reader.allow_unmapped and not all(map(reader.knows, self.fields() or ())) else []

    def finish(self, state: State, search: Search) -> Answer:
        answer = super().finish(state, search)
        if _UNMAPPED in state.slots:
            answer.notes[_UNMAPPED] = Values(LONG, state.slots[_UNMAPPED])
        return answer

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        rows = super().render(answer, typed_keys)
        if _UNMAPPED in answer.notes:
            put(rows, "meta", ({} for _ in rows))
        return rows
