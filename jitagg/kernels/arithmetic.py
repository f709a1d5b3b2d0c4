"""Arithmetic on doubles that converts its integer operands on the way, where NumPy would take a pass for each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel


def elementwise(operation: Callable[[Any, Any], Any]) -> Any:
    """Make a kernel `(left, right, out)`. An operand of one entry stands for all."""
    helper(operation)

    def loop(left: Array, right: Array, out: Array) -> None:
        one, other = np.float64(left[0]), np.float64(right[0])
        if len(left) == 1:
            for i in range(len(out)):
                out[i] = operation(one, np.float64(right[i]))
        elif len(right) == 1:
            for i in range(len(out)):
                out[i] = operation(np.float64(left[i]), other)
        else:
            for i in range(len(out)):
                out[i] = operation(np.float64(left[i]), np.float64(right[i]))

    return kernel(loop, around=operation)


@elementwise
def add(left: float, right: float) -> float:
    return left + right


@elementwise
def subtract(left: float, right: float) -> float:
    return left - right


@elementwise
def multiply(left: float, right: float) -> float:
    return left * right


@elementwise
def divide(left: float, right: float) -> float:
    return left / right
