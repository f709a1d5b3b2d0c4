"""What a collector is handed: documents, each with the ordinal of the bucket that owns it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.kernels.ordinals import fill_runs
from jitagg.segments.docs import Docs, positions_of, take

_FIRST = np.ones(1, np.uint32)
_OBJECT_BYTES = 512


class Runs(NamedTuple):
    """Ordinals that change seldom: `ords[i]` holds up to position `ends[i]`."""

    ends: Array
    ords: Array

    @classmethod
    def constant(cls, length: int, ordinal: int = 1) -> Runs:
        return cls(np.array([length]), _FIRST if ordinal == 1 else np.array([ordinal], np.uint32))


Ordinals = Array | Runs
"""An ordinal per document, as `uint8`, `uint32` or runs. They count from 1; 0 is a bucket that nobody will read."""


def spelled_out(ordinals: Ordinals) -> Array:
    if not isinstance(ordinals, Runs):
        return ordinals
    out = np.empty(ordinals.ends[-1] + 8, np.uint32)
    fill_runs(ordinals.ends, ordinals.ords, out)
    return out[:-8]


def looked_up(table: Array, ordinals: Ordinals) -> Ordinals:
    """`table[ordinals]`, in the same form."""
    if isinstance(ordinals, Runs):
        return Runs(ordinals.ends, table[ordinals.ords].astype(np.uint32))
    return take(table, ordinals)


class Block:
    """Documents of one segment. A document meets each owning bucket once, in this block or another.

    `owner_count` is the highest ordinal so far, and `segment` all the root documents of the segment, matching or not.
    Documents ascend whenever the owners are runs.
    """

    __slots__ = ("_ords", "docs", "owner_count", "owners", "segment")

    def __init__(self, docs: Docs, owners: Ordinals, owner_count: int, segment: Docs) -> None:
        self.docs, self.owners, self.owner_count, self.segment = docs, owners, owner_count, segment
        self._ords: Array | None = None

    @classmethod
    def top(cls, docs: Docs, segment: Docs) -> Block:
        """Documents of the one bucket at the top."""
        return cls(docs, Runs.constant(len(docs)), 1, segment)

    def __len__(self) -> int:
        return len(self.docs)

    @property
    def ords(self) -> Array:
        """The owners as an array."""
        if self._ords is None:
            self._ords = spelled_out(self.owners)
        return self._ords

    @property
    def sole_owner(self) -> int | None:
        """The ordinal, if it is known to be the same throughout."""
        owners = self.owners
        return int(owners.ords[0]) if isinstance(owners, Runs) and len(owners.ords) == 1 else None

    @property
    def nbytes(self) -> int:
        """At most what it takes to hold a copy. The ordinals are often just a view of a column."""
        arrays = self.owners if isinstance(self.owners, Runs) else [self.owners]
        return _OBJECT_BYTES + self.docs.nbytes + sum(array.nbytes for array in arrays)

    def copy(self) -> Block:
        """The same entries, without what has been worked out for them."""
        return Block(self.docs.copy(), self.owners, self.owner_count, self.segment)

    def owned_by(self, owners: Ordinals, owner_count: int) -> Block:
        return Block(self.docs, owners, owner_count, self.segment)

    def at(self, positions: Array | None, docs: Docs | None = None) -> Block:
        """The entries at ascending `uint32` positions, which may repeat; with `docs` in their place, if given."""
        if positions is None:
            return self
        owners = self.owners
        if isinstance(owners, Runs):
            owners = Runs(positions.searchsorted(owners.ends.astype(np.uint32)), owners.ords)
        else:
            owners = take(owners, positions)
        return Block(self.docs.at(positions) if docs is None else docs, owners, self.owner_count, self.segment)

    def between(self, first: int, stop: int) -> Block:
        """The entries from position `first` up to `stop`."""
        docs, owners, stop = self.docs, self.owners, min(stop, len(self))
        if stop - first == len(self):
            return self
        if docs.picks is None:
            docs = Docs(docs.start + first, docs.start + stop)
        else:
            docs = Docs(docs.start, docs.stop, docs.picks[first:stop])
        part = (
            Runs(owners.ends.clip(first, stop) - first, owners.ords) if isinstance(owners, Runs) else owners[first:stop]
        )
        return Block(docs, part, self.owner_count, self.segment)

    def where(self, mask: Array | bool) -> Block:
        if isinstance(mask, bool):
            return self if mask else self.at(np.empty(0, np.uint32))
        if (owner := self.sole_owner) is not None:
            docs = self.docs.where(mask)
            return Block(docs, Runs.constant(len(docs), owner), self.owner_count, self.segment)
        positions = positions_of(mask)
        return self if len(positions) == len(mask) else self.at(positions)

    def owned_positions(self) -> Array | None:
        """The positions of the documents that a real bucket owns; None if that is all of them."""
        owners = self.owners
        return None if (owners.ords if isinstance(owners, Runs) else owners).all() else positions_of(self.ords != 0)

    def owned(self) -> Block:
        """Without the documents of ordinal 0: for work that is costly, or can fail."""
        return self.at(self.owned_positions())
