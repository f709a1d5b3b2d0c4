"""The `cardinality` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec

from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Json
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.hyperloglog import Sketches, estimates, estimates_of_bits, merge_sketches, precision_for
from jitagg.tree.keyers import Keyer
from jitagg.tree.metric.base import VALUE, Figures
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.rendering import Objects, objects, to_json
from jitagg.tree.slots import Move
from jitagg.tree.sources import Source
from jitagg.tree.state import BUCKETS, Scope, State
from jitagg.tree.term_bits import TermBits, as_sketches, bits_of, united
from jitagg.tree.term_keyers import term_keyer, term_source
from jitagg.tree.values_options import ValuesOptions

_BITS_PER_DOCUMENT = 32  # up to here, a bit for every bucket and term beats hashing each document


class CardinalityOptions(ValuesOptions):
    precision_threshold: Annotated[int, msgspec.Meta(ge=0)] = 3000
    execution_hint: Literal["direct", "ordinals"] | None = None
    exact: bool = False


@register("cardinality", CardinalityOptions)
class Cardinality(Figures):
    """How many distinct values each bucket has: exact up to `precision_threshold`, or always with `exact`."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._p = precision_for(self.options.precision_threshold)
        self._exact = _EveryValue(name, self.options, path) if self.options.exact else None

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def bind(self, binding: Binding) -> Factory:
        if self._exact is not None:
            return self._exact.bind(binding)
        source, _ = term_source(self.options, binding, assumed=None)
        terms, hint, owners = source.terms, self.options.execution_hint, binding.bound.limit
        bits = binding.bound.times(None if terms is None else len(terms)).limit
        room = min(_BITS_PER_DOCUMENT * binding.docs_per_slice, binding.search.breaker.free // binding.slices)
        if terms is not None and (hint == "ordinals" or (hint is None and bits is not None and bits <= room)):
            alone = len(binding.reader.siblings) == 1 and binding.round.scope is Scope.FINAL
            return lambda memory: _Sketching(
                source, TermBits(self._p, memory, owners or 0, terms, alone=alone), "ordinals"
            )
        return lambda memory: _Sketching(source, Sketches(self._p, memory, owners or 0), "direct")

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        if self._exact is not None:
            return self._exact.merge(states, moves, size, breaker)
        if (bits := united(states, moves)) is not None:
            return bits
        memory = Memory(breaker)
        return merge_sketches([as_sketches(state, self._p, memory) for state in states], moves, size, self._p, breaker)

    def finish(self, state: State, search: Search) -> Answer:
        if self._exact is not None:
            counts, approximate = state.tables[BUCKETS].occupied_per_owner(state.size), False
        elif (bits := bits_of(state)) is not None:
            counts, approximate = estimates_of_bits(*bits, self._p, search)
        else:
            counts, approximate = estimates(state, self._p)
        return Answer(self, state.size, {VALUE: Values(LONG, counts)}, approximate=approximate)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return objects(answer.size, {VALUE: to_json(answer.stats[VALUE])})


class _Sketching(Collector):
    def __init__(self, source: Source, sketches: Sketches | TermBits, engine: str) -> None:
        self._source, self._sketches, self.engine = source, sketches, engine

    def collect(self, block: Block) -> None:
        for part, values in self._source.read(block):
            self._sketches.add(part, values)

    def partial(self, size: int) -> State:
        return self._sketches.state(size)


class _EveryValue(MultiBucket):
    """A bucket for each distinct value, of which only the number is wanted."""

    def parse(self, body: Json) -> Json:
        return body

    def keyers(self, binding: Binding) -> list[Keyer]:
        source, mapped = term_source(self.options, binding, assumed=None)
        return [term_keyer(source, binding, mapped=mapped)]
