"""The kernel decorators that plugins get: a wrong index raises `IndexError`, and no stale build is ever loaded."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

from jitagg.kernels import jit
from jitagg.kernels.jit import Array
from jitagg.kernels.scatter import scatter as unchecked_scatter


def kernel(
    function: Callable[..., Any] | None = None, *, checked: bool = True, cache: bool = False, **flags: Any
) -> Any:
    """Compile a function of arrays and scalars, to run without the GIL. `flags` are Numba's.

    `checked=False` drops the bounds checks. `cache=True` keeps the build on disk until its source file changes, which
    is right only if it reads no global or enclosed variable that can differ from run to run.
    """
    if function is None:
        return functools.partial(kernel, checked=checked, cache=cache, **flags)
    compiled = jit.kernel(function, boundscheck=checked, **flags)
    if not cache:
        compiled.origin = None
    return compiled


def helper(function: Callable[..., Any] | None = None, *, checked: bool = True, **flags: Any) -> Any:
    """Make a plain function, which allocates no array, callable from kernels. They inline it."""
    if function is None:
        return functools.partial(helper, checked=checked, **flags)
    return register_jitable(error_model="numpy", forceinline=True, _nrt=False, boundscheck=checked, **flags)(function)


def scatter(update: Callable[..., None]) -> Callable[..., None]:
    """Make a kernel `(ords, values, *state)` that calls `update(bucket, value, *state)` for each value."""
    helper(update)
    loop = unchecked_scatter(lambda bucket, value, *state: update(bucket, value, *state))
    loop.origin = None

    @functools.wraps(update)
    def run(ords: Array, values: Array, *state: Any) -> None:
        if len(ords) != len(values):
            raise IndexError(f"{update.__name__} got {len(ords)} ordinals for {len(values)} values")
        loop(ords, values, *state)

    return run
