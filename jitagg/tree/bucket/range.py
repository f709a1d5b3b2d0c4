"""The `range` and `date_range` aggregations."""

from __future__ import annotations

import math
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from jitagg.common.validation import Json, Options
from jitagg.kernels.jit import Array
from jitagg.segments.dates.zones import zone_named
from jitagg.segments.literals import parse_literal
from jitagg.segments.types import DATE, DOUBLE, LONG, NUMERIC, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.context import Binding, Search
from jitagg.tree.fixed_buckets import FixedBuckets
from jitagg.tree.keyers import Keyer, NoKeys
from jitagg.tree.range_keyer import RangeKeyer
from jitagg.tree.rendering import Objects, figure_has_text, is_unsigned, put, to_json, to_text
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, State
from jitagg.tree.values_options import ValuesOptions, resolve


class Range(Options, rename={"from_": "from"}):
    from_: int | float | str | None = None
    to: int | float | str | None = None
    key: str | None = None


Ranges = Annotated[list[Range], msgspec.Meta(min_length=1)]


class RangeOptions(ValuesOptions, kw_only=True):
    ranges: Ranges
    keyed: bool = False


class DateRangeOptions(RangeOptions, kw_only=True):
    time_zone: str | None = None


@register("range", RangeOptions)
class RangeAggregation(FixedBuckets):
    """A bucket for each range of values, which includes `from` and excludes `to`."""

    assumed: ClassVar[FieldType] = DOUBLE

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self.count, self._zone = len(self.options.ranges), getattr(self.options, "time_zone", None)
        self._format = getattr(self.options, "format", None)
        zone_named(self._zone)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def source(self, binding: Binding) -> Source:
        return resolve(self.options, binding.reader, NUMERIC, self.assumed, zone=self._zone)

    def keyers(self, binding: Binding) -> list[Keyer]:
        source = self.source(binding)
        if source.type is None:
            return [NoKeys()]
        bounds = self.bounds(source.type, binding.search.now, stored=True)
        return [RangeKeyer(source, bounds, self.positions(), binding.reader)]

    def bounds(self, type: FieldType, now: int, *, stored: bool = False) -> list[tuple[Any, Any]]:
        """Each range's ends in the field's units; `stored` rounds them as the field's own values were."""
        if not type.is_time:
            type = (
                self.assumed if self.assumed.is_time else LONG if type.kind != "double" else type if stored else DOUBLE
            )

        def end(value: Json, default: float) -> Any:
            if value is None:
                return default
            format = self._format if type.kind == "date" and isinstance(value, str) else None
            return parse_literal(value, type, now=now, format=format, zone=self._zone)

        return [(end(entry.from_, -math.inf), end(entry.to, math.inf)) for entry in self.options.ranges]

    def _ends(self, state: State, search: Search) -> tuple[Values, Values]:
        """The ends as the response shows them: doubles, with times in milliseconds, and NaN where there is none."""
        type = state.type if state.type is not None and not self.assumed.is_time else self.assumed
        type = state.type if state.type is not None and state.type.is_time else type
        bounds = self.bounds(type, search.now)
        ends = np.array([[end / type.ticks_per_ms for end in pair] for pair in bounds], np.float64)
        ends[np.isinf(ends)] = np.nan
        shown = (
            msgspec.structs.replace(type, unit="ms")
            if type.kind in ("date", "boolean") or is_unsigned(type)
            else DOUBLE
        )
        return Values(shown, ends[:, 0]), Values(shown, ends[:, 1])

    def response_order(self, state: State, search: Search) -> Array:
        bounds = self.bounds(state.type or self.assumed, search.now)
        return np.array(sorted(range(self.count), key=bounds.__getitem__))

    def names(self, state: State, search: Search) -> list[str]:
        starts, stops = (to_text(ends, self._format, self._zone) for ends in self._ends(state, search))
        spans = zip(self.options.ranges, starts, stops, strict=True)
        return [f"{start or '*'}-{stop or '*'}" if entry.key is None else entry.key for entry, start, stop in spans]

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        assert answer.buckets is not None
        for name, ends in zip(("from", "to"), self._ends(state, search), strict=True):
            answer.buckets.contents.notes[name] = ends.take(rows.keys[0].data)

    def render_buckets(self, answer: Answer, buckets: Buckets, typed_keys: bool) -> Objects:
        rows = super().render_buckets(answer, buckets, typed_keys)
        for name, ends in buckets.contents.notes.items():
            put(rows, name, to_json(ends), ends.present())
            if figure_has_text(ends.type, self._format):
                put(
                    rows,
                    f"{name}_as_string",
                    to_text(ends, self._format, self._zone, bare_booleans=True),
                    ends.present(),
                )
        return rows


@register("date_range", DateRangeOptions)
class DateRange(RangeAggregation):
    """A bucket for each range of dates, whose ends may use date math."""

    assumed = DATE
