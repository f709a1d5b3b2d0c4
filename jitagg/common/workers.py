"""Threads for one search, and the means to stop them."""

from __future__ import annotations

import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from jitagg.common.errors import SearchTimeoutError

Item = TypeVar("Item")
Result = TypeVar("Result")

ROWS_PER_THREAD = 100_000
"""Below this, starting a thread costs more than it saves."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Runs work on threads that end with it, so nothing outlives a search or breaks at a fork."""

    def __init__(self, threads: int | None = None, timeout: float | None = None) -> None:
        self.threads = threads or usable_cores()
        self._insists = threads is not None
        self._timeout = timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._failures: list[BaseException] = []

    def check(self) -> None:
        """Call between blocks: a kernel cannot be interrupted."""
        if self._failures:
            raise self._failures[0]
        if time.monotonic() >= self._deadline:
            raise SearchTimeoutError(f"the search ran past its timeout of {self._timeout} s")

    def threads_for(self, rows: int) -> int:
        """How many threads a pass over so many rows deserves. A number that the user chose always holds."""
        return self.threads if self._insists else max(1, min(self.threads, rows // ROWS_PER_THREAD))

    def share(self, items: Sequence[Item], rows: int, most: int | None = None) -> list[Sequence[Item]]:
        """Deal the items out in turn, a hand per thread. Dealing keeps hands even when a query skips a stretch."""
        hands = max(1, min(self.threads_for(rows), len(items), most or self.threads))
        return [items[first::hands] for first in range(hands)]

    def map(self, work: Callable[[Item], Result], items: Sequence[Item], rows: int) -> list[Result]:
        """`work` of each item, in order, where all the items together hold `rows` rows."""
        if len(items) < 2 or self.threads_for(rows) == 1:
            return [self._checked(work, item) for item in items]
        results: list[Any] = [None] * len(items)

        def play(hand: Sequence[int]) -> None:
            try:
                for position in hand:
                    results[position] = self._checked(work, items[position])
            except BaseException as failure:  # Ctrl-C too: it must stop the other threads
                self._failures.append(failure)

        own, *others = self.share(range(len(items)), rows)
        threads = [threading.Thread(target=play, args=(hand,), name="jitagg") for hand in others]
        try:
            for thread in threads:
                thread.start()
            play(own)
            for thread in threads:
                thread.join()
        except BaseException as failure:
            self._failures.append(failure)
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()
        self.check()
        return results

    def _checked(self, work: Callable[[Item], Result], item: Item) -> Result:
        self.check()
        return work(item)
