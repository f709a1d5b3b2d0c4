"""The `terms` aggregation."""

from __future__ import annotations

from jitagg.common.validation import Natural, Positive
from jitagg.segments.types import CODED, FieldType
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.bucket.term_filter import FilteredTermsOptions, term_filter
from jitagg.tree.bucket.top_terms import CollectMode, TopTerms
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Keyer
from jitagg.tree.ordering import OrderSpec
from jitagg.tree.state import BUCKETS, Rows, State
from jitagg.tree.term_keyers import Hint, term_keyer, term_source

_EVERY_TERM = "every_term"


class TermsOptions(FilteredTermsOptions, kw_only=True):
    size: Positive = 10
    shard_size: Positive | None = None
    order: OrderSpec | None = None
    min_doc_count: Natural = 1
    shard_min_doc_count: Natural = 0
    show_term_doc_count_error: bool = False
    execution_hint: Hint | None = None
    collect_mode: CollectMode | None = None
    order_by_pipeline: bool = False


@register("terms", TermsOptions)
class Terms(TopTerms):
    """A bucket for each distinct value; by default the `size` most frequent."""

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def keyers(self, binding: Binding) -> list[Keyer]:
        options = self.options
        hint: Hint | None = "global_ordinals" if options.min_doc_count == 0 else options.execution_hint
        source, mapped = term_source(options, binding, hint)
        return [term_keyer(source, binding, term_filter(options, source.type, binding.search.now), mapped=mapped)]

    def shared_tables(self, keyers: list[Keyer], binding: Binding) -> dict[str, Rows]:
        return {_EVERY_TERM: self.counted_everywhere(keyers, binding)} if self.options.min_doc_count == 0 else {}

    def candidates(self, state: State, search: Search) -> Rows:
        if _EVERY_TERM not in state.shared:
            return state.tables[BUCKETS]
        return self.with_every_key(state, state.shared[_EVERY_TERM].keys[0], search)

    def typed_name(self, answer: Answer) -> str:
        return f"{type_letter(answer.type)}terms"


def type_letter(type: FieldType | None) -> str:
    """How `typed_keys` tells string, double and long keys apart."""
    if type is None or type.kind in CODED:
        return "s"
    return "d" if type.kind == "double" else "ul" if type.mapping == "unsigned_long" else "l"
