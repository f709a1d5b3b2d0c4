"""Responses and indexes as a notebook or a terminal shows them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from jitagg.results.folding import folded
from jitagg.results.footnotes import footnotes
from jitagg.results.index_table import describe_index
from jitagg.results.levels import figures_of, inner_levels
from jitagg.results.outline import count_buckets, outline, title_of
from jitagg.results.profile_table import profile_table
from jitagg.results.tables import SCREENFUL, Row, Table, as_html, as_text
from jitagg.results.texts import column_texts, counted, scalars
from jitagg.search.coordinator import Outcome
from jitagg.search.request import HITS
from jitagg.segments.shard import Shard
from jitagg.tree.answer import Answer
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.state import DOC_COUNT

_MOST_TABLES = 6
_FEWEST_ROWS = 16


def response_html(answer: Answer, total: int, outcome: Outcome) -> str:
    return as_html(*_describe(answer, total, outcome))


def response_text(answer: Answer, total: int, outcome: Outcome) -> str:
    return as_text(*_describe(answer, total, outcome))


def index_html(shards: Sequence[Shard]) -> str:
    return as_html(*describe_index(shards))


def index_text(shards: Sequence[Shard]) -> str:
    return as_text(*describe_index(shards))


def _describe(root: Answer, total: int, outcome: Outcome) -> tuple[str, list[Table]]:
    heading = f"{counted(total, 'row')} matched in {outcome.seconds * 1000:,.1f} ms"
    root, matching = folded(root), outcome.matching
    levels = [matching.children[HITS]] if HITS in matching.children else []
    levels += inner_levels(root)
    if len(levels) > _MOST_TABLES:
        heading += f"; the first {_MOST_TABLES} of {len(levels):,} bucket aggregations are shown"
    aggregated = int(outcome.answer.stats[DOC_COUNT].data[0])  # more than `total` under a post_filter
    budget = max(SCREENFUL // max(len(levels), 1), _FEWEST_ROWS)
    tables = [_bucket_table(level, aggregated, budget) for level in levels[:_MOST_TABLES]]
    if (metrics := _metric_table(root)).rows:
        tables.insert(0, metrics)
    if outcome.profile is not None:
        tables.append(profile_table(outcome.profile))
    return heading, tables


def _bucket_table(level: Answer, aggregated: int, budget: int) -> Table:
    [rows] = outline(level, np.zeros(1, np.int64), budget)
    notes, shown, buckets = footnotes(level, aggregated), sum(not row.is_aside for row in rows), count_buckets(level)
    noun = "hits" if isinstance(level.node, TopHits) else "buckets"
    if shown < buckets:
        notes.append(f"{shown:,} of {buckets:,} {noun} shown; to_frame() has them all")
    return Table(title_of(level), rows or [Row(f"no {noun}", is_aside=True)], notes)


def _metric_table(root: Answer) -> Table:
    """A row for each figure of the top-level metrics. They share no unit, so each is rounded by itself."""
    figures = list(figures_of(root).items())
    rows = [Row(name, cells={"value": column_texts(scalars(value))[0]}) for name, value in figures[:SCREENFUL]]
    if len(figures) > SCREENFUL:
        rows.append(Row(f"… {len(figures) - SCREENFUL:,} more", is_aside=True))
    levels = inner_levels(root)
    metrics = {name: child for name, child in root.children.items() if child not in levels}
    return Table("metric", rows, footnotes(Answer(root.node, 1, children=metrics), 0))
