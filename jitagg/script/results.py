"""Turn what a script's rows returned into one typed array."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.script.dates import epoch_millis
from jitagg.script.frame import Frame
from jitagg.script.merging import shared_terms, split
from jitagg.script.strings import to_string
from jitagg.script.value import NUMBERS, Value
from jitagg.segments.docs import take
from jitagg.segments.types import BOOLEAN, DATE, DOUBLE, KEYWORD, LONG, FieldType
from jitagg.segments.values import Values

_TYPES = {"int": LONG, "long": LONG, "float": DOUBLE, "double": DOUBLE, "boolean": BOOLEAN, "ZonedDateTime": DATE}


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
    size, terms = len(frame), None
    if type is KEYWORD:
        strings = [to_string(frame, piece.value) for piece in pieces]
        if known is None:
            arrays, terms = shared_terms(frame.tables, strings or [Value("String", "")])
        else:
            arrays, terms = [_recoded(frame, string, known) for string in strings], known.detail
        dtype = np.uint8 if len(terms) < 256 else np.uint32
    else:
        arrays = [
            epoch_millis(value) if value.type not in (*NUMBERS, "boolean") else value.data for _, value, _ in pieces
        ]
        dtype = np.float64 if type is DOUBLE else np.int16 if type is BOOLEAN else np.int64
    if any(piece.listed for piece in pieces):
        rows = [frame.positions() if piece.positions is None else piece.positions for piece in pieces]
        data = np.concatenate([np.full(len(each), array, dtype) for each, array in zip(rows, arrays, strict=True)])
        positions = np.concatenate(rows)
        order = positions.argsort(kind="stable")
        order = order[~np.isnan(data[order])] if type is DOUBLE else order
        return Values(type, data[order], terms), positions[order]
    if len(pieces) == 1 and pieces[0].positions is None:
        return Values(
            type, arrays[0].astype(dtype, copy=False) if arrays[0].ndim else np.full(size, arrays[0], dtype), terms
        ), None
    data, valid = np.full(size, np.nan if type is DOUBLE else 0, dtype), None
    for piece, array in zip(pieces, arrays, strict=False):
        data[piece.positions] = array
    if terms is None and sum(len(piece.positions) for piece in pieces if piece.positions is not None) < size:
        valid = np.zeros(size, bool)
        for piece in pieces:
            valid[piece.positions] = True
    return Values(type, data, terms, valid), None


def _recoded(frame: Frame, string: Value, known: Value) -> Array:
    """Codes in `known`'s terms. Its union with a subset of itself has the same codes."""
    return shared_terms(frame.tables, [string, known])[0][0]
