"""The bounded queue behind `composite`: only keys between `after` and the page's last so far are collected."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.docs import SEGMENT_SIZE, positions_of, take
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals, Runs, spelled_out
from jitagg.tree.bucket_collector import BucketCollector
from jitagg.tree.collector import Collector
from jitagg.tree.contents import Contents
from jitagg.tree.keyers import Keyer
from jitagg.tree.sources import Source
from jitagg.tree.state import BUCKETS, State

if TYPE_CHECKING:
    from jitagg.tree.bucket.composite import Composite

_FIRST_STEP = 16_384  # documents: a ceiling from a few spares most of the work on the rest
_SHORTEST_STEP = 256
_BYTES_PER_LEVEL = 256  # what a step may take for each document, should each make a bucket

Key = list[Any]
"""A label for each level, as a Python value; None for the value of a missing bucket."""


class Level(NamedTuple):
    keyer: Keyer
    descending: bool


class Presence(Keyer):
    """Label 0 or 1, whichever puts the documents with no value on the side asked for."""

    engine = "presence"

    def __init__(self, source: Source, missing_first: bool) -> None:
        self._source, self._missing_first = source, missing_first
        self.labels = Values(LONG, np.arange(2))

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        yield block, (self._source.lacking(block) != self._missing_first).view(np.uint8) + np.uint8(1)

    def is_missing(self, labels: Array) -> Array:
        return labels != self._missing_first


class WithMissing(Keyer):
    """A keyer that also gives key 1 to the documents with no value. The `Presence` before it tells them apart."""

    def __init__(self, inner: Keyer, source: Source) -> None:
        self._inner, self._source, self.engine, self.type = inner, source, inner.engine, inner.type
        self.labels = inner.labels if inner.labels is None or len(inner.labels) else Values(LONG, np.zeros(1, np.int64))

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        yield from self._inner.assign(block)
        if len(lacking := block.where(self._source.lacking(block))):
            yield lacking, np.zeros(len(lacking), np.int64) if self.labels is None else Runs.constant(len(lacking))

    def label(self, keys: Array) -> Values:
        return self._inner.label(keys) if self.labels is None else super().label(keys)


class PageQueue(Collector):
    """Collects in steps. Once it has twice a page of buckets, it keeps the first page, and lowers the ceiling."""

    def __init__(
        self,
        node: Composite,
        levels: list[Level],
        after: Key | None,
        contents: Callable[[Memory], Contents],
        memory: Memory,
        slices: int,
    ) -> None:
        self._node, self._levels, self._contents, self._memory = node, levels, contents, memory
        self._floor = [] if after is None else [_Bound(after, levels, is_ceiling=False)]
        affordable = memory.breaker.limit // (_BYTES_PER_LEVEL * max(len(levels), 2) * max(slices, 2))
        self._longest_step = max(_SHORTEST_STEP, min(SEGMENT_SIZE, affordable))
        self._step = min(max(_FIRST_STEP, 4 * node.size), self._longest_step)
        self._most_buckets = max(2 * node.size, self._step // 4)
        # `reverse_nested` remembers the parents that it has met in a segment, and a new batch would count them again.
        self._splits_segments = not any(below.kind == "reverse_nested" for below in node.walk())
        self._segment = -1
        self._page: State | None = None
        self._batch = self._new_batch(None)
        self.engine = f"queue of {self._batch.engine}"

    def collect(self, block: Block) -> None:
        done = 0
        while done < len(block):
            may_renew = self._splits_segments or self._segment != block.segment.start
            if may_renew and self._batch.count > self._most_buckets:
                rows = self._keep_first_page().tables[BUCKETS]
                self._batch = self._new_batch(
                    [label_at(key, -1) for key in rows.keys] if len(rows) == self._node.size else None
                )
            self._segment = block.segment.start
            self._batch.collect(block.between(done, done + self._step))
            done, self._step = done + self._step, min(8 * self._step, self._longest_step)

    def partial(self, size: int) -> State:
        return self._keep_first_page()

    def _new_batch(self, ceiling: Key | None) -> _Bounded:
        memory = Memory(self._memory.breaker)
        bounds = self._floor if ceiling is None else [*self._floor, _Bound(ceiling, self._levels, is_ceiling=True)]
        return _Bounded(self._levels, bounds, self._contents(memory), memory)

    def _keep_first_page(self) -> State:
        state, earlier = self._node.first_page(self._batch.partial(1)), self._page
        self._page = (
            state if earlier is None else self._node.merge([earlier, state], [None, None], 1, self._memory.breaker)
        )
        self._memory.charge(self._page.nbytes - self._memory.used)
        return self._page


class _Bound:
    """A key that the page's keys follow, or else one that they do not pass."""

    def __init__(self, key: Key, levels: list[Level], *, is_ceiling: bool) -> None:
        self._key, self._levels, self._is_ceiling = key, levels, is_ceiling
        self._dense_ends = [
            None if label is None or level.keyer.labels is None else _dense_neighbours(level.keyer.labels, label)
            for label, level in zip(key, levels, strict=True)
        ]

    def admits(self, depth: int, keys: Array) -> Array:
        """Which of a level's keys may yet be in the page, if they have tied with this one so far."""
        may_tie = self._is_ceiling or depth + 1 < len(self._key)
        if self._key[depth] is None:
            return np.full(len(keys), may_tie)
        keys, floor, ceiling = self._comparable(depth, keys)
        if self._is_ceiling != self._levels[depth].descending:
            return keys <= floor if may_tie else keys < ceiling
        return keys >= ceiling if may_tie else keys > floor

    def ties(self, depth: int, keys: Array) -> Array | bool:
        if self._key[depth] is None:
            return True
        keys, floor, ceiling = self._comparable(depth, keys)
        return floor == ceiling and keys == floor

    def _comparable(self, depth: int, keys: Array) -> tuple[Array, Any, Any]:
        if (ends := self._dense_ends[depth]) is not None:
            return keys, *ends
        values = self._levels[depth].keyer.label(keys)
        return values.data, *neighbours(values, self._key[depth])


