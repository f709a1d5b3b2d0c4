"""Print numbers as Java does: plainly, or by a `DecimalFormat` pattern."""

from __future__ import annotations

import decimal
import functools
import math
import re
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array

MAX_PATTERN_LENGTH = 300
_FEW = 32  # numbers that Python prints sooner than Arrow starts
_AFFIX = r"((?:'[^']*'|[^'#0,.;])*)"
_SUBPATTERN = _AFFIX + r"([#0,.]*)(?:E(0+))?" + _AFFIX
_PATTERN = re.compile(f"{_SUBPATTERN}(?:;{_SUBPATTERN})?")
_DIGITS = re.compile(r"(#*)(0*)(?:\.(0*)(#*))?")
_QUOTED = re.compile(r"''|'((?:[^']|'')*)'")
_EXACT = decimal.Context(prec=2000, rounding=decimal.ROUND_HALF_EVEN)


def java_double(number: float) -> str:
    """`5.0`, `0.001`, `1.0E-4`, `1.0E7`, `NaN`, `Infinity`."""
    number = float(number)
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    if not math.isfinite(number):
        return str(Decimal(number))
    digits, _, exponent = np.format_float_scientific(number, min_digits=1).partition("e")
    return f"{digits}E{int(exponent)}"


def java_doubles(numbers: Array) -> pa.StringArray:
    """`java_double` of each. Arrow agrees on the digits of plain numbers, and leaves only the `.0` to add."""
    numbers = np.asarray(numbers, np.float64)
    if len(numbers) <= _FEW:
        return pa.array(map(java_double, numbers.tolist()), pa.string())
    texts = pa.array(numbers).cast(pa.string())
    texts = pc.if_else(numbers == np.trunc(numbers), pc.binary_join_element_wise(texts, ".0", ""), texts)
    sizes = np.abs(numbers)
    others = ~((sizes >= 1e-3) & (sizes < 1e7)) & (sizes != 0)
    if not others.any():
        return texts
    distinct, which = np.unique(numbers[others], return_inverse=True)
    return pc.replace_with_mask(texts, others, pa.array(map(java_double, distinct.tolist()), pa.string()).take(which))


class DecimalFormat:
    """A pattern such as `#,##0.00`, `0.0%`, `0.00E0` or `$0;($0)`. It rounds half to even."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise JitaggError(f"a number format may have {MAX_PATTERN_LENGTH} characters, not {len(pattern)}")
        match = _PATTERN.fullmatch(pattern)
        digits = match and _DIGITS.fullmatch(match[2].replace(",", ""))
        if not pattern or not match or not digits or re.search(r",(\.|$)|\..*,", match[2]):
            raise JitaggError(f"invalid number format [{pattern}]: expected a pattern such as 0.00 or #,##0.#")
        prefix, number, exponent, suffix, negative_prefix, _, _, negative_suffix = match.groups("")
        optional, required, required_places, optional_places = map(len, digits.groups(""))
        if "." in number and not required and not required_places and optional + optional_places:
            # Java reads `#.##` as `0.##`, and `.##` as `.0#`.
            if optional:
                optional, required = optional - 1, 1
            else:
                required_places, optional_places = 1, optional_places - 1
        self._least_digits, self._most_digits = required, optional + required
        self._least_places, self._most_places = required_places, required_places + optional_places
        self._group = len(number.partition(".")[0].rpartition(",")[2]) if "," in number else 0
        self._always_point = number.endswith(".")
        self._exponent_digits = len(exponent)
        symbols = _QUOTED.sub("", prefix + suffix)
        self._scale = 100 if "%" in symbols else 1000 if "‰" in symbols else 1
        self._positive = _unquoted(prefix), _unquoted(suffix)
        self._negative = _unquoted(negative_prefix), _unquoted(negative_suffix)
        if not match[6] or self._negative == self._positive:
            self._negative = "-" + self._positive[0], self._positive[1]

    def format(self, number: float) -> str:
        if number != number:
            return "NaN"
        prefix, suffix = self._negative if math.copysign(1, number) < 0 else self._positive
        size = abs(number) * self._scale
        if size == math.inf:
            return f"{prefix}∞{suffix}"
        return prefix + (self._scientific(size) if self._exponent_digits else self._plain(size)) + suffix

    def _plain(self, size: float) -> str:
        whole, places = _rounded(size, 0, self._most_places)
        whole = whole.zfill(self._least_digits)
        if self._group:
            ends = range(len(whole) % self._group or self._group, len(whole) + 1, self._group)
            whole = ",".join(whole[max(end - self._group, 0) : end] for end in ends)
        return self._joined(whole, places.ljust(self._least_places, "0"))

    def _scientific(self, size: float) -> str:
        significant = max(self._most_digits + self._most_places, 1)
        magnitude = Decimal(repr(size)).adjusted() if size else 0
        carried, digits = _rounded(size, magnitude + 1, significant)
        digits, magnitude = carried + digits, magnitude + len(carried)
        if self._most_digits > max(self._least_digits, 1):  # engineering notation
            leading = magnitude % self._most_digits + 1
        else:
            leading = self._least_digits
        exponent = magnitude + 1 - leading if size else 0
        digits = digits.ljust(max(leading, self._least_digits + self._least_places), "0")
        sign = "-" if exponent < 0 else ""
        return f"{self._joined(digits[:leading], digits[leading:])}E{sign}{abs(exponent):0{self._exponent_digits}}"

    def _joined(self, whole: str, places: str) -> str:
        return f"{whole}.{places}" if places else (whole or "0") + "." * self._always_point


@functools.lru_cache(maxsize=256)
def decimal_format(pattern: str) -> DecimalFormat:
    return DecimalFormat(pattern)


def _rounded(size: float, exponent: int, places: int) -> tuple[str, str]:
    """The digits of `size / 10**exponent` before and after the point, without outer zeros."""
    number = Decimal(repr(size))
    if -int(number.as_tuple().exponent) > places - exponent:  # the exact binary value settles what looks like a tie
        number = Decimal(size).quantize(Decimal(1).scaleb(exponent - places), context=_EXACT)
    whole, _, fraction = f"{number.scaleb(-exponent, _EXACT):f}".partition(".")
    return whole.lstrip("0"), fraction.rstrip("0")


def _unquoted(affix: str) -> str:
    return _QUOTED.sub(lambda match: "'" if match[1] is None else match[1].replace("''", "'"), affix)
