"""What a table would not otherwise say: which rows it leaves out, what is estimated, and the time zone."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.results.frames import is_level, visible_children
from jitagg.results.levels import contents_of, figures_of, inner_levels
from jitagg.results.texts import counted, legible
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.bucket.top_terms import ERROR, OTHER
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.state import DOC_COUNT

_MOST_NOTES = 8


def footnotes(level: Answer, rows: int) -> list[str]:
    """The notes on a level and on those below it. `rows` is how many documents reached it."""
    notes = list(dict.fromkeys(_notes(level, rows)))
    return (
        notes if len(notes) <= _MOST_NOTES else [*notes[:_MOST_NOTES], counted(len(notes) - _MOST_NOTES, "more note")]
    )


def _notes(level: Answer, rows: int) -> Iterator[str]:
    if isinstance(level.node, TopHits):
        return
    contents, buckets, name = contents_of(level), level.buckets, level.node.name
    counts = contents.stats.get(DOC_COUNT)
    covered = rows if counts is None else int(counts.data.sum())
    if buckets is not None:
        if OTHER in level.notes and ERROR in level.notes:
            yield from (f"{name}: {note}" for note in _on_terms(level, buckets, covered, rows))
        if level.node.kind == "composite" and len(buckets) and len(buckets) >= level.node.options.size:
            yield f"{name}: one page; scan() gives them all"
    if level.approximate:
        yield f"{name}: approximate"
    for child_name, child in visible_children(contents).items():
        if child.approximate and not is_level(child):
            yield f"{child_name}: approximate"
    zones: dict[str, list[str]] = {}
    if level.node.kind == "date_part":
        zones[level.node.options.time_zone or "UTC"] = [name]
    for column, values in ((buckets.keys if buckets is not None else {}) | figures_of(contents)).items():
        if values.type.kind == "date":
            zones.setdefault(values.type.zone or "UTC", []).append(column)
    yield from (f"{legible(', '.join(columns))}: {zone} time" for zone, columns in zones.items())
    for inner in inner_levels(contents):
        yield from _notes(inner, covered)


def _on_terms(level: Answer, buckets: Buckets, covered: int, rows: int) -> Iterator[str]:
    others, errors = int(level.notes[OTHER].data.sum()), level.notes[ERROR].data
    whole = counted(rows, "row") if covered + others <= rows else counted(covered + others, "value")
    if others:
        top = int(np.diff(buckets.starts(level.size)).max())
        each = " of each" if level.size > 1 else ""
        yield f"top {top:,}{each} cover{'s' if top == 1 else ''} {covered:,} of {whole}"
    elif covered < rows:
        yield f"the buckets cover {covered:,} of {whole}"
    if (errors < 0).any():
        yield "shards were cut, and the error of the counts has no bound"
    elif errors.any():
        yield f"shards were cut, so a count may be short by up to {int(errors.max()):,}"
