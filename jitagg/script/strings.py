"""Java's strings, which count UTF-16 units. Each method runs once per distinct term."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import ScriptError, UnsupportedError
from jitagg.script.distinct import per_distinct
from jitagg.script.frame import Frame
from jitagg.script.members import CONSTANTS, METHODS, method
from jitagg.script.numbers import narrowed
from jitagg.script.value import Value, list_of
from jitagg.segments.formats import java_doubles
from jitagg.segments.terms import Terms

MAX_STRING = 1 << 20
"""The most bytes in a string that a script makes."""
STRING = pa.large_string()
_BOOLEANS = Terms(pa.array(["false", "true"], STRING))
_BLANKS = "".join(map(chr, range(33)))
_DECIMAL = r"[-+]?(NaN|Infinity|([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?[fFdD]?)"


def to_string(frame: Frame, value: Value) -> Value:
    if value.type == "String":
        return value
    if value.type == "null":
        return Value("String", "null")
    if function := METHODS.get((value.type, "toString", 0)):
        return function(frame, value)
    raise UnsupportedError(f"jitagg's scripts cannot turn a [{value.type}] into a string")


def concatenate(frame: Frame, left: Value, right: Value) -> Value:
    def join(heads: pa.Array, tails: pa.Array | str) -> pa.Array:
        tails = pa.scalar(tails, STRING) if isinstance(tails, str) else tails
        lengths = pc.add(pc.binary_length(heads), pc.binary_length(tails)).to_numpy()
        frame.tables.check_room(int(lengths.sum()))
        joined = pc.binary_join_element_wise(heads, tails, pa.scalar("", STRING))
        return joined if lengths.max(initial=0) <= MAX_STRING else pc.if_else(lengths <= MAX_STRING, joined, None)

    name = f"+, which makes strings of up to {MAX_STRING} bytes"
    return per_distinct(frame.tables, name, join, to_string(frame, left), to_string(frame, right))


def each(function: Callable[..., Any], type: pa.DataType) -> Callable[..., pa.Array]:
    """A function of columns, from a function of single values that fails with a `ValueError`."""

    def attempt(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except ValueError:
            return None

    def over(*columns: Any) -> pa.Array:
        lists = [column.to_pylist() if isinstance(column, pa.Array) else itertools.repeat(column) for column in columns]
        return pa.array(map(attempt, *lists), type, size=len(columns[0]))

    return over


def _define(
    name: str, parameters: str, type: pa.DataType, exact: Callable[..., Any], ascii: Callable[..., Any] | None = None
) -> None:
    """A method from its definition on one string, and Arrow's equal for ASCII with constant arguments.

    `parameters` lists their types. Those that end in `?` may be left out.
    """

    def run(strings: pa.Array, *rest: Any) -> pa.Array:
        plain = all(
            isinstance(argument, int) or (isinstance(argument, str) and argument.isascii()) for argument in rest
        )
        if ascii is not None and plain and pc.all(pc.string_is_ascii(strings)).as_py():
            return ascii(strings, *rest).cast(type)
        return each(exact, type)(strings, *rest)

    @method("String", name, *range(len(parameters.split()) - parameters.count("?"), len(parameters.split()) + 1))
    def apply(frame: Frame, string: Value, *arguments: Value) -> Value:
        for argument, parameter in zip(arguments, parameters.split(), strict=False):
            argument.expect(parameter.rstrip("?"))
        return per_distinct(frame.tables, name, run, string, *arguments)


def _units(string: str) -> str:
    """A character for each UTF-16 unit."""
    return string if string.isascii() else "".join(map(chr, memoryview(string.encode("utf-16")).cast("H")[1:]))


def _substring(string: str, start: int, stop: int | None = None) -> str:
    units = _units(string)
    if not 0 <= start <= (len(units) if stop is None else stop) <= len(units):
        raise ValueError
    return units[start:stop].encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _ascii_substring(strings: pa.Array, start: int, stop: int | None = None) -> pa.Array:
    last = start if stop is None else stop
    if not 0 <= start <= last:
        return pa.nulls(len(strings))
    fits = pc.greater_equal(pc.binary_length(strings), last)
    return pc.if_else(fits, pc.utf8_slice_codeunits(strings, start, stop), None)


def _char_at(string: str, index: int) -> int:
    if not 0 <= index < len(units := _units(string)):
        raise ValueError
    return ord(units[index])


def _index_of(string: str, part: str, start: int = 0) -> int:
    units = _units(string)
    return units.find(_units(part), min(max(start, 0), len(units)))


def _ascii_index_of(strings: pa.Array, part: str, start: int = 0) -> pa.Array:
    return pc.find_substring(strings, part) if start <= 0 else each(_index_of, pa.int32())(strings, part, start)


def _last_index_of(string: str, part: str, start: int = 2**31) -> int:
    return _units(string).rfind(_units(part), 0, start + len(_units(part))) if start >= 0 else -1


def _compare(left: str, right: str) -> int:
    left, right = _units(left), _units(right)
    return next((ord(a) - ord(b) for a, b in zip(left, right, strict=False) if a != b), len(left) - len(right))


def _parse_integer(string: str, bits: int) -> int:
    if not re.fullmatch(r"[-+]?\d+", string) or not -(1 << bits - 1) <= int(string) < 1 << bits - 1:
        raise ValueError
    return int(string)


def _parse_double(string: str) -> float:
    if not re.fullmatch(_DECIMAL, string := string.strip(_BLANKS)):
        raise ValueError
    return float(string.rstrip("fFdD"))


_define("length", "", pa.int32(), lambda string: len(_units(string)), pc.binary_length)
_define("isEmpty", "", pa.bool_(), lambda string: not string, lambda strings: pc.equal(strings, ""))
_define("toLowerCase", "", STRING, str.lower, pc.ascii_lower)
_define("toUpperCase", "", STRING, str.upper, pc.ascii_upper)
_define("trim", "", STRING, lambda string: string.strip(_BLANKS), lambda strings: pc.ascii_trim(strings, _BLANKS))
_define("contains", "String", pa.bool_(), str.__contains__, pc.match_substring)
_define("startsWith", "String", pa.bool_(), str.startswith, pc.starts_with)
_define("endsWith", "String", pa.bool_(), str.endswith, pc.ends_with)
_define("equalsIgnoreCase", "String", pa.bool_(), lambda left, right: left.lower() == right.lower())
_define("compareTo", "String", pa.int32(), _compare)
_define("substring", "int int?", STRING, _substring, _ascii_substring)
_define("charAt", "int", pa.uint16(), _char_at)
_define("indexOf", "String int?", pa.int32(), _index_of, _ascii_index_of)
_define("lastIndexOf", "String int?", pa.int32(), _last_index_of)
CONSTANTS.update({("class Locale", name): Value("Locale") for name in ("ROOT", "ENGLISH", "US")})

for _name in ("toLowerCase", "toUpperCase"):
    method("String", _name, 1)(
        lambda frame, string, locale, name=_name: locale.expect("Locale") and METHODS["String", name, 0](frame, string)
    )


@method("String", "concat", 1)
def _concat(frame: Frame, left: Value, right: Value) -> Value:
    return concatenate(frame, left, right.expect("String"))


@method("String", "replace", 2)
def _replace(frame: Frame, *strings: Value) -> Value:
    made = 0

    def replace(string: str, old: str, new: str) -> str:
        nonlocal made
        size = len(string.encode()) + string.count(old) * (len(new.encode()) - len(old.encode()))
        if size > MAX_STRING:
            raise ValueError
        frame.tables.check_room(made := made + size)
        return string.replace(old, new)

    name = f"replace, which makes strings of up to {MAX_STRING} bytes"
    return per_distinct(frame.tables, name, each(replace, STRING), *(string.expect("String") for string in strings))


@method("String", "splitOnToken", 1)
def _split(frame: Frame, string: Value, token: Value) -> Value:
    """The pieces are not made until one is picked."""
    if not (separator := token.constant("String", "a separator")):
        raise ScriptError("the separator is empty")
    if not string.varies:
        return list_of([Value("String", piece) for piece in string.data.split(separator)])
    return Value("String[]", string.data, (string.detail, separator))


@method("String[]", "getLength")
def _piece_count(frame: Frame, pieces: Value) -> Value:
    def count(strings: pa.Array, separator: str) -> pa.Array:
        return pc.add(pc.count_substring(strings, separator), 1).cast(pa.int32())

    return per_distinct(frame.tables, "splitOnToken.length", count, *_unsplit(pieces))


@method("String[]", "[]", 1)
def _piece(frame: Frame, pieces: Value, index: Value) -> Value:
    def pick(string: str, separator: str, index: int) -> str | None:
        pieces = string.split(separator)
        return pieces[index] if -len(pieces) <= index < len(pieces) else None

    def pick_all(strings: pa.Array, separator: str, index: pa.Array | int) -> pa.Array:
        if isinstance(index, pa.Array):
            return each(pick, STRING)(strings, separator, index)
        lists = pc.split_pattern(strings, separator)
        starts, stops = lists.offsets.to_numpy()[:-1], lists.offsets.to_numpy()[1:]
        places = (starts if index >= 0 else stops) + np.int64(index)
        return lists.values.take(pa.array(places, mask=(places < starts) | (places >= stops)))

    return per_distinct(frame.tables, "splitOnToken[]", pick_all, *_unsplit(pieces), index.expect("int"))


def _unsplit(pieces: Value) -> tuple[Value, Value]:
    terms, separator = pieces.detail
    return Value("String", pieces.data, terms), Value("String", separator)


def _define_parser(owner: str, name: str, type: str, parse: Callable[..., pa.Array]) -> None:
    @method(f"class {owner}", f"{name},valueOf", 1)
    def apply(frame: Frame, _: Value, value: Value) -> Value:
        if value.type == "String":
            value = per_distinct(frame.tables, name, parse, value)
        return value.expect(type) if type == "boolean" else narrowed(value, type)

    method(f"class {owner}", "toString", 1)(lambda frame, _, value: to_string(frame, apply(frame, _, value)))


def _numbers(parse: Callable[[str], Any], type: pa.DataType, plain: str) -> Callable[[pa.Array], pa.Array]:
    """Where every string fits `plain`, Arrow reads them as Java does."""

    def over(strings: pa.Array) -> pa.Array:
        is_plain = pc.all(pc.match_substring_regex(strings, f"^-?{plain}$")).as_py()
        return strings.cast(type) if is_plain else each(parse, type)(strings)

    return over


_doubles = _numbers(_parse_double, pa.float64(), r"\d{1,30}(\.\d{1,30})?")
_define_parser("Integer", "parseInt", "int", _numbers(lambda text: _parse_integer(text, 32), pa.int32(), r"\d{1,9}"))
_define_parser("Long", "parseLong", "long", _numbers(lambda text: _parse_integer(text, 64), pa.int64(), r"\d{1,18}"))
_define_parser("Float", "parseFloat", "float", _doubles)
_define_parser("Double", "parseDouble", "double", _doubles)
_define_parser("Boolean", "parseBoolean", "boolean", each(lambda string: string.lower() == "true", pa.bool_()))

method("String", "toString")(to_string)
method("class String", "valueOf", 1)(lambda frame, _, value: to_string(frame, value))


@method("boolean", "toString")
def _boolean_string(frame: Frame, value: Value) -> Value:
    if value.varies:
        return Value("String", value.data + np.uint8(1), _BOOLEANS)
    return Value("String", "true" if value.data else "false")


_SPELLINGS: dict[str, Callable[[pa.Array], pa.Array]] = {
    "char": each(lambda unit: chr(unit).encode(errors="replace").decode(), STRING),
    "int": lambda numbers: numbers.cast(STRING),
    "long": lambda numbers: numbers.cast(STRING),
    "float": lambda numbers: java_doubles(numbers.cast(STRING).cast(pa.float64()).to_numpy()),  # its shortest digits
    "double": lambda numbers: java_doubles(numbers.to_numpy()),
}


@method(",".join(_SPELLINGS), "toString")
def _number_string(frame: Frame, value: Value) -> Value:
    return per_distinct(frame.tables, "toString", _SPELLINGS[value.type], value)
