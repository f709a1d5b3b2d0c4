"""Translate wildcards and Lucene's regular expressions for RE2, which runs in linear time."""

from __future__ import annotations

import re

import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError, UnsupportedError
from jitagg.kernels.jit import Array
from jitagg.segments.terms import Terms

MAX_PATTERN_LENGTH = 10_000
MAX_GROUP_DEPTH = 100

_OPERATORS = {"INTERSECTION": "&", "COMPLEMENT": "~", "EMPTY": "#", "ANYSTRING": "@", "INTERVAL": "<"}
_NOTHING = r"[^\x{0}-\x{10ffff}]"
_CLASSES = {"d": r"\d", "D": r"\D", "w": r"\w", "W": r"\W", "s": r"\s", "S": r"\S"}


def full_match(strings: pa.Array, pattern: str) -> pa.Array:
    try:
        return pc.match_substring_regex(strings, rf"(?s)\A(?:{pattern})\z")
    except pa.ArrowInvalid as failure:
        raise JitaggError(f"the pattern is too complex: {str(failure)[:100]}") from None


def regexp_mask(terms: Terms, pattern: str) -> Array:
    """Whether a Lucene regular expression matches each term from end to end."""
    return full_match(terms.array, regexp_pattern(pattern)).to_numpy(zero_copy_only=False)


def check_regexp(pattern: str) -> None:
    """Refuse a Lucene regular expression that is invalid or too large."""
    regexp_pattern(pattern)


def literal_pattern(text: str, *, fold: bool = False) -> str:
    """`fold` ignores the case of ASCII letters, and only of those, as a cluster does."""
    return "".join(f"[{c}{c.swapcase()}]" if fold and c.isascii() and c.isalpha() else _escaped(c) for c in text)


def wildcard_pattern(wildcard: str, *, fold: bool = False) -> str:
    _check_length(wildcard)
    parts = re.findall(r"\\.|.", wildcard, re.DOTALL)
    return "".join(".*" if p == "*" else "." if p == "?" else literal_pattern(p[-1], fold=fold) for p in parts)


def regexp_pattern(regexp: str, *, fold: bool = False, flags: str | int = "ALL") -> str:
    _check_length(regexp)
    pattern = _Translation(regexp, fold, _operators(flags)).whole()
    full_match(pa.array([""]), pattern)  # RE2 compiles only when there is a string
    return pattern


def _escaped(character: str) -> str:
    return character if character.isalnum() else f"\\x{{{ord(character):x}}}"


def _check_length(pattern: str) -> None:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise JitaggError(f"a pattern may be {MAX_PATTERN_LENGTH:,} characters long")


def _operators(flags: str | int) -> str:
    """The optional operators that `flags` switch on, by name or by bit. `~` is an operator only when it is named."""
    if isinstance(flags, int):
        return "".join(sign for bit, sign in enumerate(_OPERATORS.values()) if flags >> bit & 1 and sign != "~")
    known = _OPERATORS | {"ALL": "&#@<", "NONE": ""}
    names = [name for name in (flags or "ALL").upper().split("|") if name]
    if unknown := set(names) - set(known):
        raise JitaggError(f"unknown regexp flag [{min(unknown)}]; expected one of [{', '.join(known)}]")
    return "".join(known[name] for name in names)


