"""Arrays from Arrow's memory pool, which reuses what was freed. The C library often asks for fresh pages instead."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray


def pooled(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`, and aligned to a cache line."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)
