"""Raw, mergeable state: what a slice, a shard or several shards know of one aggregation, as columns."""

from __future__ import annotations

import enum
import functools
import math
from dataclasses import dataclass, field, replace

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values

DOC_COUNT = "doc_count"
BUCKETS = "buckets"


class Scope(enum.IntEnum):
    """Which documents a state covers, and so which buckets may be dropped from it."""

    SLICE = 0
    SHARD = 1
    FINAL = 2


@dataclass(slots=True, eq=False)
class State:
    """State for `size` owning buckets, numbered from 0."""

    size: int
    slots: dict[str, Array] = field(default_factory=dict)
    """Arrays with an entry per owner."""
    children: dict[str, State] = field(default_factory=dict)
    """The sub-aggregations of the same owners."""
    tables: dict[str, Rows] = field(default_factory=dict)
    """Any number of rows per owner: buckets, or the pieces of a sketch."""
    shared: dict[str, Rows] = field(default_factory=dict)
    """Rows that belong to all owners alike, such as background counts. Their owner is 0."""
    type: FieldType | None = None
    """The type of the values that were read; None if the field was unmapped."""
    pruned: Scope = Scope.SLICE

    def take(self, owners: Array) -> State:
        """The state of some distinct owners, in the order given."""
        return State(
            len(owners),
            {name: slot[owners] for name, slot in self.slots.items()},
            {name: child.take(owners) for name, child in self.children.items()},
            {name: rows.of_owners(owners, self.size) for name, rows in self.tables.items()},
            self.shared,
            self.type,
            self.pruned,
        )

    @property
    def nbytes(self) -> int:
        groups = self.slots, self.children, self.tables, self.shared
        return sum(part.nbytes for group in groups for part in group.values())


class Rows:
    """Rows in any order, each with an owner and some keys, and the state of which they are the owners in turn."""

    def __init__(self, owners: Array, keys: list[Values], state: State) -> None:
        self.owners, self.keys, self.state = owners, keys, state

    def __len__(self) -> int:
        return self.state.size

    @property
    def layout(self) -> object:
        """Equal for rows that are known to hold the same owners and keys in the same places."""
        return id(self.keys)

    def holding(self, state: State) -> Rows:
        return Rows(self.owners, self.keys, state)

    def take(self, rows: Array) -> Rows:
        return Rows(self.owners[rows], [key.take(rows) for key in self.keys], self.state.take(rows))

    def of_owners(self, owners: Array, size: int) -> Rows:
        """The rows of some of the `size` owners, who are numbered anew in the order given."""
        moved = places_of(owners, size)[self.owners]
        kept = np.flatnonzero(moved >= 0)
        if len(kept) == len(self) and not self.state.children:  # a sketch's rows are many, and need not move
            return Rows(moved, list(self.keys), replace(self.state, slots=dict(self.state.slots)))
        return Rows(moved[kept], [key.take(kept) for key in self.keys], self.state.take(kept))

    def occupied(self, floor: int = 1) -> Rows:
        """The buckets that hold at least `floor` documents."""
        kept = (self.state.slots[DOC_COUNT] >= floor).nonzero()[0]
        return self if len(kept) == len(self) and type(self) is Rows else self.take(kept)

    def occupied_per_owner(self, size: int) -> Array:
        return np.bincount(self.occupied().owners, minlength=size)

    @property
    def nbytes(self) -> int:
        return 8 * len(self) * (1 + len(self.keys)) + self.state.nbytes


class Grid(Rows):
    """A row for every owner and each combination of some ascending labels, as dense ordinals leave them."""

    def __init__(self, labels: list[Values], state: State) -> None:
        self.labels, self.state, self.width = labels, state, math.prod(map(len, labels))

    @functools.cached_property
    def owners(self) -> Array:  # type: ignore[override]
        return np.arange(len(self)) // max(self.width, 1)

    @functools.cached_property
    def keys(self) -> list[Values]:  # type: ignore[override]
        return self.owners_and_keys(np.arange(len(self)))[1]

    @property
    def layout(self) -> object:
        return tuple(self.labels)

    def holding(self, state: State) -> Rows:
        return Grid(self.labels, state)

    def owners_and_keys(self, rows: Array) -> tuple[Array, list[Values]]:
        keys: list[Values] = []
        for labels in reversed(self.labels):
            rows, places = np.divmod(rows, max(len(labels), 1))
            keys.insert(0, labels.take(places))
        return rows, keys

    def take(self, rows: Array) -> Rows:
        return Rows(*self.owners_and_keys(rows), self.state.take(rows))

    def of_owners(self, owners: Array, size: int) -> Rows:
        state, width = self.state, self.width
        if state.children or state.tables:
            return self.holding(state.take((owners[:, None] * width + np.arange(width)).ravel()))
        slots = {
            name: slot.reshape(size, width, *slot.shape[1:])[owners].reshape(len(owners) * width, *slot.shape[1:])
            for name, slot in state.slots.items()
        }
        return self.holding(replace(state, size=len(owners) * width, slots=slots, children={}, tables={}))

    def occupied_per_owner(self, size: int) -> Array:
        return np.count_nonzero(self.state.slots[DOC_COUNT].reshape(size, self.width), axis=1)

    @property
    def nbytes(self) -> int:
        return self.state.nbytes


class Sparse(Rows):
    """Some `cells` of a grid of these labels. Each owner's ascend, so its rows are in the order of their keys."""

    def __init__(self, labels: list[Values], cells: Array, state: State) -> None:
        self.grid, self.cells, self.state = Grid(labels, State(0)), cells, state

    @functools.cached_property
    def owners(self) -> Array:  # type: ignore[override]
        return self.cells // max(self.grid.width, 1)

    @functools.cached_property
    def keys(self) -> list[Values]:  # type: ignore[override]
        return self.grid.owners_and_keys(self.cells)[1]

    def take(self, rows: Array) -> Rows:
        return Rows(*self.grid.owners_and_keys(self.cells[rows]), self.state.take(rows))

    def occupied_per_owner(self, size: int) -> Array:
        return np.bincount(self.owners, minlength=size)

    def moved(self, move: Array) -> Array:
        """The cells, once each owner has gone to `move[owner]`."""
        return self.cells + ((move - np.arange(len(move))) * self.grid.width)[self.owners]

    def of_owners(self, owners: Array, size: int) -> Rows:
        cells = self.moved(places_of(owners, size))
        if len(owners) == size:
            return Sparse(self.grid.labels, cells, self.state)
        kept = (cells >= 0).nonzero()[0]
        return Sparse(self.grid.labels, cells[kept], self.state.take(kept))

    @property
    def nbytes(self) -> int:
        return 2 * self.cells.nbytes + self.state.nbytes


def places_of(owners: Array, size: int) -> Array:
    """Where each of `size` owners is among these; -1 if it is not."""
    places = np.full(size, -1)
    places[owners] = np.arange(len(owners))
    return places
