"""What an expression is worth, for all rows at once."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from jitagg.common.errors import ScriptError, UnsupportedError
from jitagg.kernels.jit import Array
from jitagg.segments.docs import take

NUMBERS: dict[str, Any] = {
    "char": np.int32,
    "int": np.int32,
    "long": np.int64,
    "float": np.float32,
    "double": np.float64,
}
"""Each numeric type widens to those after it."""
PRIMITIVES: dict[str, Any] = {**NUMBERS, "boolean": np.bool_}
CONTAINERS = ("List", "Map")


@dataclass(slots=True, eq=False)
class Value:
    """Rows of one Java type. `data` is an array with an entry per row, or else a constant that all rows share.

    - A primitive: NumPy numbers. Those of a column may be narrower than their type.
    - `String`: a `str`, or codes into the `Terms` in `detail`.
    - `List`, `Map`: a tuple or a dict of values. If any of them varies, `detail` is a token that cuts of it share.
    - `def`: rows of several types. Row `i` is row `detail.ranks[i]` of `detail.options[data[i]]`.
    - Any other type keeps what its rows share, such as a zone or a column, in `detail`.
    """

    type: str
    data: Any = None
    detail: Any = None
    scratch: bool = False
    """Nothing else refers to `data`, so an operator may overwrite it."""

    @property
    def varies(self) -> bool:
        return isinstance(self.data, np.ndarray) or (self.type in CONTAINERS and self.detail is not None)

    def take(self, rows: Array) -> Value:
        """The rows at some `uint32` positions."""
        if not self.varies:
            return self
        if self.type == "List":
            return Value("List", tuple(item.take(rows) for item in self.data), self.detail)
        if self.type == "Map":
            return Value("Map", {key: item.take(rows) for key, item in self.data.items()}, self.detail)
        detail = Mixture(self.detail.options, take(self.detail.ranks, rows)) if self.type == "def" else self.detail
        return Value(self.type, take(self.data, rows), detail)

    def constant(self, type: str, role: str) -> Any:
        """The data of a value that must be the same for every row."""
        if self.expect(type).varies:
            raise UnsupportedError(f"jitagg's scripts need {role} to be the same for every document")
        return self.data

    def expect(self, *types: str) -> Value:
        if self.type not in types:
            raise ScriptError(f"expected [{types[0]}], found [{self.type}]")
        return self

    def key(self) -> Hashable:
        """Equal for constants that Java's `equals` finds equal: 1 is not 1L."""
        if self.varies or self.type in CONTAINERS:
            raise UnsupportedError("jitagg's scripts search only among constant strings, numbers and booleans")
        return self.type, repr(float(self.data)) if self.type in ("float", "double") else self.data, self.detail


@dataclass(slots=True, eq=False)
class Mixture:
    options: list[Value]
    ranks: Array


NULL = Value("null")


def primitive(type: str, data: Any) -> Value:
    return Value(type, PRIMITIVES[type](data))


def text(string: str) -> Value:
    if not string.isascii() and any("\ud800" <= character <= "\udfff" for character in string):
        raise ScriptError("a string holds half of a surrogate pair")
    return Value("String", string)


def list_of(items: list[Value]) -> Value:
    return Value("List", tuple(items), _token(items))


def map_of(items: dict[Hashable, Value]) -> Value:
    return Value("Map", items, _token(items.values()))


def _token(items: Iterable[Value]) -> object:
    varying = [item.type for item in items if item.varies]
    if any(type in CONTAINERS for type in varying):
        raise UnsupportedError("jitagg's scripts nest lists and maps only if the inner ones are constant")
    return object() if varying else None


def from_json(raw: Any, depth: int = 32) -> Value:
    """A parameter, typed as a server reads it."""
    if not depth:
        raise ScriptError("the script's [params] nest too deeply")
    match raw:
        case None:
            return NULL
        case bool() | np.bool_():
            return primitive("boolean", raw)
        case int() | np.integer() if -(2**63) <= raw < 2**63:
            return primitive("int" if -(2**31) <= raw < 2**31 else "long", raw)
        case float() | np.floating():
            return primitive("double", raw)
        case str():
            return text(raw)
        case list() | tuple():
            return list_of([from_json(item, depth - 1) for item in raw])
        case dict():
            return map_of({text(str(key)).key(): from_json(item, depth - 1) for key, item in raw.items()})
    raise ScriptError(f"a script's [params] hold JSON values and 64-bit integers, not this {type(raw).__name__}")
