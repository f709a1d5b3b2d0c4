"""The `multi_terms` aggregation."""

from __future__ import annotations

from typing import Annotated

import msgspec
import numpy as np
import pyarrow.compute as pc

from jitagg.common.validation import Json, Natural, Options, Positive
from jitagg.segments.dates.zones import zone_named
from jitagg.segments.formats import format_values
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.bucket.term_filter import FilteredTermsOptions, term_filter
from jitagg.tree.bucket.top_terms import CollectMode, TopTerms
from jitagg.tree.context import Binding, Search
from jitagg.tree.grouping import merge_rows
from jitagg.tree.keyers import Keyer
from jitagg.tree.ordering import OrderSpec
from jitagg.tree.rendering import to_json, to_text
from jitagg.tree.state import BUCKETS, Rows, State
from jitagg.tree.term_keyers import Hint, term_keyer, term_source
from jitagg.tree.values_options import all_fields

_EVERY_KEY = "every_key"


class KeyPart(FilteredTermsOptions, kw_only=True):
    time_zone: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        zone_named(self.time_zone)


class MultiTermsOptions(Options, kw_only=True):
    terms: Annotated[list[KeyPart], msgspec.Meta(min_length=2)]
    size: Positive = 10
    shard_size: Positive | None = None
    order: OrderSpec | None = None
    min_doc_count: Natural = 1
    shard_min_doc_count: Natural = 0
    show_term_doc_count_error: bool = False
    collect_mode: CollectMode | None = None
    order_by_pipeline: bool = False


@register("multi_terms", MultiTermsOptions)
class MultiTerms(TopTerms):
    """A bucket for each combination of several fields' values; by default the `size` most frequent."""

    def fields(self) -> set[str] | None:
        return all_fields(*(part.fields() for part in self.options.terms))

    def keyers(self, binding: Binding) -> list[Keyer]:
        hint: Hint | None = "global_ordinals" if self.options.min_doc_count == 0 else None
        keyers = []
        for part in self.options.terms:
            source, mapped = term_source(part, binding, hint)
            keyers.append(
                term_keyer(source, binding, term_filter(part, source.type, binding.search.now), mapped=mapped)
            )
        return keyers

    def shared_tables(self, keyers: list[Keyer], binding: Binding) -> dict[str, Rows]:
        return {_EVERY_KEY: self.counted_everywhere(keyers, binding)} if self.options.min_doc_count == 0 else {}

    def candidates(self, state: State, search: Search) -> Rows:
        if (every := state.shared.get(_EVERY_KEY)) is None:
            return state.tables[BUCKETS]
        search.breaker.afford(64 * (count := state.size * len(every)))
        owners, places = np.divmod(np.arange(count), max(len(every), 1))
        blanks = Rows(owners, [key.take(places) for key in every.keys], State(count))
        return merge_rows([blanks, state.tables[BUCKETS]], [None, None], search.breaker, self.merge_contents)

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        keys: dict[str, Values] = {}
        for position, (part, key) in enumerate(zip(self.options.terms, rows.keys, strict=True)):
            keys[f"{self.name}.{position}" if part.field is None or part.field in keys else part.field] = key
        return keys

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        columns = map(_members, self.options.terms, buckets.keys.values()) if len(buckets) else ()
        return {"key": list(map(list, zip(*columns, strict=True))), "key_as_string": self.bucket_names(answer, buckets)}

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        if not len(buckets):
            return []
        parts = zip(self.options.terms, buckets.keys.values(), strict=True)
        texts = (format_values(keys, part.format, part.time_zone) for part, keys in parts)
        return pc.binary_join_element_wise(*texts, "|").to_pylist()


def _members(part: KeyPart, keys: Values) -> list[Json]:
    if keys.type.kind in ("date", "boolean") or part.format is not None:
        return to_text(keys, part.format, part.time_zone, bare_booleans=True)
    return to_json(keys)