class _Translation:
    """Recursive descent. As in Lucene, an operator with nothing to work on is a plain character."""

    def __init__(self, regexp: str, fold: bool, operators: str) -> None:
        self.regexp, self.fold, self.operators = regexp, fold, operators
        self.at = 0

    def whole(self) -> str:
        pattern = self._union(0) if self.regexp else ""
        if self.at < len(self.regexp):
            raise self._invalid("the end")
        return pattern

    def _union(self, depth: int) -> str:
        if depth > MAX_GROUP_DEPTH:
            raise JitaggError(f"a pattern's groups may nest {MAX_GROUP_DEPTH} deep")
        pattern = self._repeated(depth)
        while self.regexp[self.at : self.at + 1] not in ("", ")"):
            if "&" in self.operators and self._take("&"):
                raise self._unsupported("&")
            pattern += ("|" if self._take(r"\|") else "") + self._repeated(depth)
        return pattern

    def _repeated(self, depth: int) -> str:
        pattern = self._atom(depth)
        while repeat := self._take(r"[?*+]|\{([0-9]+)(?:,([0-9]*))?\}"):
            if repeat[2] and float(repeat[1]) > float(repeat[2]):
                raise self._invalid("a repeat whose least count comes first")
            if any(float(count) > 1000 for count in repeat.groups() if count):
                raise JitaggError("a pattern may repeat a part up to 1,000 times")
            pattern = f"(?:{pattern}){re.sub(r'(?<![0-9])0+(?=[0-9])', '', repeat[0])}"
        if self._take(r"\{"):
            raise self._invalid("a repeat such as {2,5}")
        return pattern

    def _atom(self, depth: int) -> str:
        if self._take(r"\("):
            inner = "" if self.regexp.startswith(")", self.at) else self._union(depth + 1)
            self._need(r"\)", "[)]")
            return f"(?:{inner})"
        if self._take(r"\["):
            return self._class()
        if self._take('"'):
            return literal_pattern(self._need('([^"]*)"', "a closing quote")[1], fold=self.fold)
        if self._take(r"\."):
            return "."
        operator = self.regexp[self.at : self.at + 1]
        if operator in ("#", "@", "<", "~") and operator in self.operators:
            self.at += 1
            if operator == "~":
                raise self._unsupported("~")
            return self._interval() if operator == "<" else _NOTHING if operator == "#" else ".*"
        return self._shorthand() or literal_pattern(self._character(), fold=self.fold)

    def _class(self) -> str:
        members = ["^"] if self._take(r"\^") else []
        while True:
            members.append(self._shorthand() or self._member())
            if self._take(r"\]"):
                return f"[{''.join(members)}]"

    def _member(self) -> str:
        first = self._character()
        if not self._take("-"):
            return literal_pattern(first, fold=self.fold).strip("[]")
        last = self._character()
        if first > last:
            raise self._invalid("a range whose least character comes first")
        return f"{_escaped(first)}-{_escaped(last)}"

    def _interval(self) -> str:
        """`<7-120>`: a number in that range, with any leading zeros unless both ends are written equally wide."""
        ends = self._need("([0-9]{1,10})-([0-9]{1,10})>", "an interval such as <1-50>").groups()
        low, high = sorted(map(int, ends))
        if len(ends[0]) == len(ends[1]):
            return _digits(low, high, len(ends[0]))
        widths = range(len(str(low)), len(str(high)) + 1)
        spans = [_digits(max(low, 10 ** (n - 1) if n > 1 else 0), min(high, 10**n - 1), n) for n in widths]
        return f"0*(?:{'|'.join(spans)})"

    def _shorthand(self) -> str:
        if not (letter := self._take(r"\\([A-Za-z])")):
            return ""
        if letter[1] not in _CLASSES:
            raise self._invalid(r"one of \d \D \s \S \w \W")
        return _CLASSES[letter[1]]

    def _character(self) -> str:
        return self._need(r"\\.|[^\\]", "a character")[0][-1]

    def _take(self, token: str) -> re.Match[str] | None:
        if found := re.compile(token, re.DOTALL).match(self.regexp, self.at):
            self.at = found.end()
        return found

    def _need(self, token: str, what: str) -> re.Match[str]:
        if found := self._take(token):
            return found
        raise self._invalid(what)

    def _invalid(self, expected: str) -> JitaggError:
        return JitaggError(f"invalid regular expression [{self.regexp}]: expected {expected} at position {self.at}")

    def _unsupported(self, operator: str) -> UnsupportedError:
        return UnsupportedError(
            f"jitagg does not support [{operator}] in a regular expression; escape it or use [bool]"
        )


def _digits(low: int, high: int, width: int) -> str:
    """The numbers from `low` to `high`, padded to `width`, as blocks that each share a prefix."""
    blocks = []
    while low <= high:
        free = max(n for n in range(width + 1) if low % 10**n == 0 and low + 10**n - 1 <= high)
        blocks.append(f"{low:0{width}}"[: width - free] + r"\d" * free)
        low += 10**free
    return f"(?:{'|'.join(blocks)})"
