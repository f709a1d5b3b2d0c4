"""Flatten an answer into a tidy DataFrame, straight from its arrays."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from jitagg.common.errors import JitaggError, suggestion
from jitagg.kernels.jit import Array
from jitagg.results.dtypes import to_pandas
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer
from jitagg.tree.metric.base import VALUE
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.state import DOC_COUNT

Columns = list[tuple[str, Values]]


def tidy_frame(root: Answer, path: str | None, depth: int | None) -> pd.DataFrame:
    columns, size = tidy_columns(root, path, depth)
    frame = build_frame({name: to_pandas(column) for name, column in columns.items()}, size)
    return with_hits(frame, root, path, depth)


def with_hits(frame: pd.DataFrame, root: Answer, path: str | None, depth: int | None) -> pd.DataFrame:
    """If the path ends in `top_hits`: a row for each hit, under its label, in place of its bucket's row."""
    last = (_levels(root, path, depth) or [root])[-1]
    if not isinstance(last.node, TopHits):
        return frame
    owners, hits = last.node.frame(last)
    hits.columns = [f"{last.node.name}.{name}" for name in hits.columns]
    _check_distinct([*frame.columns, *hits.columns])
    joined = pd.concat([frame.take(owners).reset_index(drop=True), hits.reset_index(drop=True)], axis=1)
    return joined.set_axis(hits.index)


def build_frame(arrays: dict[Any, Any], size: int) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(arrays.values())), index=pd.RangeIndex(size), copy=False)
    frame.columns = _labels(*arrays).copy()
    return frame


@functools.lru_cache(256, typed=True)
def _labels(*names: Any) -> pd.Index:
    """Making an index of strings takes a tenth of a small search's time."""
    return pd.Index(names, dtype=None if names else object)


def tidy_columns(root: Answer, path: str | None, depth: int | None) -> tuple[dict[str, Values], int]:
    """The frame's columns, and its length, short of any hits. The metrics of outer levels repeat on inner rows."""
    if depth is not None and (not isinstance(depth, int | np.integer) or depth < 0):
        raise JitaggError(f"depth must be a whole number of levels, not [{depth}]")
    keys: Columns = []
    counts: Columns = []
    contents, metrics = root, list(_metrics(root, path))
    for level in _levels(root, path, depth):
        if not has_rows(level):
            break
        contents = level
        if level.buckets is not None:
            owners, contents = level.buckets.owners, level.buckets.contents
            keys, counts, metrics = (_repeated(columns, owners) for columns in (keys, counts, metrics))
            keys += level.buckets.keys.items()
        if DOC_COUNT in contents.stats:
            counts = list(contents.stats.items())
        metrics += _metrics(contents, None)
    _check_distinct([name for name, _ in keys + counts + metrics])
    return dict(keys + counts + metrics), contents.size


def _check_distinct(names: list[str]) -> None:
    if len(set(names)) < len(names):
        clash = next(name for name in names if names.count(name) > 1)
        raise JitaggError(f"two columns would be named [{clash}]; rename one of the aggregations")


def has_rows(answer: Answer) -> bool:
    """Whether this result has buckets for a frame to descend into."""
    return is_level(answer) and not isinstance(answer.node, TopHits)


def is_level(answer: Answer) -> bool:
    """Whether it has rows of its own in a table: buckets, or hits."""
    return answer.buckets is not None or isinstance(answer.node, SingleBucket)


def visible_children(contents: Answer) -> dict[str, Answer]:
    return {name: child for name, child in contents.children.items() if not name.startswith("[")}


def _inner(answer: Answer) -> dict[str, Answer]:
    contents = answer if answer.buckets is None else answer.buckets.contents
    return {name: child for name, child in visible_children(contents).items() if is_level(child)}


def _levels(root: Answer, path: str | None, depth: int | None) -> list[Answer]:
    """The bucket aggregations down the path, and on from its end while there is no choice."""
    levels: list[Answer] = []
    names = [] if path is None or _names_metric(root, path) else str(path).split(">")
    if path is not None and not names:
        return levels
    while depth is None or len(levels) < depth:
        choices = _inner(levels[-1] if levels else root)
        if len(levels) < len(names):
            name = names[len(levels)]
            if name not in choices:
                raise JitaggError(
                    f"the path [{path}] names no bucket aggregation at [{name}]{suggestion(name, choices)}"
                )
            levels.append(choices[name])
        elif len(choices) > 1:
            paths = ", ".join(repr(">".join([*(level.node.name for level in levels), name])) for name in choices)
            raise JitaggError(f"sibling bucket aggregations cannot share a frame; pass one of these paths: {paths}")
        elif not choices:
            break
        else:
            levels += choices.values()
    return levels


def _names_metric(root: Answer, path: str) -> bool:
    return path in visible_children(root) and not is_level(root.children[path])


def _metrics(contents: Answer, path: str | None) -> Iterator[tuple[str, Values]]:
    for name, child in visible_children(contents).items():
        if not is_level(child) and (path is None or path == name or not _names_metric(contents, path)):
            for stat, column in child.stats.items():
                yield name if stat == VALUE else f"{name}.{stat}", column


def _repeated(columns: Columns, owners: Array) -> Columns:
    return [(name, column.take(owners)) for name, column in columns]
