"""The query DSL: which documents match. Importing a query's module registers it."""

from jitagg.query import compound, constant, geo, mask, match, multi_term, nested, query_string, range, script, term  # noqa: F401
from jitagg.query.base import QUERIES, FieldQuery, Query, QueryOptions, parse_query
from jitagg.query.columns import ValueMatcher
from jitagg.query.exists import exists_matcher
from jitagg.query.matcher import ALL, NONE, Cost, Mask, Matcher

__all__ = [
    "ALL",
    "NONE",
    "QUERIES",
    "Cost",
    "FieldQuery",
    "Mask",
    "Matcher",
    "Query",
    "QueryOptions",
    "ValueMatcher",
    "exists_matcher",
    "parse_query",
]
