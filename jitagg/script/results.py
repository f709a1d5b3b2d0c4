"""Turn what a script's rows returned into one typed array."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from jitagg.kernels.jit import Array
from jitagg.script.dates import epoch_millis
from jitagg.script.frame import Frame
from jitagg.script.merging import put, shared_terms, split
from jitagg.script.strings import STRING, to_string
from jitagg.script.value import PRIMITIVES, Value
from jitagg.segments.docs import take
from jitagg.segments.terms import Terms, code_dtype
from jitagg.segments.types import BOOLEAN, DATE, DOUBLE, KEYWORD, LONG, FieldType
from jitagg.segments.values import Values

_TYPES = {"int": LONG, "long": LONG, "float": DOUBLE, "double": DOUBLE, "boolean": BOOLEAN, "ZonedDateTime": DATE}
_NO_TERMS = Terms(pa.array([], STRING))


class Piece(NamedTuple):
    """Results of one Java type, none of them null."""

    positions: Array | None
    """In the batch; None for each of its rows."""
    value: Value
    listed: bool


def pieces_of(frame: Frame, value: Value, listed: bool = False) -> Iterator[Piece]:
    if value.type == "def":
        for rows, option in split(value):
            yield from pieces_of(frame.at(rows), option, listed)
    elif value.type == "List" and not listed:
        for item in value.data:
            yield from pieces_of(frame, item, True)
    elif value.type == "ScriptDocValues" and not listed:
        for rows, items in value.detail.all(frame):
            yield Piece(take(frame.positions(), rows), items, True)
    elif value.type != "null":
        yield Piece(frame.picks, value, listed)


def type_of(pieces: Sequence[Piece]) -> FieldType:
    """The type that holds them all."""
    types = {_TYPES.get(piece.value.type, KEYWORD) for piece in pieces}
    if len(types) == 1:
        return types.pop()
    return KEYWORD if KEYWORD in types else DOUBLE if DOUBLE in types or not types else LONG


def assemble(
    frame: Frame, pieces: Sequence[Piece], type: FieldType, known: Value | None
) -> tuple[Values, Array | None]:
    """The batch's results, as `BoundScript.evaluate` gives them. `known` has terms that include every string's."""
    if type is KEYWORD:
        arrays, terms = _codes(frame, pieces, known)
        dtype = code_dtype(len(terms))
    else:
        arrays, terms = [_numbers(piece.value) for piece in pieces], None
        dtype = np.float64 if type is DOUBLE else np.int16 if type is BOOLEAN else np.int64
    if len(pieces) == 1 and pieces[0].positions is None and not pieces[0].listed:
        data = arrays[0].astype(dtype, copy=False) if arrays[0].ndim else np.full(len(frame), arrays[0], dtype)
        return Values(type, data, terms), None
    rows = [frame.positions() if piece.positions is None else piece.positions for piece in pieces]
    if any(piece.listed for piece in pieces):
        data = np.concatenate([np.full(len(each), array, dtype) for each, array in zip(rows, arrays, strict=True)])
        positions = np.concatenate(rows)
        order = positions.argsort(kind="stable")
        order = order[~np.isnan(data[order])] if type is DOUBLE else order
        return Values(type, data[order], terms), positions[order]
    complete = sum(map(len, rows)) == len(frame)
    data = np.empty(len(frame), dtype) if complete else np.full(len(frame), np.nan if type is DOUBLE else 0, dtype)
    valid = None if complete or terms is not None else np.zeros(len(frame), bool)
    for each, array in zip(rows, arrays, strict=True):
        put(data, each, array)
        if valid is not None:
            put(valid, each, True)
    return Values(type, data, terms, valid), None


def _numbers(value: Value) -> Any:
    return epoch_millis(value) if value.type == "ZonedDateTime" else value.expect(*PRIMITIVES).data


def _codes(frame: Frame, pieces: Sequence[Piece], known: Value | None) -> tuple[list[Array], Terms]:
    strings = [to_string(frame, piece.value) for piece in pieces]
    if known is None:
        return shared_terms(frame.tables, strings) if strings else ([], _NO_TERMS)
    # The union of the known terms and some of them has the known codes.
    return [shared_terms(frame.tables, [string, known])[0][0] for string in strings], known.detail
