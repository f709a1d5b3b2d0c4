"""Buffers that gather each bucket's values, and order statistics over sorted runs of them."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.hashes import mixed
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import eight, read_ahead

PAGE = 8
"""Buffers and runs take whole pages of so many values."""
BUFFER = 4096
"""The most values that a bucket's buffer holds."""
TAILS = 128
"""So many of a buffer's most extreme values escape its thinning."""
CURSOR, END, START, SPILLED = range(4)
"""The columns of `heads`: places in the arena, and how often the buffer has filled."""
ARENA_USED, OUTBOX_USED = range(2)
_CHUNK = 256
_BITS_OF_ONE = np.float32(1).view(np.int32)


@helper
def _copy(source: Array, start: Any, target: Array, at: Any, count: Any) -> None:
    for i in range(count):
        target[u64(at + i)] = source[u64(start + i)]


@helper
def _make_room(bucket: Any, heads: Array, arena: Array, outbox: Array, outbox_ords: Array, used: Array) -> bool:
    """Double a full buffer, or spill it to the outbox. False if there is no room for that."""
    head = u64(bucket) * u64(4)
    start = heads[head + u64(START)]
    held = heads[head] - start
    if held == BUFFER:
        if bucket and used[OUTBOX_USED] == len(outbox_ords):
            return False
        if bucket:  # bucket 0 is never read
            _copy(arena, start, outbox, used[OUTBOX_USED] * BUFFER, BUFFER)
            outbox_ords[used[OUTBOX_USED]] = bucket
            used[OUTBOX_USED] += 1
            heads[head + u64(SPILLED)] += 1
        heads[head] = start
        return True
    fresh, room = used[ARENA_USED], max(PAGE, 2 * held)
    if fresh + room > len(arena):
        return False
    _copy(arena, start, arena, fresh, held)
    heads[head], heads[head + u64(END)], heads[head + u64(START)] = fresh + held, fresh + room, fresh
    used[ARENA_USED] += room
    return True


@helper
def _reserve(ords: Array, values: Array, heads: Array, places: Array) -> int:
    """Give each value its place, up to the first whose buffer is full. A NaN's place goes to the next value."""
    whole = len(values) // 8
    for group in range(whole):
        read_ahead(values, 8 * group)
        buckets = eight(ords, u64(8 * group))
        for lane in range(8):
            i, head = u64(8 * group + lane), u64(buckets[lane]) * u64(4)
            places[i] = cursor = heads[head]
            if cursor == heads[head + u64(END)]:
                return 8 * group + lane
            heads[head] = cursor + (values[i] == values[i])
    return 8 * whole


