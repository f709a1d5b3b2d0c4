"""`bool`, `constant_score` and `dis_max`: queries made of queries."""

from __future__ import annotations

from collections.abc import Sequence

from jitagg.common.validation import Json
from jitagg.query.base import QUERIES, Query, QueryOptions, fields_of, parse_queries, parse_query
from jitagg.query.logic import all_of, any_of, at_least, negated
from jitagg.query.matcher import NONE, Matcher
from jitagg.query.minimum import Minimum, required_of
from jitagg.segments.reader import Reader


def bool_matcher(
    must: Sequence[Matcher], should: Sequence[Matcher], must_not: Sequence[Matcher], minimum: Minimum = None
) -> Matcher:
    clauses = [*must, *map(negated, must_not)]
    if clauses or should:
        clauses.append(at_least(max(required_of(len(should), minimum), bool(should and not must)), should))
    return all_of(clauses)


class BoolOptions(QueryOptions):
    must: Json = None
    filter: Json = None
    should: Json = None
    must_not: Json = None
    minimum_should_match: Minimum = None
    adjust_pure_negative: bool = True


@QUERIES.register("bool")
class Bool(Query):
    options_type = BoolOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        must, filters, self.should, self.must_not = (
            parse_queries(getattr(self.options, name), f"{path}.{name}")
            for name in ("must", "filter", "should", "must_not")
        )
        self.must = must + filters
        required_of(len(self.should), self.options.minimum_should_match)

    def fields(self) -> set[str] | None:
        return fields_of(self.must + self.should + self.must_not)

    def matcher(self, reader: Reader) -> Matcher:
        must, should, must_not = (
            [query.bind(reader) for query in queries] for queries in (self.must, self.should, self.must_not)
        )
        if must_not and not (must or should or self.options.adjust_pure_negative):
            return NONE
        return bool_matcher(must, should, must_not, self.options.minimum_should_match)


class ConstantScoreOptions(QueryOptions):
    filter: Json


@QUERIES.register("constant_score")
class ConstantScore(Query):
    options_type = ConstantScoreOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.filter = parse_query(self.options.filter, f"{path}.filter")

    def fields(self) -> set[str] | None:
        return self.filter.fields()

    def matcher(self, reader: Reader) -> Matcher:
        return self.filter.bind(reader)


class DisMaxOptions(QueryOptions):
    queries: Json
    tie_breaker: float = 0.0


@QUERIES.register("dis_max")
class DisMax(Query):
    options_type = DisMaxOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.queries = parse_queries(self.options.queries, f"{path}.queries")

    def fields(self) -> set[str] | None:
        return fields_of(self.queries)

    def matcher(self, reader: Reader) -> Matcher:
        return any_of([query.bind(reader) for query in self.queries])
