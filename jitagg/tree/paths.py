"""Paths to a number among sub-aggregations, such as `sales>paid>price.max`."""

from __future__ import annotations

import re
from typing import NamedTuple

from jitagg.common.errors import JitaggError, suggestion
from jitagg.tree.aggregation import Aggregation


class Step(NamedTuple):
    node: Aggregation
    key: str | None
    """What followed the name, in brackets or after a dot."""


def follow(start: Aggregation, path: str) -> list[Step]:
    """The nodes that a path names, from the children and pipelines of `start` down."""
    steps, elements = [], elements_of(path)
    for position, element in enumerate(elements):
        members = members_of(start)
        name, key = name_and_key(element, members, last=position == len(elements) - 1)
        if name not in members:
            raise JitaggError(f"the path [{path}] names no aggregation at [{name}]{suggestion(name, members)}")
        start = members[name]
        steps.append(Step(start, key))
    return steps


def elements_of(path: str) -> list[str]:
    """A path's parts. A `>` within brackets belongs to a bucket's name."""
    return [element.strip() for element in re.split(r">(?![^\[\]]*\])", path)]


def members_of(parent: Aggregation) -> dict[str, Aggregation]:
    return {node.name: node for node in (*parent.children, *parent.pipelines) if not node.name.startswith("[")}


def name_and_key(element: str, members: dict[str, Aggregation], *, last: bool) -> tuple[str, str | None]:
    if bracketed := re.fullmatch(r"([^\[]+)\[(.*)\]", element):
        return bracketed[1], bracketed[2]
    if last and element not in members:  # names and keys may both hold dots, as in `p.99.9`
        for name in sorted(members, key=len, reverse=True):
            if element.startswith(f"{name}."):
                return name, element[len(name) + 1 :]
    return element, None
