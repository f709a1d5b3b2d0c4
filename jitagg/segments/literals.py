"""Read one scalar of a request in a column's own units."""

from __future__ import annotations

import contextlib
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.segments.addresses import parse_address
from jitagg.segments.dates.formats import NANOS_PER_MS, DateError, date_format
from jitagg.segments.dates.math import evaluate
from jitagg.segments.dates.rounding import duration_nanos
from jitagg.segments.decimals import java_double
from jitagg.segments.types import FieldType

_NUMBER = re.compile(
    r"\s*[+-]?(?:(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][+-]?\d{1,3})?|Infinity)\s*", re.ASCII
)
_PART = r"(?:(\d{1,20}(?:\.\d{1,20})?)%s)?"
_ISO_DURATION = re.compile(f"([+-]?)P(?=.){_PART % 'W'}{_PART % 'D'}(?:T(?=.){_PART % 'H'}{_PART % 'M'}{_PART % 'S'})?")
_ISO_SECONDS = (604_800, 86_400, 3600, 60, 1)
_BOOLEANS = {"true": 1, "false": 0, "1": 1, "0": 0, 1: 1, 0: 0}
_NARROW = {"float": np.float32, "half_float": np.float16}


def parse_literal(
    value: object,
    type: FieldType,
    *,
    now: int,
    format: str | None = None,
    zone: str | None = None,
    round_up: bool = False,
) -> Any:
    """`value` as a `str`, `bytes`, `int` or `float`, or as a `Fraction` for a time between two ticks.

    `now` is in nanoseconds. `round_up` gives the last tick of what a date leaves open.
    """
    kind = type.kind
    if not isinstance(value, str | int | float) or value != value:
        raise _ill_typed(value, type)
    if kind == "keyword" or kind == "text":
        if isinstance(value, bool):
            return "true" if value else "false"
        return java_double(value) if isinstance(value, float) else str(value)
    if kind == "boolean" and value in _BOOLEANS:
        return _BOOLEANS[value]
    if kind == "ip" and isinstance(value, str):
        return parse_address(value)
    if isinstance(value, bool):
        raise _ill_typed(value, type)
    if kind == "long":
        return _long(value, type)
    if kind == "double":
        number = float(_decimal(value, type))
        return as_stored(np.array([number]), type).item() if type.mapping else number
    if kind == "date":
        return _ticks(_date(value, type, now, format, zone, round_up), type, round_up)
    if kind == "duration":
        return _ticks(_duration(value, type), type, False)
    raise _ill_typed(value, type)


def as_stored(numbers: Array, type: FieldType) -> Array:
    """Doubles, rounded as a `float`, `half_float` or `scaled_float` field keeps them."""
    with np.errstate(over="ignore", invalid="ignore"):
        if type.mapping in _NARROW:
            return numbers.astype(np.float32).astype(_NARROW[type.mapping]).astype(np.float64)
        numbers = numbers.astype(np.float64, copy=False)
        if type.mapping == "scaled_float" and type.scaling_factor:
            return np.floor(numbers * type.scaling_factor + 0.5) * (1 / type.scaling_factor)  # the cluster's last bit
    return numbers


def _decimal(value: str | float, type: FieldType) -> Decimal:
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        raise _ill_typed(value, type)
    return Decimal(value if isinstance(value, int) else str(value))


def _long(value: str | float, type: FieldType) -> int | float:
    if isinstance(value, int):
        return value
    number = Decimal(value) if isinstance(value, float) else _decimal(value, type)
    return int(number) if number.is_finite() and number == number.to_integral_value() else float(number)


def _nanos(millis: str | float, type: FieldType) -> Fraction:
    if not (number := _decimal(millis, type)).is_finite():
        raise _ill_typed(millis, type)
    return Fraction(number) * NANOS_PER_MS


def _date(
    value: str | float, type: FieldType, now: int, format: str | None, zone: str | None, round_up: bool
) -> int | Fraction:
    pattern = format or type.format
    if isinstance(value, str):
        return evaluate(value, date_format(pattern), now=now, zone=zone, round_up=round_up)
    nanos = _nanos(value, type)
    whole = value == int(value)
    with contextlib.suppress(DateError):  # the format has the first say: it may count seconds, or be `yyyyMMdd`
        if abs(value) < 2**63:
            return date_format(pattern).parse_one(str(int(value) if whole else value), zone, round_up)
    return nanos + (NANOS_PER_MS - 1 if round_up and whole else 0)


def _duration(value: str | float, type: FieldType) -> int | Fraction:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return _nanos(value, type)
    if match := _ISO_DURATION.fullmatch(value):
        sign, *parts = match.groups("0")
        nanos = sum(Fraction(part) * seconds for part, seconds in zip(parts, _ISO_SECONDS, strict=True)) * 10**9
        return -nanos if sign == "-" else nanos
    return duration_nanos(value)


def _ticks(nanos: int | Fraction, type: FieldType, filled: bool) -> int | Fraction:
    tick = NANOS_PER_MS // type.ticks_per_ms
    return nanos // tick if filled or nanos % tick == 0 else Fraction(nanos, tick)


def _ill_typed(value: object, type: FieldType) -> JitaggError:
    return JitaggError(f"cannot read [{str(value)[:200]}] as a value of type [{type.mapping or type.kind}]")
