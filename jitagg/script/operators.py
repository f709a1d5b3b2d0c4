"""Binary operators and conversions, for values of any type."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.common.errors import ScriptError, UnsupportedError
from jitagg.script.frame import Frame
from jitagg.script.members import call, method
from jitagg.script.merging import shared_terms
from jitagg.script.numbers import arithmetic, narrowed, promoted, widened
from jitagg.script.strings import concatenate
from jitagg.script.value import NUMBERS, PRIMITIVES, Value, primitive

_ORDERS: dict[str, Any] = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
COMPARISONS = {"==", "!=", "===", "!==", *_ORDERS}
BOXES = {"Integer": "int", "Long": "long", "Float": "float", "Double": "double", "Boolean": "boolean"}
_COMPARABLE = "int,long,float,double,boolean,String,DayOfWeek,Month,LocalDate,Instant,ZonedDateTime"


def binary(frame: Frame, operator: str, left: Value, right: Value) -> Value:
    if operator == "+" and "String" in (left.type, right.type):
        return concatenate(frame, left, right)
    if operator not in COMPARISONS:
        return arithmetic(operator, left, right)
    if left.type in NUMBERS and right.type in NUMBERS:
        type = promoted(left.type, right.type)
        sides = [each.data if type in ("int", "long") else widened(each, type) for each in (left, right)]
        return Value("boolean", _ORDERS.get(operator, np.equal if operator[0] == "=" else np.not_equal)(*sides))
    if operator in _ORDERS:
        raise ScriptError(f"cannot apply [{operator}] to [{left.type}] and [{right.type}]")
    if len(operator) == 3 and not {left.type, right.type} & {"null", "boolean"}:
        raise UnsupportedError("jitagg's scripts do not compare objects by identity; use [==] or [!=]")
    same = equals(frame, left, right)
    return same if operator[0] == "=" else Value("boolean", ~same.data)


@method(_COMPARABLE, "equals", 1)
def equals(frame: Frame, left: Value, right: Value) -> Value:
    """Java's `equals`, by which values of two types always differ."""
    if left.type != right.type or left.type == "null":
        return primitive("boolean", left.type == right.type)
    if left.type == "String" and left.varies != right.varies:
        codes, term = (left, right.data) if left.varies else (right, left.data)
        code = frame.tables.get(("code", codes.detail, term), lambda _: codes.detail.code_of(term))
        return Value("boolean", codes.data == code)
    if left.type == "String" and left.varies:
        return Value("boolean", np.equal(*shared_terms(frame.tables, [left, right])[0]))
    if left.type in ("Instant", "ZonedDateTime"):
        return Value("boolean", call(frame, "isEqual", left, right).data & (left.detail.zone == right.detail.zone))
    if left.type not in _COMPARABLE.split(",") and left.type != "char":
        raise UnsupportedError(f"jitagg's scripts cannot compare two values of type [{left.type}]")
    return primitive("boolean", left.data == right.data)


@method("int,long,float,double", "compareTo", 1)
def _compare(frame: Frame, left: Value, right: Value) -> Value:
    other = widened(right, left.type)
    return primitive("int", np.int32(left.data > other) - np.int32(left.data < other))


def converted(value: Value, type: str) -> Value:
    """The value as a variable of some type takes it."""
    if type in ("def", "Object", value.type) or (value.type == "null" and type not in PRIMITIVES):
        return value
    if (type == "Number" and value.type in NUMBERS) or (type == "List" and value.type == "ScriptDocValues"):
        return value
    type = BOXES.get(type, type)
    return Value(type, widened(value, type))


def cast(frame: Frame, value: Value, type: str) -> Value:
    if type in NUMBERS and value.type in NUMBERS:
        return narrowed(value, type)
    if (value.type, type) == ("char", "String"):
        return call(frame, "toString", value)
    if (value.type, type) == ("String", "char") and (call(frame, "length", value).data == 1).all():
        return call(frame, "charAt", value, primitive("int", 0))
    return converted(value, type)
