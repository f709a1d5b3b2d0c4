"""The figures of metrics and pipelines, from a response's JSON."""

from __future__ import annotations

from jitagg.common.validation import Json
from jitagg.results.json_values import counts, doubles, mapped_type, numbers, type_behind
from jitagg.segments.mappings import Mappings
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.metric.base import Figures
from jitagg.tree.metric.percentiles import point_names
from jitagg.tree.pipeline.base import Pipeline
from jitagg.tree.rendering import Objects

_RENAMED = {
    "location.lat": "lat",
    "location.lon": "lon",
    "bounds.top_left.lat": "top",
    "bounds.top_left.lon": "left",
    "bounds.bottom_right.lat": "bottom",
    "bounds.bottom_right.lon": "right",
}
_EXACT = ("sum", "min", "max")
"""Figures that are integers if the field's values are. These, means and percentiles are dates if its values are."""


def read_figures(node: Figures, results: Objects, mappings: Mappings) -> dict[str, Values]:
    flat = list(map(_flattened, results))
    figures = {}
    for name in node.figure_names:
        values, figure = [result.get(name) for result in flat], node.kind if name == "value" else name
        texts = [result.get(f"{name}_as_string") for result in flat]
        type = mapped_type(node.options, mappings) or type_behind(texts, node.options)
        if figure in ("count", "doc_count", "cardinality", "value_count"):
            figures[name] = counts(values)
        elif isinstance(node, Pipeline) or not (figure in (*_EXACT, "avg") or node.kind == "percentiles"):
            figures[name] = doubles(values)
        elif type is not None and type.is_time:
            figures[name] = doubles(values, type)
        elif figure in _EXACT and (type is None or type.kind != "double"):
            figures[name] = numbers(values, type and LONG)
        else:
            figures[name] = doubles(values)
    return figures


def _flattened(result: dict[str, Json]) -> dict[str, Json]:
    """Every number and text, by the name that a frame has for it."""
    flat: dict[str, Json] = {}

    def add(name: str, member: Json) -> None:
        if isinstance(member, dict):
            for key, inner in member.items():
                add(f"{name}.{key}", inner)
        else:
            name = name.removeprefix("values.").replace("std_deviation_bounds.", "std_")
            flat[_RENAMED.get(name, name)] = member

    for name, member in result.items():
        if name == "values" and isinstance(member, list):
            for point in member:
                label = point_names((float(point["key"]),))[0]
                flat |= {label: point["value"], f"{label}_as_string": point.get("value_as_string")}
        elif name == "fields":
            for field in member:
                add(field["name"], field)
        else:
            add(name, member)
    return flat
