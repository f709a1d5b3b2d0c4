"""The keys of buckets, from a response's JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jitagg.common.validation import Json
from jitagg.results.json_values import dates, doubles, mapped_type, numbers, strings, type_behind
from jitagg.segments.literals import parse_literal
from jitagg.segments.mappings import Mappings
from jitagg.segments.types import BOOLEAN, CODED, FieldType
from jitagg.segments.values import Values
from jitagg.tree.bucket.composite_sources import DateHistogramSource, HistogramSource
from jitagg.tree.fixed_buckets import FixedBuckets
from jitagg.tree.rendering import Objects


def read_keys(node: Any, rows: Objects, mappings: Mappings) -> dict[str, Values]:
    """By column name, as `answer_keys` gives them."""
    given, options = [row["key"] for row in rows], node.options
    if node.kind == "composite":
        return {each.name: _of_source(each, [key[each.name] for key in given], mappings) for each in node.sources}
    if node.kind == "multi_terms":
        parts: dict[str, Values] = {}
        for position, part in enumerate(options.terms):
            name = f"{node.name}.{position}" if part.field is None or part.field in parts else part.field
            parts[name] = _terms([key[position] for key in given], mapped_type(part, mappings), part)
        return parts
    if node.kind == "filters" and isinstance(options.filters, list):
        given = [key if key < len(options.filters) else options.other_bucket_key or "_other_" for key in given]
    if isinstance(node, FixedBuckets):
        return {node.name: strings(given)}
    if node.kind.endswith("date_histogram"):
        return {node.name: numbers(given, dates(options))}
    texts = [row.get("key_as_string") for row in rows]
    says_more = getattr(options, "format", None) or texts[:1] != [str(key) for key in given[:1]]
    type = mapped_type(options, mappings) or (type_behind(texts, options) if says_more else None)
    if node.kind == "histogram":
        return {node.name: doubles(given, type) if type is not None and type.is_time else doubles(given)}
    return {node.name: _terms(given, None if node.kind.endswith("_grid") else type, options)}


def _of_source(source: Any, given: Sequence[Json], mappings: Mappings) -> Values:
    if isinstance(source, HistogramSource):
        return doubles(given)
    is_date = isinstance(source, DateHistogramSource)
    return _terms(given, dates(source.options) if is_date else mapped_type(source.options, mappings), source.options)


def _terms(given: Sequence[Json], type: FieldType | None, options: Any) -> Values:
    texts = {key for key in given if isinstance(key, str)} - {"Infinity", "-Infinity"}
    if type is not None and type.kind == "date" and texts:
        zone = getattr(options, "time_zone", None)
        given = [key and parse_literal(key, type, now=0, format=options.format, zone=zone) for key in given]
    elif texts or (all(key is None for key in given) if type is None else type.kind in CODED):
        return strings(given)
    return numbers(given, BOOLEAN if any(isinstance(key, bool) for key in given) else type)
