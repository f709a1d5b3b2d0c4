"""Exact top terms of very many keys: deal the keys into lanes by hash, so that no task ever holds them all.

A lane sees all of a key's documents, so the best of the lanes' best are the best of all.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from jitagg.kernels.hyperloglog import hash_numbers
from jitagg.kernels.jit import Array
from jitagg.segments.docs import positions_of
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.bucket.top_terms import TopTerms
from jitagg.tree.context import Search
from jitagg.tree.distinct.hashing import term_hashes
from jitagg.tree.state import BUCKETS, Grid, Rows, Scope, State

LANE_BYTES = 32 << 20
_MOST_LANES = 16  # each costs a task per partition
_SAMPLED = 64  # one key in so many stands for the rest

Census = tuple[int, Array]
"""A partition's bytes of buckets, and the hashes of a sample of their keys."""


def dealt_nodes(root: Aggregation) -> list[TopTerms]:
    """Those at the top that rank each bucket by its own contents."""
    tops = [node for node in root.children if isinstance(node, TopTerms) and node.kind in ("terms", "multi_terms")]
    return [node for node in tops if not getattr(node.options, "order_by_pipeline", False)]


def census(root: Aggregation, state: State) -> Census:
    tables = [state.children[node.name].tables[BUCKETS] for node in dealt_nodes(root)]
    hashes = np.concatenate([_hashes(rows) + np.uint64(_SAMPLED * n) for n, rows in enumerate(tables)])
    return sum(rows.nbytes for rows in tables), hashes[hashes % _SAMPLED == 0]


class Growth(NamedTuple):
    """The bytes of the buckets of one partition, and what each further one is thought to add."""

    first: float
    further: float
    room: float = math.inf
    """For the buckets of one task."""

    def of(self, partitions: int) -> float:
        return self.first + self.further * (partitions - 1)

    def partitions_per_task(self, most: int) -> int:
        """So many have hardly more buckets than one has, or than a lane may."""
        room = min(max(2 * self.first, LANE_BYTES), self.room)
        return max((count for count in range(1, most + 1) if self.of(count) <= room), default=1)


def growth(samples: Sequence[Census], room: int) -> Growth:
    """Suppose that each further partition brings as many new keys as those after the sample's largest did."""
    counts = [len(hashes) for _, hashes in samples]
    distinct = len(np.unique(np.concatenate([hashes for _, hashes in samples])))
    per_key = sum(size for size, _ in samples) / max(sum(counts), 1)
    return Growth(max(counts) * per_key, (distinct - max(counts)) / (len(samples) - 1) * per_key, room)


def lanes_needed(growth: Growth, partitions: int) -> int:
    return min(max(math.ceil(growth.of(partitions) / LANE_BYTES), 1), _MOST_LANES)


def deal(root: Aggregation, state: State, lanes: int) -> list[State]:
    """States that merge to this one. All that has no key stays in the first."""
    dealt = [replace(state, children=dict(state.children)), *(State(1) for _ in range(lanes - 1))]
    for node in dealt_nodes(root):
        whole = state.children[node.name]
        tables = {name: _deal_rows(rows, lanes) for name, rows in whole.tables.items()}
        shared = {name: _deal_rows(rows, lanes) for name, rows in whole.shared.items()}
        for lane, into in enumerate(dealt):
            into.children[node.name] = replace(
                whole,
                slots={} if lane else whole.slots,
                tables={name: parts[lane] for name, parts in tables.items()},
                shared={name: parts[lane] for name, parts in shared.items()},
            )
    return dealt


def best_of_lane(root: Aggregation, state: State, search: Search) -> State:
    """Only the dealt nodes choose. Their children wait for the shared rows, which the first lane has."""
    best = {node.name: node.select(state.children[node.name], Scope.FINAL, search) for node in dealt_nodes(root)}
    return replace(state, children=state.children | best)


def _deal_rows(rows: Rows, lanes: int) -> list[Rows]:
    rows = rows.occupied() if isinstance(rows, Grid) else rows  # its empty cells are no buckets
    places = ((_hashes(rows) >> np.uint64(32)) % np.uint64(lanes)).astype(np.uint8)
    parts = [rows.take(positions_of(places == lane).astype(np.intp)) for lane in range(lanes)]
    return [parts[0], *(part.holding(_unshared(part.state)) for part in parts[1:])]


def _unshared(state: State) -> State:
    """Else background counts would add up once for each lane."""
    children = {name: _unshared(child) for name, child in state.children.items()}
    tables = {name: rows.holding(_unshared(rows.state)) for name, rows in state.tables.items()}
    return replace(state, children=children, tables=tables, shared={})


def _hashes(rows: Rows) -> Array:
    hashes = np.zeros(len(rows), np.uint64)
    for key in rows.keys:
        hashes = hashes * np.uint64(31) + _key_hashes(key)
    return hashes


def _key_hashes(key: Values) -> Array:
    """Alike in every partition, whatever its dictionary, numeric dtype or unit of time."""
    if key.terms is not None:
        return term_hashes(key.terms)[key.data]
    numbers = key.data // key.type.ticks_per_ms if key.type.is_time else key.data
    hashes = np.empty(len(key), np.uint64)
    hash_numbers(numbers.astype(np.float64), 1, hashes)
    return hashes
