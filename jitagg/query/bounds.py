"""Turn the values that a request writes into intervals of a column."""

from __future__ import annotations

import ipaddress
import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Scalar
from jitagg.query.columns import Interval, within
from jitagg.query.matcher import Matcher
from jitagg.segments.column import Column
from jitagg.segments.field import Field
from jitagg.segments.literals import parse_literal
from jitagg.segments.reader import Reader

_DATE_MATH = re.compile(r"now([-+/]\d*[yMwdhHms])*$|\d.*\|\|")
_ISO_DATE = re.compile(r"\d{4}-\d\d")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_EPOCH_MILLIS = 10**10
"""A number this large, set against a column of ISO strings, can only be a time."""


class Bounds(NamedTuple):
    """A range as a request writes it. None is an open end."""

    low: Scalar | None
    high: Scalar | None
    include_low: bool = True
    include_high: bool = True
    format: str | None = None
    zone: str | None = None


def range_matcher(field: Field, reader: Reader, bounds: Bounds, default_zone: str | None = None) -> Matcher:
    """`default_zone` applies if the field is a date, where a zone among the bounds says that it must be one."""
    ends = [end for end in (bounds.low, bounds.high) if end is not None]
    compared = comparable(field, reader, ends)
    if compared is field and field.inferred and field.type.kind == "keyword":
        compared = _ordered_strings(field, reader, bounds, ends)
    column = reader.column(compared)
    return within(column, reader, [interval_of(column, reader, bounds._replace(zone=bounds.zone or default_zone))])


def _ordered_strings(field: Field, reader: Reader, bounds: Bounds, ends: list[Scalar]) -> Field:
    """Unmapped strings are not compared as text with dates or numbers: "9" would come after 10."""
    if bounds.format or bounds.zone or any(_DATE_MATH.match(str(end)) or _ISO_DAY.match(str(end)) for end in ends):
        if dated := reader.shard.dated(field):
            return dated
        raise JitaggError(
            f"field [{field.name}] does not hold ISO dates; map it as a [date] with a [format], or as a [keyword]"
        )
    if not all(isinstance(end, str) for end in ends):
        raise JitaggError(
            f"field [{field.name}] holds strings; map it as a number, or quote the bounds to compare text"
        )
    return field


def comparable(field: Field, reader: Reader, values: Iterable[Scalar]) -> Field:
    """The field to compare with these values: unmapped ISO strings are dates when the values are."""
    kind = field.type.kind
    if kind == "geo_point":
        raise JitaggError(f"field [{field.name}] is a geo_point; query it with [geo_bounding_box] or [geo_distance]")
    if kind == "keyword" and field.inferred and any(map(_is_date_like, values)):
        return reader.shard.dated(field) or field
    return field


def _is_date_like(value: Scalar) -> bool:
    return bool(_ISO_DATE.match(value) or _DATE_MATH.match(value)) if isinstance(value, str) else value >= _EPOCH_MILLIS


def equal_to(column: Column, reader: Reader, value: Scalar, zone: str | None = None) -> Interval:
    """What a term covers: a date its whole day or unit, and a CIDR block its addresses."""
    if column.type.kind == "ip" and isinstance(value, str) and "/" in value:
        try:
            block = ipaddress.ip_network(value, strict=False)
        except ValueError:
            raise JitaggError(f"[{value}] is not a CIDR block") from None
        return interval_of(column, reader, Bounds(str(block[0]), str(block[-1])))
    if column.terms is not None:
        code = column.terms.code_of(parse_literal(value, column.type, now=reader.now))
        return code, code
    if column.type.kind == "date":
        return interval_of(column, reader, Bounds(value, value, zone=zone))
    number = parse_literal(value, column.type, now=reader.now)
    return _least(column, number, True), _greatest(column, number, True)


def interval_of(column: Column, reader: Reader, bounds: Bounds) -> Interval:
    def parse(value: Scalar, round_up: bool) -> Any:
        return parse_literal(
            value, column.type, now=reader.now, format=bounds.format, zone=bounds.zone, round_up=round_up
        )

    low: Any = -math.inf
    high: Any = math.inf
    if bounds.low is not None:
        low = _least(column, parse(bounds.low, not bounds.include_low), bounds.include_low)
    if bounds.high is not None:
        high = _greatest(column, parse(bounds.high, bounds.include_high), bounds.include_high)
    return low, high


def _least(column: Column, bound: Any, inclusive: bool) -> Any:
    if column.terms is not None:
        return column.terms.count_below(bound, inclusive=not inclusive) + 1
    if column.type.kind == "double" or abs(bound) == math.inf:
        return float(bound) if inclusive else math.nan if bound == math.inf else math.nextafter(bound, math.inf)
    return math.ceil(bound) if inclusive else math.floor(bound) + 1


def _greatest(column: Column, bound: Any, inclusive: bool) -> Any:
    if column.terms is not None:
        return column.terms.count_below(bound, inclusive=inclusive)
    return -_least(column, -bound, inclusive)
