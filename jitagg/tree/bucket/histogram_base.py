"""What histograms of numbers and of dates share: gaps, bounds and order."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json, Natural, Options
from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.answer import spread
from jitagg.tree.context import Search
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.ordering import KEY, Criterion, Order, OrderSpec
from jitagg.tree.state import BUCKETS, Rows, State
from jitagg.tree.values_options import ValuesOptions


class Bounds(Options):
    min: int | float | str | None = None
    max: int | float | str | None = None


class BaseHistogramOptions(ValuesOptions, kw_only=True):
    min_doc_count: Natural = 0
    extended_bounds: Bounds | None = None
    hard_bounds: Bounds | None = None
    order: OrderSpec | None = None
    keyed: bool = False


Ends = tuple[Any, Any]
"""The keys of two bounds, either of which may be None."""


class BaseHistogram(MultiBucket):
    """Keys lie on a scale, on which a subclass numbers them, so that the gaps between them can be filled."""

    def check(self) -> None:
        self._order = Order(self.options.order, Criterion(KEY, False), self)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def least_kept(self) -> float:
        return np.inf if self.options.min_doc_count <= 1 else 0

    def read_bound(self, value: Json, type: FieldType | None, now: int) -> Any:
        """A bound as a number."""
        raise NotImplementedError

    def key_of(self, value: Any) -> Any:
        """The key at which an extended bound ends the buckets."""
        raise NotImplementedError

    def scale(self, keys: Array, search: Search) -> tuple[Array, Callable[[Array], Array]]:
        """The position of each of some keys, as consecutive buckets have consecutive ones, and the way back."""
        raise NotImplementedError

    def key_type(self, type: FieldType | None) -> FieldType:
        raise NotImplementedError

    def bounds(self, type: FieldType | None, now: int) -> tuple[Ends, Ends]:
        """The extended and the hard bounds, as numbers."""
        extended, hard = (
            self._ends(bounds, type, now) for bounds in (self.options.extended_bounds, self.options.hard_bounds)
        )
        for low, high in (extended, hard):
            if low is not None and high is not None and low > high:
                raise JitaggError("the [min] of the bounds is above their [max]")
        for low, high in ((hard[0], extended[0]), (extended[1], hard[1])):
            if low is not None and high is not None and low > high:
                raise JitaggError("[extended_bounds] must lie inside [hard_bounds]")
        return extended, hard

    def _ends(self, bounds: Bounds | None, type: FieldType | None, now: int) -> Ends:
        low, high = (None, None) if bounds is None else (bounds.min, bounds.max)
        return tuple(None if end is None else self.read_bound(end, type, now) for end in (low, high))  # type: ignore[return-value]

    def arrange(self, state: State, search: Search) -> Rows:
        rows = state.tables[BUCKETS]
        if self.options.min_doc_count == 0:
            rows = self._without_gaps(rows, state, search)
            if self.options.order is None:
                return rows
        elif self.options.min_doc_count > 1:
            rows = rows.occupied(self.options.min_doc_count)
        return rows.take(self._order.sorted(rows, search))

    def _without_gaps(self, rows: Rows, state: State, search: Search) -> Rows:
        """Every bucket from each owner's first to its last, or to the extended bounds, in key order."""
        low, high = self.bounds(state.type, search.now)[0]
        ends = [self.key_of(end) for end in (low, high) if end is not None]
        if not len(rows) and len(ends) < 2:
            return rows
        keys = np.concatenate([rows.keys[0].data, ends]) if ends else rows.keys[0].data
        positions, keys_at = self.scale(keys, search)
        held = positions[: len(rows)]
        firsts, lasts = np.full(state.size, np.inf), np.full(state.size, -np.inf)
        np.minimum.at(firsts, rows.owners, held)
        np.maximum.at(lasts, rows.owners, held)
        if low is not None:
            np.minimum(firsts, positions[len(rows)], out=firsts)
        if high is not None:
            np.maximum(lasts, positions[-1], out=lasts)
        with np.errstate(invalid="ignore"):
            lengths = np.where(firsts <= lasts, np.fmax(lasts - firsts, 0) + 1, 0)
        search.expect_buckets(total := lengths.sum())
        search.breaker.afford(int(min(total, 2**56)) * 64)
        lengths = lengths.astype(np.int64)
        owners, steps = spread(lengths)
        with np.errstate(invalid="ignore"):
            places = (lengths.cumsum() - lengths)[rows.owners] + np.fmax(held - firsts[rows.owners], 0).astype(np.int64)
        labels = Values(self.key_type(state.type), keys_at(firsts[owners] + steps))
        return self.placed(rows, places, owners, [labels], search)
