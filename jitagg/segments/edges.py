"""Find the interval that each value lies in."""

from __future__ import annotations

import numpy as np

from jitagg.kernels.bins import count_edges, even_bins, index_edges, search_edges
from jitagg.kernels.jit import Array
from jitagg.segments.terms import code_dtype

MANY_VALUES = 2048
"""With more, listing the edges ahead beats working out each value's own."""
_FEW_EDGES = 24  # up to here, trying every edge in vector registers beats a look-up
_CELLS_PER_EDGE = 2


class Edges:
    """Bin `k`, from 1 to `width`, holds the values from `edges[k - 1]` up to `edges[k]`, if there is such an edge.

    Edges ascend, in the units of the values; `step` is their distance, if they are integers and it never varies.
    """

    def __init__(self, edges: Array, width: int, step: int | None = None) -> None:
        self._edges, self._width, self._step = edges, width, step
        if step is None and len(edges) > _FEW_EDGES:
            low, high = float(edges[1]), float(edges[-1])  # the first edge may be the least number there is
            self._below = np.empty(_CELLS_PER_EDGE * len(edges), np.uint32)
            self._cells = low, len(self._below) / max(high - low, 1e-300)
            index_edges(edges, *self._cells, self._below)

    def bins(self, values: Array) -> Array:
        """0 for a value that lies in none."""
        out = np.empty(len(values), code_dtype(self._width))
        if self._step is not None:
            even_bins(values, int(self._edges[0]), self._step, self._width, out)
        elif len(self._edges) > _FEW_EDGES:
            search_edges(values, self._edges, *self._cells, self._below, self._width, out)
        else:
            count_edges(values, self._edges, self._width, out)
        return out
