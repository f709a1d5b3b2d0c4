"""A field's `Stored` values: from the data, under its mapping, or from another field's."""

from __future__ import annotations

import re
from contextlib import suppress
from types import TracebackType

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError, MappingError, UnsupportedError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.analysis import GAP, analyze
from jitagg.segments.dates.formats import DateError, date_format
from jitagg.segments.encoding import Stored
from jitagg.segments.mappings import Property
from jitagg.segments.sources.cells import Cells, Node, find, merged, object_array
from jitagg.segments.sources.coercion import OUT_OF_RANGE, coerce, decoded, distinct, joined, no_values
from jitagg.segments.sources.inference import Typed, infer, strings_of
from jitagg.segments.sources.points import read_points
from jitagg.segments.types import FieldType, Unit

_ISO_DATE = re.compile(r"\d{4}(-\d\d$|(-\d\d-|/\d\d/)\d\d([T ]\d|$))")
_RESPELLINGS = (
    (r"^(\d{4})/(\d\d)/", r"\1-\2-"),
    (r"^([\d-]{10}) ", r"\1T"),
    (r"(:[\d.,]+) ?UTC$", r"\1Z"),
    (r"(:[\d.,]+) ([+-]\d)", r"\1\2"),
)
"""What databases and logs write for ISO dates, with no doubt as to the meaning."""


class naming:
    """A context that blames a field for any refusal."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, JitaggError):
            refusal = UnsupportedError if isinstance(error, UnsupportedError) else MappingError
            raise refusal(f"field [{self.name}]: {error}") from None
        if isinstance(error, OUT_OF_RANGE):
            raise MappingError(f"field [{self.name}]: a value is out of range: {error}") from None
        if isinstance(error, ValueError):
            raise MappingError(f"field [{self.name}]: a value cannot be read: {error}") from error


def read_inferred(name: str, node: Node, paths: list[str]) -> tuple[FieldType, Stored] | None:
    """None for objects, and where there is no value to take a type from."""
    with naming(name):
        if (cells := _cells(node, paths)) is None:
            return None
        if objects := cells.objects():
            if cells.is_python and len(objects.values) < (~cells.nulls()).sum():
                raise MappingError("it mixes objects and plain values")
            return None
        typed = infer(cells)
    return typed and (typed.type, Stored(typed.values, typed.valid, cells.offsets))


def zone_of(name: str, node: Node, paths: list[str]) -> str | None:
    """The zone of a zoned datetime column."""
    with naming(name):
        cells = merged(find(node, paths[0]))
        if cells is None or not getattr(getattr(cells.values, "type", cells.dtype), "tz", None):
            return None
        typed = infer(Cells(cells.values[:0]))
    return typed and typed.type.zone


def read_mapped(name: str, node: Node, paths: list[str], size: int, mapping: Property, type: FieldType) -> Stored:
    with naming(name):
        if type.kind == "geo_point":
            return read_points(node, paths, size, mapping)
        if mapping.type == "constant_keyword" and mapping.value is not None:
            return constant(str(mapping.value), size)
        cells = _cells(node, paths, mapping.null_value)
        if cells is None:
            cells, typed = Cells(None), no_values(type, size)
        elif cells.objects() and not mapping.ignore_malformed:
            raise MappingError(f"it holds objects, but is mapped as [{mapping.type}]")
        else:
            typed = coerce(cells, type, lenient=mapping.ignore_malformed)
            if mapping.null_value is not None and (nulls := cells.nulls()).any():
                filler = coerce(Cells(object_array([mapping.null_value])), type)
                typed = joined([typed, filler]).spread(np.where(nulls, len(nulls), np.arange(len(nulls))))
        if type.kind == "text":
            words, offsets = analyze(decoded(typed.values))
            return Stored(words, None, cells.holding(words, offsets).offsets)
        if mapping.ignore_above is not None and type.kind == "keyword":
            return Stored(_no_longer_than(typed.values, mapping.ignore_above), None, cells.offsets)
        return Stored(typed.values, typed.valid, cells.offsets)


def constant(keyword: str, size: int) -> Stored:
    terms = strings_of(object_array([keyword])).chunk(0)
    return Stored(pa.chunked_array([pa.DictionaryArray.from_arrays(np.zeros(size, np.int8), terms, safe=False)]))


def read_words(stored: Stored) -> Stored:
    """A text field without its gaps."""
    return Stored(pc.if_else(pc.equal(stored.values, GAP), None, stored.values), None, stored.offsets)


def read_dates(name: str, stored: Stored) -> tuple[FieldType, Stored] | None:
    """ISO dates, in the coarsest unit that loses none of their digits. None unless the first string is one."""
    strings, rows = distinct(stored.values)
    if (first := pc.first(strings).as_py()) is not None and not _ISO_DATE.match(first):
        return None
    fine = strings.filter(pc.match_substring_regex(strings, r"[.,]\d{3}0*[1-9]"))
    finest = pc.any(pc.match_substring_regex(fine, r"[.,]\d{6}0*[1-9]")).as_py()
    type = FieldType("date", unit="ns" if finest else "us" if len(fine) else "ms")
    with naming(name):
        dates = Typed(type, _iso_ticks(strings, type.unit)).spread(rows)
    return type, Stored(dates.values, dates.valid, stored.offsets)


def sliced(stored: Stored, start: int, stop: int) -> Stored:
    """Some documents' values, with no copy of them."""
    offsets = None
    if stored.offsets is not None:
        offsets = stored.offsets[start : stop + 1] - stored.offsets[start]
        start, stop = int(stored.offsets[start]), int(stored.offsets[stop])
    return Stored(stored.values[start:stop], None if stored.valid is None else stored.valid[start:stop], offsets)


def _iso_ticks(strings: pa.Array, unit: Unit) -> Array:
    """The commonest spellings are tried first, as a respelling costs more than a reading."""
    parse = date_format("strict_date_optional_time").parse
    with suppress(DateError):
        return parse(strings, unit)
    with suppress(DateError):
        return parse(pc.replace_substring(strings, " ", "T", max_replacements=1), unit)
    for pattern, replacement in _RESPELLINGS:
        strings = pc.replace_substring_regex(strings, pattern, replacement)
    try:
        return parse(strings, unit)
    except DateError as error:
        raise MappingError(
            f"{error}; map it as a [date] with a [format] or [ignore_malformed], or as a [keyword]"
        ) from None


def _cells(node: Node, paths: list[str], null_value: Json = None) -> Cells | None:
    absent = None if null_value is None else ()  # `null_value` stands for a null, never for an absent key
    cells = merged([part for path in paths for part in find(node, path, absent)])
    return cells and cells.flat()


def _no_longer_than(strings: pa.ChunkedArray, limit: int) -> pa.ChunkedArray:
    """Length counts UTF-16 units, as in Java."""
    plain = decoded(strings)
    if (pc.max(pc.binary_length(plain)).as_py() or 0) <= limit:
        return strings
    lengths = pc.add(pc.utf8_length(plain), pc.count_substring_regex(plain, r"[\x{10000}-\x{10FFFF}]"))
    return pc.if_else(pc.greater(lengths, limit), None, plain)
