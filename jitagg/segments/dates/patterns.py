"""Compile Java's date patterns into programs for the date kernels."""

from __future__ import annotations

import re

import numpy as np

from jitagg.common.errors import JitaggError, UnsupportedError, suggestion
from jitagg.kernels import date_tokens as t
from jitagg.kernels.jit import Array
from jitagg.segments.dates.named import LOOSE, STRICT

Token = tuple[int, int, int, int, int]

_PIECE = re.compile(r"([A-Za-z])\1*|'(?:[^']|'')*'|\{[^}]*\}|.", re.DOTALL)
_ANY_OFFSET = t.COLONS | t.ZULU | t.ANY_STYLE
_BRACED: dict[str, Token] = {  # only for named formats
    "{T}": (t.LITERAL, ord("T"), 0, 0, ord(" ")),
    "{.}": (t.LITERAL, ord("."), 0, 0, ord(",")),
    "{3}": (t.FRACTION, 3, 1, 9, 3),
    "{3-9}": (t.FRACTION, 3, 1, 9, 9),
    "{zone}": (t.OFFSET, _ANY_OFFSET, 2, 2, 0),
    "{short_zone}": (t.OFFSET, t.ZULU | t.ANY_STYLE, 1, 2, 0),
    "{epoch_millis}": (t.EPOCH, 1, 0, 0, 0),
    "{epoch_second}": (t.EPOCH, 1000, 0, 0, 0),
}
_NUMBERS = {  # the field and its most digits
    **dict.fromkeys("ML", (t.MONTH, 2)),
    **dict.fromkeys("Qq", (t.QUARTER, 2)),
    **dict.fromkeys("ec", (t.WEEKDAY, 2)),
    "u": (t.YEAR, 10),
    "y": (t.YEAR_OF_ERA, 10),
    "Y": (t.WEEK_YEAR, 10),
    "w": (t.WEEK, 2),
    "D": (t.DAY_OF_YEAR, 3),
    "d": (t.DAY_OF_MONTH, 2),
    "H": (t.HOUR, 2),
    "k": (t.HOUR_TO_24, 2),
    "K": (t.HOUR_TO_11, 2),
    "h": (t.HOUR_TO_12, 2),
    "m": (t.MINUTE, 2),
    "s": (t.SECOND, 2),
    "n": (t.NANO, 9),
    "A": (t.MILLI_OF_DAY, 8),
}
_WORDS = [  # letters, how many of one, the field, its first name, the number of names, and the first one's value
    ("ML", (3, 4), t.MONTH, "January", 12, 1),
    ("E", (1, 2, 3, 4), t.WEEKDAY, "Monday", 7, 1),
    ("ec", (3, 4), t.WEEKDAY, "Monday", 7, 1),
    ("a", (1,), t.HALF_DAY, "AM", 2, 0),
    ("G", (1, 2, 3, 4), t.ERA, "BCE", 2, 0),
    ("Qq", (3, 4), t.QUARTER, "Q1", 4, 1),
]
_OFFSETS = [(0, 1, 2), (0, 2, 2), (t.COLONS, 2, 2), (0, 2, 3), (t.COLONS, 2, 3)]  # by the number of letters


def _letter_tokens() -> dict[str, Token]:
    """The token of every valid run of one letter."""
    tokens: dict[str, Token] = {}
    for letter, (field, most) in _NUMBERS.items():
        tokens |= {letter * size: (t.NUMBER, field, size, most, 0) for size in range(1, most + 1)}
    for letter, field in (("u", t.SHORT_YEAR), ("y", t.SHORT_YEAR), ("Y", t.SHORT_WEEK_YEAR)):
        tokens[letter * 2] = (t.NUMBER, field, 2, 2, 0)
    tokens["e"] = tokens["c"] = (t.NUMBER, t.WEEKDAY, 1, 1, 0)
    for letters, sizes, field, first, count, lowest in _WORDS:
        word = (t.WORD, field, t.NAMES.index(first), t.NAMES.index(first) + count, lowest)
        tokens |= {letter * size: word for letter in letters for size in sizes}
    tokens |= {"S" * size: (t.FRACTION, size, size, size, size) for size in range(1, 10)}
    for size, (flags, least, most) in enumerate(_OFFSETS, 1):
        tokens["x" * size] = (t.OFFSET, flags, least, most, 0)
        tokens["X" * size] = (t.OFFSET, flags | t.ZULU, least, most, 0)
    tokens |= dict.fromkeys(("Z", "ZZ", "ZZZ"), tokens["xx"]) | {"ZZZZZ": tokens["XXXXX"]}
    tokens["VV"] = (t.ZONE, _ANY_OFFSET, 0, 0, 0)
    return tokens | dict.fromkeys(("z", "zz", "zzz"), (t.ZONE, _ANY_OFFSET, 0, 0, 1))