@kernel
def buffer_values(
    ords: Array,
    values: Array,
    places: Array,
    heads: Array,
    arena: Array,
    outbox: Array,
    outbox_ords: Array,
    used: Array,
) -> int:
    """Append each value, NaN aside, to its bucket's buffer, which doubles up to `BUFFER` and then spills to the outbox.

    `heads` is flat, with four entries a bucket. Return how many were done: it stops when the arena or outbox is full.
    Places are found for a batch before any is written, as `eight` explains; `places` is the scratch for that.
    """
    done = 0
    while done < len(values):
        part = values[done : done + len(places)]
        count = _reserve(ords[done:], part, heads, places)
        for group in range(count // 8):
            targets = eight(places, u64(8 * group))
            for lane in range(8):
                arena[u64(targets[lane])] = part[u64(8 * group + lane)]
        for i in range(count // 8 * 8, count):
            arena[u64(places[i])] = part[i]
        done += count
        if count < len(part):
            head = u64(ords[done]) * u64(4)
            if heads[head] == heads[head + u64(END)] and not _make_room(
                ords[done], heads, arena, outbox, outbox_ords, used
            ):
                break
            arena[heads[head]] = values[done]
            heads[head] += values[done] == values[done]
            done += 1
    return done


@kernel
def thin_buffers(buffers: Array, widths: Array, step: int, turn: int, thinned: Array, tails: Array) -> None:
    """Split each buffer's sorted runs into their least and greatest few, and one of each `step` of the others."""
    for row in range(len(buffers)):
        values, width = buffers[row], widths[row]
        tail, kept = width * TAILS // BUFFER // 2, thinned.shape[1] * width // BUFFER
        for run in range(BUFFER // width):
            start, chance = run * width, np.int64(mixed(u64((turn + row) * BUFFER + run)) >> u64(32))
            _copy(values, start, tails[row], 2 * run * tail, tail)
            _copy(values, start + width - tail, tails[row], (2 * run + 1) * tail, tail)
            # Errors cancel only if the choice varies. A bucket's first runs are too few to count on that.
            first = start + tail + (3 + chance % 2 if width == BUFFER and step == 8 else chance % step)
            for i in range(kept):
                thinned[row, run * kept + i] = values[u64(first + i * step)]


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


@helper
def _select(values: Array, stops: Array, weights: Array, windows: Array, rank: int) -> tuple[float, float]:
    """Quickselect on some runs at once: the values at `rank` and just after it.

    A row of `windows` holds the part of a run that is still in play, and then the part of that which equals the pivot.
    """
    turn = u64(0)
    while True:
        left = weight = 0
        for run in range(len(windows)):
            left += windows[run, 1] - windows[run, 0]
            weight += (windows[run, 1] - windows[run, 0]) * weights[run]
        if not left:
            return np.nan, np.nan
        turn, rank = turn + u64(1), min(rank, weight - 1)
        place, home = int(np.int64((mixed(turn) >> u64(16)) % u64(left))), 0
        while place >= windows[home, 1] - windows[home, 0]:
            place, home = place - (windows[home, 1] - windows[home, 0]), home + 1
        # Runs are usually alike, so aim at the rank. Every third turn guards against those that are not.
        if turn % u64(3):
            place = int((windows[home, 1] - windows[home, 0]) * ((rank + 0.5) / weight))
        place = min(place + windows[home, 0], windows[home, 1] - 1)
        pivot, below, through = values[place], 0, 0
        for run in range(len(windows)):
            low, high = windows[run, 0], windows[run, 1]
            windows[run, 2] = first = _bisect(values, low, place if run == home else high, pivot, False)
            stop = place + 1 if run == home else first
            windows[run, 3] = (
                _bisect(values, stop, high, pivot, True) if stop < high and values[stop] == pivot else stop
            )
            below += (first - low) * weights[run]
            through += (windows[run, 3] - low) * weights[run]
        if below <= rank < through:
            following = pivot if rank + 1 < through else np.inf
            for run in range(len(windows)):
                following = min(following, values[windows[run, 3]]) if windows[run, 3] < stops[run] else following
            return pivot, following
        for run in range(len(windows)):
            if rank < below:
                windows[run, 1] = windows[run, 2]
            else:
                windows[run, 0] = windows[run, 3]
        rank -= through if rank >= through else 0


@kernel
def select_ranks(
    values: Array, starts: Array, stops: Array, weights: Array, firsts: Array, ranks: Array, windows: Array, out: Array
) -> None:
    """The values at and after each of an owner's `ranks`, from 0, among its runs `firsts[owner] : firsts[owner + 1]`.

    `windows` is scratch: four numbers for each run.
    """
    for owner in range(len(ranks)):
        runs = slice(firsts[owner], firsts[owner + 1])
        for column in range(ranks.shape[1]):
            for run in range(runs.start, runs.stop):
                windows[run, 0], windows[run, 1] = starts[run], stops[run]
            found = _select(values, stops[runs], weights[runs], windows[runs], ranks[owner, column])
            out[0, owner, column], out[1, owner, column] = found


@kernel
def spread_cells(
    ords: Array,
    values: Array,
    firsts: Array,
    centre: float,
    scale: float,
    finest: int,
    middle: int,
    bins: int,
    out: Array,
) -> None:
    """Each value's bin, after `firsts[ordinal]`. Bins keep the values' order, and bin 0 is for NaN.

    Bin `middle` starts at `centre`. To either side `2**finest` bins span `1 / scale`, and each further so many span
    twice what the last did: the bits of a float are such a scale.
    """
    shift, first, last = np.int32(23 - finest), np.int32(middle), np.int32(bins - 1)
    for start in range(0, len(values), _CHUNK):
        part, owners, cells = values[start : start + _CHUNK], ords[start : start + _CHUNK], out[start : start + _CHUNK]
        for i in range(0, len(part), 8):
            read_ahead(part, i)
        for i in range(len(part)):  # apart, as it would keep the next loop from vectorizing
            cells[i] = firsts[owners[i]]
        for i in range(len(part)):
            distance = part[i] - centre
            steps = np.int32(np.float32(abs(distance) * scale + 1.0).view(np.int32) - _BITS_OF_ONE) >> shift
            place = min(max(np.int32(first + np.int32(~steps if distance < 0 else steps)), np.int32(1)), last)
            cells[i] += np.uint32(place if distance == distance else np.int32(0))


@kernel
def measure_distances(ords: Array, values: Array, centres: Array, out: Array) -> None:
    """Each value's distance from its bucket's centre. An infinite value is no distance from itself."""
    for start in range(0, len(values), _CHUNK):
        part, owners, gaps = values[start : start + _CHUNK], ords[start : start + _CHUNK], out[start : start + _CHUNK]
        for i in range(len(part)):
            read_ahead(part, i)
            gaps[i] = centres[owners[i]]
        for i in range(len(part)):
            gaps[i] = 0.0 if part[i] == gaps[i] else abs(part[i] - gaps[i])


@kernel
def mark_ranks(counts: Array, positions: Array, wanted: Array) -> int:
    """Mark each owner's bins that hold the ranks around its ascending `positions`; return how many values they hold.

    The positions become positions among just those values.
    """
    total = 0
    for owner in range(len(counts)):
        column = reached = skipped = 0
        last_needed = -1.0
        for place in range(1, counts.shape[1]):
            held = int(counts[owner, place])
            needed, reached = last_needed >= reached, reached + held
            while column < positions.shape[1] and positions[owner, column] < reached:
                needed, last_needed = True, np.ceil(positions[owner, column])
                positions[owner, column] -= skipped
                column += 1
            wanted[owner, place] = needed
            total, skipped = (total + held, skipped) if needed else (total, skipped + held)
    return total
