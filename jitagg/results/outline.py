"""A bucket aggregation as indented rows. Each level is cut on its arrays, before any value becomes an object."""

from __future__ import annotations

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.results.levels import contents_of, figures_of, inner_levels
from jitagg.results.tables import Row
from jitagg.results.texts import key_texts, scalars
from jitagg.tree.answer import Answer, Buckets, spread
from jitagg.tree.bucket.histogram_base import BaseHistogram
from jitagg.tree.metric.top_hits import TopHits
from jitagg.tree.state import DOC_COUNT

_FEW = 4  # buckets that a level keeps, where there is room, however much lies below them


def outline(level: Answer, owners: Array, budget: int, depth: int = 0) -> list[list[Row]]:
    """For each of some owners, at most `budget` rows."""
    contents = contents_of(level)
    starts = np.arange(level.size + 1) if level.buckets is None else level.buckets.starts(level.size)
    lengths = starts[owners + 1] - starts[owners]
    longest = max(int(lengths.max(initial=0)), 1)
    limit = min(longest, max(budget // _lines_per_bucket(contents), min(budget // _FEW, _FEW), 1))
    if limit < longest:
        budget -= 1  # for the line that stands for the rest
        limit = max(min(limit, budget), 0)
    kept = np.minimum(lengths, limit)
    heads = (kept + 1) // 2 if isinstance(level.node, BaseHistogram) else kept  # both ends of a scale
    groups, places = spread(kept)
    chosen = starts[owners][groups] + np.where(places < heads[groups], places, places + (lengths - kept)[groups])

    blocks = [[row] for row in _rows(level, chosen, depth)]
    _add_inner_rows(blocks, contents, chosen, budget // max(limit, 1) - 1, depth + 1)
    outlines = []
    for first, count, head, length in zip(
        *(part.tolist() for part in (kept.cumsum() - kept, kept, heads, lengths)), strict=True
    ):
        own = blocks[first : first + count]
        if count < length:
            own.insert(head, [Row(f"… {length - count:,} more", depth, is_aside=True)])
        outlines.append([row for block in own for row in block])
    return outlines


def title_of(level: Answer) -> str:
    """The names of the keys, down to where the tree forks."""
    keys = () if level.buckets is None or isinstance(level.node, TopHits) else level.buckets.keys
    own = " · ".join(keys) or level.node.name.strip("[]")  # a request's own hits have a hidden name
    inner = inner_levels(contents_of(level))
    return f"{own} › {title_of(inner[0])}" if len(inner) == 1 else own


def count_buckets(level: Answer) -> int:
    contents = contents_of(level)
    return contents.size + sum(map(count_buckets, inner_levels(contents)))


def _lines_per_bucket(contents: Answer) -> int:
    """What a bucket needs to show a few buckets of each level below it."""
    inner = inner_levels(contents)
    lines = 1
    for level in inner:
        below = contents_of(level)
        breadth = min(-(-below.size // max(contents.size, 1)), _FEW)
        lines += _has_heading(level, inner) + breadth * _lines_per_bucket(below)
    return lines


def _has_heading(level: Answer, siblings: list[Answer]) -> bool:
    return len(siblings) > 1 and level.buckets is not None


def _add_inner_rows(blocks: list[list[Row]], contents: Answer, chosen: Array, budget: int, depth: int) -> None:
    inner = inner_levels(contents)
    for place, level in enumerate(inner):
        share, heading = max(budget // (len(inner) - place), 2), _has_heading(level, inner)
        if budget <= heading or not blocks:
            return
        outlines = outline(level, chosen, min(share, budget) - heading, depth + heading)
        for block, rows in zip(blocks, outlines, strict=True):
            block += [Row(title_of(level), depth, is_aside=True), *rows] if heading and rows else rows
        budget -= heading + max(map(len, outlines))


def _hit_rows(node: TopHits, hits: Buckets, depth: int) -> list[Row]:
    """The source rows under their labels. Only these are fetched."""
    frame = node.frame(Answer(node, 1, buckets=hits))[1]
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    cells = [[str(cell) if type(cell) is int else cell for cell in row] for row in cells]  # perhaps years: no commas
    names = [str(name) for name in frame.columns]
    return [
        Row(f"row {label}", depth, dict(zip(names, row, strict=True)))
        for label, row in zip(frame.index, cells, strict=True)
    ]


def _rows(level: Answer, chosen: Array, depth: int) -> list[Row]:
    if isinstance(level.node, TopHits) and level.buckets is not None:
        return _hit_rows(level.node, level.buckets.take(chosen), depth)
    keys = [] if level.buckets is None else level.buckets.keys.values()
    parts = [key_texts(key.take(chosen), level.node) for key in keys] or [[level.node.name] * len(chosen)]
    figures = {name: scalars(column.take(chosen)) for name, column in figures_of(contents_of(level)).items()}
    rows = [
        Row(" · ".join(label), depth, {name: column[place] for name, column in figures.items()})
        for place, label in enumerate(zip(*parts, strict=True))
    ]
    if DOC_COUNT in figures and (level.buckets is not None or len(rows) > 1):
        largest = max([1, *(count or 0 for count in figures[DOC_COUNT])])
        for row in rows:
            row.bar = (row.cells[DOC_COUNT] or 0) / largest
    return rows
