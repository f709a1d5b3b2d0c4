"""Drive a request over shards: rounds of collection, partial reduces, and the final reduce."""

from __future__ import annotations

import itertools
import operator
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Json
from jitagg.common.workers import Workers
from jitagg.search.options import SearchOptions
from jitagg.search.request import POST_FILTER, Request
from jitagg.search.slices import ShardSearch
from jitagg.segments.reader import Reader
from jitagg.segments.shard import Shard
from jitagg.tree.answer import Answer
from jitagg.tree.contents import Bucket
from jitagg.tree.context import Round, Search
from jitagg.tree.state import Scope, State


@dataclass(slots=True)
class Outcome:
    """Everything that a response shows."""

    answer: Answer
    shards: int
    seconds: float
    typed_keys: bool
    profile: Json

    @property
    def matching(self) -> Answer:
        """The bucket that holds the total and the hits: those that pass `post_filter` too."""
        return self.answer.children.get(POST_FILTER, self.answer)


class Coordinator:
    """One search. Use it as a context, which ends its claim on memory."""

    def __init__(self, request: Request, options: SearchOptions) -> None:
        self._started = time.perf_counter()
        self._request, self._root, self._options = request, request.root, options
        timeouts = [timeout for timeout in (options.timeout, request.timeout) if timeout is not None]
        self._workers = Workers(options.threads, min(timeouts, default=None))
        breaker = Breaker(options.memory_limit)
        self.search = Search(breaker, options.now_in_nanos(), options.exact_terms, options.max_buckets, self._workers)
        self._searched: list[ShardSearch] = []

    def __enter__(self) -> Coordinator:
        self.search.breaker.__enter__()
        return self

    def __exit__(self, *failure: object) -> None:
        self.search.breaker.__exit__()

    @property
    def cuts_shards(self) -> bool:
        return any(node.cuts_shards(self.search) for node in self._root.walk())

    def collect(self, shards: Sequence[Shard], *, final: bool, others: Sequence[Shard] = ()) -> State:
        """The state of the shards. `final` says that they are all, so that buckets can be chosen early.

        `others` are not searched, but lend the names and types of their fields.
        """
        siblings = [*shards, *others]
        if self.cuts_shards:
            return self.reduce(self._cut(self._searches([shard], siblings)) for shard in shards)
        return self._rounds(self._searches(shards, siblings), Scope.FINAL if final else Scope.SHARD)

    def one_round(self, shard: Shard, known: State | None, others: Sequence[Shard]) -> State:
        """A shard's part in a round that the caller drives. `known` is all earlier rounds, merged and `settled`."""
        return self._round(self._searches([shard], [shard, *others]), Round(Scope.SHARD, is_driven=True), known)

    def settled(self, state: State) -> State:
        """With only the buckets of the response, given that it covers all the shards."""
        return self._root.prune(state, Scope.FINAL, self.search)

    def reduce(self, states: Iterable[State]) -> State:
        """Merge at least one state, holding only a batch of them at a time."""
        batch: list[State] = []
        memory = Memory(self.search.breaker)
        for state in states:
            self._workers.check()
            batch.append(state)
            if len(batch) > 1:
                memory.charge(state.nbytes)
            if len(batch) >= self._options.batched_reduce_size or memory.used > self.search.breaker.free // 4:
                batch, memory = [self._merge(batch)], Memory(self.search.breaker)
        return self._merge(batch)

    def finish(self, state: State, shards: int, profiles: Sequence[Json] = ()) -> Outcome:
        answer = self._root.finish(self.settled(state), self.search)
        self._workers.check()
        described = [{"id": str(n), "aggregations": nodes} for n, nodes in enumerate(profiles or self.profiles())]
        profile = {"shards": described} if described else None
        return Outcome(answer, shards, time.perf_counter() - self._started, self._options.typed_keys, profile)

    def profiles(self) -> list[Json]:
        return [shard.profile.describe(self._root.children) for shard in self._searched if shard.profile is not None]

    def _searches(self, shards: Sequence[Shard], siblings: Sequence[Shard]) -> list[ShardSearch]:
        options, workers, rows = self._options, self._workers, sum(shard.root.size for shard in shards)
        threads = workers.threads_for(rows)
        searches = []
        for shard in shards:
            reader = Reader(
                shard, shard.root, workers, self.search.now, options.allow_unmapped, siblings, options.shortcuts
            )
            share = threads if len(shards) == 1 else round(threads * shard.root.size / max(rows, 1))
            searches.append(ShardSearch(self._request, reader, self.search, share))
        self._searched += searches if self._request.profile else []
        return searches

    def _cut(self, shard: list[ShardSearch]) -> State:
        return self._root.prune(self._rounds(shard, Scope.SHARD), Scope.SHARD, self.search)

    def _rounds(self, shards: list[ShardSearch], scope: Scope) -> State:
        """Collect; then, while children were deferred, choose the buckets and replay their documents for them."""
        state = self._round(shards, Round(scope), None)
        while self._root.awaits_replay(state):
            state = self._root.prune(state, scope, self.search)
            _graft(self._root, state, self._round(shards, Round(scope), state))
        return state

    def _round(self, shards: list[ShardSearch], round: Round, known: State | None) -> State:
        wave = self._workers.threads  # shards in flight at once, which bounds the memory of their slices
        waves = (self._wave(shards[start : start + wave], round, known) for start in range(0, len(shards), wave))
        return self.reduce(itertools.chain.from_iterable(waves))

    def _wave(self, shards: list[ShardSearch], round: Round, known: State | None) -> list[State]:
        """Each shard's state, merged in slice order so that the same layout always gives the same answer."""
        work = [shard.slices(round, known) for shard in shards]
        rows = sum(shard.reader.space.size for shard in shards)
        done = self._workers.map(operator.call, list(itertools.chain.from_iterable(work)), rows)
        states = (state for state, _ in done)
        return [self._merge(list(itertools.islice(states, len(slices)))) for slices in work]

    def _merge(self, states: list[State]) -> State:
        if len(states) == 1:
            return states[0]
        self.search.breaker.afford(max(state.nbytes for state in states))  # the merged state is about as large
        return self._root.merge(states, [None] * len(states), 1, self.search.breaker)


def _graft(node: Bucket, contents: State, replayed: State) -> None:
    """Add a replay's states, whose rows are those of `contents`, where earlier rounds left them out."""
    for child in node.awaits_replay(contents):
        found = replayed.children[child.name]
        if child.name not in contents.children:
            contents.children[child.name] = found
        elif isinstance(child, Bucket):
            _graft(child, child.contents_of(contents.children[child.name]), child.contents_of(found))


def search(shards: Sequence[Shard], request: Request, options: SearchOptions) -> Outcome:
    with Coordinator(request, options) as coordinator:
        return coordinator.finish(coordinator.collect(shards, final=True), len(shards))
