"""The `nested` and `reverse_nested` aggregations."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Options
from jitagg.kernels.jit import Array
from jitagg.kernels.parents import BITS, mark_first_meetings
from jitagg.segments.docs import Docs, positions_of, take
from jitagg.segments.field import Space
from jitagg.tree.aggregation import register
from jitagg.tree.block import Block, Runs, spelled_out
from jitagg.tree.context import Binding
from jitagg.tree.ordinals import HashedOrdinals
from jitagg.tree.single_bucket import Selector, SingleBucket


class NestedOptions(Options):
    path: str


class ReverseNestedOptions(Options):
    path: str = ""


class _Join(SingleBucket):
    """Its bucket holds documents of another space than its owner's."""

    def fields(self) -> set[str] | None:
        return {self.options.path} - {""}

    def moved(self, binding: Binding) -> Binding:
        """The children's binding. A path that the shard lacks is a space with no documents."""
        reader, path = binding.reader, self.options.path
        inner = binding.below(binding.bound, binding.known)
        inner.reader = reader.within(path) or replace(reader, space=Space(0, reader.space.segment_size, path))
        inner.matches = None
        return inner


@register("nested", NestedOptions)
class Nested(_Join):
    """One bucket, of the objects that its owner's documents hold at `path`."""

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        inner, outer = self.moved(binding), binding.reader.space
        if not self.options.path or (outer.path and not self.options.path.startswith(f"{outer.path}.")):
            raise JitaggError(f"[{self.options.path}] is not nested inside [{outer.path}]; leave with [reverse_nested]")
        steps = steps_between(outer, inner.reader.space)
        return inner, lambda: lambda block: _descended(block, steps) if steps else ()


@register("reverse_nested", ReverseNestedOptions)
class ReverseNested(_Join):
    """One bucket, of the documents at the top, or at `path`, that hold its owner's nested objects."""

    def check(self) -> None:
        if not any(isinstance(node, Nested) for node in self.ancestors()):
            raise JitaggError("[reverse_nested] must lie inside a [nested] aggregation")

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        outer, inner, path = self.moved(binding), binding.reader.space, self.options.path
        target = outer.reader.space
        if path and outer.reader.knows(path) and not f"{inner.path}.".startswith(f"{path}."):
            raise JitaggError(f"[{path}] does not hold the nested path [{inner.path}]")
        steps, above = steps_between(target, inner), steps_between(binding.reader.shard.root, target)
        if not steps:
            return outer, lambda: lambda block: [block] if target is inner else ()
        return outer, lambda: _Parents(above, steps, binding.search.breaker)


def steps_between(outer: Space, inner: Space) -> list[Array]:
    """The offsets that lead from one space down to another; none if there is no such way."""
    steps: list[Array] = []
    while inner is not outer:
        if inner.parent is None or inner.offsets is None:
            return []
        steps.insert(0, inner.offsets)
        inner = inner.parent
    return steps


def _descended(block: Block, steps: list[Array]) -> Iterator[Block]:
    block = block.owned()
    for children, positions in block.docs.expand(steps[0]) if len(block) else ():
        inner = block.at(positions, children)
        yield from _descended(inner, steps[1:]) if steps[1:] else [inner]


class _Parents:
    """A slice's selector. One parent's children may come in many blocks, so it remembers the whole segment."""

    def __init__(self, above: list[Array], steps: list[Array], breaker: Breaker) -> None:
        self._above, self._steps, self._breaker = above, steps, breaker
        self._segment = -1

    def __call__(self, block: Block) -> list[Block]:
        if block.segment.start != self._segment:
            self._enter(block.segment)
        docs, start = block.docs, self._first_child
        parents = Docs(docs.start - start, docs.stop - start, docs.picks).take(self._parent_of)
        first = np.empty(len(block), bool)
        mark_first_meetings(block.ords, parents, self._met, first)
        if block.owner_count > BITS and len(rest := positions_of(block.ords > BITS)):
            known = self._pairs.count
            pairs = self._pairs.find(take(block.ords, rest).astype(np.uint32), take(parents, rest).astype(np.int64))
            first[rest] = np.diff(np.maximum.accumulate(np.maximum(pairs, known)), prepend=known) > 0
        positions = positions_of(first)
        return [block.at(positions, Docs(self._start, self._stop, take(parents, positions)))]

    def _enter(self, segment: Docs) -> None:
        self._segment, self._start, self._stop = segment.start, segment.start, segment.stop
        for offsets in self._above:
            self._start, self._stop = int(offsets[self._start]), int(offsets[self._stop])
        bounds = self._steps[0][self._start : self._stop + 1]
        for offsets in self._steps[1:]:
            bounds = offsets[bounds]
        self._first_child, count = int(bounds[0]), self._stop - self._start
        self._memory = Memory(self._breaker)
        self._memory.charge(4 * int(bounds[-1] - bounds[0]))
        self._parent_of = spelled_out(Runs(bounds[1:] - bounds[0], np.arange(count, dtype=np.uint32)))
        self._met, self._pairs = self._memory.full(count, np.uint64), HashedOrdinals(self._memory)
