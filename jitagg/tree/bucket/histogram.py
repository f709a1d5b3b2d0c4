"""The `histogram` aggregation."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Annotated

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.kernels.bins import floor_bins
from jitagg.kernels.jit import Array
from jitagg.segments.literals import parse_literal
from jitagg.segments.terms import code_dtype
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.bucket.histogram_base import BaseHistogram, BaseHistogramOptions
from jitagg.tree.bucket.unsigned_keys import SpellsUnsignedKeys
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Accepts, Keyer, NoKeys, RawKeyer, ValueKeyer, restricted
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, State
from jitagg.tree.values_options import resolve

Interval = Annotated[float, msgspec.Meta(gt=0, le=1.7e308)]


class HistogramOptions(BaseHistogramOptions, kw_only=True):
    interval: Interval
    offset: Annotated[float, msgspec.Meta(ge=-1.7e308, le=1.7e308)] = 0.0


@register("histogram", HistogramOptions)
class Histogram(SpellsUnsignedKeys, BaseHistogram):
    """A bucket for each `interval` of values. In state, a key is the number of whole intervals from `offset`."""

    def keyers(self, binding: Binding) -> list[Keyer]:
        source = resolve(self.options, binding.reader)
        low, high = self.bounds(source.type, binding.search.now)[1]

        def within_hard_bounds(labels: Values) -> Array:
            keys = self._keys(labels.data)
            return (keys >= (-np.inf if low is None else low)) & (keys <= (np.inf if high is None else high))

        accepts = None if self.options.hard_bounds is None else within_hard_bounds
        return [interval_keyer(source, self.options.interval, self.options.offset, binding, accepts)]

    def read_bound(self, value: Json, type: FieldType | None, now: int) -> float:
        bound = parse_literal(value, DOUBLE, now=now)
        if not math.isfinite(bound):
            raise JitaggError(f"a bound must be finite, not [{value}]")
        return bound

    def key_of(self, value: float) -> float:
        return np.floor((value - self.options.offset) / self.options.interval)

    def scale(self, keys: Array, search: Search) -> tuple[Array, Callable[[Array], Array]]:
        return keys, lambda positions: positions

    def key_type(self, type: FieldType | None) -> FieldType:
        return DOUBLE

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        return {self.name: Values(shown_type(state.type), self._keys(rows.keys[0].data))}

    def _keys(self, intervals: Array) -> Array:
        return intervals * self.options.interval + self.options.offset


def shown_type(type: FieldType | None) -> FieldType:
    """Keys are doubles, but those of times and booleans still read as such."""
    return DOUBLE if type is None or type.kind in ("long", "double") else msgspec.structs.replace(type, unit="ms")


def interval_keyer(
    source: Source, interval: float, offset: float, binding: Binding, accepts: Accepts | None = None
) -> Keyer:
    """A keyer whose labels are `floor((value - offset) / interval)`."""
    if source.type is None:
        return NoKeys()

    def intervals(values: Values) -> Values:
        with np.errstate(all="ignore"):
            return Values(DOUBLE, np.floor((values.doubles() - offset) / interval))

    extent = source.extent()
    if extent is not None and extent.low <= extent.high:
        first, last = intervals(Values(source.type, np.array([extent.low, extent.high], source.dtype))).data.tolist()
        if last - first < binding.most_labels and max(-first, last) < 2**52:
            return restricted(_FloorKeyer(source, interval, offset, np.arange(first, last + 1) + 0.0), accepts)
    return RawKeyer(source, accepts, intervals)


class _FloorKeyer(ValueKeyer):
    engine = "intervals"
    labels: Values

    def __init__(self, source: Source, interval: float, offset: float, intervals: Array) -> None:
        super().__init__(source)
        self.labels, self._arguments = Values(DOUBLE, intervals), (offset, interval, intervals[0], len(intervals))

    def keys(self, values: Values) -> Array:
        out = np.empty(len(values), code_dtype(len(self.labels)))
        floor_bins(values.doubles() if values.type.ticks_per_ms > 1 else values.data, *self._arguments, out)
        return out
