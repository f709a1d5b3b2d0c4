"""Keyers for which each distinct value is a key."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels.bins import offset_bins
from jitagg.kernels.jit import Array
from jitagg.segments.column import Column
from jitagg.segments.docs import SEGMENT_SIZE, Docs, take
from jitagg.segments.field import Field
from jitagg.segments.string_table import StringTable
from jitagg.segments.terms import Terms, code_dtype
from jitagg.segments.types import COMPARABLE, KEYWORD, FieldType
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals
from jitagg.tree.bound import CardinalityUpperBound
from jitagg.tree.context import Binding
from jitagg.tree.keyers import Accepts, Keyer, NoKeys, RawKeyer, ValueKeyer, restricted
from jitagg.tree.numbering import BYTES_PER_VALUE, Numbering, has_many_values
from jitagg.tree.sources import Batch, ColumnSource, Source
from jitagg.tree.tally import Counter
from jitagg.tree.values_options import ValuesOptions, find_field, resolve

Hint = Literal["map", "global_ordinals"]

_TIGHT = 16  # a filter that keeps under one document in so many is tight
_SMALL_RANGE = 1024  # integers that span no more are their own keys, however few occur
_WORTH_NUMBERING = 50_000  # with fewer documents, hashing them at each search is cheap enough


def term_source(
    options: ValuesOptions, binding: Binding, hint: Hint | None = None, assumed: FieldType | None = KEYWORD
) -> tuple[Source, bool]:
    """The source, and whether it is to be mapped: hashed for the matching documents only, with no ordinals built."""
    reader = binding.reader
    field = None if options.field is None else find_field(reader, options.field, COMPARABLE)
    mapped = field is not None and hint != "global_ordinals" and (hint == "map" or _prefers_map(field, binding))
    column = None
    if mapped and field is not None and field.is_plain_strings():
        column = field.column_of(binding.matches() if binding.matches else field.space.segments(), reader.workers)
    return resolve(options, reader, COMPARABLE, assumed, column=column), mapped


def _prefers_map(field: Field, binding: Binding) -> bool:
    if binding.matches is None or not field.is_plain_strings():
        return False
    return not field.reused or (field.has_many_terms() and _is_tight(binding))


def _is_tight(binding: Binding) -> bool:
    return binding.matches is not None and sum(map(len, binding.matches())) * _TIGHT < binding.reader.space.size


def term_keyer(source: Source, binding: Binding, accepts: Accepts | None = None, *, mapped: bool = False) -> Keyer:
    if source.type is None:
        return NoKeys()
    if source.terms is not None:
        keyer = CodeKeyer(source, _every_term(source, source.terms), binding)
        keyer.engine = "map" if mapped else keyer.engine
        return restricted(keyer, accepts)
    if source.type.kind == "keyword":
        return InternedKeyer(source, accepts)
    extent = source.extent() if np.dtype(source.dtype).kind != "f" else None
    if extent is not None and extent.high - extent.low < max(_SMALL_RANGE, binding.reader.space.size // 64):
        return restricted(OffsetKeyer(source, extent.low, extent.high, binding), accepts)
    column = source.column
    if mapped or column is None or not _is_worth_numbering(column, binding):
        return RawKeyer(source, accepts)
    return restricted(NumberKeyer(column, binding), accepts)


def _is_worth_numbering(column: Column, binding: Binding) -> bool:
    size = len(column.values)
    if size < _WORTH_NUMBERING or column.structures.peek("numbered") is not None:
        return size >= _WORTH_NUMBERING
    if not column.reused and (
        2 * size * BYTES_PER_VALUE > binding.search.breaker.free or not has_many_values(column.values)
    ):
        return False
    return not _is_tight(binding)


def compact_keyer(column: Column, binding: Binding) -> Keyer:
    """A dense keyer whose labels are few beyond the values that occur."""
    keyer = term_keyer(ColumnSource(column, binding.reader), binding)
    if isinstance(keyer, OffsetKeyer):
        return restricted(keyer, lambda labels: keyer.counted(Docs(0, len(column.values)))[1:] > 0)
    return NumberKeyer(column, binding) if keyer.labels is None else keyer


def _every_term(source: Source, terms: Terms) -> Values:
    assert source.type is not None
    if "codes" not in terms.derived:
        terms.derived["codes"] = np.arange(1, len(terms) + 1, dtype=code_dtype(len(terms)))
    return Values(source.type, terms.derived["codes"], terms)


class _CountedKeyer(ValueKeyer):
    """Keeps the term frequencies of whole segments with their column, where they are much smaller than those."""

    labels: Values

    def __init__(self, source: Source, labels: Values, binding: Binding) -> None:
        super().__init__(source)
        self.labels, self._workers = labels, binding.reader.workers
        column = source.column
        self._indexed = column if column is not None and column.reused and binding.reader.shortcuts else None

    def looks_up(self, docs: Docs) -> bool:
        return self._indexed is not None and 2 * len(self.labels) <= len(docs) and self._indexed.is_segment(docs)

    def frequencies(self, docs: Docs) -> Array | None:
        if self._indexed is None or not self.looks_up(docs):
            return None
        return self._indexed.structures.get(("frequencies", docs.start, docs.stop), lambda: self.counted(docs))

    def counted(self, docs: Docs) -> Array:
        """The frequencies in a stretch of any length, by a scan."""
        steps = [
            Docs(start, min(start + SEGMENT_SIZE, docs.stop)) for start in range(docs.start, docs.stop, SEGMENT_SIZE)
        ]
        return functools.reduce(
            np.add, self._workers.map(self._count, self._workers.share(steps, len(docs)), len(docs))
        )

    def _count(self, steps: Sequence[Docs]) -> Array:
        counter = Counter(_index_memory(), CardinalityUpperBound(len(self.labels)))
        for docs in steps:
            self._workers.check()
            for block, keys in self.assign(Block.top(docs, docs)):
                counter.count(block.owned_by(keys, len(self.labels)))
        return counter.table[:, 0]


class CodeKeyer(_CountedKeyer):
    """A column's own codes, which are the shard's global ordinals."""

    engine = "global_ordinals"

    def keys(self, values: Values) -> Array:
        return values.data

    def _is_distinct(self) -> bool:
        return self.source.column is not None and self.labels.type.kind in ("keyword", "ip")


class OffsetKeyer(_CountedKeyer):
    """Integers in a small range, less the least of them."""

    engine = "small_range"

    def __init__(self, source: Source, low: int, high: int, binding: Binding) -> None:
        assert source.type is not None
        dtype = np.uint64 if source.dtype == np.uint64 else np.int64
        self._low = dtype(low)
        super().__init__(source, Values(source.type, self._low + np.arange(high - low + 1, dtype=dtype)), binding)

    def keys(self, values: Values) -> Array:
        out = np.empty(len(values), code_dtype(len(self.labels)))
        offset_bins(values.data, self._low, out)
        return out


class InternedKeyer(ValueKeyer):
    """Strings whose dictionary changes from batch to batch, as a script's may. A table numbers them for all slices."""

    engine = "map"

    def __init__(self, source: Source, accepts: Accepts | None) -> None:
        super().__init__(source)
        self._accepts, self._table, self._lock = accepts, StringTable(binary=False), threading.Lock()
        self._latest: tuple[Terms | None, Array] = (None, np.empty(0))

    def keyed(self, batch: Batch) -> tuple[Batch, Array]:
        batch = batch._replace(values=Values(KEYWORD, self._interned(batch.values)))
        batch = batch.where(batch.values.data != 0)
        return batch, batch.values.data

    def label(self, keys: Array) -> Values:
        with self._lock:
            recoding, terms = self._table.sorted()
        return Values(KEYWORD, recoding[keys], terms)

    def keys_of(self, labels: Values) -> tuple[Array, Array]:
        keys = self._interned(labels) if len(labels) else np.empty(0, np.uint32)
        return keys, keys != 0

    def _interned(self, values: Values) -> Array:
        terms, table = self._latest
        if values.terms is not terms:
            assert values.terms is not None
            with self._lock:
                codes = self._table.add(values.terms.array)
            if self._accepts is not None:
                codes *= self._accepts(_every_term(self.source, values.terms))
            table = np.insert(codes, 0, 0)
            self._latest = values.terms, table
        return take(table, values.data)


def _index_memory() -> Memory:
    """Index structures belong to the data, not to the search that happens to build them."""
    return Memory(Breaker(2**62))


class NumberKeyer(Keyer):
    """Numbers by their global ordinals."""

    engine = "global_ordinals"
    labels: Values

    def __init__(self, column: Column, binding: Binding) -> None:
        memory = _index_memory() if column.reused else Memory(binding.search.breaker)
        self._column, self._binding = column, binding
        self._numbering = column.structures.get("numbered", lambda: Numbering(column, binding.reader.workers, memory))
        self.type, self.labels, self.multiplies = column.type, self._numbering.labels, column.offsets is not None

    @functools.cached_property
    def _codes(self) -> Keyer:
        reader = self._binding.reader
        return CodeKeyer(ColumnSource(self._numbering.codes(reader.workers), reader), self.labels, self._binding)

    def looks_up(self, docs: Docs) -> bool:
        return (
            self._binding.reader.shortcuts and len(docs) == len(self._column.values) and self._column.is_segment(docs)
        )

    def frequencies(self, docs: Docs) -> Array | None:
        return self._numbering.frequencies if self.looks_up(docs) else self._codes.frequencies(docs)

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        return self._codes.assign(block)
