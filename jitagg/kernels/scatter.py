"""The per-document loop that updates buckets, written once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jitagg.kernels.intrinsics import prefetch
from jitagg.kernels.jit import Array, helper, kernel, u64

CACHED_BYTES = 1 << 20
"""A larger table outgrows the second-level cache, and its rows are worth fetching `AHEAD` documents early."""
AHEAD = 64


@helper
def read_ahead(array: Array, i: Any) -> None:
    """Start loading a column well past `i`. The processor's own prefetching idles while a loop computes."""
    prefetch(array, u64(i) + u64(8192 // array.itemsize))


@helper
def eight(array: Array, i: Any) -> tuple[Any, ...]:
    """Eight items from `i` on. Where loads wait for earlier stores' addresses, loading them first is 3 to 4x faster."""
    return (
        array[i], array[i + u64(1)], array[i + u64(2)], array[i + u64(3)],
        array[i + u64(4)], array[i + u64(5)], array[i + u64(6)], array[i + u64(7)],
    )  # fmt: skip


def scatter(update: Callable[..., None]) -> Any:
    """Make a kernel `(ords, values, *state)` that calls `update(bucket, value, *state)` for each value."""
    helper(update)

    def loop(ords: Array, values: Array, *state: Any) -> None:
        whole = len(ords) // 8
        for group in range(whole):
            i = u64(8 * group)
            read_ahead(values, i)
            buckets, items = eight(ords, i), eight(values, i)
            for lane in range(8):
                update(buckets[lane], items[lane], *state)
        for rest in range(8 * whole, len(ords)):
            update(ords[rest], values[rest], *state)

    return kernel(loop, around=update)
