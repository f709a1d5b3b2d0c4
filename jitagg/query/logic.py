"""Combine matchers. Each function folds constants away, so a trivial clause costs nothing per batch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.query.matcher import ALL, NONE, Cost, Mask, Matcher
from jitagg.segments.docs import Docs, positions_of

SPARSE = 16
"""Once fewer than one document in so many is in play, gathering those beats testing them all."""


def all_of(matchers: Iterable[Matcher]) -> Matcher:
    clauses = [clause for m in matchers if m is not ALL for clause in (m.clauses if isinstance(m, AllOf) else [m])]
    if NONE in clauses:
        return NONE
    return AllOf(clauses) if len(clauses) > 1 else clauses[0] if clauses else ALL


def any_of(matchers: Iterable[Matcher]) -> Matcher:
    return at_least(1, matchers)


def at_least(needed: int, matchers: Iterable[Matcher]) -> Matcher:
    clauses = [matcher for matcher in matchers if matcher is not NONE]
    needed -= clauses.count(ALL)
    clauses = [clause for clause in clauses if clause is not ALL]
    if not 0 < needed <= len(clauses):
        return ALL if needed <= 0 else NONE
    if needed == len(clauses):
        return all_of(clauses)
    return Not(AllOf([negated(clause) for clause in clauses])) if needed == 1 else AtLeast(needed, clauses)


def negated(matcher: Matcher) -> Matcher:
    if isinstance(matcher, Not):
        return matcher.inner
    return NONE if matcher is ALL else ALL if matcher is NONE else Not(matcher)


class Not(Matcher):
    def __init__(self, inner: Matcher) -> None:
        self.inner, self.cost = inner, inner.cost

    def mask(self, docs: Docs) -> Mask:
        mask = self.inner.mask(docs)
        return not mask if isinstance(mask, bool) else ~mask

    def trim(self, docs: Docs) -> tuple[Docs, bool]:
        inside, proven = self.inner.trim(docs)
        if not len(inside) or (proven and len(inside) == len(docs)):
            return docs.where(not len(inside)), True
        return docs, False


class AllOf(Matcher):
    """Look-ups go first, then the clauses by cost and width, and else in the order given."""

    def __init__(self, clauses: Sequence[Matcher]) -> None:
        self.clauses = sorted(clauses, key=lambda clause: (clause.cost, clause.width))
        self.cost = self.clauses[-1].cost

    def trim(self, docs: Docs) -> tuple[Docs, bool]:
        docs, unproven = self._look_up(docs)
        return docs, not unproven

    def narrow(self, docs: Docs) -> Docs:
        docs, unproven = self._look_up(docs)
        while unproven and len(docs):
            mask, unproven = _while_dense(unproven, docs)
            docs = docs.where(mask)
        return docs

    def mask(self, docs: Docs) -> Mask:
        mask, rest = _while_dense(self.clauses, docs)
        if not rest or isinstance(mask, bool):
            return mask
        positions = positions_of(mask)
        while rest and len(positions):
            mask, rest = _while_dense(rest, docs.at(positions))
            positions = positions if mask is True else positions[:0] if mask is False else positions[mask]
        out = np.zeros(len(docs), np.bool_)
        out[positions] = True
        return out

    def _look_up(self, docs: Docs) -> tuple[Docs, Sequence[Matcher]]:
        """The documents that look-ups leave, and the clauses that must still test them."""
        unproven = []
        for clause in self.clauses:
            docs, proven = clause.trim(docs)
            if not len(docs):
                return docs, []
            if not proven:
                unproven.append(clause)
        return docs, unproven


def _while_dense(clauses: Sequence[Matcher], docs: Docs) -> tuple[Mask, Sequence[Matcher]]:
    """The joint mask of the leading clauses, and the rest, which had better see only the documents that it keeps."""
    joint: Array | None = None
    for done, clause in enumerate(clauses):
        if joint is not None and (clause.cost > Cost.SCAN or np.count_nonzero(joint) * SPARSE < len(joint)):
            return joint, clauses[done:]
        mask = clause.mask(docs)
        if not isinstance(mask, bool):
            joint = mask if joint is None else joint & mask
        elif not mask:
            return False, []
    return True if joint is None else joint, []


class AtLeast(Matcher):
    def __init__(self, needed: int, clauses: Sequence[Matcher]) -> None:
        self.needed, self.clauses = needed, clauses
        self.cost = max(clause.cost for clause in clauses)

    def mask(self, docs: Docs) -> Mask:
        matched = np.zeros(len(docs), np.min_scalar_type(len(self.clauses)))
        for clause in self.clauses:
            matched += clause.mask(docs)
        return matched >= self.needed