_LETTERS = _letter_tokens()
_UNSUPPORTED = re.compile(r"[BFgNOpvW]+|[MLEecGQq]{5}|zzzz|ZZZZ")


def compile_format(format: str) -> Array:
    """One program that tries each of the alternatives between `||`."""
    program: list[Token] = []
    for pattern in format.removeprefix("8").split("||"):  # a leading 8 once asked for Java 8's letters
        if not pattern.strip():
            raise JitaggError(f"the date format [{format}] has an empty pattern")
        name = re.sub("[A-Z]", r"_\g<0>", pattern).lower()  # names were once in camel case
        pattern = name if name in STRICT or name in LOOSE else pattern
        if not program and "{T}" in STRICT.get(pattern, LOOSE.get(pattern, "")):
            program.append((t.ISO, 0, 0, 0, 0))
        _append(program, pattern)
    _spare_digits(program)
    return np.array(program, np.int64)


def _append(program: list[Token], pattern: str) -> None:
    named = STRICT.get(pattern) or LOOSE.get(pattern)
    sections: list[int] = []

    def open_section() -> None:
        sections.append(len(program))
        program.append((t.OPEN, 0, 0, 0, 0))

    def close_section(operation: int) -> None:
        program.append((operation, 0, 0, 0, 0))
        program[sections.pop()] = (t.OPEN, len(program), 0, 0, 0)

    open_section()
    for match in _PIECE.finditer(named or pattern):
        piece = match[0]
        if piece in _LETTERS:
            program.append(_loosened(_LETTERS[piece]) if pattern in LOOSE else _LETTERS[piece])
        elif named and piece in _BRACED:
            program.append(_BRACED[piece])
        elif piece == "[":
            open_section()
        elif piece == "]" and len(sections) > 1:
            close_section(t.CLOSE)
        elif match[1] or piece == "'" or piece[0] in "]{}#":
            raise _refusal(pattern, piece)
        else:
            text = (piece[1:-1].replace("''", "'") or "'") if piece[0] == "'" else piece
            program += [(t.LITERAL, byte, 0, 0, byte) for byte in text.encode(errors="replace")]
    while sections:
        close_section(t.CLOSE if len(sections) > 1 else t.ACCEPT)


def _loosened(token: Token) -> Token:
    operation, field, least, most, extra = token
    return (t.LOOSE_NUMBER, field, least, min(most, 5), extra) if operation == t.NUMBER else token


def _spare_digits(program: list[Token]) -> None:
    """Let each number of varying width leave the digits that fixed ones right after it need, as in `dMMyy`."""
    needed = 0
    for row in reversed(range(len(program))):
        operation, subject, least, most, _ = program[row]
        if operation == t.NUMBER and least < most:
            program[row] = (operation, subject, least, most, needed)
        is_fixed = least == most or (subject <= t.WEEK_YEAR and least >= 4)  # a longer year has a sign
        needed = needed + least if operation in (t.NUMBER, t.FRACTION) and is_fixed else 0


def _refusal(pattern: str, piece: str) -> JitaggError:
    is_name = re.fullmatch(r"[a-z0-9_]{6,}", pattern)
    if not is_name and _UNSUPPORTED.fullmatch(piece):
        return UnsupportedError(f"jitagg does not support [{piece}] in the date format [{pattern}]")
    hint = suggestion(pattern, [*STRICT, *LOOSE]) if is_name else f": unexpected [{piece}]; put literal text in quotes"
    return JitaggError(f"invalid date format [{pattern}]{hint}")
