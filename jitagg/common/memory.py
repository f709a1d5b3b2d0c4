"""The circuit breaker: state is charged before it is allocated."""

from __future__ import annotations

import functools
import math
import os
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from jitagg.common.errors import CircuitBreakingError

Array = NDArray[Any]

DEFAULT_SHARE = 0.6
_UNKNOWN_MEMORY = 8 << 30  # where the system has no `sysconf`


@functools.cache
def usable_memory() -> int:
    """Bytes of physical memory, or the tightest limit of this process's control group and its ancestors."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else _UNKNOWN_MEMORY]
    groups = Path("/proc/self/cgroup")
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        root, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        for folder in (Path(group), *Path(group).parents):
            file = Path("/sys/fs/cgroup", root, *folder.parts[1:], name)
            if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdigit():
                limits.append(int(text))
    return min(limits)


class _Holder(weakref.ref["Memory"]):
    used = 0


class Breaker:
    """One search's account. Without a limit of its own, it shares the default with the other searches in flight."""

    _lock = threading.Lock()
    _sharing: set[Breaker] = set()

    def __init__(self, limit: int | None = None) -> None:
        self.limit = int(usable_memory() * DEFAULT_SHARE) if limit is None else limit
        self.used = 0
        self._shares = limit is None
        self._holders: set[_Holder] = set()
        self._gone: list[_Holder] = []

    def __enter__(self) -> Breaker:
        if self._shares:
            with self._lock:
                self._sharing.add(self)
        return self

    def __exit__(self, *failure: object) -> None:
        with self._lock:
            self._sharing.discard(self)

    def charge(self, size: int) -> None:
        """Take `size` bytes, or refuse. A negative size gives them back."""
        with self._lock:
            while self._gone:
                self._holders.remove(holder := self._gone.pop())
                self.used -= holder.used
            total = self.used + size
            if self._shares:
                total += sum(other.used for other in self._sharing if other is not self)
            if size > 0 and total > self.limit:
                raise CircuitBreakingError(
                    f"the search needs at least {total:,} bytes, over its memory_limit of {self.limit:,}; "
                    "ask for fewer buckets, page with [composite], or raise memory_limit"
                )
            self.used += size

    def afford(self, size: int) -> None:
        """Refuse unless `size` bytes of temporaries would fit."""
        self.charge(size)
        self.charge(-size)

    @property
    def free(self) -> int:
        self.charge(0)
        return self.limit - self.used

    def watch(self, memory: Memory) -> _Holder:
        """A record whose charges end with `memory`. A `__del__` could end them too, but would swallow a Ctrl-C."""
        holder = _Holder(memory, self._gone.append)
        self._holders.add(holder)
        return holder

    @classmethod
    def _reset_after_fork(cls) -> None:
        cls._lock, cls._sharing = threading.Lock(), set()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=Breaker._reset_after_fork)


class Memory:
    """One holder's charged arrays. Its charges end when it does."""

    def __init__(self, breaker: Breaker) -> None:
        self.breaker = breaker
        self.used = 0
        self._holder: _Holder | None = None

    def charge(self, size: int) -> None:
        self.breaker.charge(size)
        self._holder = self._holder or self.breaker.watch(self)
        self._holder.used = self.used = self.used + size

    def full(self, shape: int | tuple[int, ...], dtype: DTypeLike, fill: Any = 0) -> Array:
        self.charge(int(math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize)
        return np.full(shape, fill, dtype) if fill else np.zeros(shape, dtype)

    def grown(self, array: Array, rows: int, fill: Any = 0) -> Array:
        """`array` with room for at least `rows` rows. It grows by half or more, so that growth is linear overall."""
        if rows <= len(array):
            return array
        larger = self.full((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype, fill)
        larger[: len(array)] = array
        self.charge(-array.nbytes)
        return larger
