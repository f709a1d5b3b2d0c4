"""`prefix`, `wildcard` and `regexp`: a string fits a pattern."""

from __future__ import annotations

import pyarrow.compute as pc

from jitagg.common.validation import Json, Scalar
from jitagg.query.base import QUERIES, FieldQuery, QueryOptions
from jitagg.query.columns import Interval, within
from jitagg.query.matcher import Matcher
from jitagg.query.patterns import literal_pattern, regexp_pattern, wildcard_pattern
from jitagg.query.strings import pattern_matcher, require_strings, scans_strings, strings_matcher, text_of
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader
from jitagg.segments.terms import Terms


def codes_starting(terms: Terms, prefix: str) -> Interval:
    stem = prefix.rstrip("\U0010ffff")
    last = terms.count_below(stem[:-1] + chr(ord(stem[-1]) + 1)) if stem else len(terms)
    return terms.count_below(prefix) + 1, last


def prefix_matcher(field: Field, reader: Reader, prefix: str) -> Matcher:
    require_strings(field)
    if scans_strings(field, reader):
        return strings_matcher(field, reader, lambda strings: pc.starts_with(strings, prefix))
    column = reader.column(field)
    assert column.terms is not None
    return within(column, reader, [codes_starting(column.terms, prefix)])


class PatternOptions(QueryOptions, kw_only=True):
    case_insensitive: bool = False
    rewrite: str | None = None


class PrefixOptions(PatternOptions):
    value: Scalar


@QUERIES.register("prefix")
class Prefix(FieldQuery):
    options_type = PrefixOptions

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        prefix = text_of(self.options.value)
        if self.options.case_insensitive:
            return pattern_matcher(field, reader, literal_pattern(prefix, fold=True) + ".*")
        return prefix_matcher(field, reader, prefix)


class WildcardOptions(PatternOptions):
    value: Scalar | None = None
    wildcard: Scalar | None = None

    def __post_init__(self) -> None:
        if (self.value is None) == (self.wildcard is None):
            raise ValueError("give the pattern as either [value] or [wildcard]")


@QUERIES.register("wildcard")
class Wildcard(FieldQuery):
    options_type = WildcardOptions

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        wildcard = text_of(self.options.wildcard if self.options.value is None else self.options.value)
        return pattern_matcher(field, reader, wildcard_pattern(wildcard, fold=self.options.case_insensitive))


class RegexpOptions(PrefixOptions):
    flags: str = "ALL"
    flags_value: int | None = None
    max_determinized_states: int = 10_000


@QUERIES.register("regexp")
class Regexp(FieldQuery):
    options_type = RegexpOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        options = self.options
        flags = options.flags if options.flags_value is None else options.flags_value
        self.pattern = regexp_pattern(text_of(options.value), fold=options.case_insensitive, flags=flags)

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        return pattern_matcher(field, reader, self.pattern)
