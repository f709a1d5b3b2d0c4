"""Parse the syntax of `query_string`."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from jitagg.common.errors import ParsingError, UnsupportedError
from jitagg.query.base import check_size
from jitagg.query.bounds import Bounds
from jitagg.query.syntax import Group, Leaf, Node, Occur, unescaped

_GRAMMAR = r"""
query: first later*
first: [PLUS | NOT] body
later: [AND | OR] [PLUS | NOT] body
body: [WORD ":"] value [BOOST] [TILDE [BOOST]]
?value: WORD | SIGN | PHRASE | REGEXP | range | "(" query ")"
range: OPEN END "TO" END CLOSE

AND: /(AND|&&)(?!WORD_PART)/
OR: /(OR|\|\|)(?!WORD_PART)/
NOT: /NOT(?!WORD_PART)|[-!](?!BLANK)/
PLUS: /\+(?!BLANK)/
SIGN: /[-+!](?=BLANK)/
WORD: /(?![-+]|(AND|OR|NOT|&&|\|\|)(?!WORD_PART))WORD_PART+/
PHRASE: /"([^"\\]|\\.)*"/
REGEXP: /\/([^\/\\]|\\.)*\//
BOOST: /\^[0-9]+(\.[0-9]+)?/
TILDE: /~WORD_PART*/
OPEN: "[" | "{"
CLOSE: "]" | "}"
END: /"([^"\\]|\\.)+"|[^ \]}]+/
SPACE.2: /BLANK+/
%ignore SPACE
""".replace("WORD_PART", r'(?:[^ \t\r\n\u3000!():^\[\]"{}~\\\/]|\\.)').replace("BLANK", r"[ \t\r\n\u3000]")
_PLAIN = re.compile(r"([^*?\\]|\\.)+", re.DOTALL)
_COMPARISON = re.compile(r"([<>])(=?)(.+)", re.DOTALL)


class _Clause(NamedTuple):
    conjunction: str
    modifier: str
    field: Any
    value: Any
    boost: Any
    tilde: Any

    @property
    def is_bare_word(self) -> bool:
        decorated = self.conjunction or self.modifier or self.field or self.boost or self.tilde
        return not decorated and getattr(self.value, "type", "") == "WORD" and bool(_PLAIN.fullmatch(self.value))


@functools.cache
def _parser() -> Any:
    import lark

    return lark.Lark(_GRAMMAR, start="query", parser="lalr", g_regex_flags=re.DOTALL)


def parse_lucene(text: str, default_field: str | None, every: bool) -> Node:
    """`every` says that the default operator is AND."""
    import lark

    if not text.strip():
        return Group([])
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedInput as failure:
        ended = getattr(getattr(failure, "token", None), "type", "") == "$END"
        cause = "it ends too soon" if ended else f"unexpected text at position {failure.pos_in_stream}"
        raise ParsingError(f"cannot parse the query string [{text[:200]}]: {cause}") from None
    return _group(tree, default_field, every, 1)


def _group(tree: Any, field: str | None, every: bool, depth: int) -> Node:
    """Lucene's operators have no precedence: each only marks the clauses on its two sides."""
    check_size(depth, len(tree.children))
    written = [_clause(child) for child in tree.children]
    clauses: list[tuple[Occur, Node]] = []
    at = 0
    while at < len(written):
        clause, run = written[at], _run(written, at)
        if clauses and clauses[-1][0] != "must_not" and (clause.conjunction == "AND" or (clause.conjunction and every)):
            clauses[-1] = "must" if clause.conjunction == "AND" else "should", clauses[-1][1]
        node = _words("run", field, unescaped(" ".join(run))) if len(run) > 1 else _node(clause, field, every, depth)
        required = clause.conjunction != "OR" if every else clause.conjunction == "AND" or clause.modifier == "PLUS"
        clauses.append(("must_not" if clause.modifier == "NOT" else "must" if required else "should", node))
        at += max(len(run), 1)
    return clauses[0][1] if len(clauses) == 1 and not written[0].modifier else Group(clauses)


def _clause(tree: Any) -> _Clause:
    *marks, body = tree.children
    conjunction, modifier = (mark.type if mark else "" for mark in [None, *marks][-2:])
    return _Clause(conjunction, modifier, *body.children[:4])


def _run(written: list[_Clause], start: int) -> list[str]:
    """The bare words from `start` on, short of one that an operator or a `*` follows. They are one text to a field."""
    stop = start
    while stop < len(written) and written[stop].is_bare_word:
        stop += 1
    if start < stop < len(written):
        after = written[stop]
        stop -= bool(after.conjunction or (not after.modifier and (after.field or after.value) == "*"))
    return [clause.value for clause in written[start:stop]]


def _node(clause: _Clause, field: str | None, every: bool, depth: int) -> Node:
    field, value = unescaped(clause.field) if clause.field else field, clause.value
    if clause.tilde and clause.tilde != "~0":
        raise UnsupportedError("jitagg does not support fuzzy or proximity searches, written with [~]")
    if not isinstance(value, str):
        return _group(value, field, every, depth + 1) if value.data == "query" else _range(field, *value.children)
    kind: str = value.type  # type: ignore[attr-defined]
    if kind == "REGEXP":
        return Leaf("regexp", field, value[1:-1])
    if kind == "PHRASE":
        return _words("phrase", field, unescaped(value[1:-1]))
    if _PLAIN.fullmatch(value):
        return _words("words", field, unescaped(value))
    if value == "*":
        return Leaf("exists", field)
    if value.endswith("*") and _PLAIN.fullmatch(value[:-1]):
        return Leaf("prefix", field, unescaped(value[:-1]))
    return Leaf("wildcard", field, str(value))


def _words(kind: Any, field: str | None, text: str) -> Leaf:
    if field == "_exists_":
        return Leaf("exists", text)
    if kind != "phrase" and field is not None and (comparison := _COMPARISON.fullmatch(text)):
        sign, equals, bound = comparison.groups()
        low, high = (bound, None) if sign == ">" else (None, bound)
        return Leaf("range", field, bounds=Bounds(low, high, bool(equals), bool(equals)))
    return Leaf(kind, field, text)


def _range(field: str | None, opening: str, low: str, high: str, closing: str) -> Leaf:
    def bound(end: str) -> str | None:
        return None if end == "*" else unescaped(end[1:-1] if len(end) > 2 and end[0] == end[-1] == '"' else end)

    return Leaf("range", field, bounds=Bounds(bound(low), bound(high), opening == "[", closing == "]"))
