"""A batch of documents from one segment."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.kernels.select import SET_BITS, compress, gather, pack_mask, set_positions, spans

SEGMENT_SIZE = 1 << 19
"""The default and largest number of documents in a batch: enough to hide Python's cost, few enough to stay in cache."""


_SPARSE = 4  # where under one document in so many is chosen, gathering them beats passing over them all
_BITS_OF = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}  # one build of a kernel serves all dtypes of a width


class _Packed:
    """A mask as bits, which say faster than positions do which of many entries are chosen."""

    __slots__ = ("_bits", "_positions", "count")

    def __init__(self, mask: Array) -> None:
        self._bits = np.zeros(len(mask) // 64 * 8 + 8, np.uint8)
        self.count: int = pack_mask(np.ascontiguousarray(mask).view(np.uint8), self._bits)
        self._positions: Array | None = None

    @property
    def positions(self) -> Array:
        if self._positions is None:
            out = np.empty(self.count + 8, np.uint32)
            set_positions(self._bits, SET_BITS, out)
            self._positions = out[: self.count]
        return self._positions

    @property
    def nbytes(self) -> int:
        return self._bits.nbytes + (0 if self._positions is None else self._positions.nbytes)

    def select(self, array: Array) -> Array:
        if self.count * _SPARSE < len(array) or array.itemsize not in _BITS_OF or not array.flags.c_contiguous:
            return take(array, self.positions)
        out = np.empty(self.count + 8, _BITS_OF[array.itemsize])
        compress(array.view(out.dtype), self._bits, SET_BITS, out)
        return out[: self.count].view(array.dtype)


def positions_of(mask: Array) -> Array:
    """`np.flatnonzero` as `uint32`, several times faster."""
    return _Packed(mask).positions


def take(array: Array, positions: Array) -> Array:
    """`array[positions]`, for unsigned positions that are known to be in bounds."""
    out = np.empty(len(positions), _BITS_OF.get(array.itemsize, array.dtype))
    gather(array.view(out.dtype), positions, out)
    return out.view(array.dtype)


class Docs:
    """Documents `start` up to `stop`, or only those at the offsets `picks` from `start`.

    Picks are `uint32`. They repeat under multi-valued parents, and ascend unless such a parent lies above a `nested`.
    The values of a multi-valued field and the children of a nested path are numbered as documents of their own.
    """

    __slots__ = ("_chosen", "_count", "_taken", "start", "stop")

    def __init__(self, start: int, stop: int, picks: Array | _Packed | None = None) -> None:
        self.start, self.stop, self._chosen = start, stop, picks
        self._count = stop - start if picks is None else picks.count if isinstance(picks, _Packed) else len(picks)
        self._taken: dict[int, tuple[Array, Array]] = {}

    def __len__(self) -> int:
        return self._count

    @property
    def picks(self) -> Array | None:
        return self._chosen.positions if isinstance(self._chosen, _Packed) else self._chosen

    @property
    def is_range(self) -> bool:
        """Whether there are no picks. Asking for them may cost a pass."""
        return self._chosen is None

    @property
    def nbytes(self) -> int:
        return 0 if self._chosen is None else self._chosen.nbytes

    def copy(self) -> Docs:
        """The same documents, without what has been taken for them."""
        return Docs(self.start, self.stop, self._chosen)

    def take(self, array: Array) -> Array:
        """These documents' entries of a shard-wide array. Never write to them: sibling aggregations share them."""
        chosen, part = self._chosen, array[self.start : self.stop]
        if chosen is None:
            return part
        if id(array) not in self._taken:  # holding the array keeps its id from being reused
            self._taken[id(array)] = array, chosen.select(part) if isinstance(chosen, _Packed) else take(part, chosen)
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
        packed = _Packed(mask)
        if packed.count == len(mask):
            return self
        return Docs(self.start, self.stop, packed if (picks := self.picks) is None else packed.select(picks))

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
            items, entries = np.empty(count + 8, np.uint32), np.empty(count + 8, np.uint32)
            spans(offsets, picks, first, last, items, entries)
            items, entries = items[:count], entries[:count]
            if count:
                whole = self.picks is None
                yield Docs(start + done, start + done + count) if whole else Docs(start, stop, items), entries
            first, done = last, done + count
