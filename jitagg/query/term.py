"""`term` and `terms`: a field holds exactly one of some values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import UnsupportedError
from jitagg.common.validation import Json, Scalar, validate
from jitagg.query.base import QUERIES, FieldQuery, Query, QueryOptions, split_field
from jitagg.query.bounds import comparable, equal_to
from jitagg.query.columns import within
from jitagg.query.matcher import Matcher
from jitagg.query.patterns import literal_pattern
from jitagg.query.strings import holds_strings, pattern_matcher, scans_strings, strings_matcher, text_of
from jitagg.segments.field import Field
from jitagg.segments.literals import parse_literal
from jitagg.segments.reader import Reader

FEW_TERMS = 32
"""Up to so many are each found by binary search; more, by one pass over the dictionary."""


def terms_matcher(field: Field, reader: Reader, values: Sequence[Scalar], zone: str | None = None) -> Matcher:
    field = comparable(field, reader, values)
    if holds_strings(field) and (len(values) > FEW_TERMS or scans_strings(field, reader)):
        wanted = pa.array([parse_literal(value, field.type, now=reader.now) for value in values], pa.large_string())
        if len(wanted) == 1:
            return strings_matcher(field, reader, lambda strings: pc.equal(strings, wanted[0]))
        return strings_matcher(field, reader, lambda strings: pc.is_in(strings, wanted))
    column = reader.column(field)
    return within(column, reader, [equal_to(column, reader, value, zone) for value in values])


class TermOptions(QueryOptions):
    value: Scalar
    case_insensitive: bool = False


@QUERIES.register("term")
class Term(FieldQuery):
    options_type = TermOptions

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        value = self.options.value
        if self.options.case_insensitive:
            return pattern_matcher(field, reader, literal_pattern(text_of(value), fold=True))
        return terms_matcher(field, reader, [value])


class TermsOptions(QueryOptions):
    value_type: Literal["default", "bitmap"] = "default"


@QUERIES.register("terms")
class Terms(FieldQuery):
    options_type = TermsOptions

    def __init__(self, body: Json, path: str) -> None:
        self.field, values, options = split_field(body, TermsOptions)
        Query.__init__(self, options, path)
        if self.options.value_type == "bitmap" or (isinstance(values, dict) and "index" in values):
            raise UnsupportedError("jitagg does not support a [terms] lookup or bitmap; list the values")
        self.values = validate(values, list[Scalar], f"{path}.{self.field}")

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        return terms_matcher(field, reader, self.values)
