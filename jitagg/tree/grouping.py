"""Merge tables of rows: rows with the same owner and keys become one."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.common.pool import pooled
from jitagg.kernels.jit import Array
from jitagg.segments.unify import concatenate, key_bits
from jitagg.segments.values import Values
from jitagg.tree.ordinals import HashedOrdinals
from jitagg.tree.slots import Move
from jitagg.tree.state import DOC_COUNT, Grid, Rows, State

MergeStates = Callable[[Sequence[State], Sequence[Move], int, Breaker], State]


def merge_rows(tables: Sequence[Rows], moves: Sequence[Move], breaker: Breaker, merge: MergeStates) -> Rows:
    """One table, whose owners have gone where `moves` say, and whose rows' states `merge` has joined."""
    first = tables[0]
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
    places, size = _group(owners, keys, breaker)
    examples = pooled(size, np.int64)
    examples[places] = np.arange(len(places))
    ends = np.cumsum([len(table) for table in tables])
    state = merge([table.state for table in tables], np.split(places, ends[:-1]), size, breaker)
    return Rows(owners[examples], [key.take(examples) for key in keys], state)


def _group(owners: Array, keys: list[Values], breaker: Breaker) -> tuple[Array, int]:
    """A number from 0 up for each distinct combination, and how many there are."""
    ords, count = (owners + 1).astype(np.uint32), 0
    for bits in [key_bits(key) for key in keys] or [np.zeros(len(owners), np.int64)]:
        table = HashedOrdinals(Memory(breaker), expected=len(owners) // 2)
        ords, count = table.find(ords, bits), table.count
    return ords.astype(np.int64) - 1, count
