"""The tree that both query string syntaxes parse into."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jitagg.query.bounds import Bounds

Occur = Literal["must", "should", "must_not"]


class Leaf(NamedTuple):
    """A condition on a field, or on the default fields if `field` is None."""

    kind: Literal["words", "run", "phrase", "prefix", "wildcard", "regexp", "range", "exists"]
    """A run is several words in a row, which a text field takes as clauses of the enclosing group."""
    field: str | None
    text: str = ""
    bounds: Bounds = Bounds(None, None)


class Group(NamedTuple):
    clauses: list[tuple[Occur, Leaf | Group]]


Node = Leaf | Group
EVERYTHING = Leaf("exists", "*")


def leaves(node: Node) -> Iterator[Leaf]:
    if isinstance(node, Leaf):
        yield node
    else:
        for _, child in node.clauses:
            yield from leaves(child)


def unescaped(text: str) -> str:
    def plain(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else escape[1]

    return re.sub(r"\\(u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|.)", plain, text, flags=re.DOTALL)
