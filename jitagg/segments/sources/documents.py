"""Rows as JSON, for a hit's `_source`."""

from __future__ import annotations

import datetime as dt
import enum
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jitagg.common.errors import MappingError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.mappings import MAX_DEPTH
from jitagg.segments.sources.cells import LISTS, Cells


def documents_of(columns: dict[str, Cells], rows: Array) -> list[dict[str, Any]]:
    values = {name: json_of(cells, rows) for name, cells in columns.items()}
    return [{name: column[row] for name, column in values.items()} for row in range(len(rows))]


def json_of(cells: Cells, rows: Array) -> list[Json]:
    """Some entries, sharing nothing with the source."""
    values = cells.values
    if isinstance(values, pa.ChunkedArray):  # Arrow cannot `take` from views, and joins the chunks first
        return [_plain(values[row].as_py()) for row in rows.tolist()]
    return [_plain(value) for value in values[rows]]


def _plain(value: Any, depth: int = 0) -> Json:
    if value is None or type(value) in (str, int, bool):
        return value
    if depth > MAX_DEPTH:
        raise MappingError(f"objects and lists may nest at most {MAX_DEPTH} deep")
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, enum.Enum):
        return _plain(value.value, depth + 1)
    if isinstance(value, LISTS) and getattr(value, "ndim", None) != 0:
        return [_plain(item, depth + 1) for item in value]
    if pd.isna(value) is True:
        return None
    if isinstance(value, Decimal) and value.same_quantum(1):
        return int(value)
    if isinstance(value, float | np.floating | Decimal):
        number = float(str(value))  # by way of text, a float32's 0.1 stays 0.1
        return number if math.isfinite(number) else "Infinity" if number > 0 else "-Infinity"
    if isinstance(value, dt.timedelta | np.timedelta64):
        return pd.Timedelta(value) / pd.Timedelta(1, "ms")
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return value.item() if isinstance(value, np.integer | np.bool_) else str(value)
