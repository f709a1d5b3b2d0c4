"""Buffers that gather each bucket's values, and order statistics over sorted runs of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel, u64

PAGE = 8
"""Buffers and runs take whole pages of so many values."""
BUFFER = 4096
"""The most values that a bucket's buffer holds."""
CURSOR, END, START = range(3)
"""The columns of `heads`: places in the arena."""
ARENA_USED, OUTBOX_USED = range(2)


@helper
def _copy(source: Array, start: Any, target: Array, at: Any, count: Any) -> None:
    for i in range(count):
        target[u64(at + i)] = source[u64(start + i)]


@kernel
def buffer_values(
    ords: Array, values: Array, heads: Array, arena: Array, outbox: Array, outbox_ords: Array, used: Array
) -> int:
    """Append each value, NaN aside, to its bucket's buffer, which doubles up to `BUFFER` and then spills to the outbox.

    `heads` is flat, with four entries a bucket. Return how many were done: it stops when the arena or outbox is full.
    """
    for i in range(len(values)):
        head = u64(ords[i]) * u64(4)
        cursor = heads[head]
        if cursor == heads[head + u64(END)]:
            start = heads[head + u64(START)]
            held = cursor - start
            if held and not head:  # bucket 0 is never read
                cursor = start
            elif held == BUFFER:
                if used[OUTBOX_USED] == len(outbox_ords):
                    return i
                _copy(arena, start, outbox, used[OUTBOX_USED] * BUFFER, BUFFER)
                outbox_ords[used[OUTBOX_USED]], cursor = ords[i], start
                used[OUTBOX_USED] += 1
            else:
                fresh, room = used[ARENA_USED], max(PAGE, 2 * held)
                if fresh + room > len(arena):
                    return i
                _copy(arena, start, arena, fresh, held)
                heads[head + u64(START)], heads[head + u64(END)], cursor = fresh, fresh + room, fresh + held
                used[ARENA_USED] += room
        value = values[i]
        arena[u64(cursor)] = value
        heads[head] = cursor + (value == value)
    return len(values)


@kernel
def copy_runs(source: Array, starts: Array, lengths: Array, target: Array, places: Array, width: int) -> None:
    """Copy each run to its place, and pad it with infinity to a multiple of `width`."""
    for run in range(len(starts)):
        _copy(source, starts[run], target, places[run], lengths[run])
        for i in range(lengths[run], -(-lengths[run] // width) * width):
            target[u64(places[run] + i)] = np.inf


@helper
def _bisect(values: Array, low: int, high: int, value: float, inclusive: bool) -> int:
    while low < high:
        middle = (low + high) // 2
        below = (values[middle] < value) | (inclusive & (values[middle] == value))
        low, high = (middle + 1, high) if below else (low, middle)
    return low


@kernel
def select_ranks(
    values: Array, starts: Array, stops: Array, weights: Array, firsts: Array, ranks: Array, windows: Array, out: Array
) -> None:
    """The value at each of an owner's `ranks`, from 0, among its sorted runs `firsts[owner]` up to `firsts[owner + 1]`.

    It is quickselect on all the runs at once. `windows` is scratch: four numbers for each run.
    """
    seed = u64(1)
    for owner in range(len(ranks)):
        first, last = firsts[owner], firsts[owner + 1]
        for column in range(ranks.shape[1]):
            rank, left, pivot = ranks[owner, column], 0, np.nan
            for run in range(first, last):
                windows[run, 0], windows[run, 1] = starts[run], stops[run]
                left += stops[run] - starts[run]
            if last == first + 1:
                pivot, left = values[starts[first] + min(rank // weights[first], left - 1)], 0
            while left:
                seed = seed * u64(6364136223846793005) + u64(1442695040888963407)
                place, home = np.int64((seed >> u64(16)) % u64(left)), first
                while place >= windows[home, 1] - windows[home, 0]:
                    place, home = place - (windows[home, 1] - windows[home, 0]), home + 1
                place += windows[home, 0]
                pivot, below, through = values[place], 0, 0
                for run in range(first, last):
                    low, high = windows[run, 0], windows[run, 1]
                    windows[run, 2] = _bisect(values, low, place if run == home else high, pivot, False)
                    windows[run, 3] = _bisect(values, place + 1 if run == home else windows[run, 2], high, pivot, True)
                    below += (windows[run, 2] - low) * weights[run]
                    through += (windows[run, 3] - low) * weights[run]
                if below <= rank < through:
                    break
                left = 0
                for run in range(first, last):
                    if rank < below:
                        windows[run, 1] = windows[run, 2]
                    else:
                        windows[run, 0] = windows[run, 3]
                    left += windows[run, 1] - windows[run, 0]
                rank -= through if rank >= through else 0
            out[owner, column] = pivot


@kernel
def weigh_up_to(
    values: Array, starts: Array, stops: Array, weights: Array, owners: Array, limits: Array, out: Array
) -> None:
    """Add to each owner's row the weight of its runs' values at or below each limit."""
    for run in range(len(starts)):
        for column in range(len(limits)):
            count = _bisect(values, starts[run], stops[run], limits[column], True) - starts[run]
            out[owners[run], column] += count * weights[run]
