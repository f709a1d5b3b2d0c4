"""The `other_terms` aggregation, which `terms(other=True)` builds."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.common.memory import Breaker
from jitagg.common.validation import Json
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.block import Block
from jitagg.tree.bucket.term_filter import term_filter
from jitagg.tree.bucket.terms import Terms, TermsOptions
from jitagg.tree.bucket.top_terms import OTHER
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.contents import Contents
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Keyer
from jitagg.tree.multi_bucket import with_buckets
from jitagg.tree.slots import Move, Slot
from jitagg.tree.sources import Source
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Scope, State
from jitagg.tree.term_keyers import term_keyer, term_source

_REST = "rest"
"""A table with a row per owner: the documents with no key, and after the final choice those of the cut buckets too."""
_ROW = "row"


class OtherTermsOptions(TermsOptions, kw_only=True):
    label: str = "other"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.shard_size is not None or self.shard_min_doc_count:
            raise ValueError("an [other] row needs every term of every shard, so it allows no limit for shards")


@register("other_terms", OtherTermsOptions)
class OtherTerms(Terms):
    """As `terms`, with a last bucket for the documents that are in no other, if there are any."""

    is_extension = True
    keeps_keys = False
    bucket_slots = Terms.bucket_slots | {_ROW: Slot(np.int64)}

    def check(self) -> None:
        super().check()
        if any(node.kind == "reverse_nested" for node in self.walk()):
            raise JitaggError("the buckets of [reverse_nested] overlap, so they cannot add up to an [other] row")

    def cuts_shards(self, search: Search) -> bool:
        return False

    def defers(self, binding: Binding, width: int | None, multiplies: bool) -> bool:
        return False

    def keyers(self, binding: Binding) -> list[Keyer]:
        """Excluded terms belong to the last bucket, so they are collected too."""
        return [term_keyer(self._source(binding), binding)]

    def _source(self, binding: Binding) -> Source:
        return term_source(self.options, binding, "global_ordinals")[0]

    def bind(self, binding: Binding) -> Factory:
        binding = dataclasses.replace(binding, is_bound_once=False)
        source, terms, below = self._source(binding), super().bind(binding), binding.below(binding.bound)
        below.may_defer = below.is_shown = False
        if source.multiplies:
            raise JitaggError(
                f"[{self.options.field}] has several values in a row, so its buckets overlap and an [other] row "
                "cannot make them add up; explode the column first"
            )
        rest = self.bind_contents(below)
        return lambda memory: _WithRest(terms(memory), rest(memory), source)

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        merged = super().merge(states, moves, size, breaker)
        if _REST not in states[0].tables:  # the list of every term, for a `min_doc_count` of 0
            return merged
        return _with_rest(merged, self.merge_contents([_rest(state) for state in states], moves, size, breaker))

    def detach(self, state: State) -> State:
        return _with_rest(super().detach(state), super().detach(_rest(state)))

    def candidates(self, state: State, search: Search) -> Rows:
        rows, accepts = super().candidates(state, search), term_filter(self.options, state.type, search.now)
        return rows if accepts is None or not len(rows) else rows.take(np.flatnonzero(accepts(rows.keys[0])))

    def prune(self, state: State, scope: Scope, search: Search) -> State:
        if scope is not Scope.FINAL or state.pruned is Scope.FINAL:
            return state
        rows = state.tables[BUCKETS].occupied()
        numbered = copy.copy(rows.state)
        numbered.slots = numbered.slots | {_ROW: np.arange(1, len(rows) + 1)}
        chosen = super().prune(with_buckets(state, rows.holding(numbered)), scope, search)
        is_cut = np.ones(len(rows) + 1, bool)
        is_cut[chosen.tables[BUCKETS].state.slots[_ROW]] = False
        cut = rows.take(np.flatnonzero(is_cut[1:]))
        rest = self.merge_contents([_rest(state), cut.state], [None, cut.owners], state.size, search.breaker)
        chosen.slots[OTHER] = np.zeros(state.size, np.int64)
        return _with_rest(chosen, self.prune_contents(rest, scope, search))

    def arrange(self, state: State, search: Search) -> Rows:
        """The last bucket has no key."""
        rows, rest = super().arrange(state, search), _rest(state)
        lasts = np.flatnonzero(rest.slots[DOC_COUNT])
        owners = np.concatenate([rows.owners, lasts])
        order = owners.argsort(kind="stable")
        places = np.split(order.argsort(), [len(rows)])
        contents = self.merge_contents([rows.state, rest.take(lasts)], places, len(owners), search.breaker)
        keys = rows.keys[0]
        blanks = np.full(len(lasts), np.nan if keys.data.dtype.kind == "f" else 0, keys.data.dtype)
        valid = None if keys.terms is not None else order < len(rows)
        return Rows(
            owners[order], [Values(keys.type, np.append(keys.data, blanks)[order], keys.terms, valid)], contents
        )

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        """Among strings, it can have its label."""
        keys = rows.keys[0]
        if keys.terms is None or keys.type.kind == "ip" or keys.data.all():
            return {self.name: keys}
        label = unused_label(self.options.label, set(keys.terms.decode(np.unique(keys.data)).to_pylist()))
        recoding, terms = keys.terms.including(pa.array([label], pa.large_string()))
        return {self.name: Values(keys.type, recoding[keys.data], terms)}

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        heads = super().render_keys(answer, buckets)
        return {name: [self.options.label if key is None else key for key in keys] for name, keys in heads.items()}

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        return [self.options.label if name is None else name for name in super().bucket_names(answer, buckets)]


def unused_label(label: str, keys: Collection[object]) -> str:
    """The label, in brackets for as long as it is a real key too."""
    while label in keys:
        label = f"({label})"
    return label


def _rest(state: State) -> State:
    rows = state.tables[_REST]
    return rows.state.take(rows.owners.argsort())


def _with_rest(state: State, rest: State) -> State:
    state.tables = state.tables | {_REST: Rows(np.arange(state.size), [], rest)}
    return state


class _WithRest(Collector):
    def __init__(self, terms: Collector, rest: Contents, source: Source) -> None:
        self._terms, self._rest, self._source, self.engine = terms, rest, source, terms.engine
        self._may_lack = not source.is_complete or np.dtype(source.dtype).kind == "f"

    def collect(self, block: Block) -> None:
        self._terms.collect(block)
        if self._may_lack:
            block = block.owned()
            self._rest.collect(block.where(self._source.lacking(block)))

    def partial(self, size: int) -> State:
        return _with_rest(self._terms.partial(size), self._rest.partial(size))
