"""Values sources: a field or a script, with `missing` applied and lists expanded."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.script import BoundScript
from jitagg.segments.column import Column, Extent
from jitagg.segments.docs import positions_of, take
from jitagg.segments.formats import format_values
from jitagg.segments.reader import Reader
from jitagg.segments.strings import encode_strings
from jitagg.segments.terms import Terms
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.block import Block

Mode = Literal["min", "max", "sum", "avg", "median", "only"]


class Batch(NamedTuple):
    """Values of a block's documents, some of which may be marked as missing."""

    values: Values
    positions: Array | None = None
    """Each value's document, as an ascending position in the block; None if there is an entry per document."""
    repeats: bool = False
    """Whether a position may come more than once."""

    def where(self, mask: Array | None) -> Batch:
        if mask is None or len(kept := positions_of(mask)) == len(mask):
            return self
        values = Values(self.values.type, take(self.values.data, kept), self.values.terms)
        return Batch(values, kept if self.positions is None else take(self.positions, kept), self.repeats)


class Source:
    """One shard's values for an aggregation. This base has none: it is an unmapped field. Sources are thread-safe."""

    type: FieldType | None = None
    column: Column | None = None
    """Set if the values are just a column's."""
    terms: Terms | None = None
    """Set if every batch has this dictionary."""
    dtype: Any = np.int64
    """The dtype of every batch of numbers."""
    is_complete = False
    """Whether every batch is known to have a value for each entry, NaN aside."""
    multiplies = False
    """Whether it reads a multi-valued field."""

    def batches(self, block: Block) -> Iterator[Batch]:
        return iter(())

    def extent(self) -> Extent | None:
        """Bounds on the shard's values, if they can be had without running a script."""
        return None

    def read(self, block: Block) -> Iterator[tuple[Block, Values]]:
        """Every value beside its document and owner. A missing double may remain as NaN, which kernels skip."""
        for batch in self.batches(block):
            if not self.is_complete and batch.values.data.dtype.kind != "f":
                batch = batch.where(batch.values.present())
            if len(batch.values):
                yield block.at(batch.positions), batch.values

    def lacking(self, block: Block) -> Array:
        """A mask of the documents that have no value."""
        lacking = np.ones(len(block), bool)
        for values, positions, _ in self.batches(block):
            present = values.present()
            if positions is None:
                return ~lacking if present is None else ~present
            lacking[positions if present is None else positions[present]] = False
        return lacking

    def per_document(self, block: Block, mode: Mode) -> Array:
        """One double for each document, NaN if it has none. `only` refuses a document with several."""
        out = None
        for batch in self.batches(block):
            if batch.positions is None:
                return batch.values.doubles()
            batch = batch.where(batch.values.present())
            out = np.full(len(block), np.nan) if out is None else out
            if batch.positions is not None and len(batch.positions):
                starts = np.flatnonzero(np.diff(batch.positions, prepend=-1))
                out[batch.positions[starts]] = _reduce_lists(batch.values.doubles(), starts, mode)
        return np.full(len(block), np.nan) if out is None else out


