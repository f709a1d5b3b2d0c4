"""Arrays from Arrow's memory pool."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray


def aligned(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`, from the start of a cache line. Unlike NumPy's, even a huge one may reuse freed pages."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)
