"""Builders mark, in `meta`, the aggregations that a frame is to show otherwise than the request has them."""

from __future__ import annotations

import dataclasses

from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.metric.base import VALUE
from jitagg.tree.state import DOC_COUNT

COLUMN = {"jitagg": "column"}
"""A single bucket that is no level of the frame: it stands for the metric inside it, or else for its count."""
HIDDEN = {"jitagg": "hidden"}
"""A result that only an order or a pipeline reads."""


def folded(answer: Answer) -> Answer:
    """The answer with its marked results replaced or dropped, at every level."""
    buckets = answer.buckets
    if buckets is None and not answer.children:
        return answer
    children: dict[str, Answer] = {}
    for name, child in answer.children.items():
        meta = child.node.meta
        if meta == COLUMN and DOC_COUNT in child.stats:
            children |= child.children or {name: _count(child)}
        elif meta != HIDDEN:
            children[name] = folded(child)
    if buckets is not None:
        buckets = Buckets(buckets.owners, buckets.keys, folded(buckets.contents))
    return dataclasses.replace(answer, children=children, buckets=buckets)


def _count(bucket: Answer) -> Answer:
    return Answer(Aggregation(bucket.node.name, {}, ""), bucket.size, {VALUE: bucket.stats[DOC_COUNT]})
