"""A batch of documents from one segment."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.kernels.select import SET_BITS, gather, spans, true_positions

SEGMENT_SIZE = 1 << 18
"""The default and largest number of documents in a batch: enough to hide Python's cost, few enough to stay in cache."""


def positions_of(mask: Array) -> Array:
    """`np.flatnonzero` as `uint32`, several times faster."""
    out = np.empty(len(mask), np.uint32)
    return out[: true_positions(mask.view(np.uint8), SET_BITS, out)]


def take(array: Array, positions: Array) -> Array:
    """`array[positions]`, for unsigned positions that are known to be in bounds."""
    out = np.empty(len(positions), array.dtype)
    bits = f"u{array.itemsize}" if array.itemsize <= 8 else array.dtype  # one build serves all dtypes of a width
    gather(array.view(bits), positions, out.view(bits))
    return out


class Docs:
    """Documents `start` up to `stop`, or only those at the offsets `picks` from `start`.

    Picks are `uint32`. They repeat under multi-valued parents, and ascend unless such a parent lies above a `nested`.
    The values of a multi-valued field and the children of a nested path are numbered as documents of their own.
    """

    __slots__ = ("_taken", "picks", "start", "stop")

    def __init__(self, start: int, stop: int, picks: Array | None = None) -> None:
        self.start, self.stop, self.picks = start, stop, picks
        self._taken: dict[int, tuple[Array, Array]] = {}

    def __len__(self) -> int:
        return self.stop - self.start if self.picks is None else len(self.picks)

    def take(self, array: Array) -> Array:
        """These documents' entries of a shard-wide array. Never write to them: sibling aggregations share them."""
        if self.picks is None:
            return array[self.start : self.stop]
        if id(array) not in self._taken:  # holding the array keeps its id from being reused
            self._taken[id(array)] = array, take(array[self.start : self.stop], self.picks)
        return self._taken[id(array)][1]

    def ids(self) -> Array:
        """Each document's number in its shard."""
        return np.arange(self.start, self.stop) if self.picks is None else self.picks + np.int64(self.start)

    def at(self, positions: Array) -> Docs:
        """The documents at some `uint32` positions of this batch."""
        return Docs(self.start, self.stop, positions if self.picks is None else take(self.picks, positions))

    def where(self, mask: Array | bool) -> Docs:
        if isinstance(mask, bool):
            return self if mask else Docs(self.start, self.start)
        positions = positions_of(mask)
        return self if len(positions) == len(mask) else self.at(positions)

    def expand(self, offsets: Array) -> Iterator[tuple[Docs, Array]]:
        """The items that `offsets` gives these documents, with each item's position in this batch.

        They come in chunks of bounded size, but one document's items always come together.
        """
        offsets = offsets[self.start : self.stop + 1]
        start, stop = int(offsets[0]), int(offsets[-1])
        if self.picks is None:
            picks, ends = np.arange(len(self), dtype=np.uint32), offsets[1:] - start
        else:
            picks, ends = self.picks, np.cumsum(take(offsets[1:], self.picks) - take(offsets, self.picks))
        first = done = 0
        while first < len(picks) and done < ends[-1]:
            last = max(first + 1, int(ends.searchsorted(done + SEGMENT_SIZE, "right")))
            count = int(ends[last - 1]) - done
            items, entries = np.empty(count, np.uint32), np.empty(count, np.uint32)
            spans(offsets, picks, first, last, items, entries)
            if count:
                whole = self.picks is None
                yield Docs(start + done, start + done + count) if whole else Docs(start, stop, items), entries
            first, done = last, done + count
