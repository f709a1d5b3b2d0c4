"""Arrays that reuse freed memory. A page fault costs more than a kernel's work on that page."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

# From these sizes on, glibc takes fresh pages for every array. Dask starts its workers with that variable set.
_FRESH_BYTES = 128 << 10 if "MALLOC_TRIM_THRESHOLD_" in os.environ else 32 << 20


def aligned(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """As `np.empty`, but from Arrow's pool, and from the start of a cache line."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def pooled(length: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """As `np.empty`, from Arrow's pool where NumPy's would fault."""
    if length * 8 < _FRESH_BYTES or np.dtype(dtype).hasobject:
        return np.empty(length, dtype)
    return aligned(length, dtype)
