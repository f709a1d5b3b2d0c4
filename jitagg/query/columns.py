"""Matchers that test the values of one column. A document matches if any of its values does."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from jitagg.kernels.compare import between, in_intervals, look_up
from jitagg.kernels.jit import Array
from jitagg.query.logic import any_of
from jitagg.query.matcher import NONE, Mask, Matcher, any_item
from jitagg.segments.column import Column, Extent
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader

Interval = tuple[Any, Any]
"""Closed, and in the units of a column's data: integers, codes or doubles."""

FEW_INTERVALS = 2
"""So many vectorized comparisons beat one look-up per value."""
WIDEST_TABLE = 1 << 18
_LIMITS = {np.dtype(code): (int(np.iinfo(code).min), int(np.iinfo(code).max)) for code in np.typecodes["AllInteger"]}


class ValueMatcher(Matcher):
    """A subclass writes `test`, which also sees the entries that hold no value: NaN, and code 0, must fail it."""

    def __init__(self, column: Column, reader: Reader) -> None:
        self.column, self.reader = column, reader
        self.width = column.values.data.itemsize if column.offsets is None else 16

    def test(self, data: Array) -> Array:
        raise NotImplementedError

    def mask(self, docs: Docs) -> Mask:
        offsets = self.column.offsets
        return self._test_entries(docs) if offsets is None else any_item(docs, offsets, self._test_entries)

    def _test_entries(self, entries: Docs) -> Array:
        values = self.column.values
        hits = self.test(entries.take(values.data))
        return hits if values.valid is None else hits & entries.take(values.valid)


class Bounded(ValueMatcher):
    """Only values from `low` to `high` pass, so a segment whose values lie elsewhere is skipped."""

    solid = False
    """Every value from `low` to `high` passes."""

    def __init__(self, column: Column, reader: Reader, low: Any, high: Any) -> None:
        super().__init__(column, reader)
        self.low, self.high = low, high
        scalar = column.values.data.dtype.type
        self.ends = scalar(low), scalar(high)

    def mask(self, docs: Docs) -> Mask:
        verdict = self._verdict(self._extent(docs))
        return super().mask(docs) if verdict is None else verdict

    def trim(self, docs: Docs) -> tuple[Docs, bool]:
        extent = self._extent(docs)
        if (verdict := self._verdict(extent)) is not None:
            return docs.where(verdict), True
        if extent is None or not extent.ascending or docs.picks is not None:
            return docs, False
        data = docs.take(self.column.values.data)
        first, last = int(data.searchsorted(self.ends[0])), int(data.searchsorted(self.ends[1], "right"))
        return Docs(docs.start + first, docs.start + last), self.solid or first == last

    def _extent(self, docs: Docs) -> Extent | None:
        return self.column.known_extent(docs, self.reader.workers) if self.reader.shortcuts else None

    def _verdict(self, extent: Extent | None) -> bool | None:
        if extent is None:
            return None
        if max(extent.low, self.low) > min(extent.high, self.high):
            return False
        return True if self.solid and extent.complete and self.low <= extent.low and extent.high <= self.high else None


class Between(Bounded):
    solid = True

    def test(self, data: Array) -> Array:
        out = np.empty(len(data), np.bool_)
        between(data, *self.ends, out)
        return out


class InTable(Bounded):
    """Integers or codes for which `table[value - low]` is set."""

    def __init__(self, column: Column, reader: Reader, low: int, table: Array) -> None:
        super().__init__(column, reader, low, low + len(table) - 1)
        self.table = np.append(table, False)

    def test(self, data: Array) -> Array:
        out = np.empty(len(data), np.bool_)
        look_up(data, self.low, self.table, out)
        return out


class InIntervals(Bounded):
    def __init__(self, column: Column, reader: Reader, intervals: list[Interval]) -> None:
        super().__init__(column, reader, intervals[0][0], intervals[-1][1])
        self.lows, self.highs = np.array(intervals, column.values.data.dtype).T.copy()

    def test(self, data: Array) -> Array:
        out = np.empty(len(data), np.bool_)
        in_intervals(data, self.lows, self.highs, out)
        return out


def within(column: Column, reader: Reader, intervals: Iterable[Interval]) -> Matcher:
    """The cheapest matcher for the values in some intervals, which may be empty, overlap or exceed the dtype."""
    spans = _disjoint(column, intervals)
    if len(spans) == 1:
        return Between(column, reader, *spans[0])
    if len(spans) <= FEW_INTERVALS and column.offsets is None:
        return any_of(Between(column, reader, low, high) for low, high in spans)
    if not spans:
        return NONE
    base, top = spans[0][0], spans[-1][1]
    if column.values.data.dtype in (np.float64, np.uint64) or top - base >= WIDEST_TABLE:
        return InIntervals(column, reader, spans)
    table = np.zeros(top - base + 1, np.bool_)
    for low, high in spans:
        table[low - base : high - base + 1] = True
    return InTable(column, reader, base, table)


def among_terms(column: Column, reader: Reader, chosen: Array) -> Matcher:
    """The matcher for the terms that a mask over the column's dictionary picks."""
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    if len(edges) <= 2 * FEW_INTERVALS:
        return within(column, reader, ((first + 1, last) for first, last in edges.reshape(-1, 2).tolist()))
    first = max(int(edges[0]) + 1, _first_code(column))
    return InTable(column, reader, first, chosen[first - 1 : edges[-1]])


def _first_code(column: Column) -> int:
    """Code 0 is no value, and a text column's code 1 is the gap that ends each of its values."""
    return 2 if column.type.kind == "text" else 1


def _disjoint(column: Column, intervals: Iterable[Interval]) -> list[Interval]:
    least, greatest = _LIMITS.get(column.values.data.dtype, (-math.inf, math.inf))
    least = least if column.terms is None else _first_code(column)
    step = 1 if isinstance(greatest, int) else 0
    spans: list[Interval] = []
    for low, high in sorted(intervals):
        low, high = max(low, least), min(high, greatest)
        if low <= high and spans and low <= spans[-1][1] + step:
            spans[-1] = spans[-1][0], max(high, spans[-1][1])
        elif low <= high:
            spans.append((low, high))
    return spans
