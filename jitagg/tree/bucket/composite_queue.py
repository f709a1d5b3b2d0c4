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

_FIRST_STEP = 4096  # documents: a ceiling from a few spares most of the work on the rest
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
        self._node, self._levels, self._after, self._contents, self._memory = node, levels, after, contents, memory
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
            done, self._step = done + self._step, min(4 * self._step, self._longest_step)

    def partial(self, size: int) -> State:
        return self._keep_first_page()

    def _new_batch(self, ceiling: Key | None) -> _Bounded:
        memory = Memory(self._memory.breaker)
        return _Bounded(self._levels, self._after, ceiling, self._contents(memory), memory)

    def _keep_first_page(self) -> State:
        state, earlier = self._node.first_page(self._batch.partial(1)), self._page
        self._page = (
            state if earlier is None else self._node.merge([earlier, state], [None, None], 1, self._memory.breaker)
        )
        self._memory.charge(self._page.nbytes - self._memory.used)
        return self._page


class _Bounded(BucketCollector):
    """Compares keys a level at a time. Only documents whose ordinal is that of a bound's prefix still tie with it."""

    def __init__(
        self, levels: list[Level], after: Key | None, ceiling: Key | None, contents: Contents, memory: Memory
    ) -> None:
        super().__init__([level.keyer for level in levels], [False] * len(levels), contents, memory, {})
        self._descending, self._bounds = [level.descending for level in levels], (after, ceiling)

    @property
    def count(self) -> int:
        return self._levels[-1].count

    def _assign(self, block: Block, depth: int, tied: tuple[int, ...] = (1, 1)) -> Iterator[Block]:
        keyer, level, is_last = self._keyers[depth], self._levels[depth], depth + 1 == len(self._levels)
        for part, ordinals in keyer.assign(block):
            keys = spelled_out(ordinals)
            kept = np.ones(len(keys), bool) if keyer.labels is None else keys != 0
            ties: list[Array | None] = []
            for is_ceiling, (bound, owner) in enumerate(zip(self._bounds, tied, strict=True)):
                if bound is None or not owner:
                    ties.append(None)
                    continue
                beyond, equal = _compared(keyer, keys, bound[depth], above=bool(is_ceiling) != self._descending[depth])
                beyond = beyond | equal if is_last and not is_ceiling else beyond
                bound_applies = True if depth == 0 else part.ords == owner
                kept &= ~(beyond & bound_applies) if depth else ~beyond
                ties.append(equal & bound_applies if depth else equal)
            positions = positions_of(kept)
            if not len(positions):
                continue
            part = part.at(positions)
            ords = level.assign(part, take(keys, positions))
            keyed = part.owned_by(ords, level.count)
            if is_last:
                yield keyed
            else:
                still = tuple(
                    0 if tie is None else int((spelled_out(ords) * take(tie, positions)).max()) for tie in ties
                )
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


def _compared(keyer: Keyer, keys: Array, label: Any, *, above: bool) -> tuple[Array, Array]:
    """Which keys lie strictly above a label, or else below it, and which are equal to it."""
    if label is None:
        return np.zeros(len(keys), bool), np.ones(len(keys), bool)
    if keyer.labels is None:
        values = keyer.label(keys)
        keys, (floor, ceiling) = values.data, neighbours(values, label)
    else:
        floor, ceiling = neighbours(keyer.labels, label)
        ceiling = bisect.bisect_left(keyer.labels.data, ceiling) + 1
        floor = bisect.bisect_right(keyer.labels.data, floor)
    return keys > floor if above else keys < ceiling, keys == floor if floor == ceiling else np.zeros(len(keys), bool)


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
