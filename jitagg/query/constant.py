"""`match_all` and `match_none`."""

from __future__ import annotations

from jitagg.query.base import QUERIES, Query
from jitagg.query.matcher import ALL, NONE, Matcher
from jitagg.segments.reader import Reader


@QUERIES.register("match_all")
class MatchAll(Query):
    def fields(self) -> set[str] | None:
        return set()

    def matcher(self, reader: Reader) -> Matcher:
        return ALL


@QUERIES.register("match_none")
class MatchNone(MatchAll):
    def matcher(self, reader: Reader) -> Matcher:
        return NONE
