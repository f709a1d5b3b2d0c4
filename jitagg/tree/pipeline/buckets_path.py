"""A `buckets_path`: resolved against the request's tree, and then read from an answer for all buckets at once."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.common.errors import JitaggError, suggestion
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.paths import Step, elements_of, members_of, name_and_key
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.state import DOC_COUNT

COUNT, KEY, BUCKET_COUNT = "_count", "_key", "_bucket_count"


def is_multi_bucket(node: Aggregation | None) -> bool:
    return node is not None and node.has_children and not isinstance(node, SingleBucket)


class BucketsPath:
    """From a bucket of `start`, through `steps`, to the figure named `stat`. A step's key picks a bucket by name."""

    def __init__(self, start: Aggregation, text: str, elements: list[str] | None = None) -> None:
        self.text = text
        self.steps: list[Step] = []
        self.stat = self._resolve(start, elements_of(text) if elements is None else list(elements))

    def _resolve(self, node: Aggregation, elements: list[str]) -> str:
        while elements:
            if elements == [COUNT] or (self.steps and elements == [DOC_COUNT] and DOC_COUNT not in members_of(node)):
                return DOC_COUNT
            if elements == [KEY] and is_multi_bucket(node):
                return KEY
            node, key = enter(node, elements, self.text), None
            if is_multi_bucket(node) and elements != [BUCKET_COUNT]:
                key = self._bucket_name(node, elements)
            self.steps.append(Step(node, key))
            if is_multi_bucket(node) and key is None:
                return BUCKET_COUNT
            if not node.has_children:
                return node.stat_named(">".join(elements) or None)
        if not isinstance(node, SingleBucket) or not self.steps:
            raise JitaggError(f"the path [{self.text}] ends at [{node.name}]; go on to a metric or to [{COUNT}]")
        return DOC_COUNT

    def _bucket_name(self, node: Aggregation, elements: list[str]) -> str:
        if not elements or len(elements[0]) < 2 or not elements[0][0] == elements[0][-1] == "'":
            raise JitaggError(
                f"the path [{self.text}] needs one number, but [{node.name}] has many buckets; "
                f"name one, as in [{node.name}['key']>{COUNT}], or use [{node.name}.{BUCKET_COUNT}]"
            )
        return elements.pop(0)[1:-1]

    def read(self, buckets: Buckets) -> tuple[Array, Array]:
        """A double or NaN for each bucket, and where the path leads nowhere, as to a first bucket's derivative."""
        numbers, absent = np.full(len(buckets), np.nan), np.ones(len(buckets), bool)
        answer = buckets.contents
        found = rows = np.arange(len(buckets))  # the buckets that the path still serves, and their rows in `answer`
        for node, key in self.steps:
            answer = answer.children[node.name]
            if answer.absent is not None:
                found, rows = found[~answer.absent[rows]], rows[~answer.absent[rows]]
            if key is not None and answer.buckets is not None:
                buckets = answer.buckets
                rows, answer = _rows_named(answer, buckets, key)[rows], buckets.contents
                found, rows = found[rows >= 0], rows[rows >= 0]
        numbers[found], absent[found] = self._column(answer, buckets)[rows], False
        return numbers, absent

    def is_approximate(self, buckets: Buckets) -> bool:
        answer = buckets.contents
        for node, _ in self.steps:
            answer = (answer if answer.buckets is None else answer.buckets.contents).children[node.name]
        return answer.approximate

    def _column(self, answer: Answer, buckets: Buckets) -> Array:
        if answer.buckets is not None:
            return np.bincount(answer.buckets.owners, minlength=answer.size)
        column, *others = buckets.keys.values() if self.stat == KEY else [answer.node.path_values(answer, self.stat)]
        if len(column) and (others or column.terms is not None):
            raise JitaggError(f"the path [{self.text}] must lead to a number, but it leads to text")
        return column.doubles()


def enter(parent: Aggregation, elements: list[str], text: str) -> Aggregation:
    """The member that the first element names. That element gives way to its key, if it has one."""
    members = members_of(parent)
    name, key = name_and_key(elements[0], members, last=len(elements) == 1)
    if name not in members:
        raise JitaggError(f"the path [{text}] names no aggregation at [{name}]{suggestion(name, [*members, COUNT])}")
    elements[:1] = [] if key is None else [key]
    return members[name]


def _rows_named(answer: Answer, buckets: Buckets, name: str) -> Array:
    """Each owner's first bucket of that name, or -1."""
    key, *others = buckets.keys.values()
    firsts = groups = np.arange(len(buckets))
    if not others:  # spell each key once, however many owners have it
        _, firsts, groups = np.unique(key.data, return_index=True, return_inverse=True)
    node: Any = answer.node
    names = node.bucket_names(answer, without_children(buckets).take(firsts))
    matches = np.flatnonzero((np.array(names, object) == name)[groups])[::-1]
    rows = np.full(answer.size, -1)
    rows[buckets.owners[matches]] = matches
    return rows


def without_children(buckets: Buckets) -> Buckets:
    contents = buckets.contents
    return Buckets(buckets.owners, buckets.keys, Answer(contents.node, contents.size, contents.stats, contents.notes))
