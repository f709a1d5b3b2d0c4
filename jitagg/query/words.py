"""Match a user's text against one field: word by word on a text field, and whole on any other."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jitagg.common.errors import JitaggError, ParsingError
from jitagg.common.validation import Scalar
from jitagg.kernels.compare import has_phrase
from jitagg.query.base import check_size
from jitagg.query.columns import Interval
from jitagg.query.compound import bool_matcher
from jitagg.query.matcher import NONE, Cost, Mask, Matcher
from jitagg.query.minimum import Minimum
from jitagg.query.multi_term import codes_starting
from jitagg.query.strings import text_of
from jitagg.query.term import terms_matcher
from jitagg.segments.analysis import words_of
from jitagg.segments.column import Column
from jitagg.segments.dates.formats import DateError
from jitagg.segments.docs import Docs
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader


class Clauses(NamedTuple):
    """A `bool` that is still open to a `minimum_should_match`."""

    must: list[Matcher]
    should: list[Matcher]
    must_not: list[Matcher]

    @classmethod
    def joining(cls, matchers: list[Matcher], every: bool) -> Clauses:
        return cls(matchers, [], []) if every else cls([], matchers, [])


Found = Matcher | Clauses | None
"""None when the text has no words, so that it asks for nothing."""


def closed(found: Found, minimum: Minimum = None, empty: Matcher = NONE) -> Matcher:
    return bool_matcher(*found, minimum) if isinstance(found, Clauses) else found or empty


def forgiving(lenient: bool, find: Callable[[], Found]) -> Found:
    """If `lenient`, a value that does not suit its field matches nothing. Faults of the data are never forgiven."""
    try:
        return find()
    except JitaggError as error:
        if lenient and type(error) in (JitaggError, ParsingError, DateError):
            return NONE
        raise


def find_words(field: Field, reader: Reader, value: Scalar, every: bool, zone: str | None = None) -> Found:
    if field.type.kind == "boolean" and text_of(value) not in ("true", "false"):  # or a search for 1 would find these
        raise JitaggError(f"field [{field.name}] is a boolean, so it matches only [true] or [false], not [{value}]")
    if field.type.kind != "text":
        return terms_matcher(field, reader, [value], zone)
    matchers = [terms_matcher(field, reader, [word]) for word in _words(value)]
    return Clauses.joining(matchers, every) if len(matchers) > 1 else matchers[0] if matchers else None


def find_phrase(field: Field, reader: Reader, value: Scalar) -> Found:
    if field.type.kind != "text" or len(words := _words(value)) < 2:
        return find_words(field, reader, value, every=True)
    column = reader.column(field)
    return _Phrase(column, _codes(column, words))


def find_phrase_prefix(field: Field, reader: Reader, value: Scalar) -> Found:
    if field.type.kind != "text":
        raise JitaggError(f"a phrase prefix needs a text field, but [{field.name}] is a {field.type.kind}")
    if not (words := _words(value)):
        return None
    column = reader.column(field)
    assert column.terms is not None
    return _Phrase(column, [*_codes(column, words[:-1]), codes_starting(column.terms, words[-1])])


def _words(value: Scalar) -> list[str]:
    words = words_of(text_of(value))
    check_size(0, len(words))
    return words


def _codes(column: Column, words: list[str]) -> list[Interval]:
    assert column.terms is not None
    return [(max(code, 1), code) for code in map(column.terms.code_of, words)]


class _Phrase(Matcher):
    cost = Cost.SLOW

    def __init__(self, column: Column, codes: list[Interval]) -> None:
        assert column.offsets is not None
        self.words, self.starts, self.stops = column.values.data, column.offsets, column.offsets[1:]
        self.lows, self.highs = np.array(codes, np.int64).T.copy()

    def mask(self, docs: Docs) -> Mask:
        out = np.empty(len(docs), np.bool_)
        has_phrase(self.words, docs.take(self.starts), docs.take(self.stops), self.lows, self.highs, out)
        return out
