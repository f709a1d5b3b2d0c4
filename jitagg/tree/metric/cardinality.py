"""The `cardinality` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import msgspec
import pyarrow as pa

from jitagg.common.memory import Breaker
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.types import COMPARABLE, LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.distinct.collectors import HashedBits, Sketching
from jitagg.tree.distinct.head_start import suits_head_start
from jitagg.tree.distinct.hyperloglog import (
    estimates,
    estimates_of_bits,
    estimates_of_values,
    merge_sketches,
    most_hashes,
    precision_for,
)
from jitagg.tree.distinct.key_bits import BIT_SLOTS, BITS, KeyBits, bits_set
from jitagg.tree.keyers import Keyer, NoKeys
from jitagg.tree.metric.base import VALUE, Figures
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.numbering import has_many_values
from jitagg.tree.rendering import Objects, objects, to_json
from jitagg.tree.slots import Move, merge_slots
from jitagg.tree.sorting_collector import suits_sorting
from jitagg.tree.sources import Source
from jitagg.tree.state import BUCKETS, State
from jitagg.tree.term_keyers import term_keyer, term_source
from jitagg.tree.values_options import ValuesOptions, find_field

_BITS = 256, 16  # per document; up to here, a bit for every bucket and key beats hash tables, and a head start
_LISTED_BYTES = 400  # per document: many times what listing takes, as the sketches are always there
_FEW_SKETCHES = 64  # each starts as a table, which is slow to fill
_SMALL = 50_000  # documents; with fewer, sampling the terms costs more than a wrong choice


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
        self._every_value = _EveryValue(self, NoKeys())

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def bind(self, binding: Binding) -> Factory:
        owners, p = binding.bound.limit or 0, self._p
        peers: list[Array] = []
        if (strings := self._unencoded(binding)) is not None:
            return lambda memory: Sketching(strings, p, memory, binding, peers)
        source, mapped = term_source(self.options, binding, assumed=None)
        alone = binding.is_alone  # so no other keys, and no other form of state, will come
        if self.options.exact:
            keyer = term_keyer(source, binding, mapped=mapped)
            if alone and self._suits_bits(keyer, binding) and owners > 1:  # a lone bucket may be looked up
                return lambda memory: KeyBits(keyer, memory, owners)
            return _EveryValue(self, keyer).bind(binding)
        if self._has_ordinals(source, binding):
            if self._suits_bits(keyer := term_keyer(source, binding), binding):
                return lambda memory: KeyBits(keyer, memory, owners) if alone else HashedBits(keyer, memory, owners, p)
            if alone and self._suits_listing(keyer, binding):
                return _EveryValue(self, keyer).bind(binding)
        return lambda memory: Sketching(source, p, memory, binding, peers)

    def _has_ordinals(self, source: Source, binding: Binding) -> bool:
        """Numbers are worth numbering for many buckets, unless those are likely to reach their registers."""
        column, owners = source.column, binding.bound.limit
        if source.terms is not None or column is None or len(column.values) < _SMALL:
            return source.terms is not None
        if self.options.execution_hint == "direct" or owners == 1:
            return False
        share = 0.9 if column.reused else 0.3
        return not suits_head_start(binding, self._p) or not has_many_values(column.values, share)

    def _suits_listing(self, keyer: Keyer, binding: Binding) -> bool:
        """Whether the buckets are so many that their sketches would list most of their values anyway."""
        documents, owners = binding.reader.space.size, binding.bound.limit
        is_cheap = not keyer.multiplies and _LISTED_BYTES * documents < binding.search.breaker.free
        are_small = owners is None or owners * most_hashes(self._p) > documents
        return is_cheap and are_small and self.options.execution_hint is None and suits_sorting([keyer], binding)

    def _unencoded(self, binding: Binding) -> pa.ChunkedArray | None:
        """The field's strings, where hashing each beats building a dictionary that no later search will use."""
        options = self.options
        if options.field is None or options.exact or options.execution_hint == "ordinals":
            return None
        field = find_field(binding.reader, options.field, COMPARABLE)
        is_plain = options.script is None and options.missing is None and options.value_type is None
        if field is None or field.reused or not is_plain or not field.is_plain_strings():
            return None
        are_few = (binding.bound.limit or _SMALL) <= _FEW_SKETCHES or suits_head_start(binding, self._p)
        share = 0.25 if are_few else 0.9
        return field.stored().values if field.space.size < _SMALL or field.has_many_terms(share) else None

    def _suits_bits(self, keyer: Keyer, binding: Binding) -> bool:
        hint, bits = self.options.execution_hint, binding.bound.times(len(keyer.labels or ())).limit
        per_document = _BITS[not self.options.exact and suits_head_start(binding, self._p)]
        room = min(per_document * binding.docs_per_slice, binding.search.breaker.free // binding.slices)
        fits = hint == "ordinals" or (hint is None and bits is not None and bits <= room)
        return keyer.labels is not None and fits

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        if BITS in states[0].slots:
            breaker.afford(size * states[0].slots[BITS][:1].nbytes)
            return replace(merge_slots(BIT_SLOTS, states, moves, size), shared=states[0].shared)
        if self.options.exact or BUCKETS in states[0].tables:
            return self._every_value.merge(states, moves, size, breaker)
        return merge_sketches(states, moves, size, self._p, breaker)

    def finish(self, state: State, search: Search) -> Answer:
        if self.options.exact:
            bits, approximate = state.slots.get(BITS), False
            counts = state.tables[BUCKETS].occupied_per_owner(state.size) if bits is None else bits_set(bits)
        elif BITS in state.slots:
            counts, approximate = estimates_of_bits(state, self._p, search)
        elif BUCKETS in state.tables:
            counts, approximate = estimates_of_values(state.tables[BUCKETS], state.size, self._p, search.breaker)
        else:
            counts, approximate = estimates(state, self._p)
        return Answer(self, state.size, {VALUE: Values(LONG, counts)}, approximate=approximate)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return objects(answer.size, {VALUE: to_json(answer.stats[VALUE])})


class _EveryValue(MultiBucket):
    """A bucket for each distinct value, of which only the number is wanted."""

    def __init__(self, node: Cardinality, keyer: Keyer) -> None:
        super().__init__(node.name, node.options, node.path)
        self._keyer = keyer

    def parse(self, body: Json) -> Json:
        return body

    def keyers(self, binding: Binding) -> list[Keyer]:
        return [self._keyer]
