"""A search as a Dask graph: collect each partition, merge in a tree, and finish on a worker."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import dask
import numpy as np
from distributed import get_client

from jitagg.common.workers import usable_cores
from jitagg.dask import lanes
from jitagg.dask.job import Job
from jitagg.dask.parquet import Files
from jitagg.dask.pickling import unpack
from jitagg.dask.schema import Schema
from jitagg.search.coordinator import Outcome
from jitagg.search.options import read_options
from jitagg.search.request import Request

_FAN_IN = 8  # a task's inputs are all in memory at once, so the usual 512 would not let the data stream
_SAMPLES = 4  # partitions
_TASKS_PER_THREAD = 3
_MANY_KEYS_BYTES = 1 << 20

Delayed = Any


def search(
    partitions: Sequence[Delayed], schema: Schema, request: Request, masks: list[str], given: dict[str, Any]
) -> Outcome:
    """Each partition is a frame, whose columns include the `masks`, a `Partition` that a worker keeps, or `Files`."""
    started, options = time.perf_counter(), read_options({"batched_reduce_size": _FAN_IN} | given)
    graph = _Graph(Job(request, options, schema, masks, len(partitions)), options.batched_reduce_size)
    parts = graph.in_rounds(partitions) if request.needs_rounds else graph.in_one_round(partitions, request)
    outcome = unpack(graph.tree(Job.finish, parts).compute(), request.root)
    return replace(outcome, seconds=time.perf_counter() - started)


class _Graph:
    def __init__(self, job: Job, fan_in: int) -> None:
        self._inline, self._job, self._fan_in = job, dask.delayed(job, traverse=False), fan_in

    def tree(self, last: Any, parts: Sequence[Delayed]) -> Delayed:
        step = self._fan_in
        while len(parts) > step:
            parts = [self._step(Job.merge, *parts[start : start + step]) for start in range(0, len(parts), step)]
        return self._step(last, *parts)

    def in_one_round(self, partitions: Sequence[Delayed], request: Request) -> list[Delayed]:
        """Partials that merge to the whole."""
        sampled, growth = {}, lanes.Growth(0, 0)
        if len(partitions) > _SAMPLES and lanes.dealt_nodes(request.root):
            chosen = [(len(partitions) - 1) * n // (_SAMPLES - 1) for n in range(_SAMPLES)]
            kept = dask.persist(*(self._step(Job.collect, partitions[n], n) for n in chosen))  # to be used again
            sampled = dict(zip(chosen, kept, strict=True))
            growth = self._step(Job.growth, *(self._step(Job.census, part) for part in kept)).compute()
        left = {number: partition for number, partition in enumerate(partitions) if number not in sampled}
        if isinstance(partitions[0], Files) and not request.profile:
            left = _grouped(left, growth, min(self._fan_in, _FAN_IN))
        count, sources = lanes.lanes_needed(growth, len(partitions)), sorted((sampled | left).items())
        if count == 1:
            return [source if n in sampled else self._step(Job.collect, source, n) for n, source in sources]
        dealt = [self._step(Job.deal, source, n, count) for n, source in sources]
        with dask.annotate(priority=1):  # these free memory, and Dask would leave each lane until the last has ended
            return [self.tree(Job.end_lane, [pieces[lane] for pieces in dealt]) for lane in range(count)]

    def in_rounds(self, partitions: Sequence[Delayed]) -> list[Delayed]:
        """A later round brings the children that earlier ones left out, for the buckets that those chose."""
        parts: list[Delayed] = []
        known = None
        while known is None or _task(bool, known).compute():
            parts += [self._step(Job.collect, partition, n, known) for n, partition in enumerate(partitions)]
            parts = list(dask.persist(self.tree(Job.merge, parts)))
            (known,) = dask.persist(self._step(Job.settle, *parts))
        return parts

    def _step(self, step: Any, source: Any, *more: Any) -> Delayed:
        """A task that depended on nothing but the job would go to the worker that has it."""
        return _task(step, self._inline if isinstance(source, Files) else self._job, source, *more)


def _grouped(files: dict[int, Files], growth: lanes.Growth, most: int) -> dict[int, Files]:
    """Fewer tasks, each of which stands for one merge of the tree. Every thread still gets several, and as many."""
    threads = usable_cores()
    with suppress(ValueError):  # a local scheduler
        threads = max(sum(get_client().nthreads().values()), 1)
    count = threads * max(_TASKS_PER_THREAD, math.ceil(len(files) / growth.partitions_per_task(most) / threads))
    groups = (group.tolist() for group in np.array_split(list(files), min(count, len(files))))
    many_keys = growth.first > _MANY_KEYS_BYTES
    return {group[0]: Files.joined([files[n] for n in group], many_keys=many_keys) for group in groups}


def _task(function: Any, *arguments: Any) -> Delayed:
    return dask.delayed(function, pure=False)(*arguments)
