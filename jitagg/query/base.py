"""A node of a query, and the registry that builds one by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ClassVar

import msgspec

from jitagg.common.errors import JitaggError, ParsingError, located
from jitagg.common.registry import Registry
from jitagg.common.validation import Json, Options, only_entry, validate
from jitagg.query.matcher import NONE, Matcher
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader

MAX_DEPTH = 50
MAX_CLAUSES = 10_000


class QueryOptions(Options, kw_only=True):
    """Every query takes these. They concern scores and hits, so they change no match."""

    boost: float = 1.0
    query_name: str | None = msgspec.field(default=None, name="_name")


class Query:
    """Immutable, and shared by every shard and thread. A subclass sets `options_type` and writes `matcher`."""

    options_type: ClassVar[type[Options]] = QueryOptions

    def __init__(self, body: Json, path: str) -> None:
        self.path = path
        self.options: Any = validate(body, self.options_type, path)

    def fields(self) -> set[str] | None:
        """The names of the fields that it may read; None if that can be any."""
        return None

    def matcher(self, reader: Reader) -> Matcher:
        raise NotImplementedError

    def bind(self, reader: Reader) -> Matcher:
        """Its matcher for one shard. A refusal gets this query's path."""
        with located(self.path):
            return self.matcher(reader)


class FieldQuery(Query):
    """A query written `{field: options}`, or `{field: value}` for short. A subclass writes `field_matcher`."""

    shorthand: ClassVar[str] = "value"
    """The option that a bare value sets; empty if there is no short form."""

    def __init__(self, body: Json, path: str) -> None:
        self.field, options = only_entry(body, "field")
        if self.shorthand and not isinstance(options, dict):
            options = {self.shorthand: options}
        super().__init__(options, f"{path}.{self.field}")

    def fields(self) -> set[str] | None:
        return {self.field}

    def matcher(self, reader: Reader) -> Matcher:
        field = reader.field(self.field)
        return NONE if field is None else self.field_matcher(field, reader)

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        raise NotImplementedError


_LACKING = """
    boosting combined_fields common distance_feature field_masking_span function_score fuzzy geo_polygon geo_shape
    has_child has_parent hybrid intervals knn match_bool_prefix more_like_this neural neural_sparse parent_id percolate
    rank_feature script_score span_containing span_field_masking span_first span_multi span_near span_not span_or
    span_term span_within template terms_set wrapper xy_shape
"""
QUERIES: Registry[Query] = Registry(
    "query", dict.fromkeys(_LACKING.split(), "") | {"ids": ": rows have no _id, so use [terms] on a column"}
)


@dataclass(slots=True)
class _Size:
    depth: int = 0
    clauses: int = 0


_size: ContextVar[_Size | None] = ContextVar("query size", default=None)


@contextmanager
def _counted() -> Iterator[None]:
    """Count one clause of the query that is being parsed, whoever's constructor it passes through."""
    size = _size.get() or _Size()
    token = _size.set(size)
    size.depth += 1
    size.clauses += 1
    try:
        check_size(size.depth, size.clauses)
        yield
    finally:
        size.depth -= 1
        _size.reset(token)


def check_size(depth: int, clauses: int) -> None:
    if depth > MAX_DEPTH or clauses > MAX_CLAUSES:
        raise JitaggError(f"a query may hold {MAX_CLAUSES:,} clauses, nested {MAX_DEPTH} deep")


def parse_query(raw: Json, path: str) -> Query:
    """Check `raw`, which lies at `path` in the request, and build its query."""
    with located(path), _counted():
        kind, body = only_entry(raw, "query type")
        cls = QUERIES.find(kind)
        with located(f"{path}.{kind}"):
            return cls(body, f"{path}.{kind}")


def parse_queries(raw: Json, path: str) -> list[Query]:
    """The queries of an option that takes one, or a list."""
    if isinstance(raw, list | tuple):
        return [parse_query(member, f"{path}[{position}]") for position, member in enumerate(raw)]
    return [] if raw is None else [parse_query(raw, path)]


def fields_of(queries: Iterable[Query]) -> set[str] | None:
    names = [query.fields() for query in queries]
    return None if None in names else set().union(*filter(None, names))


def split_field(body: Json, options_type: type[Options]) -> tuple[str, Json, Json]:
    """The field, its value and the options of a query that writes the field's name among its options."""
    if not isinstance(body, dict):
        raise ParsingError(f"expected an object, found {type(body).__name__}")
    if len(body) == 1:  # a column may share an option's name
        return *only_entry(body, "field"), {}
    names = options_type.__struct_encode_fields__
    field, value = only_entry({key: value for key, value in body.items() if key not in names}, "field")
    return field, value, {key: value for key, value in body.items() if key != field}
