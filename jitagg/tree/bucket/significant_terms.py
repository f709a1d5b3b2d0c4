"""The `significant_terms` aggregation."""

from __future__ import annotations

import numpy as np

from jitagg.common.validation import INT_MAX, Json, Natural, Positive
from jitagg.kernels.jit import Array
from jitagg.query import ALL, parse_query
from jitagg.segments.types import DOUBLE, LONG
from jitagg.segments.unify import concatenate
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets, spread
from jitagg.tree.bucket.rare_terms import discrete_keyer
from jitagg.tree.bucket.term_filter import FilteredTermsOptions
from jitagg.tree.bucket.terms import type_letter
from jitagg.tree.bucket.unsigned_keys import SpellsUnsignedKeys
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Keyer
from jitagg.tree.multi_bucket import with_buckets
from jitagg.tree.ordering import ranked, sort_order
from jitagg.tree.rendering import is_unsigned, to_text
from jitagg.tree.significance import ChiSquare, Frequencies, Gnd, Heuristic, Jlh, MutualInformation, Percentage
from jitagg.tree.slots import Slot
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Scope, State
from jitagg.tree.term_keyers import Hint
from jitagg.tree.values_options import all_fields

_BACKGROUND, _BACKGROUND_SIZE, _SCORE, _BG_COUNT = "background", "background_size", "score", "bg_count"


class SignificantTermsOptions(FilteredTermsOptions, kw_only=True):
    unsupported = ("script_heuristic",)

    size: Positive = 10
    shard_size: Positive | None = None
    min_doc_count: Natural = 3
    shard_min_doc_count: Natural = 0
    background_filter: Json = None
    execution_hint: Hint | None = None
    jlh: Jlh | None = None
    chi_square: ChiSquare | None = None
    mutual_information: MutualInformation | None = None
    gnd: Gnd | None = None
    percentage: Percentage | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.heuristics()) > 1:
            raise ValueError("only one significance heuristic may be given")

    def heuristics(self) -> list[Heuristic]:
        given = self.jlh, self.chi_square, self.mutual_information, self.gnd, self.percentage
        return [heuristic for heuristic in given if heuristic is not None]


@register("significant_terms", SignificantTermsOptions)
class SignificantTerms(SpellsUnsignedKeys):
    """The values that are unusually frequent here, against all documents or those of `background_filter`."""

    bucket_slots = {DOC_COUNT: Slot(np.int64), _SCORE: Slot(), _BG_COUNT: Slot(np.int64)}

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        query = self.options.background_filter
        self._background = None if query is None else parse_query(query, f"{path}.background_filter")
        self._heuristic: Heuristic = next(iter(self.options.heuristics()), Jlh())

    def fields(self) -> set[str] | None:
        return all_fields(self.options.fields(), set() if self._background is None else self._background.fields())

    def keyers(self, binding: Binding) -> list[Keyer]:
        return [discrete_keyer(self.options, binding, "global_ordinals")]  # the background needs every term

    def cuts_shards(self, search: Search) -> bool:
        return not search.exact_terms or self.options.shard_size is not None or self.options.shard_min_doc_count > 1

    def defers(self, binding: Binding, width: int | None, multiplies: bool) -> bool:
        is_final = binding.round.scope is Scope.FINAL and self.options.min_doc_count > 0
        return is_final and not all(child.is_light for child in self.children)

    def shared_tables(self, keyers: list[Keyer], binding: Binding) -> dict[str, Rows]:
        matcher = ALL if self._background is None else self._background.bind(binding.reader)
        size = sum(len(matcher.narrow(segment)) for segment in binding.reader.space.segments())
        return {
            _BACKGROUND: self.counted_everywhere(keyers, binding, matcher),
            _BACKGROUND_SIZE: Rows(np.zeros(1, np.int64), [], State(1, {DOC_COUNT: np.array([size])})),
        }

    def _sizes(self, state: State, search: Search) -> tuple[Array, Array]:
        """How many documents each owner has, and how many its background has."""
        assert self.parent is not None
        background = state.shared[_BACKGROUND_SIZE].state.slots[DOC_COUNT].repeat(state.size)
        return search.enclosing[self.parent.path].slots[DOC_COUNT].astype(np.int64), background

    def select(self, state: State, scope: Scope, search: Search) -> State:
        options, rows, background = self.options, state.tables[BUCKETS], state.shared.get(_BACKGROUND)
        size, floor, is_final = options.size, options.min_doc_count, scope is Scope.FINAL
        if not is_final:
            if not self.cuts_shards(search):
                return super().select(state, scope, search)
            size = max(size, options.shard_size or (INT_MAX if search.exact_terms else 2 * int(size * 1.5 + 10)))
            floor = max(options.shard_min_doc_count, min(floor, 1))
        if floor == 0 and background is not None:
            rows = self.with_every_key(state, background.keys[0], search)
        rows, (sizes, background_sizes) = rows.occupied(floor), self._sizes(state, search)
        usual = rows.state.slots[_BG_COUNT] if background is None else _counts_in(background, rows.keys[0])
        counts = rows.state.slots[DOC_COUNT], sizes[rows.owners], usual, background_sizes[rows.owners]
        with np.errstate(all="ignore"):
            scores = self._heuristic.score(Frequencies(*(column.astype(np.float64) for column in counts)))
        kept = np.flatnonzero((scores > 0) | (not is_final))
        kept = kept[_best_first(rows.owners[kept], scores[kept], rows.keys[0].take(kept))]
        kept = kept[spread(np.bincount(rows.owners[kept]))[1] < size]
        rows = rows.take(kept)
        rows.state.slots |= {_SCORE: scores[kept], _BG_COUNT: usual[kept]}
        selected = with_buckets(state, rows)
        selected.shared = {_BACKGROUND_SIZE: state.shared[_BACKGROUND_SIZE]}  # each bucket now has its own count
        return selected

    def arrange(self, state: State, search: Search) -> Rows:
        rows = state.tables[BUCKETS]
        return rows.take(_best_first(rows.owners, rows.state.slots[_SCORE], rows.keys[0]))

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        assert answer.buckets is not None
        for name, sizes in zip((DOC_COUNT, _BG_COUNT), self._sizes(state, search), strict=True):
            if state.type is not None:
                answer.notes[name] = Values(LONG, sizes)
        for name, type in ((_SCORE, DOUBLE), (_BG_COUNT, LONG)):
            answer.buckets.contents.stats[name] = Values(type, rows.state.slots[name])

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        """The server leaves the text of a boolean or of an unsigned long unquoted here."""
        heads, keys = super().render_keys(answer, buckets), buckets.keys[self.name]
        if "key_as_string" in heads:
            is_plain = is_unsigned(answer.type) and self.options.format is None
            heads["key_as_string"] = (
                heads["key"] if is_plain else to_text(keys, self.options.format, bare_booleans=True)
            )
        return heads

    def typed_name(self, answer: Answer) -> str:
        return f"sig{type_letter(answer.type)[-1]}terms"


def _best_first(owners: Array, scores: Array, keys: Values) -> Array:
    return sort_order([owners, ranked(scores, descending=True), ranked(keys)])


def _counts_in(table: Rows, keys: Values) -> Array:
    """The documents that a table has for each key, which is 0 for one that it lacks."""
    if not len(table):
        return np.zeros(len(keys), np.int64)
    known, wanted = np.split(ranked(concatenate([table.keys[0], keys])), [len(table)])
    order = known.argsort(kind="stable")
    places = order[known[order].searchsorted(wanted).clip(max=len(table) - 1)]
    return table.state.slots[DOC_COUNT][places].astype(np.int64) * (known[places] == wanted)
