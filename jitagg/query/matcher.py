"""A query bound to one shard: which documents of a batch match."""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from jitagg.kernels.compare import mark_owners
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs

Mask = Array | bool
"""An entry per document; or True for all, and False for none. Whoever receives an array must not write to it."""


class Cost(IntEnum):
    """The order of a conjunction's clauses. Above `SCAN`, a clause sees only the documents that are still in play."""

    SCAN = 0
    SLOW = 1
    MAY_FAIL = 2


class Matcher:
    """Stateless, so that every thread shares it. A subclass needs only `mask`."""

    cost = Cost.SCAN
    width = 8
    """Bytes that it reads for each document."""

    def mask(self, docs: Docs) -> Mask:
        raise NotImplementedError

    def trim(self, docs: Docs) -> tuple[Docs, bool]:
        """The documents that may match, as far as look-ups tell without a scan, and whether all of those do."""
        return docs, False

    def narrow(self, docs: Docs) -> Docs:
        """The documents that match."""
        docs, proven = self.trim(docs)
        return docs if proven else docs.where(self.mask(docs))


class Constant(Matcher):
    def __init__(self, answer: bool) -> None:
        self.answer = answer

    def mask(self, docs: Docs) -> Mask:
        return self.answer

    def trim(self, docs: Docs) -> tuple[Docs, bool]:
        return docs.where(self.answer), True


ALL, NONE = Constant(True), Constant(False)


def any_item(docs: Docs, offsets: Array, test: Callable[[Docs], Mask]) -> Array:
    """Which documents have an item that passes, among the values or the nested objects that `offsets` gives them."""
    out = np.zeros(len(docs), np.bool_)
    for items, owners in docs.expand(offsets):
        hits = test(items)
        if not isinstance(hits, bool):
            mark_owners(hits, owners, out)
        elif hits:
            out[owners] = True
    return out
