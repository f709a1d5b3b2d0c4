"""Merge tables of rows: rows with the same owner and keys become one."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.ordinals import unite
from jitagg.segments.docs import take
from jitagg.segments.unify import concatenate, key_bits, sort_keys
from jitagg.segments.values import Values
from jitagg.tree.ordering import packed
from jitagg.tree.ordinals import HashedOrdinals
from jitagg.tree.slots import Move
from jitagg.tree.state import DOC_COUNT, Grid, Rows, Sparse, State

MergeStates = Callable[[Sequence[State], Sequence[Move], int, Breaker], State]

_CACHED_ROWS = 50_000  # with more, merging sorted tables beats a hash table, by up to ten times


def merge_rows(tables: Sequence[Rows], moves: Sequence[Move], breaker: Breaker, merge: MergeStates) -> Rows:
    """One table, whose owners have gone where `moves` say, and whose rows' states `merge` has joined."""
    first = tables[0]
    if (sparse := _merged_cells(tables, moves, breaker, merge)) is not None:
        return sparse
    if all(move is None for move in moves) and all(table.layout == first.layout for table in tables):
        return first.holding(merge([table.state for table in tables], moves, len(first), breaker))
    tables = [
        table.occupied() if isinstance(table, Grid) and DOC_COUNT in table.state.slots else table for table in tables
    ]
    memory = Memory(breaker)
    memory.charge(sum(table.nbytes for table in tables))
    owners = np.concatenate(
        [t.owners if move is None else move[t.owners] for t, move in zip(tables, moves, strict=True)]
    )
    keys = [concatenate(parts) for parts in zip(*(table.keys for table in tables), strict=True)]
    cuts = np.cumsum([len(table) for table in tables[:-1]], dtype=np.int64)
    runs = _ascending_runs(owners, keys, cuts) if len(owners) > _CACHED_ROWS else None
    if runs is None:
        places, size = _group(owners, keys, breaker)
    else:
        union, found = united(runs)
        places, size = np.concatenate(found, out=np.empty(len(owners), np.int64)), len(union)
    examples = np.empty(size, np.int64)
    examples[places] = np.arange(len(places))
    state = merge([table.state for table in tables], np.split(places, cuts), size, breaker)
    return Rows(owners[examples], [key.take(examples) for key in keys], state)


def _merged_cells(tables: Sequence[Rows], moves: Sequence[Move], breaker: Breaker, merge: MergeStates) -> Rows | None:
    """The merge of `Sparse` tables of one grid, which never spells out their keys."""
    sparse = [table for table in tables if isinstance(table, Sparse)]
    if len(sparse) < max(len(tables), 2) or any(table.grid.layout != sparse[0].grid.layout for table in sparse):
        return None
    breaker.afford(sum(table.nbytes for table in tables))
    cells = [table.cells if move is None else table.moved(move) for table, move in zip(sparse, moves, strict=True)]
    if not all(map(_ascends, cells)):
        return None
    union, found = united(cells)
    return Sparse(sparse[0].grid.labels, union, merge([table.state for table in tables], found, len(union), breaker))


def _ascending_runs(owners: Array, keys: list[Values], cuts: Array) -> list[Array] | None:
    """Each table's rows as single numbers, if they ascend in every table, as dense ordinals and merges leave them."""
    columns = [sort_keys(key.data) for key in keys]
    if owners.any() or not columns:
        columns.insert(0, owners)
    if len(columns) < 2 or math.prod(int(column.max()) - int(column.min()) + 1 for column in columns) < 2**62:
        runs = np.split(packed(columns), cuts)
        return runs if len(runs) > 1 and all(map(_ascends, runs)) else None
    return None


def _ascends(numbers: Array) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all())


def united(runs: list[Array]) -> tuple[Array, list[Array]]:
    """The union of several ascending sets, and the places in it of each one's members."""
    halves = runs[: len(runs) // 2], runs[len(runs) // 2 :]
    sides = [united(half) if len(half) > 1 else (half[0], []) for half in halves]
    (left, _), (right, _) = sides
    union, own = np.empty(len(left) + len(right), np.int64), [np.empty(len(side), np.uint32) for side in (left, right)]
    size = unite(left, right, union, *own)
    moved = ([take(places, part) for part in inner] or [places] for places, (_, inner) in zip(own, sides, strict=True))
    return union[:size], list(itertools.chain.from_iterable(moved))


def _group(owners: Array, keys: list[Values], breaker: Breaker) -> tuple[Array, int]:
    """A number from 0 up for each distinct combination, and how many there are."""
    ords, count = (owners + 1).astype(np.uint32), 0
    for bits in [key_bits(key) for key in keys] or [np.zeros(len(owners), np.int64)]:
        table = HashedOrdinals(Memory(breaker), expected=len(owners) // 2)
        ords, count = table.find(ords, bits), table.count
    return ords.astype(np.int64) - 1, count
