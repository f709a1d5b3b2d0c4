"""Aggregations that give each owner a bucket per key."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import INT_MAX, Json
from jitagg.kernels.jit import Array
from jitagg.query import ALL, Matcher
from jitagg.segments.docs import Docs
from jitagg.segments.formats import format_values
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.block import Block
from jitagg.tree.bound import MANY, ONE, CardinalityUpperBound
from jitagg.tree.bucket_collector import BucketCollector
from jitagg.tree.collector import Factory
from jitagg.tree.contents import Bucket
from jitagg.tree.context import Binding, Search
from jitagg.tree.grouping import merge_rows
from jitagg.tree.keyers import Keyer
from jitagg.tree.ordering import ranked, sort_order
from jitagg.tree.rendering import Objects, has_text, objects, split, to_json, to_text
from jitagg.tree.replay import Replay, ReplayCollector
from jitagg.tree.slots import Move, Slot, merge_slots
from jitagg.tree.sorting_collector import SortingCollector, suits_sorting
from jitagg.tree.state import BUCKETS, DOC_COUNT, Rows, Scope, State

_ALWAYS_DENSE = 4096  # slots
_NARROW = 8  # keys per owner; so few stay dense under any number of owners
_BYTES_PER_SLOT = 4, 64  # without and with children, roughly


class MultiBucket(Bucket):
    """A subclass gives `keyers`. It may choose buckets in `select`, and order them in `arrange`."""

    owner_slots: ClassVar[dict[str, Slot]] = {}
    """State for each owner, beside its buckets."""
    keeps_keys: ClassVar[bool] = True
    """False if the final reduce merges buckets, so that nothing below may be chosen or replayed before it."""

    def keyers(self, binding: Binding) -> list[Keyer]:
        """One keyer for each part of a bucket's key."""
        raise NotImplementedError

    def defers(self, binding: Binding, width: int | None, multiplies: bool) -> bool:
        """Whether to leave the children for a later round, when few of `width` buckets per owner will remain.

        `multiplies` says that a document may enter any number of them.
        """
        return False

    def least_kept(self) -> float:
        """How many of an owner's buckets are sure to reach the response, if it has so many."""
        return 0

    def bind(self, binding: Binding) -> Factory:
        keyers = self.keyers(binding)
        if binding.known is not None:
            known = binding.known.tables[BUCKETS]
            contents = self.bind_contents(binding.below(CardinalityUpperBound(len(known)), known.state))
            replay = Replay(known, keyers, binding)
            return lambda memory: ReplayCollector(known, replay, contents(memory))
        width = _width(keyers)
        deferred = self._is_deferred(binding, keyers, width)
        dense, bound = self.plan_ordinals(binding, keyers, children=bool(self.children) and not deferred)
        stretch, counts_only = binding.stretch, deferred or not self.children
        sorts = counts_only and suits_sorting(keyers, binding)
        if sorts:
            dense, bound = [], MANY
        if stretch is not None and counts_only and dense == [True] and keyers[0].looks_up(stretch.docs):
            stretch.looked_up.add(self)
        below = binding.below(bound)
        below.may_defer &= self.keeps_keys
        kept = self.least_kept() if binding.is_shown else 0
        knows_all = width is not None and binding.round.scope is Scope.FINAL
        below.is_shown = kept >= ((width or 0) * len(binding.reader.siblings) if knows_all else INT_MAX) and kept > 0
        contents = self.bind_contents(below, [] if deferred else None)
        if binding.profile is not None and self.children:
            binding.profile.note(self, collect_mode="breadth_first" if deferred else "depth_first")
        shared = iter([self.shared_tables(keyers, binding)])  # only one slice of the shard brings them

        def guard(found: int) -> None:
            binding.search.expect_buckets(min(found, kept))

        if sorts:
            return lambda memory: SortingCollector(keyers, binding, memory, next(shared, {}), guard)
        return lambda memory: BucketCollector(keyers, dense, contents(memory), memory, next(shared, {}), guard)

    def shared_tables(self, keyers: list[Keyer], binding: Binding) -> dict[str, Rows]:
        """What the reduce must know of the shard, whatever the query and the owner."""
        return {}

    def counted_everywhere(
        self, keyers: list[Keyer], binding: Binding, matcher: Matcher = ALL, children: Sequence[Aggregation] = ()
    ) -> Rows:
        """The buckets, with counts and the given children only, of all the shard's documents that `matcher` accepts."""
        top, space = binding.below(ONE), binding.reader.space
        dense, bound = self.plan_ordinals(top, keyers, children=bool(children))
        contents = self.bind_contents(top.below(bound), children)

        def count(segments: Sequence[Docs]) -> State:
            memory = Memory(binding.search.breaker)
            collector = BucketCollector(keyers, dense, contents(memory), memory, {})
            for segment in segments:
                if len(docs := matcher.narrow(segment)):
                    collector.collect(Block.top(docs, segment))
            return collector.partial(1)

        workers = binding.reader.workers
        states = workers.map(count, workers.share(space.segments(), space.size, binding.slices), space.size)
        return self.merge(states, [None] * len(states), 1, binding.search.breaker).tables[BUCKETS].occupied()

    def plan_ordinals(
        self, binding: Binding, keyers: list[Keyer], *, children: bool
    ) -> tuple[list[bool], CardinalityUpperBound]:
        """Whether each keyer gets dense ordinals, and the bound for the children.

        Dense ones are several times faster, but every slice must allocate, merge and search all their slots.
        """
        most = binding.docs_per_slice * (1 if children else 16)
        most = max(
            _ALWAYS_DENSE, min(most, binding.search.breaker.free // (4 * _BYTES_PER_SLOT[children] * binding.slices))
        )
        dense, bound = [], binding.bound
        for keyer in keyers:
            width = None if keyer.labels is None else len(keyer.labels)
            slots = bound.times(width).limit
            dense.append(width is not None and (width <= _NARROW if slots is None else slots <= most))
            bound = bound.times(width) if dense[-1] else MANY
        return dense, bound

    def _is_deferred(self, binding: Binding, keyers: list[Keyer], width: int | None) -> bool:
        if not self.children or not binding.may_defer:
            return False
        if self not in binding.round.deferring:
            binding.round.deferring[self] = self.defers(binding, width, any(keyer.multiplies for keyer in keyers))
        return binding.round.deferring[self]

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        merged = merge_slots(self.owner_slots, states, moves, size)
        merged.tables[BUCKETS] = merge_rows(
            [state.tables[BUCKETS] for state in states], moves, breaker, self.merge_contents
        )
        for name in dict.fromkeys(name for state in states for name in state.shared):
            tables = [state.shared[name] for state in states if name in state.shared]
            merged.shared[name] = merge_rows(tables, [None] * len(tables), breaker, self.merge_contents)
        return merged

    def select(self, state: State, scope: Scope, search: Search) -> State:
        """A new state with the buckets that `scope` lets this node settle on. It is asked once for each scope."""
        return with_buckets(state, state.tables[BUCKETS].occupied())

    def prune(self, state: State, scope: Scope, search: Search) -> State:
        if state.pruned < scope:
            state = self.select(state, scope, search)
        rows = state.tables[BUCKETS]
        if not all(child.is_light for child in self.children) and (self.keeps_keys or scope is Scope.FINAL):
            state = with_buckets(state, rows.holding(self.prune_contents(rows.state, scope, search)))
        state.pruned = max(scope, state.pruned)
        return state

    def arrange(self, state: State, search: Search) -> Rows:
        """The response's buckets, in its order."""
        rows = state.tables[BUCKETS]
        return rows.take(sort_order([rows.owners, *map(ranked, rows.keys)]))

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        """The keys as a frame shows them, by column name."""
        return {self.name: rows.keys[0]}

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        """Add further stats and notes to the answer, or to the contents of its buckets."""

    def finish(self, state: State, search: Search) -> Answer:
        rows = self.arrange(state, search)
        search.add_buckets(len(rows))
        buckets = Buckets(rows.owners, self.answer_keys(rows, state, search), self.finish_contents(rows.state, search))
        answer = Answer(self, state.size, buckets=buckets, type=state.type)
        self.annotate(answer, state, rows, search)
        return self.run_pipelines(answer, search)

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        """The first members of each bucket's JSON."""
        keys, format = buckets.keys[self.name], getattr(self.options, "format", None)
        heads = {"key": to_json(keys)}
        if keys.terms is None and len(keys) and has_text(keys.type, format):
            heads["key_as_string"] = to_text(keys, format)
        return heads

    def render_buckets(self, answer: Answer, buckets: Buckets, typed_keys: bool) -> Objects:
        return self.render_contents(buckets.contents, typed_keys, self.render_keys(answer, buckets))

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        """Each bucket's key as text: its name when `keyed`, and in a path."""
        return format_values(buckets.keys[self.name], getattr(self.options, "format", None)).to_pylist()

    @property
    def is_keyed(self) -> bool:
        """Whether the JSON has the buckets by name, not in a list."""
        return getattr(self.options, "keyed", False)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        buckets = answer.buckets
        assert buckets is not None
        starts = buckets.starts(answer.size)
        groups: list[Json] = split(self.render_buckets(answer, buckets, typed_keys), starts)
        if self.is_keyed:
            groups = list(map(dict, map(zip, split(self.bucket_names(answer, buckets), starts), groups)))
        return objects(answer.size, {**{name: to_json(note) for name, note in answer.notes.items()}, "buckets": groups})

    def placed(self, rows: Rows, places: Array, owners: Array, keys: list[Values], search: Search) -> Rows:
        """A table with the given owners and keys, in which `rows` fill `places`, and the other buckets are empty."""
        if len(places) == len(owners) and (places == np.arange(len(places))).all():
            return Rows(owners, keys, rows.state)
        return Rows(owners, keys, self.merge_contents([rows.state], [places], len(owners), search.breaker))

    def with_every_key(self, state: State, labels: Values, search: Search) -> Rows:
        """The buckets, and empty ones so that every owner has every label."""
        count = state.size * len(labels)
        search.breaker.afford(count * _BYTES_PER_SLOT[True])
        owners, places = np.divmod(np.arange(count), max(len(labels), 1))
        blanks = Rows(owners, [labels.take(places)], State(count, {DOC_COUNT: np.zeros(count, np.int64)}))
        return merge_rows([blanks, state.tables[BUCKETS]], [None, None], search.breaker, self.merge_contents)


def _width(keyers: list[Keyer]) -> int | None:
    widths = [len(keyer.labels) for keyer in keyers if keyer.labels is not None]
    return math.prod(widths) if len(widths) == len(keyers) else None


def with_buckets(state: State, rows: Rows) -> State:
    return State(state.size, dict(state.slots), {}, {BUCKETS: rows}, state.shared, state.type, state.pruned)
