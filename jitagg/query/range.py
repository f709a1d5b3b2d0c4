"""`range`: a value lies between two bounds."""

from __future__ import annotations

import msgspec

from jitagg.common.errors import ParsingError
from jitagg.common.validation import Json, Scalar
from jitagg.query.base import QUERIES, FieldQuery, QueryOptions
from jitagg.query.bounds import Bounds, range_matcher
from jitagg.query.matcher import Matcher
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader


class RangeOptions(QueryOptions):
    gte: Scalar | None = None
    gt: Scalar | None = None
    lte: Scalar | None = None
    lt: Scalar | None = None
    from_: Scalar | None = msgspec.field(default=None, name="from")
    to: Scalar | None = None
    include_lower: bool = True
    include_upper: bool = True
    format: str | None = None
    time_zone: str | None = None
    relation: str = "intersects"

    def __post_init__(self) -> None:
        if self.relation.lower() not in ("intersects", "contains", "within"):  # all alike for a single value
            raise ValueError(f"[relation] is intersects, contains or within, not [{self.relation}]")


@QUERIES.register("range")
class Range(FieldQuery):
    options_type = RangeOptions
    shorthand = ""

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        o = self.options
        low, include_low = _end("gte, gt and from", (o.gte, True), (o.gt, False), (o.from_, o.include_lower))
        high, include_high = _end("lte, lt and to", (o.lte, True), (o.lt, False), (o.to, o.include_upper))
        include_low, include_high = include_low and o.include_lower, include_high and o.include_upper
        self.bounds = Bounds(low, high, include_low, include_high, o.format, o.time_zone)

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        return range_matcher(field, reader, self.bounds)


def _end(names: str, *spellings: tuple[Scalar | None, bool]) -> tuple[Scalar | None, bool]:
    given = [end for end in spellings if end[0] is not None]
    if len(given) > 1:
        raise ParsingError(f"a range takes only one of {names}")
    return given[0] if given else (None, True)
