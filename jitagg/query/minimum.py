"""`minimum_should_match`: how many of some optional clauses must match."""

from __future__ import annotations

import re

from jitagg.common.errors import ParsingError

Minimum = int | str | None

_AMOUNT = r"[-+]?[0-9]{1,10}%?"
_SPEC = re.compile(rf"{_AMOUNT}|[0-9]{{1,10}}<{_AMOUNT}( [0-9]{{1,10}}<{_AMOUNT})*")


def required_of(optional: int, minimum: Minimum) -> int:
    """`2`, `-1`, `75%`, `-25%`, or steps such as `2<-25% 9<-3`, each for more clauses than its first number."""
    if minimum is None:
        return 0
    spec = "<".join(part.strip() for part in " ".join(str(minimum).split()).split("<"))
    if not _SPEC.fullmatch(spec):
        raise ParsingError(f"[minimum_should_match] is a count, a percentage or steps like 3<90%, not [{minimum}]")
    required = optional
    for step in spec.split():
        threshold, _, amount = step.rpartition("<")
        if threshold and optional <= int(threshold):
            break
        number = int(amount.removesuffix("%"))
        count = abs(number) * optional // 100 if amount.endswith("%") else abs(number)
        required = optional - count if number < 0 else count
    return max(required, 0)
