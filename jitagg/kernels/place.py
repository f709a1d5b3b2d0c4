"""Write values to chosen positions."""

from __future__ import annotations

from jitagg.kernels.jit import Array, kernel


@kernel
def place(source: Array, positions: Array, out: Array) -> None:
    """`out[positions] = source`, for unsigned positions. A source of one entry goes to them all."""
    step = len(source) > 1
    for i in range(len(positions)):
        out[positions[i]] = source[i * step]
