"""Choose what to plot: one panel for each branch of the tree that holds the figure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from jitagg.common.errors import JitaggError, suggestion
from jitagg.kernels.jit import Array
from jitagg.results.levels import contents_of, figures_of, inner_levels
from jitagg.results.texts import key_texts, legible
from jitagg.segments.types import NUMERIC
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.state import DOC_COUNT


@dataclass
class Key:
    """A key column, with an entry for each of a panel's values."""

    name: str
    values: Values
    node: Aggregation

    @property
    def interval(self) -> float | None:
        """The width of the buckets, if they are bins."""
        return self.node.options.interval if self.node.kind == "histogram" else 1 if self.is_date_part else None

    @property
    def is_date_part(self) -> bool:
        return self.node.kind == "date_part"

    @property
    def is_scale(self) -> bool:
        return self.values.type.kind == "date" or self.interval is not None


@dataclass
class Panel:
    path: list[str]
    keys: list[Key]
    figure: str
    values: Values


@dataclass
class Groups:
    """The first few distinct combinations of some keys, in response order."""

    name: str
    labels: list[str]
    of_rows: Array
    """Each row's group, which is past the labels for a group that was cut."""
    count: int

    @property
    def caption(self) -> str:
        is_cut = len(self.labels) < self.count
        return f"{self.name} (first {len(self.labels):,} of {self.count:,})" if is_cut else self.name


def group(keys: list[Key], size: int, limit: int) -> Groups:
    codes = np.zeros(size, np.int64)
    for key in keys:
        own, distinct = pd.factorize(key.values.data, use_na_sentinel=False)
        own = own + 1 if key.values.valid is None else np.where(key.values.valid, own + 1, 0)
        codes = pd.factorize(codes * (len(distinct) + 1) + own)[0]
    firsts = np.unique(codes, return_index=True)[1]
    if len(keys) == 1 and keys[0].is_scale:
        order = keys[0].values.data[firsts].argsort(kind="stable")
        firsts, codes = firsts[order], order.argsort()[codes]
    parts = [key_texts(key.values.take(firsts[:limit]), key.node) for key in keys] or [[""]]
    labels = [legible(" · ".join(label), 32) for label in zip(*parts, strict=True)]
    return Groups(legible(" · ".join(key.name for key in keys)), labels, codes, len(firsts))


def choose_panels(root: Answer, metric: str | None) -> list[Panel]:
    """Without a metric: the counts, down to the second level of keys."""
    candidates = [
        panel for panel in _panels(root, [], [], metric in (None, DOC_COUNT)) if panel.values.type.kind in NUMERIC
    ]
    wanted = DOC_COUNT if metric is None else metric
    if panels := [panel for panel in candidates if panel.figure == wanted]:
        return panels
    names = {panel.figure for panel in _panels(root, [], [], False) if panel.values.type.kind in NUMERIC}
    problem = (
        "the response has no buckets to count" if wanted == DOC_COUNT else f"there is no metric [{metric}] to plot"
    )
    raise JitaggError(f"{problem}{suggestion(wanted, names)}")


def _panels(contents: Answer, path: list[str], keys: list[Key], counting: bool) -> Iterator[Panel]:
    levels = inner_levels(contents)
    if counting:
        levels = [level for level in levels if len(keys) < 2 and (not path or _has_counted_keys(level))]
    if not (counting and levels):
        yield from (Panel(path, keys, name, values) for name, values in figures_of(contents).items())
    for level in levels:
        inner = keys
        if (buckets := level.buckets) is not None:
            inner = [replace(key, values=key.values.take(buckets.owners)) for key in keys]
            inner += [Key(name, values, level.node) for name, values in buckets.keys.items()]
        yield from _panels(contents_of(level), [*path, level.node.name], inner, counting)


def _has_counted_keys(level: Answer) -> bool:
    if level.buckets is not None:
        return DOC_COUNT in level.buckets.contents.stats
    return any(map(_has_counted_keys, inner_levels(level)))
