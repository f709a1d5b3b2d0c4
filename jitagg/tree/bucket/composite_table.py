"""Collect every key of a `composite` at once, where they are few or a scan wants them all."""

from __future__ import annotations

import functools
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
        self._is_dense, self._descending, self._after, self._trim = all(dense), descending, after, trim

    def partial(self, size: int) -> State:
        state = super().partial(size)
        rows = state.tables[BUCKETS]
        if self._after is not None and len(rows):
            follows = _follows(rows.keys, self._after, self._descending)
            rows.state.slots[DOC_COUNT] = rows.state.slots[DOC_COUNT] * follows
        return self._trim(state)

    def _listed(self, contents: State) -> Rows:
        if self._is_dense:
            return _Combinations(self._keyers, contents)
        rows = super()._listed(contents)
        blank_missing(self._keyers, rows.keys)
        return rows


class _Combinations(Grid):
    """One owner's row for each combination of some dense keyers' labels."""

    def __init__(self, keyers: list[Keyer], state: State) -> None:
        self._keyers, self.state = keyers, state

    @functools.cached_property
    def owners(self) -> Array:  # type: ignore[override]
        return np.zeros(len(self), np.int64)

    @functools.cached_property
    def keys(self) -> list[Values]:  # type: ignore[override]
        return self._keys_at(np.arange(len(self)))

    @property
    def layout(self) -> object:
        return self._keyers

    def holding(self, state: State) -> Rows:
        return _Combinations(self._keyers, state)

    def take(self, rows: Array) -> Rows:
        return Rows(np.zeros(len(rows), np.int64), self._keys_at(rows), self.state.take(rows))

    def _keys_at(self, rows: Array) -> list[Values]:
        keys: list[Values] = []
        for keyer in reversed(self._keyers):
            assert keyer.labels is not None
            rows, places = np.divmod(rows, max(len(keyer.labels), 1))
            keys.insert(0, keyer.labels.take(places))
        blank_missing(self._keyers, keys)
        return keys


def _follows(keys: list[Values], after: Key, descending: list[bool]) -> Array:
    """Which keys come strictly after `after`."""
    follows = np.zeros(len(keys[0]), bool)
    for key, label, backwards in reversed(list(zip(keys, after, descending, strict=True))):
        if label is not None:
            floor, ceiling = neighbours(key, label)
            above, below = key.data > floor, key.data < ceiling
            follows = np.where(above | below, below if backwards else above, follows)
    return follows
