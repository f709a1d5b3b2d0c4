"""The `order` of buckets, and the choice of each owner's best."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.kernels.ranking import keep_best
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.contents import Bucket
from jitagg.tree.context import Search
from jitagg.tree.paths import follow
from jitagg.tree.pipeline.base import Pipeline
from jitagg.tree.pipeline.rehearsal import rehearsed
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.state import DOC_COUNT, Grid, Rows, Sparse, State

OrderSpec = dict[str, str] | list[dict[str, str]]

COUNT, KEY = "_count", "_key"
_FEW_ROWS = 256  # up to here, one lexsort is quicker than packing the criteria
_NONE = np.empty(0, np.int64)
_LAST = np.iinfo(np.int64).max


class Criterion(NamedTuple):
    target: str | tuple[list[Aggregation], str]
    """`COUNT`, `KEY`, or the nodes down to a stat, with its name."""
    descending: bool


class Order:
    """Criteria in turn. The key, ascending, always settles what is left."""

    def __init__(self, spec: OrderSpec | None, default: Criterion, node: Bucket, by_pipeline: bool = False) -> None:
        self._node = node
        entries = [entry for part in ([spec] if isinstance(spec, dict) else spec or []) for entry in part.items()]
        self.criteria = [_criterion(path, direction, node) for path, direction in entries] or [default]
        targets = [criterion.target for criterion in self.criteria]
        ends = [target[0][-1] for target in targets if not isinstance(target, str)]
        self.reads_pipelines = any(isinstance(end, Pipeline) for end in ends)
        if self.reads_pipelines and not by_pipeline:
            raise JitaggError(
                "an [order] cannot end in a pipeline; sort with [bucket_sort], or set [order_by_pipeline] on [terms]"
            )
        self.criteria = (
            self.criteria[: targets.index(KEY) + 1] if KEY in targets else [*self.criteria, Criterion(KEY, False)]
        )

    @property
    def reads_children(self) -> list[Aggregation]:
        return [target[0][0] for target, _ in self.criteria if not isinstance(target, str)]

    def sorted(self, rows: Rows, search: Search) -> Array:
        """Every row's position, by owner and then in this order."""
        return sort_order([rows.owners, *self._ranks(self.criteria, rows, search)])

    def best(self, rows: Rows, owner_count: int, size: int, floor: int, search: Search) -> tuple[Rows, Array]:
        """Each owner's first `size` buckets of at least `floor` documents, in order, and the documents cut."""
        if self.reads_pipelines:  # they expect real buckets only, by ascending owner
            rows = rows.occupied(floor)
            rows = rows if owner_count == 1 else rows.take(rows.owners.argsort(kind="stable"))
        counts = np.ascontiguousarray(rows.state.slots[DOC_COUNT])
        first = self.criteria[0]
        if first.target == COUNT:
            scores, flip, rest = counts, -first.descending, self.criteria[1:]
        else:
            scores, *later = self._ranks([first], rows, search)
            flip, rest = 0, self.criteria[0 if later else 1 :]
        if isinstance(rows, Grid):
            owners, width = _NONE, max(rows.width, 1)
            rooms = np.full(owner_count, min(size, width))
        else:
            owners, width = rows.owners, 1
            rooms = (
                np.minimum(np.bincount(owners, minlength=owner_count), size)
                if owner_count != 1
                else np.array([min(size, len(rows))])
            )
        in_place = not rest or (isinstance(rows, Grid | Sparse) and rest == [Criterion(KEY, False)])
        ties = _NONE if in_place else packed(self._ranks(rest, rows, search))
        bases = np.zeros(owner_count + 1, np.int64)
        rooms.cumsum(out=bases[1:])
        heaps, (seen, totals) = np.full(bases[-1], -1), np.zeros((2, owner_count), np.int64)
        keep_best(owners, width, counts, floor, scores, flip, ties, bases, heaps, seen, totals)
        chosen = heaps[heaps >= 0]
        chosen_owners = chosen // width if isinstance(rows, Grid) else owners[chosen]
        ranks = [chosen_owners, scores[chosen].astype(np.int64) ^ flip, chosen if in_place else ties[chosen]]
        kept = rows.take(chosen[sort_order(ranks)])
        np.subtract.at(totals, kept.owners, kept.state.slots[DOC_COUNT].astype(np.int64))
        return kept, totals

    def _ranks(self, criteria: Sequence[Criterion], rows: Rows, search: Search) -> list[Array]:
        ranks = []
        for target, descending in criteria:
            if isinstance(target, tuple):
                ranks.append(ranked(self._stat(*target, rows, search), descending))
            else:
                columns = [rows.state.slots[DOC_COUNT]] if target == COUNT else rows.keys
                ranks += [ranked(column, descending) for column in columns]
        return ranks

    def _stat(self, nodes: list[Aggregation], stat: str, rows: Rows, search: Search) -> Values | Array:
        if isinstance(nodes[-1], Pipeline):
            answer = rehearsed(self._node, nodes[0], rows, search)
            for node in nodes:
                answer = answer.children[node.name]
        else:
            answer = figures_in(rows.state, [self._node, *nodes], search)
        return nodes[-1].sort_values(answer, stat)


