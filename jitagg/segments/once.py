"""Build lazily, and once however many threads ask."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Once:
    """Named things, each built at its first use. It pickles, and survives a fork, as what has been built so far."""

    def __init__(self) -> None:
        self._built: dict[Hashable, Any] = {}
        self._locks: dict[tuple[int, Hashable], threading.RLock] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {"_built": dict(self._built), "_locks": {}}

    def get(self, name: Hashable, build: Callable[[], T]) -> T:
        try:
            return self._built[name]
        except KeyError:
            pass
        with self._locks.setdefault((os.getpid(), name), threading.RLock()):  # a forked child ignores its parent's
            built = self._built[name] = self._built[name] if name in self._built else build()
        return built

    def peek(self, name: Hashable) -> Any:
        return self._built.get(name)

    def forget(self, name: Hashable) -> None:
        self._built.pop(name, None)

    def built(self) -> list[Any]:
        return list(self._built.values())
