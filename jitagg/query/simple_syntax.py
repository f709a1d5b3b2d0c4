"""Parse the syntax of `simple_query_string`. No text is invalid, so it has tokens but no grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jitagg.common.errors import UnsupportedError
from jitagg.query.base import check_size
from jitagg.query.syntax import EVERYTHING, Group, Leaf, Node, Occur, unescaped

_TOKEN = re.compile(
    r"""
    "(?P<phrase>(?:[^"\\]|\\.)*)" (?:~(?P<slop>[^\s"|+()]*))?
    | (?P<word>(?:[^-\s"|+()\\]|\\.)(?:[^\s"|+()\\~]|\\.)*) (?:~(?P<edits>[^\s"|+()]*))?
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_PREFIX = re.compile(r"([^\\]|\\.)+\*", re.DOTALL)


def parse_simple(text: str, every: bool) -> Node:
    """`every` says that the default operator is AND."""
    if text.strip() == "*":
        return EVERYTHING
    tokens = list(_TOKEN.finditer(text))
    node, _ = _sequence(iter(tokens), _paired(tokens), "must" if every else "should", 1)
    return node or Group([])


def _paired(tokens: list[re.Match[str]]) -> set[int]:
    """The positions of the brackets that have a partner. The others mean nothing."""
    opened, paired = [], set()
    for token in tokens:
        if token[0] == "(":
            opened.append(token.start())
        elif token[0] == ")" and opened:
            paired |= {opened.pop(), token.start()}
    return paired


def _sequence(tokens: Iterator[re.Match[str]], paired: set[int], default: Occur, depth: int) -> tuple[Node | None, int]:
    """The tree up to the closing bracket, and its height. Operators apply from left to right."""
    check_size(depth, 0)
    top: Node | None = None
    operator: Occur | None = None
    previous: Occur | None = None
    negate, height = False, 0
    for token in tokens:
        branch, below = _leaf(token), 0
        if token.start() in paired:
            if token[0] == ")":
                break
            branch, below = _sequence(tokens, paired, default, depth + 1)
        elif token[0] in ("+", "|") and top is not None and operator is None:
            operator = "must" if token[0] == "+" else "should"
        if branch is not None:
            branch = Group([("must_not", branch)]) if negate else branch
            occur = operator or default
            if top is None:
                top = branch
            elif occur == previous and isinstance(top, Group):
                top.clauses.append((occur, branch))
            else:
                top, previous, height = Group([(occur, top), (occur, branch)]), occur, height + 1
            operator, height = None, max(height, below + 1)
            check_size(height, 0)
        negate = token[0] == "-" and not negate
    return top, height


def _leaf(token: re.Match[str]) -> Node | None:
    if any(token[name] not in (None, "0") for name in ("slop", "edits")):
        raise UnsupportedError("jitagg does not support fuzzy or proximity searches, written with [~]")
    if word := token["word"]:
        is_prefix = _PREFIX.fullmatch(word)
        return Leaf("prefix", None, unescaped(word[:-1])) if is_prefix else Leaf("words", None, unescaped(word))
    return Leaf("phrase", None, unescaped(token["phrase"])) if token["phrase"] else None
