"""One round of collection: each shard's segments are dealt into slices, which threads collect."""

from __future__ import annotations

from collections.abc import Sequence

from jitagg.common.errors import located
from jitagg.common.memory import Memory
from jitagg.query import ALL
from jitagg.search.request import Request
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.tree.block import Block
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Round, Search
from jitagg.tree.profile import Profile
from jitagg.tree.state import State


class ShardSearch:
    """A request bound to one shard, for all its rounds. `threads` is the shard's share of them."""

    def __init__(self, request: Request, reader: Reader, search: Search, threads: int) -> None:
        self.reader, self._root, self._search = reader, request.root, search
        with located("query"):
            self._matcher = ALL if request.query is None else request.query.bind(reader)
        self._segments = reader.space.segments()
        self.slices = max(1, min(threads, len(self._segments)))
        self.profile = Profile() if request.profile else None
        self._matches: list[Docs] | None = None

    def bind(self, round: Round, known: State | None) -> Factory:
        matches = None if self._matcher is ALL else self.matches
        return self._root.bind(
            Binding(self._search, round, self.reader, self.slices, matches, self.profile, known=known)
        )

    def matches(self) -> Sequence[Docs]:
        """Each segment's matching documents, found ahead of collection for an aggregation that plans by them."""
        if self._matches is None:
            self._matches = self.reader.workers.map(self._narrow, self._segments, self.reader.space.size)
        return self._matches

    def collect(self, factory: Factory, slice: int) -> tuple[State, Memory]:
        """A slice takes every `slices`-th segment, so that all stay busy when the query matches one stretch."""
        memory = Memory(self._search.breaker)
        collector = factory(memory)
        for position in range(slice, len(self._segments), self.slices):
            segment = self._segments[position]
            docs = self._narrow(segment) if self._matches is None else self._matches[position]
            collector.collect(Block.top(Docs(docs.start, docs.stop, docs.picks), segment))  # a copy: it gathers values
        state = collector.partial(1)
        del collector
        memory.charge(state.nbytes)
        return state, memory

    def _narrow(self, segment: Docs) -> Docs:
        with located("query"):
            return self._matcher.narrow(Docs(segment.start, segment.stop))
