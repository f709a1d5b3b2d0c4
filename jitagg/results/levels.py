"""What tables and plots read of one level of an answer."""

from __future__ import annotations

from jitagg.results.frames import is_level, tidy_columns, visible_children
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer


def contents_of(level: Answer) -> Answer:
    """The counts and the children of a level's buckets."""
    return level if level.buckets is None else level.buckets.contents


def inner_levels(contents: Answer) -> list[Answer]:
    return [child for child in visible_children(contents).values() if is_level(child)]


def figures_of(contents: Answer) -> dict[str, Values]:
    """The buckets' own counts and metrics, under the names that a frame gives them."""
    figures = dict(contents.stats)
    for name, child in visible_children(contents).items():
        if not is_level(child):  # one at a time, as names that clash are no reason to show nothing
            figures |= tidy_columns(Answer(contents.node, contents.size, children={name: child}), None, 0)[0]
    return figures
