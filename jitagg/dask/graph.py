"""A search as a Dask graph: collect each partition, merge in a tree, and finish on a worker."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import dask

from jitagg.dask import lanes
from jitagg.dask.job import Job
from jitagg.dask.pickling import unpack
from jitagg.dask.schema import Schema
from jitagg.search.coordinator import Outcome
from jitagg.search.options import read_options
from jitagg.search.request import Request

_FAN_IN = 8  # a task's inputs are all in memory at once, so the usual 512 would not let the data stream
_SAMPLES = 4  # partitions

Delayed = Any


def search(
    partitions: Sequence[Delayed], schema: Schema, request: Request, masks: list[str], given: dict[str, Any]
) -> Outcome:
    """Each partition is a frame, whose columns include the `masks`, or a `Partition` that a worker keeps."""
    started, options = time.perf_counter(), read_options({"batched_reduce_size": _FAN_IN} | given)
    job = dask.delayed(Job(request, options, schema, masks, len(partitions)), traverse=False)

    def tree(last: Any, parts: Sequence[Delayed]) -> Delayed:
        step = options.batched_reduce_size
        while len(parts) > step:
            parts = [_task(Job.merge, job, *parts[start : start + step]) for start in range(0, len(parts), step)]
        return _task(last, job, *parts)

    parts = [_task(Job.collect, job, partition, number) for number, partition in enumerate(partitions)]
    sampled, count = {}, 1
    if len(parts) > _SAMPLES and lanes.dealt_nodes(request.root):
        sampled = _sample(parts)
        censuses = [_task(Job.census, job, part) for part in sampled.values()]
        count = _task(lanes.lanes_needed, censuses, len(parts), lanes.LANE_BYTES).compute()
    if count == 1:
        parts = [sampled.get(number, part) for number, part in enumerate(parts)]
    else:
        dealt = [_task(Job.deal, job, sampled.get(n, partition), n, count) for n, partition in enumerate(partitions)]
        parts = [tree(Job.end_lane, [pieces[lane] for pieces in dealt]) for lane in range(count)]
    outcome = unpack(tree(Job.finish, parts).compute(), request.root)
    return replace(outcome, seconds=time.perf_counter() - started)


def _sample(parts: Sequence[Delayed]) -> dict[int, Delayed]:
    """A few partitions' partials by their numbers, kept so that their work is not done twice."""
    chosen = [(len(parts) - 1) * n // (_SAMPLES - 1) for n in range(_SAMPLES)]
    return dict(zip(chosen, dask.persist(*(parts[number] for number in chosen)), strict=True))


def _task(function: Any, *arguments: Any) -> Delayed:
    return dask.delayed(function, pure=False)(*arguments)
