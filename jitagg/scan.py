"""Every page of a `composite` request, from as few passes over the documents as memory allows."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from jitagg.common.errors import CircuitBreakingError, JitaggError, located
from jitagg.common.memory import Breaker
from jitagg.results.response import Response
from jitagg.search.coordinator import Coordinator
from jitagg.search.options import read_options
from jitagg.search.request import Request
from jitagg.segments.shard import Shard
from jitagg.tree.bucket.composite import EVERY_KEY, Composite
from jitagg.tree.metric.base import Figures
from jitagg.tree.multi_bucket import with_buckets
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.state import BUCKETS, State

_QUEUED_BYTES = 512  # per group that a bounded pass keeps: a first guess, which refusals correct
_FRAME_COPIES = 8  # of a group's state, while it is finished and becomes a row


def scan_pages(
    shards: Sequence[Shard], request: Any, options: dict[str, Any], progress: bool
) -> Iterator[pd.DataFrame]:
    """The first page is made at once, so that the call itself raises what a search would."""
    scan = _Scan(shards, Request(request), options)
    later = scan.pages()
    pages = itertools.chain(list(itertools.islice(later, 1)), later)
    if not progress:
        return pages
    from tqdm.auto import tqdm

    return iter(tqdm(pages, total=scan.page_count, unit="page"))


class _Scan:
    def __init__(self, shards: Sequence[Shard], request: Request, options: dict[str, Any]) -> None:
        found = [node for node in request.root.walk() if isinstance(node, Composite)]
        if len(found) != 1:
            raise JitaggError(f"a scan needs a request with exactly one [composite] aggregation, not {len(found)}")
        self._shards, self._request, self._options, self._node = shards, request, read_options(options), found[0]
        self._now, self._limit = self._options.now_in_nanos(), Breaker(self._options.memory_limit).limit
        self._page_size: int = self._node.size
        with located(self._node.path):
            self._coordinator(counts_buckets=True).search.expect_buckets(self._page_size)
        line = [self._node, *self._node.ancestors()]
        self._names = [node.name for node in reversed(line[:-1])]
        self._slices_pages = not any(node.pipelines for node in line) and all(
            isinstance(node, Figures | SingleBucket) for child in self._node.children for node in child.walk()
        )
        """Whether a page is just some rows of a longer page's frame."""
        self.page_count: int | None = None
        """Known if one pass holds every group."""

    def pages(self) -> Iterator[pd.DataFrame]:
        node = self._node
        node.size = EVERY_KEY
        while True:
            root, groups = self._pass()
            rows = groups.tables[BUCKETS]
            is_last = len(rows) < node.size
            if is_last and node.last_key is None:
                self.page_count = -(-len(rows) // self._page_size)
            yield from self._pages_of(root, groups)
            if is_last:
                return
            node.last_key = [key.take(np.array([-1])) for key in rows.keys]
            del root, groups, rows

    def _pass(self) -> tuple[State, State]:
        """The root's state, and the next groups in order: all that remain, or else as many pages as fit."""
        node = self._node
        while True:
            try:
                with self._coordinator(counts_buckets=False) as coordinator:
                    root = groups = coordinator.collect(self._shards, final=True)
                    for name in self._names:
                        groups = groups.children[name]
                    if node.size > self._page_size:
                        coordinator.search.breaker.afford(3 * groups.nbytes)  # to sort them
                    groups = node.first_page(groups)
                    return _holding(root, self._names, groups), groups
            except CircuitBreakingError:
                if node.size == self._page_size:
                    raise
                node.size = self._whole_pages(min(node.size // 4, self._limit // _QUEUED_BYTES))

    def _pages_of(self, root: State, groups: State) -> Iterator[pd.DataFrame]:
        rows, size = groups.tables[BUCKETS], self._page_size
        affordable = self._limit * len(rows) // max(_FRAME_COPIES * rows.nbytes, 1)
        step = self._whole_pages(affordable) if self._slices_pages else size
        for first in range(0, len(rows), step):
            part = rows if step >= len(rows) else rows.take(np.arange(first, min(first + step, len(rows))))
            with self._coordinator(counts_buckets=step == size) as coordinator:
                outcome = coordinator.finish(_holding(root, self._names, with_buckets(groups, part)), len(self._shards))
            frame = Response(outcome).to_frame(">".join(self._names))
            if step == size:
                yield frame
            else:
                yield from (frame.iloc[at : at + size].reset_index(drop=True) for at in range(0, len(frame), size))

    def _coordinator(self, *, counts_buckets: bool) -> Coordinator:
        """Each step has its own, so that neither `timeout` nor the breaker runs while the caller holds a page."""
        coordinator = Coordinator(self._request, self._options)
        coordinator.search.now, coordinator.search.is_paged = self._now, True
        if not counts_buckets:
            coordinator.search.max_buckets = None
        return coordinator

    def _whole_pages(self, groups: int) -> int:
        return max(groups // self._page_size, 1) * self._page_size


def _holding(state: State, names: list[str], inner: State) -> State:
    """A copy of `state` with `inner` at the end of a path of children."""
    if not names:
        return inner
    state = copy.copy(state)
    state.children = state.children | {names[0]: _holding(state.children[names[0]], names[1:], inner)}
    return state
