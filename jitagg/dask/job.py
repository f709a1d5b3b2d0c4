"""The steps of one search, as the workers run them. State passes between them as the bytes of partials."""

from __future__ import annotations

import functools
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

import msgspec
import pandas as pd
from distributed import get_worker

from jitagg.common.errors import SearchTimeoutError
from jitagg.common.memory import DEFAULT_SHARE
from jitagg.common.workers import usable_cores
from jitagg.dask import lanes
from jitagg.dask.allocator import reusing_memory
from jitagg.dask.masks import attach_masks
from jitagg.dask.parquet import Files
from jitagg.dask.partition import Partition
from jitagg.dask.pickling import Plugins, pack
from jitagg.dask.schema import Schema
from jitagg.search.coordinator import Coordinator
from jitagg.search.options import SearchOptions
from jitagg.search.partial import Origin, Partial
from jitagg.search.request import Request
from jitagg.segments.shard import Shard
from jitagg.tree.state import State

Source: TypeAlias = Partition | pd.DataFrame | Files
_LEAST_JOINED, _MOST_JOINED = 16 << 20, 160 << 20
_IDLE_WORKER = 400 << 20  # bytes that a worker takes with its libraries loaded


class Job:
    def __init__(
        self, request: Request, options: SearchOptions, schema: Schema, masks: list[str], partitions: int
    ) -> None:
        self._origin = Origin(json.dumps(request.json), options.now_in_nanos(), options.exact_terms)
        self._options, self._schema, self._masks, self._partitions = options, schema, masks, partitions
        self._timeout = min((limit for limit in (options.timeout, request.timeout) if limit is not None), default=None)
        self._deadline = None if self._timeout is None else time.time() + self._timeout
        self._plugins = Plugins(self._origin.request)

    def collect(self, partition: Source, number: int, known: bytes | None = None) -> bytes:
        return self._collected(partition, number, known).to_bytes()

    def settle(self, whole: bytes) -> bytes | None:
        """What a further round must know; None if no node awaits one."""
        request, partial = self._request(), Partial.from_bytes(whole)
        with self._coordinator(request) as coordinator:
            state = coordinator.settled(partial.state)
            return replace(partial, state=state).to_bytes() if request.root.awaits_replay(state) else None

    def census(self, part: bytes) -> lanes.Census:
        return lanes.census(self._request().root, Partial.from_bytes(part).state)

    def deal(self, source: Source | bytes, number: int, count: int) -> list[bytes]:
        """A partial for each lane, from a partition or from what was collected of it."""
        whole = Partial.from_bytes(source) if isinstance(source, bytes) else self._collected(source, number)
        request = self._request()
        with self._coordinator(request):
            first, *rest = lanes.deal(request.root, whole.state, count)
            dealt = [replace(whole, state=first), *(Partial(self._origin, 0, [], state) for state in rest)]
            return [partial.to_bytes() for partial in dealt]

    def growth(self, *samples: lanes.Census) -> lanes.Growth:
        with self._coordinator(self._request()) as coordinator:
            return lanes.growth(samples, _room_to_join(coordinator))

    def merge(self, *parts: bytes) -> bytes:
        with self._coordinator(self._request()) as coordinator:
            return self._merged(coordinator, parts).to_bytes()

    def end_lane(self, *parts: bytes) -> bytes:
        request = self._request()
        with self._coordinator(request) as coordinator:
            lane = self._merged(coordinator, parts)
            return replace(lane, state=lanes.best_of_lane(request.root, lane.state, coordinator.search)).to_bytes()

    def finish(self, *parts: bytes) -> bytes:
        request = self._request()
        with self._coordinator(request) as coordinator:
            whole = self._merged(coordinator, parts)
            return pack(coordinator.finish(whole.state, whole.shards, whole.profiles), request.root)

    def _collected(self, source: Source, number: int, known: bytes | None = None) -> Partial:
        request, others = self._request(), self._schema.shards()
        earlier = None if known is None else Partial.from_bytes(known).state
        with self._coordinator(request) as coordinator:

            def collect(partition: Partition | pd.DataFrame) -> State:
                shard = self._shard(partition, number)
                if coordinator.cuts_shards or not request.needs_rounds:
                    return request.root.detach(coordinator.collect([shard], final=False, others=others))
                return request.root.detach(coordinator.one_round(shard, earlier, others))

            if isinstance(source, Files):
                frames = source.frames(0 if coordinator.cuts_shards else _room_to_join(coordinator))
                state = functools.reduce(lambda *pair: coordinator.reduce(pair), map(collect, frames))
                count = len(source)
            else:
                state, count = collect(source), 1
            shards, profiles = (count, coordinator.profiles()) if known is None else (0, [])
            return Partial(self._origin, shards, profiles, state)

    def _shard(self, partition: Partition | pd.DataFrame, number: int) -> Shard:
        if isinstance(partition, Partition):
            return partition.shard
        frame = partition.drop(columns=self._masks) if self._masks else partition
        shard = Partition(frame, number, self._schema.mappings, reused=False).shard
        if self._masks:
            attach_masks(shard, partition[self._masks])
        return shard

    def _merged(self, coordinator: Coordinator, parts: Sequence[bytes]) -> Partial:
        shards, profiles = 0, []

        def read(part: bytes) -> State:
            nonlocal shards
            partial = Partial.from_bytes(part)
            shards += partial.shards
            profiles.extend(partial.profiles)
            return partial.state

        state = coordinator.reduce(map(read, parts))
        return Partial(self._origin, shards, profiles, state)

    def _request(self) -> Request:
        return Request(json.loads(self._origin.request))

    @contextmanager
    def _coordinator(self, request: Request) -> Iterator[Coordinator]:
        options, (threads, memory) = self._options, _share_of_worker(self._partitions)
        share = msgspec.structs.replace(
            options,
            threads=options.threads or threads,
            memory_limit=memory if options.memory_limit is None else options.memory_limit,
            timeout=None if self._deadline is None else max(self._deadline - time.time(), 0),
        )
        try:
            with Coordinator(request, share) as coordinator, reusing_memory(coordinator.search.breaker.limit):
                coordinator.search.now = self._origin.now
                yield coordinator
        except SearchTimeoutError:
            raise SearchTimeoutError(f"the search ran past its timeout of {self._timeout} s") from None


def _room_to_join(coordinator: Coordinator) -> int:
    """Bytes of rows, or of their buckets, that a task may join. Working on them takes several times as much."""
    limit = coordinator.search.breaker.limit
    return min(limit // 8, max((limit - _IDLE_WORKER) // 5, _LEAST_JOINED), _MOST_JOINED)


def _share_of_worker(partitions: int) -> tuple[int, int | None]:
    """The threads and the bytes that are one task's, given that Dask runs a task on each of its own threads."""
    threads, memory = usable_cores(), None
    with suppress(ValueError):  # a local scheduler
        worker = get_worker()
        threads, memory = worker.state.nthreads, worker.memory_manager.memory_limit
    tasks = min(threads, partitions)
    return threads // tasks, int(memory * DEFAULT_SHARE / tasks) if memory else None