def _reduce_lists(values: Array, starts: Array, mode: Mode) -> Array:
    lengths = np.diff(starts, append=len(values))
    if mode == "only" and len(starts) < len(values):
        raise JitaggError("a document has several values where one is needed; combine them with a script")
    if mode == "median":
        values = values[np.lexsort([values, starts.repeat(lengths)])]
        return (values[starts + (lengths - 1) // 2] + values[starts + lengths // 2]) / 2
    reduced = {"min": np.minimum, "max": np.maximum}.get(mode, np.add).reduceat(values, starts)
    return reduced / lengths if mode == "avg" else reduced


class ColumnSource(Source):
    column: Column

    def __init__(self, column: Column, reader: Reader) -> None:
        self.type, self.column, self.terms, self.dtype = column.type, column, column.terms, column.values.data.dtype
        self._workers, self.multiplies = reader.workers, column.offsets is not None

    @property
    def is_complete(self) -> bool:  # type: ignore[override]
        if self.column.offsets is not None:
            return True
        if self.terms is not None:
            return self.extent().complete
        return self.column.values.valid is None and self.dtype.kind != "c"

    def batches(self, block: Block) -> Iterator[Batch]:
        if not self.multiplies:
            yield Batch(self.column.read(block.docs))
            return
        owned = block.owned_positions()  # the lists of the others could be most of the work
        for values, positions in self.column.read_all(block.at(owned).docs):
            self._workers.check()
            yield Batch(values, _through(owned, positions), repeats=True)

    def extent(self) -> Extent:
        return self.column.extent(self._workers)


class ScriptSource(Source):
    """A script's results as `type`: one run per document, or one per value of `inner`."""

    type: FieldType

    def __init__(self, script: BoundScript, type: FieldType, inner: Source | None) -> None:
        self.type, self._script, self._inner = type, script, inner
        self.multiplies = inner is not None and inner.multiplies
        self.dtype = np.float64 if type.kind == "double" else np.int64

    def batches(self, block: Block) -> Iterator[Batch]:
        owned = block.owned_positions()
        block = block.at(owned)
        if not len(block):
            return
        if self._inner is None:
            values, positions = self._script.evaluate(block.docs)
            yield Batch(self._converted(values), _through(owned, positions), positions is not None)
            return
        for batch in self._inner.batches(block):
            batch = batch.where(batch.values.present())
            if len(batch.values):
                values, positions = self._script.evaluate(block.at(batch.positions).docs, batch.values)
                repeats = batch.repeats or positions is not None
                yield Batch(self._converted(values), _through(owned, _through(batch.positions, positions)), repeats)

    def _converted(self, values: Values) -> Values:
        kind = self.type.kind
        if kind == "keyword":
            return values if values.type.kind == kind else _as_strings(values, self.type)
        if kind == "double":
            return Values(self.type, values.doubles())
        if values.data.dtype.kind == "f" or values.type.ticks_per_ms != self.type.ticks_per_ms:
            doubles = values.doubles()
            return Values(
                self.type, np.nan_to_num(doubles).clip(-9.2e18, 9.2e18).astype(np.int64), None, ~np.isnan(doubles)
            )
        return Values(self.type, values.data.astype(np.int64, copy=False), None, values.valid)


def _through(outer: Array | None, inner: Array | None) -> Array | None:
    return inner if outer is None else outer if inner is None else take(outer, inner)


def _as_strings(values: Values, type: FieldType) -> Values:
    """Format each distinct value once."""
    distinct = pa.array(values.data).dictionary_encode()
    text = format_values(Values(values.type, distinct.dictionary.to_numpy(), values.terms))
    codes, terms = encode_strings(text)
    codes, present = codes[distinct.indices.to_numpy()], values.present()
    return Values(type, codes if present is None else codes * present, terms)


class FilledSource(Source):
    """`inner`, with a stand-in for each document that has no value."""

    type: FieldType
    is_complete = True

    def __init__(self, inner: Source, type: FieldType, filler: Any) -> None:
        self._inner, self._filler, self.multiplies = inner, filler, inner.multiplies
        self._recodings: dict[Terms | None, tuple[Array, Terms]] = {}
        if type.is_time and isinstance(filler, Fraction):
            self._filler = filler = int(filler)
        self.type = DOUBLE if type.kind == "long" and not isinstance(filler, int) else type
        if isinstance(filler, str | bytes):
            self.terms = self._recoding(inner.terms)[1] if inner.terms is not None or inner.type is None else None
        elif isinstance(filler, int):
            self.dtype = np.uint64 if inner.dtype == np.uint64 or filler >= 2**63 else np.int64
            if not np.iinfo(self.dtype).min <= filler <= np.iinfo(self.dtype).max:
                raise JitaggError(f"the [missing] value {filler} is out of the field's range")
        else:
            self.dtype = np.complex128 if type.kind == "geo_point" else np.float64

    def batches(self, block: Block) -> Iterator[Batch]:
        lacking = np.ones(len(block), bool)
        for values, positions, repeats in self._inner.batches(block):
            if positions is None:
                yield Batch(self._filled(values))
                return
            batch = Batch(values, positions, repeats).where(values.present())
            lacking[batch.positions] = False
            yield batch._replace(values=self._filled(batch.values))
        if len(positions := positions_of(lacking)):
            if isinstance(self._filler, str | bytes):
                table, terms = self._recoding(self._inner.terms)
                yield Batch(Values(self.type, np.full(len(positions), table[0]), terms), positions)
            else:
                yield Batch(Values(self.type, np.full(len(positions), self._filler, self.dtype)), positions)

    def extent(self) -> Extent | None:
        inner = self._inner.extent()
        if self.terms is not None or (inner is None and self._inner.type is not None):
            return None
        bounds = [self._filler] if inner is None or inner.low > inner.high else [self._filler, inner.low, inner.high]
        return Extent(min(bounds), max(bounds), complete=True, ascending=False)

    def _filled(self, values: Values) -> Values:
        if values.terms is not None:
            table, terms = self._recoding(values.terms)
            return Values(self.type, take(table, values.data), terms)
        data, present = values.data.astype(self.dtype, copy=False), values.present()
        return Values(self.type, data if present is None else np.where(present, data, self.dtype(self._filler)))

    def _recoding(self, terms: Terms | None) -> tuple[Array, Terms]:
        """The new code for each old one, 0 included, and the terms with the stand-in among them."""
        recoding = self._recodings.get(terms)
        if recoding is None:
            filler = pa.array([self._filler], pa.large_string() if isinstance(self._filler, str) else pa.large_binary())
            recoding = (np.ones(1, np.uint8), Terms(filler)) if terms is None else terms.including(filler)
            self._recodings = {terms: recoding}
        return recoding
