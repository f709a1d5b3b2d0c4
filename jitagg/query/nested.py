"""`nested`: one of a document's nested objects matches a query."""

from __future__ import annotations

from typing import Literal

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.query.base import QUERIES, Query, QueryOptions, parse_query
from jitagg.query.matcher import NONE, Cost, Mask, Matcher, any_item
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader


class NestedOptions(QueryOptions):
    unsupported = ("inner_hits",)

    path: str
    query: Json
    score_mode: Literal["avg", "max", "min", "none", "sum"] = "avg"
    ignore_unmapped: bool = False


@QUERIES.register("nested")
class Nested(Query):
    options_type = NestedOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.query = parse_query(self.options.query, f"{path}.query")

    def fields(self) -> set[str] | None:
        inner = self.query.fields()
        return None if inner is None else inner | {self.options.path}

    def matcher(self, reader: Reader) -> Matcher:
        path = self.options.path
        if not reader.knows(path):
            if self.options.ignore_unmapped:
                return NONE
            reader.check_known(path)
            raise JitaggError(f"there are no nested objects at [{path}]; with [ignore_unmapped] nothing matches")
        if (inner := reader.within(path)) is None:
            return NONE
        matcher, space = self.query.bind(inner), inner.space
        while space.parent is not None and space.offsets is not None:
            matcher, space = _AnyChild(matcher, space.offsets), space.parent
            if space is reader.space:
                return matcher
        raise JitaggError(f"[{path}] is not nested inside [{reader.space.path}], where this query runs")


class _AnyChild(Matcher):
    def __init__(self, inner: Matcher, offsets: Array) -> None:
        self.inner, self.offsets = inner, offsets
        self.cost = max(Cost.SLOW, inner.cost)

    def mask(self, docs: Docs) -> Mask:
        return self.inner is not NONE and any_item(docs, self.offsets, self.inner.mask)
