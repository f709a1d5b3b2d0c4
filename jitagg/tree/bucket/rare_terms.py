"""The `rare_terms` aggregation."""

from __future__ import annotations

from typing import Annotated

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.bucket.term_filter import FilteredTermsOptions, term_filter
from jitagg.tree.bucket.terms import type_letter
from jitagg.tree.bucket.unsigned_keys import SpellsUnsignedKeys
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Keyer
from jitagg.tree.multi_bucket import with_buckets
from jitagg.tree.ordering import ranked, sort_order
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Scope, State
from jitagg.tree.term_keyers import Hint, term_keyer, term_source


class RareTermsOptions(FilteredTermsOptions, kw_only=True):
    max_doc_count: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1
    precision: Annotated[float, msgspec.Meta(ge=0.00001)] = 0.001


@register("rare_terms", RareTermsOptions)
class RareTerms(SpellsUnsignedKeys):
    """A bucket for each value that at most `max_doc_count` documents have. It is exact, which meets any `precision`."""

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def keyers(self, binding: Binding) -> list[Keyer]:
        return [discrete_keyer(self.options, binding)]

    def defers(self, binding: Binding, width: int | None, multiplies: bool) -> bool:
        return binding.round.scope is Scope.FINAL and not all(child.is_light for child in self.children)

    def select(self, state: State, scope: Scope, search: Search) -> State:
        if scope is not Scope.FINAL:
            return super().select(state, scope, search)
        rows = state.tables[BUCKETS]
        counts = rows.state.slots[DOC_COUNT]
        return with_buckets(state, rows.take(np.flatnonzero((counts > 0) & (counts <= self.options.max_doc_count))))

    def arrange(self, state: State, search: Search) -> Rows:
        rows = state.tables[BUCKETS]
        return rows.take(sort_order([rows.owners, ranked(rows.state.slots[DOC_COUNT]), ranked(rows.keys[0])]))

    def typed_name(self, answer: Answer) -> str:
        return "sterms" if answer.type is None else f"{type_letter(answer.type)[-1]}rareterms"


def discrete_keyer(options: FilteredTermsOptions, binding: Binding, hint: Hint | None = None) -> Keyer:
    """A keyer of terms that refuses floating-point numbers, as the server does where a term's frequency is judged."""
    source, mapped = term_source(options, binding, hint)
    if source.type is not None and source.type.kind == "double":
        raise JitaggError("this aggregation does not take floating-point values; map the field as [long] or [keyword]")
    return term_keyer(source, binding, term_filter(options, source.type, binding.search.now), mapped=mapped)