def is_descending(direction: str) -> bool:
    if direction.lower() not in ("asc", "desc"):
        raise JitaggError(f"unknown order direction [{direction}]; expected [asc] or [desc]")
    return direction.lower() == "desc"


def _criterion(path: str, direction: str, node: Aggregation) -> Criterion:
    descending = is_descending(direction)
    if path in (COUNT, KEY, "_term", "_time"):
        return Criterion(COUNT if path == COUNT else KEY, descending)
    steps = follow(node, path)
    if not all(isinstance(step.node, SingleBucket) for step in steps[:-1]):
        raise JitaggError(f"the order path [{path}] may pass through single-bucket aggregations only")
    return Criterion(([step.node for step in steps], steps[-1].node.stat_named(steps[-1].key)), descending)


def figures_in(contents: State, nodes: list[Aggregation], search: Search) -> Answer:
    """A metric's figures or a bucket's count, down a chain of nodes from the one that has these contents."""
    for node in nodes[1:]:
        contents = contents.children[node.name]
    if isinstance(nodes[-1], Bucket):
        return Answer(nodes[-1], contents.size, {DOC_COUNT: Values(LONG, contents.slots[DOC_COUNT])})
    return nodes[-1].finish(contents, search)


def ranked(column: Values | Array, descending: bool = False) -> Array:
    """Integers that ascend as the column is to be sorted. Entries with no value go last either way."""
    data, present = (column.data, column.valid) if isinstance(column, Values) else (column, None)
    if data.dtype.kind in "fO":
        data = data.astype(np.float64) + 0.0
        present = data == data if present is None else present & (data == data)
        data = data.view(np.int64)
        data = data ^ ((data >> 63) & _LAST)
    elif data.dtype == np.uint64:
        data = data.view(np.int64) ^ ~_LAST
    data = data.astype(np.int64, copy=False)
    data = ~data if descending else data
    return data if present is None else np.where(present, data, _LAST)


def packed(ranks: list[Array]) -> Array:
    """One integer that sorts as several do in turn."""
    if len(ranks) == 1 or not len(ranks[0]):
        return np.ascontiguousarray(ranks[0], np.int64)
    total, span = np.zeros(len(ranks[0]), np.int64), 1
    for rank in ranks:
        low = int(rank.min())
        width = int(rank.max()) - low + 1
        if span * width > _LAST:
            (total, span), (rank, width), low = _renumbered(total), _renumbered(rank), 0
        if width > 1:
            total, span = total * width + (rank - low), span * width
    return total


def _renumbered(rank: Array) -> tuple[Array, int]:
    distinct, numbers = np.unique(rank, return_inverse=True)
    return numbers, len(distinct)


def sort_order(ranks: list[Array]) -> Array:
    """The positions that sort rows by each rank in turn, where no two rows tie throughout."""
    return np.lexsort(ranks[::-1]) if len(ranks[0]) <= _FEW_ROWS else packed(ranks).argsort()
