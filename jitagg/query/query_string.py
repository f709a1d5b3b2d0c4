"""`query_string` and `simple_query_string`: a query typed into a search box."""

from __future__ import annotations

import functools

from jitagg.common.errors import JitaggError, UnsupportedError
from jitagg.common.validation import Json, Natural
from jitagg.query.base import QUERIES, Query, check_size
from jitagg.query.bounds import range_matcher
from jitagg.query.exists import exists_matcher
from jitagg.query.logic import any_of
from jitagg.query.lucene_syntax import parse_lucene
from jitagg.query.match import Blend, Operator, TextOptions
from jitagg.query.matcher import ALL, NONE, Matcher
from jitagg.query.multi_term import prefix_matcher
from jitagg.query.names import field_patterns, fields_named, literal_names
from jitagg.query.patterns import regexp_pattern, wildcard_pattern
from jitagg.query.simple_syntax import parse_simple
from jitagg.query.strings import pattern_matcher, text_of
from jitagg.query.syntax import Group, Leaf, Node, leaves
from jitagg.query.term import terms_matcher
from jitagg.query.words import Clauses, Found, closed, find_phrase, find_words, forgiving
from jitagg.segments.analysis import words_of
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader


class SearchBoxOptions(TextOptions):
    fields: list[str] = []
    default_operator: Operator = "or"
    analyze_wildcard: bool = False
    fuzzy_prefix_length: Natural = 0
    fuzzy_max_expansions: Natural = 50


class SearchBox(Query):
    """What the two syntaxes share: all but the parsing."""

    zone: str | None = None

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.every = self.options.default_operator.lower() == "and"
        self.defaults = field_patterns(self.options.fields)
        self.tree = self.parse(text_of(self.options.query))
        self.lenient = "*" in self.defaults if self.options.lenient is None else self.options.lenient
        check_size(0, sum(1 for _ in leaves(self.tree)))

    def parse(self, text: str) -> Node:
        raise NotImplementedError

    def fields(self) -> set[str] | None:
        return literal_names([name for leaf in leaves(self.tree) for name in self._names(leaf)])

    def matcher(self, reader: Reader) -> Matcher:
        return closed(self._find(self.tree, reader), self.options.minimum_should_match)

    def _names(self, leaf: Leaf) -> list[str]:
        """The names of the fields that a leaf reads. `*:*` reads none."""
        names = self.defaults if leaf.field is None else [leaf.field]
        return [] if leaf.kind == "exists" and "*" in names else names

    def _find(self, node: Node, reader: Reader) -> Found:
        if isinstance(node, Group):
            return self._find_group(node, reader)
        names = self._names(node)
        if node.kind == "exists":
            return any_of([exists_matcher(reader, name) for name in names]) if names else ALL
        fields = fields_named(reader, names)
        each = [forgiving(self.lenient, functools.partial(self._find_in, field, node, reader)) for field in fields]
        found = [one for one in each if one is not None]
        return any_of(map(closed, found)) if len(found) > 1 else found[0] if found else None if fields else NONE

    def _find_group(self, group: Group, reader: Reader) -> Found:
        clauses = Clauses([], [], [])
        for occur, node in group.clauses:
            found = self._find(node, reader)
            if isinstance(found, Clauses) and isinstance(node, Leaf) and node.kind == "run":
                getattr(clauses, occur).extend(found.must + found.should)
            elif found is not None:
                getattr(clauses, occur).append(closed(found))
        return clauses if any(clauses) else None

    def _find_in(self, field: Field, leaf: Leaf, reader: Reader) -> Found:
        if leaf.kind in ("words", "run"):
            return find_words(field, reader, leaf.text, self.every, self.zone)
        if leaf.kind == "phrase":
            return find_phrase(field, reader, leaf.text)
        analysed = field.type.kind == "text"
        if leaf.kind == "range":
            low, high = (str(end).lower() if analysed and end is not None else end for end in leaf.bounds[:2])
            return range_matcher(field, reader, leaf.bounds._replace(low=low, high=high), default_zone=self.zone)
        text = leaf.text.lower() if analysed else leaf.text
        if leaf.kind != "prefix":
            return pattern_matcher(field, reader, (regexp_pattern if leaf.kind == "regexp" else wildcard_pattern)(text))
        words = words_of(text) if analysed and self.options.analyze_wildcard else [text]
        if len(words) < 2:
            return prefix_matcher(field, reader, words[0]) if words else None
        whole = [terms_matcher(field, reader, [word]) for word in words[:-1]]
        return Clauses.joining([*whole, prefix_matcher(field, reader, words[-1])], self.every)


class QueryStringOptions(SearchBoxOptions):
    unsupported = ("analyzer", "quote_analyzer", "quote_field_suffix")

    default_field: str | None = None
    time_zone: str | None = None
    allow_leading_wildcard: bool = True
    type: Blend = "best_fields"
    phrase_slop: Natural = 0
    escape: bool = False
    fuzziness: int | str = "AUTO"
    tie_breaker: float = 0.0
    enable_position_increments: bool = True
    max_determinized_states: int = 10_000
    rewrite: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.default_field is not None and self.fields:
            raise ValueError("give either [default_field] or [fields]")
        if self.phrase_slop or self.escape or self.type not in ("best_fields", "most_fields"):
            option = "phrase_slop" if self.phrase_slop else "escape" if self.escape else "type"
            raise UnsupportedError(f"jitagg does not support [{option}] set to [{getattr(self, option)}]")


@QUERIES.register("query_string")
class QueryString(SearchBox):
    options_type = QueryStringOptions

    def parse(self, text: str) -> Node:
        options = self.options
        self.zone = options.time_zone
        self.defaults = [options.default_field] if options.default_field else self.defaults
        tree = parse_lucene(text, options.default_field or (None if options.fields else "*"), self.every)
        for leaf in leaves(tree):
            if leaf.kind == "regexp":
                regexp_pattern(leaf.text)
            elif leaf.kind == "wildcard" and leaf.text[0] in "*?" and not options.allow_leading_wildcard:
                raise JitaggError(f"[{leaf.text}] starts with a wildcard, and [allow_leading_wildcard] is false")
        return tree


class SimpleQueryStringOptions(SearchBoxOptions):
    unsupported = ("analyzer", "quote_field_suffix")

    flags: int | str = "ALL"

    def __post_init__(self) -> None:
        super().__post_init__()
        if str(self.flags).upper() not in ("ALL", "-1"):
            raise UnsupportedError("jitagg does not support [flags] other than ALL")


@QUERIES.register("simple_query_string")
class SimpleQueryString(SearchBox):
    options_type = SimpleQueryStringOptions

    def parse(self, text: str) -> Node:
        return parse_simple(text, self.every)
