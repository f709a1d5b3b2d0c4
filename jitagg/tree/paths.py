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
    steps, elements = [], path.split(">")
    for position, element in enumerate(elements):
        members = {node.name: node for node in (*start.children, *start.pipelines)}
        name, key = _name_and_key(element.strip(), members, last=position == len(elements) - 1)
        if name not in members:
            raise JitaggError(f"the path [{path}] names no aggregation at [{name}]{suggestion(name, members)}")
        start = members[name]
        steps.append(Step(start, key))
    return steps


def _name_and_key(element: str, members: dict[str, Aggregation], *, last: bool) -> tuple[str, str | None]:
    if bracketed := re.fullmatch(r"([^\[]+)\[(.*)\]", element):
        return bracketed[1], bracketed[2]
    if last and element not in members:  # names and keys may both hold dots, as in `p.99.9`
        for name in sorted(members, key=len, reverse=True):
            if element.startswith(f"{name}."):
                return name, element[len(name) + 1 :]
    return element, None
