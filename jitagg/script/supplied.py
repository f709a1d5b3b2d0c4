"""Objects and functions that the caller of a script supplies, such as a moving window and the functions of it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from jitagg.common.errors import ScriptError, suggestion
from jitagg.kernels.jit import Array
from jitagg.script.containers import checked_index
from jitagg.script.frame import Frame
from jitagg.script.members import method
from jitagg.script.value import PRIMITIVES, Value


class Class:
    """Static functions, by name."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]]) -> None:
        self.functions = functions


class Rows(Protocol):
    """An array of doubles for each row."""

    @property
    def length(self) -> Array:
        """How many doubles each row has."""

    def take(self, rows: Array) -> Rows:
        """Only the rows at some positions, in that order."""

    def item(self, indices: Array) -> Array:
        """One double of each row. The indices are within bounds."""


def _reached(frame: Frame, value: Value) -> Any:
    return value.detail if frame.picks is None else value.detail.take(frame.picks)


@method("double[]", "getLength")
def _length(frame: Frame, rows: Value) -> Value:
    return Value("int", _reached(frame, rows).length.astype(np.int32))


@method("double[]", "[]", 1)
def _item(frame: Frame, value: Value, index: Value) -> Value:
    rows = _reached(frame, value)
    return Value("double", rows.item(checked_index(index, rows.length, from_end=True)))


@method("supplied class", "*")
def _call(frame: Frame, owner: Value, name: str, *arguments: Value) -> Value:
    functions = owner.detail.functions
    if name not in functions:
        raise ScriptError(f"unknown method [{name}]{suggestion(name, functions)}")
    plain = [_reached(frame, each) if each.type == "double[]" else each.expect(*PRIMITIVES).data for each in arguments]
    try:
        inspect.signature(functions[name]).bind(*plain)
    except TypeError:
        raise ScriptError(f"[{name}] does not take {len(plain)} arguments") from None
    return Value("double", np.full(len(frame), functions[name](*plain), np.float64))
