"""Match strings by a test that Arrow runs: once per distinct term, or on the strings of a column that is used once."""

from __future__ import annotations

from collections.abc import Callable

import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Scalar
from jitagg.query.columns import among_terms
from jitagg.query.matcher import Cost, Mask, Matcher
from jitagg.query.patterns import full_match
from jitagg.segments.docs import Docs
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader

StringTest = Callable[[pa.Array], pa.Array]


def text_of(value: Scalar) -> str:
    """A value as JSON writes it, but for the quotes."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def holds_strings(field: Field) -> bool:
    return field.type.kind in ("keyword", "text")


def require_strings(field: Field) -> None:
    if not holds_strings(field):
        raise JitaggError(f"this query needs a keyword or text field, but [{field.name}] is a {field.type.kind}")


def scans_strings(field: Field, reader: Reader) -> bool:
    """Whether testing each document's string beats building a large dictionary for a single search."""
    return reader.shortcuts and not field.reused and field.is_plain_strings() and field.has_many_terms()


def strings_matcher(field: Field, reader: Reader, test: StringTest) -> Matcher:
    require_strings(field)
    if scans_strings(field, reader):
        return _PlainStrings(field.stored().values, test)
    column = reader.column(field)
    assert column.terms is not None
    return among_terms(column, reader, test(column.terms.array).to_numpy(zero_copy_only=False))


def pattern_matcher(field: Field, reader: Reader, pattern: str) -> Matcher:
    """Strings that an RE2 pattern matches from end to end."""
    return strings_matcher(field, reader, lambda strings: full_match(strings, pattern))


class _PlainStrings(Matcher):
    cost = Cost.SLOW

    def __init__(self, strings: pa.Array | pa.ChunkedArray, test: StringTest) -> None:
        self.strings, self.test = strings, test

    def mask(self, docs: Docs) -> Mask:
        strings = self.strings[docs.start : docs.stop]
        strings = strings if docs.picks is None else strings.take(docs.picks)
        return self.test(strings).fill_null(False).to_numpy(zero_copy_only=False)
