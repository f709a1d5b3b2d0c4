"""Collect every key of a `composite` at once, where they are few or a scan wants them all."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.values import Values
from jitagg.tree.bucket.composite_queue import Key, blank_missing, neighbours
from jitagg.tree.bucket_collector import BucketCollector
from jitagg.tree.contents import Contents
from jitagg.tree.keyers import Keyer
from jitagg.tree.state import BUCKETS, DOC_COUNT, Grid, Rows, State


class WholeTable(BucketCollector):
    """The ordinary collector. Buckets up to `after` are emptied, not dropped, so that dense slices still line up."""

    def __init__(
        self,
        keyers: list[Keyer],
        dense: list[bool],
        descending: list[bool],
        after: Key | None,
        trim: Callable[[State], State],
        contents: Contents,
        memory: Memory,
    ) -> None:
        super().__init__(keyers, dense, contents, memory, {})
        self._descending, self._after, self._trim = descending, after, trim

    def partial(self, size: int) -> State:
        state = super().partial(size)
        rows = state.tables[BUCKETS]
        if self._after is not None and len(rows):
            follows = _follows(rows.keys, self._after, self._descending)
            rows.state.slots[DOC_COUNT] = rows.state.slots[DOC_COUNT] * follows
        return self._trim(state)

    def _rows(self, contents: State) -> Rows:
        rows = super()._rows(contents)
        if isinstance(rows, Grid):
            return _Combinations(self._keyers, rows)
        blank_missing(self._keyers, rows.keys)
        return rows


class _Combinations(Grid):
    """A grid whose missing buckets have no value."""

    def __init__(self, keyers: list[Keyer], grid: Grid) -> None:
        super().__init__(grid.labels, grid.state)
        self._keyers = keyers

    def holding(self, state: State) -> Rows:
        return _Combinations(self._keyers, Grid(self.labels, state))

    def owners_and_keys(self, rows: Array) -> tuple[Array, list[Values]]:
        owners, keys = super().owners_and_keys(rows)
        blank_missing(self._keyers, keys)
        return owners, keys


def _follows(keys: list[Values], after: Key, descending: list[bool]) -> Array:
    """Which keys come strictly after `after`."""
    follows = np.zeros(len(keys[0]), bool)
    for key, label, backwards in reversed(list(zip(keys, after, descending, strict=True))):
        if label is not None:
            floor, ceiling = neighbours(key, label)
            above, below = key.data > floor, key.data < ceiling
            follows = np.where(above | below, below if backwards else above, follows)
    return follows
