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

Delayed = Any


def search(
    partitions: Sequence[Delayed], schema: Schema, request: Request, masks: list[str], given: dict[str, Any]
) -> Outcome:
    """Each partition is a frame, whose columns include the `masks`, a `Partition` that a worker keeps, or `Files`."""
    started, options = time.perf_counter(), read_options({"batched_reduce_size": _FAN_IN} | given)
    inline = Job(request, options, schema, masks, len(partitions))
    job = dask.delayed(inline, traverse=False)

    def tree(last: Any, parts: Sequence[Delayed]) -> Delayed:
        step = options.batched_reduce_size
        while len(parts) > step:
            parts = [_task(Job.merge, job, *parts[start : start + step]) for start in range(0, len(parts), step)]
        return _task(last, job, *parts)

    def collect(number: int, source: Any) -> Delayed:
        """A task that depended on nothing but the job would go to the worker that has it."""
        return _task(Job.collect, inline if isinstance(source, Files) else job, source, number)

    sampled, count = {}, 1
    if len(partitions) > _SAMPLES and lanes.dealt_nodes(request.root):
        chosen = [(len(partitions) - 1) * n // (_SAMPLES - 1) for n in range(_SAMPLES)]
        # Kept, so that their work is not done twice.
        sampled = dict(zip(chosen, dask.persist(*(collect(n, partitions[n]) for n in chosen)), strict=True))
        censuses = [_task(Job.census, job, part) for part in sampled.values()]
        count = _task(lanes.lanes_needed, censuses, len(partitions), lanes.LANE_BYTES).compute()
    if count == 1:
        left = {number: partition for number, partition in enumerate(partitions) if number not in sampled}
        if isinstance(partitions[0], Files) and not request.profile:
            left = _grouped(left, options.batched_reduce_size)
        numbered = sampled | {number: collect(number, source) for number, source in left.items()}
        parts = [numbered[number] for number in sorted(numbered)]
    else:
        dealt = [_task(Job.deal, job, sampled.get(n, partition), n, count) for n, partition in enumerate(partitions)]
        parts = [tree(Job.end_lane, [pieces[lane] for pieces in dealt]) for lane in range(count)]
    outcome = unpack(tree(Job.finish, parts).compute(), request.root)
    return replace(outcome, seconds=time.perf_counter() - started)


def _grouped(files: dict[int, Files], most: int) -> dict[int, Files]:
    """Fewer tasks, each of which stands for one merge of the tree. Every thread still gets several, and as many."""
    threads = usable_cores()
    with suppress(ValueError):  # a local scheduler
        threads = max(sum(get_client().nthreads().values()), 1)
    count = threads * max(_TASKS_PER_THREAD, math.ceil(len(files) / most / threads))
    groups = (group.tolist() for group in np.array_split(list(files), min(count, len(files))))
    return {group[0]: Files.joined([files[number] for number in group]) for group in groups}


def _task(function: Any, *arguments: Any) -> Delayed:
    return dask.delayed(function, pure=False)(*arguments)
