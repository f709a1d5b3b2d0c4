"""`match`, `match_phrase`, `match_phrase_prefix` and `multi_match`, without scores."""

from __future__ import annotations

from typing import Literal

from jitagg.common.errors import UnsupportedError
from jitagg.common.validation import Natural, Scalar
from jitagg.query.base import QUERIES, FieldQuery, Query, QueryOptions
from jitagg.query.logic import any_of
from jitagg.query.matcher import ALL, NONE, Matcher
from jitagg.query.minimum import Minimum, required_of
from jitagg.query.names import field_patterns, fields_named, literal_names
from jitagg.query.words import Found, closed, find_phrase, find_phrase_prefix, find_words, forgiving
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader

Operator = Literal["or", "and", "OR", "AND", "Or", "And"]
Blend = Literal["best_fields", "most_fields", "cross_fields", "phrase", "phrase_prefix", "bool_prefix"]


class TextOptions(QueryOptions, kw_only=True):
    """What every query on a user's text takes. The last three tune only fuzziness and synonyms, which are refused."""

    query: Scalar
    lenient: bool | None = None
    minimum_should_match: Minimum = None
    fuzzy_transpositions: bool = True
    fuzzy_rewrite: str | None = None
    auto_generate_synonyms_phrase_query: bool = True

    def __post_init__(self) -> None:
        required_of(0, self.minimum_should_match)


class MatchOptions(TextOptions):
    unsupported = ("analyzer", "cutoff_frequency")

    operator: Operator = "or"
    zero_terms_query: Literal["none", "all", "NONE", "ALL"] = "none"
    slop: Natural = 0
    fuzziness: int | str = 0
    prefix_length: Natural = 0
    max_expansions: Natural = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.slop or str(self.fuzziness) != "0":
            raise UnsupportedError(f"jitagg does not support [{'slop' if self.slop else 'fuzziness'}] above 0")


def match_matcher(field: Field, reader: Reader, options: MatchOptions, how: str, lenient: bool) -> Matcher:
    def find() -> Found:
        if how == "phrase":
            return find_phrase(field, reader, options.query)
        if how == "phrase_prefix":
            return find_phrase_prefix(field, reader, options.query)
        return find_words(field, reader, options.query, every=options.operator.lower() == "and")

    without_words = ALL if options.zero_terms_query.lower() == "all" else NONE
    return closed(forgiving(lenient, find), options.minimum_should_match, without_words)


@QUERIES.register("match")
class Match(FieldQuery):
    options_type = MatchOptions
    shorthand = "query"
    how = "words"

    def field_matcher(self, field: Field, reader: Reader) -> Matcher:
        return match_matcher(field, reader, self.options, self.how, bool(self.options.lenient))


@QUERIES.register("match_phrase")
class MatchPhrase(Match):
    how = "phrase"


@QUERIES.register("match_phrase_prefix")
class MatchPhrasePrefix(Match):
    how = "phrase_prefix"


class MultiMatchOptions(MatchOptions):
    fields: list[str] | str = []
    type: Blend = "best_fields"
    tie_breaker: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        counts_words = self.operator.lower() == "and" or self.minimum_should_match is not None
        if self.type == "bool_prefix" or (self.type == "cross_fields" and counts_words):
            raise UnsupportedError(f"jitagg does not support the [multi_match] type [{self.type}] with these options")


@QUERIES.register("multi_match")
class MultiMatch(Query):
    options_type = MultiMatchOptions

    def fields(self) -> set[str] | None:
        return literal_names(field_patterns(self.options.fields))

    def matcher(self, reader: Reader) -> Matcher:
        options, patterns = self.options, field_patterns(self.options.fields)
        lenient = "*" in patterns if options.lenient is None else options.lenient
        fields = fields_named(reader, patterns)
        return any_of([match_matcher(field, reader, options, options.type, lenient) for field in fields])
