"""The sources of a `composite` key."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Literal

from jitagg.common.registry import Registry
from jitagg.common.validation import Json, validate
from jitagg.segments.literals import parse_literal
from jitagg.segments.types import DATE, DOUBLE, NUMERIC, FieldType
from jitagg.segments.values import Values
from jitagg.tree.bucket.date_histogram import date_key_type, rounding_keyer, rounding_of
from jitagg.tree.bucket.histogram import Interval, interval_keyer
from jitagg.tree.context import Binding
from jitagg.tree.keyers import Keyer
from jitagg.tree.rendering import to_json, to_text
from jitagg.tree.sources import Source
from jitagg.tree.term_keyers import term_keyer, term_source
from jitagg.tree.values_options import ValuesOptions, resolve


class SourceOptions(ValuesOptions, kw_only=True):
    order: Literal["asc", "desc", "ASC", "DESC"] = "asc"
    missing_bucket: bool = False
    missing_order: Literal["default", "first", "last"] = "default"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.missing_order != "default" and not self.missing_bucket:
            raise ValueError("[missing_order] needs [missing_bucket]")


class KeySource:
    """One part of the key."""

    options_type: ClassVar[type[SourceOptions]] = SourceOptions

    def __init__(self, name: str, body: Json, path: str) -> None:
        self.name, self.path = name, path
        self.options: Any = validate(body, self.options_type, path)
        self.descending = self.options.order.lower() == "desc"
        self.missing_first = {"default": not self.descending, "first": True, "last": False}[self.options.missing_order]

    def bind(self, binding: Binding) -> tuple[Source, Keyer]:
        raise NotImplementedError

    def label_of(self, after: Json, type: FieldType, now: int) -> Any:
        """A part of `after`, as it compares with the keyer's labels. `type` is that of the values."""
        raise NotImplementedError

    def shown(self, labels: Values) -> Values:
        """The labels as a frame shows them."""
        return labels

    def to_json(self, keys: Values) -> list[Json]:
        return to_json(keys) if self.options.format is None else to_text(keys, self.options.format)


SOURCES: Registry[KeySource] = Registry("composite source", {})


@SOURCES.register("terms")
class TermsSource(KeySource):
    def bind(self, binding: Binding) -> tuple[Source, Keyer]:
        source, mapped = term_source(self.options, binding)
        return source, term_keyer(source, binding, mapped=mapped)

    def label_of(self, after: Json, type: FieldType, now: int) -> Any:
        if type.kind != "date":
            return parse_literal(after, DOUBLE if type.kind == "double" else type, now=now)  # not rounded as stored
        return parse_literal(
            after, type, now=now, format=self.options.format if isinstance(after, str) else "epoch_millis"
        )

    def to_json(self, keys: Values) -> list[Json]:
        if keys.type.kind == "boolean":
            return [None if key is None else key != 0 for key in to_json(keys)]
        return super().to_json(keys)


class HistogramSourceOptions(SourceOptions, kw_only=True):
    interval: Interval


@SOURCES.register("histogram")
class HistogramSource(KeySource):
    options_type = HistogramSourceOptions

    def bind(self, binding: Binding) -> tuple[Source, Keyer]:
        source = resolve(self.options, binding.reader)
        return source, interval_keyer(source, self.options.interval, 0.0, binding)

    def label_of(self, after: Json, type: FieldType, now: int) -> float:
        key, interval = parse_literal(after, DOUBLE, now=now), self.options.interval
        intervals = key / interval
        return float(round(intervals)) if math.isfinite(intervals) and round(intervals) * interval == key else intervals

    def shown(self, labels: Values) -> Values:
        return Values(DOUBLE, labels.data * self.options.interval, None, labels.valid)


class DateHistogramSourceOptions(SourceOptions, kw_only=True):
    calendar_interval: str | None = None
    fixed_interval: str | None = None
    interval: int | str | None = None
    time_zone: str | None = None
    offset: int | str | None = None


@SOURCES.register("date_histogram")
class DateHistogramSource(KeySource):
    options_type = DateHistogramSourceOptions

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._rounding = rounding_of(self.options)

    def bind(self, binding: Binding) -> tuple[Source, Keyer]:
        source = resolve(self.options, binding.reader, NUMERIC, DATE, zone=self.options.time_zone)
        return source, rounding_keyer(
            source, self._rounding, date_key_type(source.type, self.options.time_zone), binding
        )

    def label_of(self, after: Json, type: FieldType, now: int) -> Any:
        format, zone = self.options.format if isinstance(after, str) else "epoch_millis", self.options.time_zone
        return parse_literal(after, date_key_type(type, zone), now=now, format=format, zone=zone)

    def to_json(self, keys: Values) -> list[Json]:
        return (
            to_json(keys) if self.options.format is None else to_text(keys, self.options.format, self.options.time_zone)
        )
