"""When a star-tree can answer a request."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.query import ALL, Matcher
from jitagg.query.columns import Between, ValueMatcher
from jitagg.query.logic import AllOf, AtLeast, Not
from jitagg.query.matcher import Constant
from jitagg.search.star_tree.table import Declined
from jitagg.segments.reader import Reader
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.bucket.date_histogram import DateHistogram
from jitagg.tree.bucket.range import RangeAggregation
from jitagg.tree.cells import Cells

if TYPE_CHECKING:
    from jitagg.search.request import Request
    from jitagg.search.star_tree.building import Dimension, StarTree

_BUCKETS = frozenset({"terms", "range", "date_range", "histogram", "date_histogram"})
_METRICS = frozenset({"sum", "avg", "min", "max", "value_count", "stats"})


def read_from(tree: StarTree, request: Request, reader: Reader) -> tuple[Reader, Matcher, Cells]:
    """The cells that stand in for the shard's rows, and the query's matcher on them; or else `Declined`."""
    metrics, names = {}, set()
    for node in list(request.root.walk())[1:]:
        if node.kind not in _BUCKETS and node.kind not in _METRICS:
            raise Declined(f"it cannot answer [{node.name}], which is a [{node.kind}]")
        if node.options.script is not None:
            raise Declined(f"[{node.name}] has a script")
        if node.kind in _METRICS:
            metrics[node] = _metric(tree, node, reader)
        else:
            dimension = _dimension(tree, node.options.field, reader)
            _check_buckets(node, dimension, reader)
            names.add(dimension.field.name)
    queried = set() if request.query is None else request.query.fields()
    if queried is None:
        raise Declined("the query may read any field")
    filtered = [_dimension(tree, name, reader) for name in queried]
    table = tree.table(frozenset(names.union(dimension.field.name for dimension in filtered)), reader)
    inner = replace(reader, shard=table, space=table.root, shortcuts=False)
    try:
        matcher = ALL if request.query is None else request.query.bind(inner)
    except JitaggError as refusal:  # the ordinary path knows whether the rows too would refuse it
        raise Declined(str(refusal)) from None
    dates = {id(table.dimensions[one.field.name].encoded): one for one in filtered if one.rounding}
    _check_query(matcher, dates, reader)
    return inner, matcher, Cells(table.counts, {node: table.states[name] for node, name in metrics.items()})


def _metric(tree: StarTree, node: Aggregation, reader: Reader) -> str:
    field = reader.shard.field(node.options.field)
    if field is None or field.name not in tree.metrics:
        raise Declined(f"[{node.options.field}] is not among its metrics")
    if node.options.missing is not None or node.options.value_type is not None:
        raise Declined(f"the metric [{node.name}] sets [missing] or [value_type]")
    return field.name


def _dimension(tree: StarTree, name: str, reader: Reader) -> Dimension:
    name = field.name if (field := reader.shard.field(name)) else name
    if name not in tree.dimensions:
        raise Declined(tree.left_out.get(name, f"[{name}] is not among its dimensions"))
    return tree.dimensions[name]


def _check_buckets(node: Aggregation, dimension: Dimension, reader: Reader) -> None:
    """Buckets of a date must begin where stored intervals do."""
    type = dimension.field.type
    if dimension.rounding is None:
        if type.kind == "keyword" and node.kind != "terms":
            raise Declined(f"[{dimension.field.name}] is stored as text")
    elif isinstance(node, RangeAggregation):
        _check_cuts((end for ends in node.bounds(type, reader.now) for end in ends), dimension, reader, node.name)
    elif isinstance(node, DateHistogram):
        low, high, *_ = reader.column(dimension.field).extent(reader.workers)
        first, last = low // type.ticks_per_ms, max(low, high) // type.ticks_per_ms
        most = min(dimension.rounding.count(first, last) + 8, reader.space.size + 100_000)
        if node.rounding.count(first, last) > 2 * most or not node.rounding.monotone(first, last):
            raise _cut(dimension, node.name)
        edges = node.rounding.edges(first, last)
        edges = edges[(edges > dimension.rounding.floor(np.array([first]))[0]) & (edges <= last)]
        if (dimension.rounding.floor(edges) != edges).any():
            raise _cut(dimension, node.name)
    else:
        raise _cut(dimension, node.name)


def _check_query(matcher: Matcher, dates: dict[int, Dimension], reader: Reader) -> None:
    """Each clause must test the values of a dimension, and those of a date in whole stored intervals."""
    if isinstance(matcher, AllOf | AtLeast | Not):
        for clause in [matcher.inner] if isinstance(matcher, Not) else matcher.clauses:
            _check_query(clause, dates, reader)
    elif not isinstance(matcher, ValueMatcher | Constant):
        raise Declined("the query has a script, or another clause that is not a test of a dimension's values")
    elif isinstance(matcher, ValueMatcher) and (dimension := dates.get(id(matcher.column))):
        if not isinstance(matcher, Between) or reader.shard.field(dimension.field.name) is not dimension.field:
            raise _cut(dimension, "query")
        _check_cuts([matcher.low, matcher.high + 1], dimension, reader, "query")


def _check_cuts(cuts: Iterable[Any], dimension: Dimension, reader: Reader, asker: str) -> None:
    """`cuts` are the first ticks on the far side of some boundaries."""
    assert dimension.rounding is not None
    low, high, *_ = reader.column(dimension.field).extent(reader.workers)
    ticks = dimension.field.type.ticks_per_ms
    start = int(dimension.rounding.floor(np.array([low // ticks]))[0]) * ticks
    inside = np.array([math.ceil(cut) for cut in cuts if start < cut <= high], np.int64)
    if (dimension.rounding.floor(inside // ticks) * ticks != inside).any():
        raise _cut(dimension, asker)


def _cut(dimension: Dimension, asker: str) -> Declined:
    return Declined(f"[{asker}] cuts through a stored interval of [{dimension.field.name}]")
