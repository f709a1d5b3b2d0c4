"""Let a task reuse the memory that it frees.

Dask tells its workers' glibc to return freed memory at once, so that every large array costs page faults: up to half of
a search's time. This lifts that setting while any task of ours runs, and then returns the memory.
"""

from __future__ import annotations

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the options of `mallopt`
_USUAL_MMAP, _LARGEST_MMAP = 128 << 10, 32 << 20
_MOST_KEPT = 128 << 20

_lock, _running = threading.Lock(), 0


@contextmanager
def reusing_memory(limit: int) -> Iterator[None]:
    """`limit` is the task's memory. Where that is tight, what Dask spills must leave the process at once."""
    global _running
    trim = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    is_dasks = trim.isdigit() and "MALLOC_MMAP_THRESHOLD_" not in os.environ and platform.libc_ver()[0] == "glibc"
    if not is_dasks or limit < 8 * _MOST_KEPT:
        yield
        return
    libc = ctypes.CDLL(None)
    with _lock:
        _running += 1
        libc.mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
        libc.mallopt(_MMAP_THRESHOLD, _LARGEST_MMAP)
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                libc.mallopt(_TRIM_THRESHOLD, int(trim))
                libc.mallopt(_MMAP_THRESHOLD, _USUAL_MMAP)
                libc.malloc_trim(0)
