"""The `auto_date_histogram` aggregation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from jitagg.common.errors import UnsupportedError
from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Json, Positive
from jitagg.kernels.jit import Array
from jitagg.segments.strings import encode_strings
from jitagg.segments.types import DATE, KEYWORD, NUMERIC
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets, spread
from jitagg.tree.auto_rounding import Extents, Ladder, OwnersKeyer
from jitagg.tree.bound import MANY, CardinalityUpperBound
from jitagg.tree.bucket.date_histogram import date_key_type, rounding_keyer
from jitagg.tree.bucket.nested import ReverseNested
from jitagg.tree.bucket_collector import BucketCollector
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.date_extents import HIGH, LOW, WithExtents, matching_extent
from jitagg.tree.grouping import merge_rows
from jitagg.tree.keyers import Keyer
from jitagg.tree.multi_bucket import MultiBucket, with_buckets
from jitagg.tree.rendering import to_json, to_text
from jitagg.tree.replay import Replay, ReplayCollector
from jitagg.tree.slots import MAX, MIN, Move, Slot
from jitagg.tree.sources import Source
from jitagg.tree.state import BUCKETS, Rows, Scope, State
from jitagg.tree.values_options import ValuesOptions, resolve


class AutoDateHistogramOptions(ValuesOptions, kw_only=True):
    buckets: Positive = 10
    minimum_interval: Literal["second", "minute", "hour", "day", "month", "year"] | None = None
    time_zone: str | None = None


@register("auto_date_histogram", AutoDateHistogramOptions)
class AutoDateHistogram(MultiBucket):
    """At most `buckets` buckets of time, at the finest interval that allows it."""

    # A row has two keys: its start, and the start of its documents' row before, or its own if they have none. When
    # both fall into one bucket, the row is dropped, so that a document with several dates counts once there.
    owner_slots = {LOW: Slot(np.int64, MIN), HIGH: Slot(np.int64, MAX)}
    keeps_keys = False

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._ladder = Ladder(self.options.minimum_interval or "second", self.options.buckets, self.options.time_zone)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def bind(self, binding: Binding) -> Factory:
        source = resolve(self.options, binding.reader, NUMERIC, DATE, zone=self.options.time_zone)
        repeats = source.multiplies or self.options.script is not None
        below = binding.below(MANY)
        below.may_defer = below.is_shown = False
        if binding.known is not None:
            return self._bind_replay(source, binding, binding.known)
        if not repeats and self.parent is not None and self.parent.parent is None:
            return self._bind_at_top(source, binding, below)
        contents = self.bind_contents(below, [] if self._must_defer(binding) else None)

        def collector(memory: Memory) -> Collector:
            extents = Extents(self._ladder, memory)
            keyer = OwnersKeyer(source, extents.coarsened)
            keyers: list[Keyer] = [keyer, keyer.earlier] if repeats else [keyer]
            inner = BucketCollector(keyers, [False] * len(keyers), contents(memory), memory, {})
            return WithExtents(inner, lambda size: extents.up_to(size)[:, 1:])

        return collector

    @property
    def needs_rounds(self) -> bool:
        return any(isinstance(node, ReverseNested) for node in self.walk())

    def _must_defer(self, binding: Binding) -> bool:
        """Counts of parents do not add up when buckets merge, so they must wait for the final buckets."""
        depth = len(binding.reader.space.path)
        if not any(isinstance(node, ReverseNested) and len(node.options.path) < depth for node in self.walk()):
            return False
        if not (binding.round.scope is Scope.FINAL or binding.round.is_driven) or not binding.may_defer:
            raise UnsupportedError(
                "[reverse_nested] inside [auto_date_histogram] needs a second pass over all shards, which partials, "
                "inexact terms and some enclosing aggregations rule out; use a [date_histogram]"
            )
        return True

    def _bind_replay(self, source: Source, binding: Binding, known: State) -> Factory:
        rows, start_of = known.tables[BUCKETS], self._final_rounding(known)
        keyer = OwnersKeyer(source, lambda instants, ords: start_of(instants, ords - 1))
        replay = Replay(Rows(rows.owners, rows.keys[:1], rows.state), [keyer], binding)
        contents = self.bind_contents(binding.below(CardinalityUpperBound(len(rows)), rows.state))
        return lambda memory: ReplayCollector(rows, replay, contents(memory))

    def _bind_at_top(self, source: Source, binding: Binding, below: Binding) -> Factory:
        """The one owner's extent can be had ahead, so this runs as a `date_histogram` does."""
        extent = matching_extent(source, binding)
        keyer = rounding_keyer(source, self._ladder.roundings[self._ladder.least_levels(*extent)[0]], DATE, binding)
        dense, below.bound = self.plan_ordinals(binding, [keyer], children=bool(self.children))
        if binding.stretch and not self.children and dense == [True] and keyer.looks_up(binding.stretch.docs):
            binding.stretch.looked_up.add(self)
        contents = self.bind_contents(below)
        return lambda memory: WithExtents(
            BucketCollector([keyer], dense, contents(memory), memory, {}), lambda size: extent
        )

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        merged = super().merge(states, moves, size, breaker)
        rows = merged.tables[BUCKETS]
        if len(rows) <= 64 * self.options.buckets * size:
            return merged
        levels = self._ladder.least_levels(merged.slots[LOW], merged.slots[HIGH])[rows.owners]
        return with_buckets(merged, self._rounded(rows, lambda keys: self._ladder.floor(keys, levels), breaker))

    def _rounded(self, rows: Rows, start_of: Callable[[Array], Array], breaker: Breaker, *, last: bool = False) -> Rows:
        starts, earlier = (start_of(key.data) for key in rows.keys)
        kept = np.flatnonzero((starts != earlier) | (rows.keys[0].data == rows.keys[1].data))
        moved = Rows(rows.owners, [Values(DATE, starts), Values(DATE, starts if last else earlier)], rows.state)
        return merge_rows([moved.take(kept)], [np.arange(rows.owners.max(initial=0) + 1)], breaker, self.merge_contents)

    def _intervals(self, state: State) -> tuple[Array, Array, Array, Array]:
        """Each owner's level, multiple of that unit, first key and number of buckets."""
        held = state.slots[LOW] <= state.slots[HIGH]
        lows, highs = state.slots[LOW] * held, state.slots[HIGH] * held
        ladder, last = self._ladder, len(self._ladder.units) - 1
        levels = ladder.least_levels(lows, highs)
        allowed = np.array([(unit.multiples + unit.multiples[-1:] * 6)[:6] for unit in ladder.units])
        while True:
            firsts = ladder.floor(lows, levels)
            counts = ladder.units_between(firsts, highs, levels) + 1
            fits = counts[:, None] <= allowed[levels] * self.options.buckets
            if not (too_fine := ~fits[:, -1] & (levels < last)).any():
                multiples = allowed[levels, np.where(fits[:, -1], fits.argmax(axis=1), -1)]
                return levels, multiples, firsts, -(-counts // multiples) * held
            levels = levels + too_fine

    def select(self, state: State, scope: Scope, search: Search) -> State:
        rows = state.tables[BUCKETS]
        if scope is not Scope.FINAL:
            return with_buckets(state, rows)
        start_of = self._final_rounding(state)
        return with_buckets(
            state, self._rounded(rows, lambda keys: start_of(keys, rows.owners), search.breaker, last=True)
        )

    def _final_rounding(self, state: State) -> Callable[[Array, Array], Array]:
        """From instants and their owners to the starts of their buckets."""
        intervals = self._intervals(state)

        def start_of(instants: Array, owners: Array) -> Array:
            levels, multiples, firsts, _ = (column[owners] for column in intervals)
            units = self._ladder.units_between(firsts, instants, levels)
            return self._ladder.units_later(firsts, units - units % multiples, levels)

        return start_of

    def arrange(self, state: State, search: Search) -> Rows:
        levels, multiples, firsts, counts = self._intervals(state)
        search.expect_buckets(counts.sum())
        search.breaker.afford(64 * int(counts.sum()))
        owners, steps = spread(counts)
        starts = Values(DATE, self._ladder.units_later(firsts[owners], steps * multiples[owners], levels[owners]))
        tables = [Rows(owners, [starts, starts], State(len(owners))), state.tables[BUCKETS]]
        rows = merge_rows(tables, [None, None], search.breaker, self.merge_contents)
        return super().arrange(with_buckets(state, rows), search)

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        return {self.name: Values(date_key_type(state.type, self.options.time_zone), rows.keys[0].data)}

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        levels, multiples, _, _ = self._intervals(state)
        letters = np.array([unit.letter for unit in self._ladder.units])[levels]
        names = pa.array(np.strings.add(multiples.astype(str), letters)).cast(pa.large_string())
        answer.notes["interval"] = Values(KEYWORD, *encode_strings(names))

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        return {"key_as_string": self.bucket_names(answer, buckets), "key": to_json(buckets.keys[self.name])}

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        return to_text(buckets.keys[self.name], self.options.format, self.options.time_zone)
