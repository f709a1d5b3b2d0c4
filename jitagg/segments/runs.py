"""Find where a sorted or nearly sorted column crosses some edges, without reading most of it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from jitagg.common.workers import Workers
from jitagg.kernels.fences import BLOCK, SAMPLE, fence_blocks, fenced_runs
from jitagg.kernels.jit import Array
from jitagg.segments.column import Column
from jitagg.segments.docs import Docs, positions_of, take

ROWS_PER_RUN = 16
"""Shorter runs cost more to find than their documents do to visit."""
_PROBES = 64


def bin_runs(
    column: Column, docs: Docs, edges: Array, bins_of: Callable[[Array], Array], workers: Workers
) -> tuple[Array, Array] | None:
    """Runs of documents whose values have the same number of edges at or below them: their ends, and those numbers.

    None unless every document has one value, and they share a bin or are sorted or nearly sorted in long runs.
    `bins_of` bins values that are in no order.
    """
    extent = column.known_extent(docs, workers)
    if extent is None or not extent.complete:
        return None
    first, last = edges.searchsorted(np.array([extent.low, extent.high], edges.dtype), "right").tolist()
    if first == last:
        return np.array([len(docs)]), np.array([first], np.uint32)
    data = column.values.data[docs.start : docs.stop]
    most = len(docs) // (ROWS_PER_RUN if docs.is_range else 8 * ROWS_PER_RUN)  # picks cost a search for each run
    if extent.ascending and last - first <= most:
        ends, bins = np.full(last - first + 1, len(data)), np.arange(first, last + 1, dtype=np.uint32)
        ends[:-1] = data.searchsorted(edges[first:last].astype(data.dtype))
    elif not extent.ascending and column.reused and column.is_segment(Docs(docs.start, docs.stop)):
        fences = column.structures.get(("fences", docs.start), lambda: _Fences(data) if _drifts(data) else None)
        if fences is None or not len((found := fences.runs(data, edges, bins_of, most))[0]):
            return None
        ends, bins = found
    else:
        return None
    return ends if docs.picks is None else docs.picks.searchsorted(ends.astype(np.uint32)), bins


def _drifts(data: Array) -> bool:
    """Whether an even sample mostly rises, or mostly falls."""
    probes = data[:: max(1, len(data) // _PROBES)]
    rises, falls = np.count_nonzero(probes[1:] > probes[:-1]), np.count_nonzero(probes[1:] < probes[:-1])
    return bool(min(rises, falls) * 6 < len(probes))


class _Fences:
    """For each block of a segment, the extent of its values but for a few strays, which are kept apart."""

    def __init__(self, data: Array) -> None:
        self._lows, self._highs = np.empty((2, -(-len(data) // BLOCK)), data.dtype)
        is_stray = np.empty(len(data), np.bool_)
        fence_blocks(data, np.empty(SAMPLE, data.dtype), self._lows, self._highs, is_stray)
        rows = positions_of(is_stray)
        self._rows, self._strays = rows.astype(np.int64), take(data, rows)
        self.nbytes = 2 * self._lows.nbytes + self._rows.nbytes + self._strays.nbytes

    def runs(self, data: Array, edges: Array, bins_of: Callable[[Array], Array], most: int) -> tuple[Array, Array]:
        """Empty if there would be more than about `most`."""
        ends, bins = np.empty(most + BLOCK, np.int64), np.empty(most + BLOCK, np.uint32)
        count = 0
        if len(self._strays) <= most:
            strays = bins_of(self._strays).astype(np.uint32, copy=False)
            count = fenced_runs(data, self._lows, self._highs, self._rows, strays, edges, ends, bins)
        return ends[:count], bins[:count]
