"""An aggregation's final result, still as columns."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values

if TYPE_CHECKING:
    from jitagg.tree.aggregation import Aggregation


@dataclass(slots=True, eq=False)
class Answer:
    """The result for each of `size` owning buckets."""

    node: Aggregation
    size: int
    stats: dict[str, Values] = field(default_factory=dict)
    """What frames show and paths can read: `value`, or several named figures, or a single bucket's `doc_count`."""
    notes: dict[str, Values] = field(default_factory=dict)
    """Further columns that only the JSON shows."""
    children: dict[str, Answer] = field(default_factory=dict)
    buckets: Buckets | None = None
    absent: Array | None = None
    """The owners whose JSON leaves this result out."""
    type: FieldType | None = None
    """The type of the values that were read."""
    approximate: bool = False
    """Whether any of the stats is an estimate."""

    def take(self, owners: Array) -> Answer:
        """The results of some distinct owners, in the order given."""
        return Answer(
            self.node,
            len(owners),
            {name: column.take(owners) for name, column in self.stats.items()},
            {name: column.take(owners) for name, column in self.notes.items()},
            {name: child.take(owners) for name, child in self.children.items()},
            None if self.buckets is None else self.buckets.of_owners(owners, self.size),
            None if self.absent is None else self.absent[owners],
            self.type,
            self.approximate,
        )


@dataclass(slots=True, eq=False)
class Buckets:
    """Rows in response order, so that `owners` ascend. `keys` are named as a frame's columns will be."""

    owners: Array
    keys: dict[str, Values]
    contents: Answer
    """Each row's `doc_count` and sub-aggregations."""

    def __len__(self) -> int:
        return len(self.owners)

    def starts(self, size: int) -> Array:
        """Where the rows of each of `size` owners start, and where the last one's end."""
        return self.owners.searchsorted(np.arange(size + 1))

    def take(self, rows: Array) -> Buckets:
        return Buckets(
            self.owners[rows], {name: key.take(rows) for name, key in self.keys.items()}, self.contents.take(rows)
        )

    def of_owners(self, owners: Array, size: int) -> Buckets:
        starts = self.starts(size)
        new_owners, places = spread(starts[owners + 1] - starts[owners])
        taken = self.take(starts[owners][new_owners] + places)
        taken.owners = new_owners
        return taken


def spread(lengths: Array) -> tuple[Array, Array]:
    """For groups of these lengths laid end to end: each row's group, and its place within that group."""
    groups = np.arange(len(lengths)).repeat(lengths)
    return groups, np.arange(len(groups)) - (lengths.cumsum() - lengths)[groups]
