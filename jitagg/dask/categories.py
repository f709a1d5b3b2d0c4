"""Dask gives a categorical whose categories it does not know one made-up string, whatever their true type."""

from __future__ import annotations

from typing import Any

import pandas as pd
from dask.dataframe.utils import UNKNOWN_CATEGORIES

_NO_CATEGORIES = pd.CategoricalDtype([])


def without_placeholders(frame: pd.DataFrame) -> pd.DataFrame:
    """Only a frame of no rows has them: the description of a Dask frame, which also stands in for empty partitions."""
    if len(frame):
        return frame
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = [level.astype(_NO_CATEGORIES) if _is_unknown(level.dtype) else level for level in levels]
    frame = frame.set_axis(levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels))
    return frame.astype({label: _NO_CATEGORIES for label, dtype in frame.dtypes.items() if _is_unknown(dtype)})


def _is_unknown(dtype: Any) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and UNKNOWN_CATEGORIES in dtype.categories
