"""Java's numbers: promotion, casts, arithmetic, and the classes around them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from jitagg.common.errors import ScriptError
from jitagg.kernels.arithmetic import add, divide, multiply, subtract
from jitagg.script.frame import Frame
from jitagg.script.members import CONSTANTS, method
from jitagg.script.value import NUMBERS, PRIMITIVES, Value, primitive

_RANKS = {type: rank for rank, type in enumerate(NUMBERS)}
_UFUNCS: dict[str, Any] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.fmod}
_BITWISE: dict[str, Any] = {"&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor}
_INTEGERS = ("char", "int", "long")
_KERNELS = {np.add: add, np.subtract: subtract, np.multiply: multiply, np.divide: divide}
_WORTH_A_KERNEL = 50_000  # rows; fewer would never repay its compilation
SHIFTS = ("<<", ">>", ">>>")


def promoted(*types: str) -> str:
    """The type that an operator works in."""
    return max("int", *types, key=_RANKS.__getitem__)


def widened(value: Value, type: str) -> Any:
    """The data as `type`, where Java needs no cast for that."""
    if value.type != type and not _RANKS.get(value.type, math.inf) < _RANKS.get(type, -1):
        raise ScriptError(f"cannot convert [{value.type}] to [{type}]")
    return value.data.astype(PRIMITIVES[type], copy=False)


def narrowed(value: Value, type: str) -> Value:
    """A cast between numbers: integers wrap around, and doubles saturate, with NaN as 0."""
    data, dtype = value.expect(*NUMBERS).data, NUMBERS[type]
    if value.type == type:
        return value
    cast = data.astype(dtype)
    if type in _INTEGERS and value.type not in _INTEGERS:
        limits = np.iinfo(dtype)
        if not (np.abs(data) < -float(limits.min)).all():
            cast = np.where(data >= -float(limits.min), limits.max, np.where(data <= limits.min, limits.min, cast))
            cast = np.where(np.isnan(data), 0, cast).astype(dtype)[()]
    return Value(type, cast & 0xFFFF if type == "char" else cast, scratch=value.varies)


def arithmetic(operator: str, left: Value, right: Value) -> Value:
    if operator in _BITWISE and left.type == right.type == "boolean":
        return Value("boolean", _BITWISE[operator](left.data, right.data))
    allowed = NUMBERS if operator in _UFUNCS else _INTEGERS
    if left.type not in allowed or right.type not in allowed:
        raise ScriptError(f"cannot apply [{operator}] to [{left.type}] and [{right.type}]")
    if operator in SHIFTS:
        return _shifted(operator, left, right)
    type = promoted(left.type, right.type)
    if operator in "/%" and type in _INTEGERS:
        return _divided(operator, type, widened(left, type), widened(right, type))
    return _computed(_UFUNCS.get(operator) or _BITWISE[operator], type, left, right)


def unary(operator: str, value: Value) -> Value:
    if operator == "!":
        return Value("boolean", ~value.expect("boolean").data)
    type = promoted(value.expect(*(_INTEGERS if operator == "~" else NUMBERS)).type)
    return _computed({"-": np.negative, "+": np.positive, "~": np.invert}[operator], type, value)


def _computed(ufunc: Any, type: str, *operands: Value) -> Value:
    """Apply a ufunc, in the place of an operand that is of no further use."""
    spare = next((each.data for each in operands if each.scratch and each.type == type), None)
    inputs = [each.data for each in operands]
    rows = max(np.size(data) for data in inputs)
    if type == "double" and ufunc in _KERNELS and rows >= _WORTH_A_KERNEL:
        data = np.empty(rows) if spare is None else spare
        _KERNELS[ufunc](*(each.data if each.varies else np.array([each.data], np.float64) for each in operands), data)
    else:
        data = ufunc(*inputs, out=spare, dtype=NUMBERS[type])
    return Value(type, data, scratch=isinstance(data, np.ndarray))


def _divided(operator: str, type: str, dividend: Any, divisor: Any) -> Value:
    """NumPy rounds a quotient down, and Java toward zero."""
    if not divisor.all():
        raise ScriptError("integer division by zero")
    quotient = dividend // divisor
    if dividend.min(initial=0) < 0 or divisor.min(initial=0) < 0:
        quotient += (quotient * divisor != dividend) & ((dividend ^ divisor) < 0)
    data = quotient if operator == "/" else dividend - quotient * divisor
    return Value(type, data, scratch=isinstance(data, np.ndarray))


def _shifted(operator: str, left: Value, right: Value) -> Value:
    type = promoted(left.type)
    data = widened(left, type)
    dtype = f"u{data.itemsize}" if operator == ">>>" else data.dtype
    data, distance = data.astype(dtype), (right.data & (8 * data.itemsize - 1)).astype(dtype)
    return Value(type, (data << distance if operator == "<<" else data >> distance).astype(NUMBERS[type]))


def _on_doubles(function: Callable[..., Any], type: str = "double") -> Callable[..., Value]:
    return lambda frame, _, *arguments: Value(type, function(*(widened(each, "double") for each in arguments))[()])


def _power(base: Any, exponent: Any) -> Any:
    return np.where((np.abs(base) == 1) & ~np.isfinite(exponent), np.nan, np.power(base, exponent))  # C gives 1 there


_MATH: dict[str, Any] = {
    "abs": np.abs, "acos": np.arccos, "asin": np.arcsin, "atan": np.arctan, "atan2": np.arctan2, "cbrt": np.cbrt,
    "ceil": np.ceil, "copySign": np.copysign, "cos": np.cos, "cosh": np.cosh, "exp": np.exp, "expm1": np.expm1,
    "floor": np.floor, "hypot": np.hypot, "log": np.log, "log10": np.log10, "log1p": np.log1p, "max": np.maximum,
    "min": np.minimum, "pow": _power, "rint": np.rint, "signum": np.sign, "sin": np.sin, "sinh": np.sinh,
    "sqrt": np.sqrt, "tan": np.tan, "tanh": np.tanh, "toDegrees": np.degrees, "toRadians": np.radians,
}  # fmt: skip
for _name, _function in _MATH.items():
    method("class Math", _name, getattr(_function, "nin", 2))(_on_doubles(_function))

for _name, _function in {"isNaN": np.isnan, "isInfinite": np.isinf, "isFinite": np.isfinite}.items():
    method("class Double,class Float", _name, 1)(_on_doubles(_function, "boolean"))
    method("double,float", _name)(lambda frame, value, test=_function: Value("boolean", test(value.data)))

for _type in ("int", "long", "float", "double"):
    method("int,long,float,double", f"{_type}Value")(lambda frame, value, type=_type: narrowed(value, type))


@method("class Math", "round", 1)
def _round(frame: Frame, _: Value, value: Value) -> Value:
    data = widened(value, "double")
    floor = np.floor(data)
    return narrowed(Value("double", floor + (data - floor >= 0.5)), "long")


_SPECIALS = {"NaN": math.nan, "POSITIVE_INFINITY": math.inf, "NEGATIVE_INFINITY": -math.inf}
_CONSTANTS: dict[tuple[str, str], dict[str, float]] = {
    ("Math", "double"): {"PI": math.pi, "E": math.e},
    ("Integer", "int"): {"MIN_VALUE": -(2**31), "MAX_VALUE": 2**31 - 1},
    ("Long", "long"): {"MIN_VALUE": -(2**63), "MAX_VALUE": 2**63 - 1},
    ("Float", "float"): {"MIN_VALUE": 2.0**-149, "MAX_VALUE": float(np.finfo(np.float32).max), **_SPECIALS},
    ("Double", "double"): {"MIN_VALUE": 5e-324, "MAX_VALUE": float(np.finfo(np.float64).max), **_SPECIALS},
    ("Boolean", "boolean"): {"TRUE": True, "FALSE": False},
}
for (_class, _type), _values in _CONSTANTS.items():
    CONSTANTS.update({(f"class {_class}", name): primitive(_type, data) for name, data in _values.items()})
