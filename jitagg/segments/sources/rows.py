"""Some rows as a DataFrame, a column at a time and in their own dtypes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.kernels.jit import Array
from jitagg.segments.sources.cells import Cells, Node, without_views
from jitagg.segments.sources.tables import DocumentTable, FrameTable, PolarsTable


def frame_of(node: Node, rows: Array, wanted: Callable[[str], bool]) -> pd.DataFrame:
    """The wanted columns of distinct, ascending rows. A frame's index levels are not among them."""
    node = node.cells if isinstance(node, DocumentTable) else node
    if isinstance(node, Cells) and node.is_python:
        frame = pd.DataFrame(list(map(dict, node.values[rows])), pd.RangeIndex(len(rows))).rename(columns=str)
        return frame[[name for name in frame.columns if wanted(name)]]
    names = [name for name in node.names() if wanted(name)]
    if isinstance(node, FrameTable):
        levels = {str(name) for name in node.frame.index.names if name is not None and name not in node.frame.columns}
        names = [name for name in names if name not in levels]
    elif isinstance(node, PolarsTable) and names:
        node, rows = PolarsTable(node.frame[rows, names]), np.arange(len(rows))
    columns = {name: _taken(cells, rows) for name in names if (cells := node.child(name))}
    return pd.DataFrame(columns, pd.RangeIndex(len(rows)), copy=False)


def _taken(cells: Cells, rows: Array) -> Any:
    if not isinstance(cells.values, pa.ChunkedArray):
        return pd.Series(cells.values.take(rows), dtype=cells.dtype, copy=False)
    chunks, pieces = cells.values.chunks, []
    starts = np.cumsum([0, *map(len, chunks)])
    for chunk, start, own in zip(chunks, starts, np.split(rows, rows.searchsorted(starts[1:-1])), strict=False):
        if len(own) == len(chunk):
            pieces.append(chunk)
        elif len(own):  # Arrow would join the chunks first
            try:
                pieces.append(chunk.take(own - start))
            except pa.ArrowNotImplementedError:  # views and run ends
                pieces += [chunk[row : row + 1] for row in (own - start).tolist()]
    taken = pa.chunked_array(pieces, cells.values.type)
    taken = without_views(pc.run_end_decode(taken) if pa.types.is_run_end_encoded(taken.type) else taken)
    if isinstance(cells.dtype, pd.ArrowDtype):
        return pd.arrays.ArrowExtensionArray(taken)
    if cells.dtype is not None:
        return cells.dtype.__from_arrow__(taken)
    try:
        return taken.to_pandas()
    except (pa.ArrowException, TypeError, ValueError):  # such as a dictionary that makes no valid categories
        return pd.arrays.ArrowExtensionArray(taken)
