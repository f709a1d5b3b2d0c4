"""Where builders are briefer than the DSL, and how each brief form is spelled out."""

from __future__ import annotations

import datetime
import itertools
import re
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

import numpy as np
import pandas as pd

from jitagg.builders.spec import Spec
from jitagg.common.errors import ParsingError
from jitagg.common.validation import INT_MAX, Json
from jitagg.tree.aggregation import AGGREGATIONS, Aggregation

_OPEN = {"from": -np.inf, "to": np.inf}

POSITIONAL = {
    "auto_date_histogram": ("field", "buckets"),
    "bucket_script": ("script", "buckets_path"),
    "bucket_selector": ("script", "buckets_path"),
    "bucket_sort": ("sort", "size"),
    "date_histogram": ("field", "interval"),
    "geo_distance": ("field", "origin", "ranges"),
    "geohash_grid": ("field", "precision"),
    "geotile_grid": ("field", "precision"),
    "moving_avg": ("buckets_path", "window"),
    "moving_fn": ("buckets_path", "window", "script"),
    "percentiles": ("field", "percents"),
    "percentiles_bucket": ("buckets_path", "percents"),
    "serial_diff": ("buckets_path", "lag"),
    "top_hits": ("size", "sort"),
}
"""For the aggregations where the rule in `signature_of` is not enough."""
EXTRAS: dict[str, dict[str, tuple[Any, Any]]] = {
    "composite": {"missing_bucket": (bool, False)},
    "filter": {"query": (Any, Parameter.empty)},
    "terms": {"other": (bool | str, False)},
}
"""The type and the default of each parameter that is no option in the DSL."""
DEFAULTS: dict[str, dict[str, Any]] = {
    "terms": {"size": None},
    "multi_terms": {"size": None},
    "other_terms": {"size": None},
    "composite": {"size": None},
    "share": {"buckets_path": "doc_count"},
    "bucket_script": {"buckets_path": None},
    "bucket_selector": {"buckets_path": None},
}
"""Defaults that differ from the DSL's. A `size` of None is all."""
READS_VARIABLES = ("bucket_script", "bucket_selector")
NOTES = {
    "terms": "With no `size`, builders give every group.",
    "date_histogram": '`interval` is a calendar unit such as "month", or a fixed length such as "6h" or a timedelta.',
    "filter": "`query` is a boolean mask, or a query in the DSL. As a keyword of `agg`, it gives a column of counts.",
    "filters=": "`filters` maps names to boolean masks or to queries.",
    "composite": "`sources` is a list of column names, or of `terms`, `histogram` and `date_histogram` builders.",
    "missing_bucket=": "`missing_bucket` keeps the rows that lack a part of the key, as `dropna=False` does.",
    "background_filter=": "`background_filter` is a boolean mask, or a query.",
    "variables=": "`params.x` reads the column `x` of the result, unless a keyword `x` gives another path.",
    "other=": "`other` adds a row for all that the others leave out. A string names it.",
    "order=": '`order` names "_key", "_count" or a column of the result, or several. A leading "-" descends.',
    "sort=": '`sort` is a name, or a list of them. A leading "-" descends.',
    "ranges=": "`ranges` may be a list of edges, in which None leaves an end open.",
    "time_zone=": "`time_zone` defaults to the column's own.",
    "name=": "`name` names its column in the result.",
    "where=": "`where` limits it to the rows of a boolean mask, or of a query in the DSL.",
}
"""Lines for docstrings, by aggregation or by `parameter=`."""


def field_name(label: Any) -> str:
    """The name that a request has for a column's label."""
    if isinstance(label, str):
        return label
    if isinstance(label, Spec | pd.Series | pd.Index | np.ndarray | list | dict | set) or callable(label):
        raise ParsingError(f"expected the name of a column, found a {type(label).__name__}")
    return ".".join(str(part) for part in label if str(part)) if isinstance(label, tuple) else str(label)


def listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | range | np.ndarray | pd.Index | pd.Series) else [given]


def _source(given: Any) -> Json:
    return given if isinstance(given, Mapping) else {"field": field_name(given)}


def _order(given: Any) -> Json:
    def criterion(entry: Any) -> Json:
        if not isinstance(entry, str):
            return entry
        return {entry.removeprefix("-"): "desc" if entry.startswith("-") else "asc"}

    return criterion(given) if isinstance(given, str | Mapping) else list(map(criterion, listed(given)))


def _sort(given: Any) -> Json:
    entries = [_order(entry) for entry in listed(given)]
    return [
        {key: {"order": way} if isinstance(way, str) else way for key, way in entry.items()}
        if isinstance(entry, Mapping)
        else entry
        for entry in entries
    ]


def _ranges(given: Any) -> Json:
    edges = listed(given)
    if any(isinstance(edge, Mapping) for edge in edges):
        return edges
    pairs = (
        edges if all(isinstance(edge, tuple | list) and len(edge) == 2 for edge in edges) else itertools.pairwise(edges)
    )
    return [
        {end: edge for end, edge in zip(("from", "to"), pair, strict=True) if edge is not None and edge != _OPEN[end]}
        for pair in pairs
    ]


def _length(given: Any) -> Json:
    if not isinstance(given, datetime.timedelta | np.timedelta64):
        return given
    millis, rest = divmod(pd.Timedelta(given), pd.Timedelta(milliseconds=1))
    if rest:
        raise ParsingError(f"[{given}] is not a whole number of milliseconds")
    return f"{millis}ms"


SHORTHANDS: dict[str, Callable[[Any], Json]] = {
    "field": field_name,
    "fields": lambda given: list(map(field_name, listed(given))),
    "terms": lambda given: list(map(_source, listed(given))),
    "value": _source,
    "weight": _source,
    "order": _order,
    "sort": _sort,
    "ranges": _ranges,
    "percents": listed,
    "values": listed,
    "interval": _length,
    "fixed_interval": _length,
    "offset": _length,
    "time_zone": str,
}
"""By option. Each leaves the DSL's own form as it is."""


def shorthands_of(cls: type[Aggregation]) -> Mapping[str, Callable[[Any], Json]]:
    """A plugin's `value` or `order` may mean anything."""
    return SHORTHANDS if cls.__module__.startswith("jitagg.") else {"field": field_name}


def spelled_out(spec: Spec) -> dict[str, Json]:
    """The options in the DSL, as a new dict."""
    kind, brief = spec.kind, shorthands_of(AGGREGATIONS.classes[spec.kind])
    body = {key: brief[key](value) if key in brief else value for key, value in spec.options.items()}
    for option, default in DEFAULTS.get(kind, {}).items():
        body.setdefault(option, INT_MAX if option == "size" else default or {})
    if kind == "date_histogram" and "interval" in body:
        interval = body.pop("interval")
        interval = f"{interval}ms" if isinstance(interval, int) else re.sub(r"(?<=\d)min$", "m", str(interval))
        option = "calendar_interval" if re.fullmatch(r"\D+|1[smhdwMqy]", interval) else "fixed_interval"
        body["interval" if option in body else option] = interval
    if kind in READS_VARIABLES and isinstance(paths := body["buckets_path"], Mapping):
        body["buckets_path"] = {name: name for name in _variables(body.get("script"))} | dict(paths)
    return body


def _variables(script: Json) -> list[str]:
    source, constants = (script.get("source"), script.get("params", ())) if isinstance(script, dict) else (script, ())
    found = re.findall(r"""\bparams(?:\.(\w+)\b(?!\()|\[['"](.+?)['"]\])""", str(source))
    return [name for pair in found if (name := pair[0] or pair[1]) not in constants]
