"""Build the tree from a request's `aggs`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from jitagg.common.errors import JitaggError, ParsingError, located
from jitagg.common.validation import Json, only_entry
from jitagg.tree.aggregation import AGGREGATIONS, Aggregation
from jitagg.tree.pipeline.base import Pipeline, in_running_order

MAX_DEPTH = 40
MAX_AGGREGATIONS = 10_000
_SUB_KEYS = ("aggs", "aggregations")


def attach_children(parent: Aggregation, holder: dict[str, Json], path: str = "") -> None:
    """Give `parent` the aggregations under the `aggs` of `holder`, and check the whole tree."""
    _attach(parent, holder, path, 0, itertools.count(1))
    for node in parent.walk():
        for member in (node, *node.pipelines):
            with located(member.path):
                member.check()
        node.pipelines = in_running_order(node.pipelines)


def _attach(parent: Aggregation, holder: dict[str, Json], path: str, depth: int, counter: Iterator[int]) -> None:
    keys = [key for key in _SUB_KEYS if holder.get(key) is not None]
    if not keys:
        return
    path, definitions = f"{path}.{keys[0]}".lstrip("."), holder[keys[0]]
    with located(path):
        if len(keys) > 1 or not isinstance(definitions, dict):
            raise ParsingError("expected one object of named aggregations, under either [aggs] or [aggregations]")
        if definitions and not parent.has_children:
            raise JitaggError(f"[{parent.name}] is a [{parent.kind}], which cannot hold sub-aggregations")
    for name, definition in definitions.items():
        with located(f"{path}.{name}"):
            if depth >= MAX_DEPTH or next(counter) > MAX_AGGREGATIONS:
                raise JitaggError(f"a request may hold {MAX_AGGREGATIONS:,} aggregations, nested {MAX_DEPTH} deep")
            node = _build(name, definition, f"{path}.{name}")
        node.parent = parent
        (parent.pipelines if isinstance(node, Pipeline) else parent.children).append(node)
        _attach(node, definition, f"{path}.{name}", depth + 1, counter)


def _build(name: str, definition: Json, path: str) -> Aggregation:
    if not name or "[" in name or "]" in name or ">" in name:
        raise ParsingError("an aggregation's name cannot be empty, or hold '[', ']' or '>'")
    if isinstance(definition, dict):
        meta = definition.get("meta")
        definition = {key: body for key, body in definition.items() if key != "meta" and key not in _SUB_KEYS}
    kind, body = only_entry(definition, "aggregation type")
    if meta is not None and not isinstance(meta, dict):
        raise ParsingError("[meta] must be an object")
    cls = AGGREGATIONS.find(kind)
    with located(f"{path}.{kind}"):
        node = cls(name, body, f"{path}.{kind}")
    node.meta = meta
    return node
