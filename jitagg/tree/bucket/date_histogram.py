"""The `date_histogram` aggregation."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.dates.rounding import Rounding
from jitagg.segments.literals import parse_literal
from jitagg.segments.types import DATE, LONG, NUMERIC, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.bin_keyers import EdgeKeyer
from jitagg.tree.bucket.histogram_base import BaseHistogram, BaseHistogramOptions
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Accepts, Keyer, NoKeys, RawKeyer, restricted
from jitagg.tree.rendering import has_text, to_json, to_text
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, State
from jitagg.tree.values_options import resolve

_INT64 = np.iinfo(np.int64)


class DateHistogramOptions(BaseHistogramOptions, kw_only=True):
    calendar_interval: str | None = None
    fixed_interval: str | None = None
    interval: int | str | None = None
    time_zone: str | None = None
    offset: int | str | None = None


def rounding_of(options: Any) -> Rounding:
    names = ("calendar_interval", "fixed_interval", "interval", "time_zone", "offset")
    return Rounding.parse(**{name: getattr(options, name) for name in names})


@register("date_histogram", DateHistogramOptions)
class DateHistogram(BaseHistogram):
    """A bucket for each calendar unit or fixed interval of time. Keys are milliseconds since 1970."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self.rounding = rounding_of(self.options)

    def keyers(self, binding: Binding) -> list[Keyer]:
        source = resolve(self.options, binding.reader, NUMERIC, DATE, zone=self.options.time_zone)
        low, high = (
            None if end is None else self.key_of(end) - self.rounding.shift
            for end in self.bounds(source.type, binding.search.now)[1]
        )

        def within_hard_bounds(labels: Values) -> Array:
            return (labels.data >= (_INT64.min if low is None else low)) & (
                labels.data < (_INT64.max if high is None else high)
            )

        accepts = None if self.options.hard_bounds is None else within_hard_bounds
        return [rounding_keyer(source, self.rounding, self.key_type(source.type), binding, accepts)]

    def read_bound(self, value: Json, type: FieldType | None, now: int) -> int:
        format = self.options.format if isinstance(value, str) else "epoch_millis"
        return math.floor(
            parse_literal(value, self.key_type(type), now=now, format=format, zone=self.options.time_zone)
        )

    def key_of(self, value: int) -> int:
        """A bound is rounded as if there were no offset, which is then added."""
        return int(self.rounding.floor(np.array([value + self.rounding.shift]))[0])

    def scale(self, keys: Array, search: Search) -> tuple[Array, Callable[[Array], Array]]:
        keys, step = keys.astype(np.int64, copy=False), self.rounding.step
        first, last = int(keys.min()), int(keys.max())
        if step is not None:
            return ((keys - first) // step).astype(
                np.float64
            ), lambda positions: first + positions.astype(np.int64) * step
        count = self.rounding.count(first, last)
        if count > _MOST_EDGES:
            search.expect_buckets(count)
        search.breaker.afford(64 * count)
        edges = self.rounding.edges(first, last)
        if not self.rounding.monotone(first, last):
            edges = np.union1d(edges, keys)
        return edges.searchsorted(keys).astype(np.float64), lambda positions: edges[positions.astype(np.int64)]

    def key_type(self, type: FieldType | None) -> FieldType:
        return date_key_type(type, self.options.time_zone)

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        heads = {"key": to_json(buckets.keys[self.name])}
        if has_text(answer.type or DATE, self.options.format):
            heads = {"key_as_string": self.bucket_names(answer, buckets), **heads}
        return heads

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        keys = buckets.keys[self.name]
        if not has_text(answer.type or DATE, self.options.format):
            keys = Values(LONG, keys.data)
        return to_text(keys, self.options.format, self.options.time_zone)

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        return {self.name: Values(self.key_type(state.type), rows.keys[0].data)}


_MOST_EDGES = 20_000_000  # one table of edges serves all owners, though each may use a small stretch of it


def date_key_type(type: FieldType | None, zone: str | None) -> FieldType:
    """Milliseconds, shown in the zone that they were rounded in. A naive column with no zone asked for stays naive."""
    type = type if type is not None and type.is_time else DATE
    return msgspec.structs.replace(type, unit="ms", mapping="", zone=zone or (type.zone and "UTC"))


def rounding_keyer(
    source: Source, rounding: Rounding, key_type: FieldType, binding: Binding, accepts: Accepts | None = None
) -> Keyer:
    """A keyer whose labels are the starts of the buckets."""
    if source.type is None:
        return NoKeys()
    ticks, extent = source.type.ticks_per_ms, source.extent()
    if extent is not None and extent.low <= extent.high and np.dtype(source.dtype).kind == "i":
        first, last = extent.low // ticks, extent.high // ticks
        if rounding.count(first, last) <= binding.most_labels and rounding.monotone(first, last):
            edges = rounding.edges(first, last)
            if max(-int(edges[0]), int(edges[-1])) * ticks < 2**62:
                step = None if rounding.step is None else rounding.step * ticks
                return restricted(
                    EdgeKeyer(source, edges * ticks, Values(key_type, edges[:-1]), binding.reader, step), accepts
                )

    def starts(values: Values) -> Values:
        millis = values.data.clip(-9.2e18, 9.2e18) if values.data.dtype.kind == "f" else values.data // ticks
        return Values(key_type, rounding.floor(millis.astype(np.int64, copy=False)))

    return RawKeyer(source, accepts, starts)