class _Bounded(BucketCollector):
    """Compares keys a level at a time. Only documents whose ordinal is that of a bound's prefix still tie with it."""

    def __init__(self, levels: list[Level], bounds: list[_Bound], contents: Contents, memory: Memory) -> None:
        super().__init__([level.keyer for level in levels], [False] * len(levels), contents, memory, {})
        self._bounds = bounds

    @property
    def count(self) -> int:
        return self._levels[-1].count

    def _assign(self, block: Block, depth: int, tied: list[tuple[_Bound, int]] | None = None) -> Iterator[Block]:
        keyer, level = self._keyers[depth], self._levels[depth]
        tied = [(bound, 1) for bound in self._bounds] if tied is None else tied
        for part, ordinals in keyer.assign(block):
            keys = spelled_out(ordinals)
            kept = np.ones(len(keys), bool) if keyer.labels is None else keys != 0
            for bound, owner in tied:
                kept &= bound.admits(depth, keys) | (part.ords != owner) if depth else bound.admits(depth, keys)
            positions = positions_of(kept)
            if not len(positions):
                continue
            part, keys = part.at(positions), take(keys, positions)
            keyed = part.owned_by(level.assign(part, keys), level.count)
            if depth + 1 == len(self._levels):
                yield keyed
                continue
            ties = [(bound, bound.ties(depth, keys) & (part.ords == owner)) for bound, owner in tied]
            still = [(bound, int(keyed.ords[first])) for bound, tie in ties if tie[first := tie.argmax()]]
            yield from self._assign(keyed, depth + 1, still)

    def partial(self, size: int) -> State:
        state = super().partial(size)
        blank_missing(self._keyers, state.tables[BUCKETS].keys)
        return state


def blank_missing(keyers: list[Keyer], keys: list[Values]) -> None:
    """The value of a missing bucket becomes none, so that it is the same in every shard."""
    for depth, keyer in enumerate(keyers):
        if isinstance(keyer, Presence):
            missing, values = keyer.is_missing(keys[depth].data), keys[depth + 1]
            keys[depth + 1] = Values(values.type, np.where(missing, 0, values.data), values.terms, ~missing)


def label_at(labels: Values, row: int) -> Any:
    if labels.valid is not None and not labels.valid[row]:
        return None
    return labels.data[row].item() if labels.terms is None else labels.terms.array[int(labels.data[row]) - 1].as_py()


def _dense_neighbours(labels: Values, label: Any) -> tuple[int, int]:
    """As `neighbours`, among the dense keys of some labels."""
    floor, ceiling = neighbours(labels, label)
    return bisect.bisect_right(labels.data, floor), bisect.bisect_left(labels.data, ceiling) + 1


def neighbours(values: Values, label: Any) -> tuple[Any, Any]:
    """The nearest that `values.data` could hold at or below a label, and at or above it."""
    if values.terms is not None:
        return values.terms.count_below(label, inclusive=True), values.terms.count_below(label) + 1
    if isinstance(label, str | bytes):  # against the stand-in for a field with no values
        return 0, 0
    return (
        (label, label)
        if values.data.dtype.kind == "f" or not math.isfinite(label)
        else (math.floor(label), math.ceil(label))
    )
