"""Extend a histogram with buckets that hold nothing but predictions."""

from __future__ import annotations

import dataclasses

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer, Buckets, spread
from jitagg.tree.bucket.date_histogram import DateHistogram
from jitagg.tree.context import Search
from jitagg.tree.pipeline.base import buckets_of
from jitagg.tree.state import DOC_COUNT


def extend(histogram: Answer, extras: Array, search: Search) -> Array:
    """Give each owner so many further buckets; one with none must get none. It returns where the old ones now are."""
    old, node = buckets_of(histogram), histogram.node
    search.add_buckets(int(extras.sum()))
    search.breaker.afford(64 * int(extras.sum()) * (1 + len(old.contents.children)))
    starts = old.starts(histogram.size)
    lengths = np.diff(starts)
    owners, places = spread(lengths + extras)
    steps = np.maximum(places - lengths[owners] + 1, 0)
    new, added = old.take(starts[owners] + places - steps), steps > 0  # each starts as a copy of its owner's last
    if added.any():
        keys = new.keys[node.name].data
        if isinstance(node, DateHistogram):
            keys[added] = _later_dates(node, keys[added], steps[added], search)
        else:
            interval, offset = node.options.interval, node.options.offset
            keys[added] = (np.rint((keys[added] - offset) / interval) + steps[added]) * interval + offset
        contents = new.contents
        contents.stats[DOC_COUNT] = Values(LONG, contents.stats[DOC_COUNT].data * ~added)
        contents.children = {name: _blanked(child, added) for name, child in contents.children.items()}
    histogram.buckets = new
    return np.flatnonzero(~added)


def _later_dates(node: DateHistogram, keys: Array, steps: Array, search: Search) -> Array:
    furthest = keys.max(keepdims=True)
    for _ in range(steps.max()):  # a scale reaches only one bucket past the keys that it is given
        position, keys_at = node.scale(furthest, search)
        furthest = keys_at(position + 1)
    positions, keys_at = node.scale(np.append(keys, furthest), search)
    return keys_at(positions[:-1] + steps)


def _blanked(answer: Answer, rows: Array) -> Answer:
    """With nothing, in JSON or in a frame, for the owners where a mask holds."""
    buckets: Buckets | None = answer.buckets
    return dataclasses.replace(
        answer,
        stats={name: _without(column, rows) for name, column in answer.stats.items()},
        children={name: _blanked(child, rows) for name, child in answer.children.items()},
        buckets=None if buckets is None else buckets.take(np.flatnonzero(~rows[buckets.owners])),
        absent=rows if answer.absent is None else rows | answer.absent,
    )


def _without(column: Values, rows: Array) -> Values:
    if column.terms is not None:
        return dataclasses.replace(column, data=column.data * ~rows)
    if column.data.dtype.kind in "fc":
        return dataclasses.replace(column, data=np.where(rows, np.nan, column.data))
    return dataclasses.replace(column, valid=~rows if column.valid is None else column.valid & ~rows)
