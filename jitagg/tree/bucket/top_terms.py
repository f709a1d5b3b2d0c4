"""What `terms` and `multi_terms` share: each owner's best buckets, with a bound on what the shards' cuts lost."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from jitagg.common.memory import Memory
from jitagg.common.validation import INT_MAX
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.contents import Contents
from jitagg.tree.context import Binding, Search
from jitagg.tree.multi_bucket import MultiBucket, with_buckets
from jitagg.tree.ordering import COUNT, KEY, Criterion, Order
from jitagg.tree.slots import Slot
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Scope, State

OTHER, ERROR = "sum_other_doc_count", "doc_count_error_upper_bound"
_SHARDS, _UNBOUNDED, _SENT_ERROR = "shards", "unbounded", "sent_error"

CollectMode = Literal["depth_first", "breadth_first"]

_WORTH_A_ROUND = 100_000  # documents; with fewer, a second round costs more than the children that it spares
_CACHED_BUCKETS = 1 << 18  # with more, even a sum misses the cache at every document


class TopTerms(MultiBucket):
    """Its options are those of `terms` that concern size, order, counts, errors and the collect mode."""

    owner_slots = {name: Slot(np.int64) for name in (OTHER, ERROR, _SHARDS, _UNBOUNDED)}
    bucket_slots = {DOC_COUNT: Slot(np.int64), _SENT_ERROR: Slot(np.int64)}

    def check(self) -> None:
        by_pipeline = getattr(self.options, "order_by_pipeline", False)
        self.order = Order(self.options.order, Criterion(COUNT, True), self, by_pipeline)
        if by_pipeline:
            self.is_extension = True

    def bind_contents(
        self, binding: Binding, children: Iterable[Aggregation] | None = None
    ) -> Callable[[Memory], Contents]:
        binding.may_defer &= not self.order.reads_pipelines  # they may read anything below, when buckets are chosen
        return super().bind_contents(binding, children)

    def cuts_shards(self, search: Search) -> bool:
        return not search.exact_terms or self.options.shard_size is not None or self.options.shard_min_doc_count > 1

    def defers(self, binding: Binding, width: int | None, multiplies: bool) -> bool:
        options = self.options
        can_choose = binding.round.scope is Scope.FINAL or (
            binding.round.scope is Scope.SHARD and self.cuts_shards(binding.search)
        )
        if not can_choose or self.order.reads_children or options.min_doc_count == 0:
            return False
        if options.collect_mode is not None:
            return options.collect_mode == "breadth_first"
        documents = binding.reader.space.size
        if multiplies and not all(child.is_light for child in self.children):  # lists under lists cost their product
            return width is None or 2 * options.size <= width
        if documents < _WORTH_A_ROUND or 2 * options.size > (width or documents):
            return False
        buckets = binding.bound.times(width).limit
        return buckets is None or buckets > _CACHED_BUCKETS or not all(child.is_light for child in self.children)

    def least_kept(self) -> float:
        return self.options.size if max(self.options.min_doc_count, self.options.shard_min_doc_count) <= 1 else 0

    def candidates(self, state: State, search: Search) -> Rows:
        """The buckets to choose from."""
        return state.tables[BUCKETS]

    def select(self, state: State, scope: Scope, search: Search) -> State:
        options = self.options
        if scope is Scope.SHARD and not self.cuts_shards(search):
            return super().select(state, scope, search)
        size, floor = options.size, options.min_doc_count
        if scope is Scope.SHARD:
            size, floor = self._shard_size(search), max(options.shard_min_doc_count, min(floor, 1))
        rows, others = self.order.best(self.candidates(state, search), state.size, size, floor, search)
        selected = with_buckets(state, rows)
        selected.slots[OTHER], selected.shared = others + state.slots.get(OTHER, 0), {}
        if scope is Scope.SHARD:
            self._bound_error(selected, rows, size)
        return selected

    def _shard_size(self, search: Search) -> int:
        size = self.options.size
        if self.options.shard_size is not None:
            return max(size, self.options.shard_size)
        return INT_MAX if search.exact_terms else size if self.order.criteria[0].target == KEY else int(size * 1.5 + 10)

    def _bound_error(self, state: State, rows: Rows, shard_size: int) -> None:
        """A term that a shard did not send has at most the count of the last that it did, if it sent by count."""
        first, sent = self.order.criteria[0], np.bincount(rows.owners, minlength=state.size)
        was_cut = (sent >= shard_size) & (first.target != KEY)
        by_count = first == Criterion(COUNT, True)
        errors = np.zeros(state.size, np.int64)
        errors[was_cut & by_count] = rows.state.slots[DOC_COUNT][sent.cumsum()[was_cut & by_count] - 1]
        state.slots |= {
            ERROR: errors,
            _SHARDS: np.ones(state.size, np.int64),
            _UNBOUNDED: was_cut * np.int64(not by_count),
        }
        rows.state.slots[_SENT_ERROR] = errors[rows.owners]

    def arrange(self, state: State, search: Search) -> Rows:
        """`select` has ordered each owner's buckets, but the owners may have moved since."""
        rows = state.tables[BUCKETS]
        return rows if state.size == 1 else rows.take(rows.owners.argsort(kind="stable"))

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        slots, zeros = state.slots, np.zeros(state.size, np.int64)
        errors = np.where(slots[_UNBOUNDED], -1, slots[ERROR] * (slots[_SHARDS] > 1)) if ERROR in slots else zeros
        answer.notes = {ERROR: Values(LONG, errors), OTHER: Values(LONG, slots.get(OTHER, zeros))}
        if self.options.show_term_doc_count_error and answer.buckets is not None:
            own = errors[rows.owners]
            own = np.where(own > 0, own - rows.state.slots.get(_SENT_ERROR, 0), own)
            answer.buckets.contents.stats[ERROR] = Values(LONG, own)
