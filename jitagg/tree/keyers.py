"""Keyers turn documents into keys, the first step of every multi-bucket aggregation."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.kernels.lists import mark_distinct
from jitagg.segments.docs import Docs, positions_of, take
from jitagg.segments.terms import code_dtype
from jitagg.segments.types import LONG, FieldType
from jitagg.segments.unify import concatenate, key_bits
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals, looked_up
from jitagg.tree.sources import Batch, Source

Accepts = Callable[[Values], Array]
"""Says which labels may become buckets."""


class Keyer:
    """Thread-safe. A dense keyer has `labels`, and its keys count from 1, with 0 for none. Others are any 64 bits."""

    engine = "keys"
    type: FieldType | None = None
    """The type of the values that it reads."""
    labels: Values | None = None
    """What each dense key stands for, in ascending order."""
    multiplies = False
    """Whether it reads a multi-valued field."""

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        """Blocks with a key for each entry. An entry comes once with each of its distinct keys."""
        raise NotImplementedError

    def label(self, keys: Array) -> Values:
        assert self.labels is not None
        return self.labels.take(keys.astype(np.int64) - 1)

    def keys_of(self, labels: Values) -> tuple[Array, Array]:
        """The keys for labels that may come from other shards, and which of them can occur here."""
        assert self.labels is not None
        width = len(self.labels)
        both = concatenate([self.labels, labels]).data
        places = both[:width].searchsorted(both[width:])
        found = (places < width) & (both[places.clip(max=len(both) - 1)] == both[width:])
        return ((places + 1) * found).astype(np.uint32), found

    def frequencies(self, docs: Docs) -> Array | None:
        """How many of the documents have each dense key, 0 included, if that can be looked up."""
        return None

    def looks_up(self, docs: Docs) -> bool:
        """Whether a stretch of many segments can be counted in one step, by `frequencies` or as runs."""
        return False


class NoKeys(Keyer):
    """For a field with no values."""

    engine = "unmapped"

    def __init__(self, type: FieldType | None = None) -> None:
        self.type, self.labels = type, Values(LONG, np.empty(0, np.int64))

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        return iter(())


class ValueKeyer(Keyer):
    """Keys that depend on one value each."""

    def __init__(self, source: Source) -> None:
        self.source, self.type = source, source.type
        self.multiplies = source.multiplies

    def keys(self, values: Values) -> Array:
        """A key for each entry, whether it has a value or not."""
        raise NotImplementedError

    def keyed(self, batch: Batch) -> tuple[Batch, Array]:
        """The entries that may have a key, and the keys."""
        keys, valid = self.keys(batch.values), batch.values.valid
        return batch, keys if valid is None else keys * valid

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        for whole in self.source.batches(block):
            batch, keys = self.keyed(whole)
            positions = batch.positions
            if batch.repeats and positions is not None and not self._is_distinct():
                keys, distinct = keys.copy(), np.empty(len(keys), np.bool_)
                mark_distinct(positions, keys, distinct)
                firsts = positions_of(distinct)
                keys, positions = take(keys, firsts), take(positions, firsts)
            if len(keys):
                yield block.at(positions), keys

    def _is_distinct(self) -> bool:
        """Whether one document's keys are known to differ."""
        return False


class RawKeyer(ValueKeyer):
    """Numbers as their own keys, after `transform` if one is given. It may turn a double into NaN, for no key."""

    engine = "map"

    def __init__(
        self, source: Source, accepts: Accepts | None = None, transform: Callable[[Values], Values] | None = None
    ) -> None:
        super().__init__(source)
        assert source.type is not None
        self._accepts, self._transform = accepts, transform or (lambda values: values)
        self._sample = self._transform(Values(source.type, np.empty(0, source.dtype)))

    def keyed(self, batch: Batch) -> tuple[Batch, Array]:
        batch = batch.where(batch.values.present())
        batch = batch._replace(values=self._transform(batch.values))
        if self._accepts is not None:
            batch = batch.where(self._accepts(batch.values))
        return batch, key_bits(batch.values)

    def label(self, keys: Array) -> Values:
        dtype = self._sample.data.dtype
        return Values(self._sample.type, keys.view(dtype) if dtype.itemsize == 8 else keys)

    def keys_of(self, labels: Values) -> tuple[Array, Array]:
        own = self.label(np.empty(0, np.int64))
        factor = max(1, labels.type.ticks_per_ms // own.type.ticks_per_ms)
        with np.errstate(invalid="ignore"):
            data = (labels.data // factor if factor > 1 else labels.data).astype(own.data.dtype)
        return key_bits(Values(own.type, data)), data * factor == labels.data


class Restricted(Keyer):
    """A dense keyer with only the labels that a mask keeps, numbered anew."""

    def __init__(self, inner: Keyer, kept: Array) -> None:
        assert inner.labels is not None
        self._inner, self.engine, self.type, self.multiplies = inner, inner.engine, inner.type, inner.multiplies
        places = np.flatnonzero(kept)
        self.labels = inner.labels.take(places)
        self._recoding = np.zeros(len(kept) + 1, code_dtype(len(places)))
        self._recoding[places + 1] = np.arange(1, len(places) + 1)

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        return ((part, looked_up(self._recoding, keys)) for part, keys in self._inner.assign(block))


def restricted(keyer: Keyer, accepts: Accepts | None) -> Keyer:
    return keyer if accepts is None or not keyer.labels else Restricted(keyer, accepts(keyer.labels))
