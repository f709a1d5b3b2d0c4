"""Compile kernels ahead of their first use."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from jitagg.builders import builder_named
from jitagg.index import Index

_ROWS = 1 << 18  # enough for the paths that only large columns take
_NUMBERS = "short", "int", "long", "double"
_KEYWORDS = "few", "many"
_OF_NUMBERS = "stats", "extended_stats", "value_count", "cardinality", "percentiles", "median_absolute_deviation"


def warm_up(*, progress: bool = True) -> None:
    """Fill the disk cache with the kernels of the usual aggregations and queries, for every width of column."""
    from tqdm.auto import tqdm

    frame = _frame()
    work = list(itertools.product((Index(frame, segment_size=_ROWS // 4), frame.jitagg), _questions()))
    for target, (levels, metrics, where) in tqdm(work, "compiling", unit="request", disable=not progress):
        target.agg(*levels, where=where, **metrics)


def _frame() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    draw = rng.integers(0, 50_000, _ROWS)
    instants = pd.to_datetime(draw * 600, unit="s")
    return pd.DataFrame(
        {
            "few": (draw % 7).astype(str),
            "many": draw.astype(str),
            "list": pd.Series([["a", "b"], ["c"]]).take(draw % 2).to_numpy(),
            "short": (draw % 300).astype(np.int16),
            "int": (draw * 40_000).astype(np.int32),
            "long": draw << 32,
            "double": np.where(draw % 9, draw / 7, np.nan),
            "time": instants,
            "sorted": instants.sort_values(),
        }
    ).assign(category=lambda frame: frame["few"].astype("category"))


def _questions() -> Iterator[tuple[list[Any], dict[str, Any], Any]]:
    """The arguments of `agg`. Kernels are built for each width of ordinal, and for each dtype of value."""

    def build(name: str, /, *arguments: Any, **options: Any) -> Any:
        return builder_named(name)(*arguments, **options)

    few, many = (build("terms", name, size=3, collect_mode="depth_first") for name in _KEYWORDS)
    mean = {"mean": build("avg", "double")}
    for levels, field in itertools.product(([], [few], [many]), _NUMBERS):
        yield levels, {name: build(name, field) for name in _OF_NUMBERS}, None
        yield levels, {"top": build("top_hits", sort=[{field: "desc"}], size=1)}, None
    for levels, field in itertools.product(([], [few], [many]), _KEYWORDS):
        yield levels, {name: build(name, field) for name in ("cardinality", "value_count")}, None
    inner = [build("terms", field, size=3) for field in (*_KEYWORDS, *_NUMBERS, "list", "category")]
    inner += [
        build("histogram", field, interval=10**power) for field, power in zip(_NUMBERS, (1, 7, 12, 1), strict=True)
    ]
    inner += [build("range", field, ranges=[{"to": 9}, {"from": 9}]) for field in _NUMBERS]
    inner += [
        build("date_histogram", field, unit, time_zone=zone)
        for field, unit, zone in itertools.product(("time", "sorted"), ("day", "month"), ("UTC", "Europe/Paris"))
    ]
    for outer, level in itertools.product(([], [build("terms", "few", name="outer")]), inner):
        yield [*outer, level], mean, None
    queries: list[Any] = [{"range": {field: {"gt": 99}}} for field in (*_NUMBERS, "time", "sorted")]
    queries += [{"terms": {field: ["1", "3", "5"]}} for field in (*_KEYWORDS, *_NUMBERS, "list")]
    queries += [{"term": {field: "1"}} for field in _KEYWORDS]
    for query in queries:
        yield [few], mean, query
