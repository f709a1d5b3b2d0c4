"""One round of collection: each shard's segments are dealt into slices, which threads collect."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from jitagg.common.errors import located
from jitagg.common.memory import Memory
from jitagg.query import ALL
from jitagg.search.request import Request
from jitagg.search.star_tree.rules import read_from
from jitagg.search.star_tree.table import Declined
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.tree.block import Block
from jitagg.tree.cells import Cells
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Round, Search, Stretch
from jitagg.tree.profile import Profile
from jitagg.tree.state import State


class ShardSearch:
    """A request bound to one shard, for all its rounds. `threads` is the shard's share of them."""

    def __init__(self, request: Request, reader: Reader, search: Search, threads: int) -> None:
        self.reader, self._root, self._search = reader, request.root, search
        self.profile = Profile() if request.profile else None
        self._cells: Cells | None = None
        if reader.space.star_tree is not None and reader.shortcuts and self._read_star_tree(request):
            threads = min(threads, reader.workers.threads_for(self.reader.space.size))
        else:
            with located("query"):
                self._matcher = ALL if request.query is None else request.query.bind(reader)
        self._segments = self.reader.space.segments()
        self._slices = max(1, min(threads, len(self._segments)))
        self._matches: list[Docs] | None = None

    def _read_star_tree(self, request: Request) -> bool:
        try:
            self.reader, self._matcher, self._cells = read_from(self.reader.space.star_tree, request, self.reader)
        except Declined as reason:
            if self.profile is not None:
                self.profile.declined = f"the star-tree was not read: {reason}"
            return False
        if self.profile is not None:
            self.profile.shortcuts.add("star_tree")
        return True

    def slices(self, round: Round, known: State | None) -> list[Callable[[], tuple[State, Memory]]]:
        """The work of a round. A slice takes every n-th segment, so that all stay busy when one stretch matches."""
        matches, count = None if self._matcher is ALL else self.matches, self._slices
        binding = Binding(self._search, round, self.reader, count, matches, self.profile, known=known)
        stretch = self._stretch() if known is None else None
        binding.cells, binding.stretch = self._cells, stretch
        factory = self._root.bind(binding)
        if stretch is not None and stretch.looked_up.issuperset(self._root.children):
            return [partial(self._collect, factory, [Block.top(stretch.docs, stretch.docs)])]
        return [partial(self._collect, factory, self._blocks(first, count)) for first in range(count)]

    def _stretch(self) -> Stretch | None:
        if len(self._segments) < 2 or not self.reader.shortcuts:
            return None
        docs, proven = self._matcher.trim(Docs(0, self.reader.space.size))
        return Stretch(docs, set()) if proven and docs.is_range else None

    def matches(self) -> Sequence[Docs]:
        """Each segment's matching documents, found ahead of collection for an aggregation that plans by them."""
        if self._matches is None:
            self._matches = self.reader.workers.map(self._narrow, self._segments, self.reader.space.size)
        return self._matches

    def _blocks(self, first: int, step: int) -> Iterator[Block]:
        for position in range(first, len(self._segments), step):
            segment = self._segments[position]
            docs = self._narrow(segment) if self._matches is None else self._matches[position]
            yield Block.top(docs.copy(), segment)

    def _collect(self, factory: Factory, blocks: Iterable[Block]) -> tuple[State, Memory]:
        memory = Memory(self._search.breaker)
        collector = factory(memory)
        for block in blocks:
            collector.collect(block)
        state = collector.partial(1)
        del collector
        memory.charge(state.nbytes)
        return state, memory

    def _narrow(self, segment: Docs) -> Docs:
        with located("query"):
            return self._matcher.narrow(segment.copy())
