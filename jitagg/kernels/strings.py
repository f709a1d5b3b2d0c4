"""Number distinct strings, reading Arrow's buffers eight bytes at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.chunks import hash_bytes, same_bytes
from jitagg.kernels.intrinsics import prefetch, swap_bytes, word_at
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import read_ahead

BATCH = 256
"""Strings that are hashed before any is looked up, so that their slots arrive from memory together."""
_LONG = 1 << 63
_LONGEST = 255
_CODE = (1 << 32) - 1
_CACHED_BITS = 15  # a table of so many slots stays in the second-level cache


@helper
def _short_word(data: Array, start: Any, length: Any) -> Any:
    """Fewer than eight bytes as a word, zero above them."""
    if start + u64(8) <= u64(len(data)):
        return word_at(data, start) & ((u64(1) << u64(8) * length) - u64(1))
    word = u64(0)
    for i in range(length):
        word |= u64(data[start + u64(i)]) << u64(8 * i)
    return word


@helper
def _short_mark(word: Any, length: Any) -> Any:
    return word & ((u64(1) << u64(8) * length) - u64(1)) | (length + u64(1)) << u64(56)


@helper
def _mark(data: Array, start: Any, length: Any) -> Any:
    """Never 0. Under eight bytes it is the string itself with its length; from there, a hash with the top bit set.

    A hash ends in a byte of the length, up to `_LONGEST`.
    """
    word, state = hash_bytes(data, start, length)
    hashed = (state ^ state >> u64(32)) << u64(8) | min(length, u64(_LONGEST)) | u64(_LONG)
    return hashed if length >= u64(8) else word | (length + u64(1)) << u64(56)


@helper
def _home(mark: Any, shift: Any) -> Any:
    return mark * u64(0x9E3779B97F4A7C15) >> shift


@helper
def _short_and_known(
    offsets: Array, data: Array, picks: Array, picked: bool, at: int, stop: int, out: Array, slots: Array, shift: Any
) -> int:
    """The usual case of few keywords, in a tight loop. Return the place of the first string that is long or new."""
    while at < stop:
        row, start, length = _place(offsets, picks, picked, at)
        if length >= u64(8) or start + u64(8) > u64(len(data)):
            break
        mark = _short_mark(word_at(data, start), length)
        slot = _home(mark, shift) * u64(2)
        if slots[slot] != mark:
            slot = (slot + u64(2)) & u64(len(slots) - 1)
            if slots[slot] != mark:
                break
        out[row] = slots[slot + u64(1)]
        at += 1
    return at


@helper
def _place(offsets: Array, picks: Array, picked: bool, at: int) -> tuple[Any, Any, Any]:
    row = u64(picks[u64(at)]) if picked else u64(at)
    return row, u64(offsets[row]), u64(offsets[row + u64(1)] - offsets[row])


@helper
def _known(
    offsets: Array, data: Array, picks: Array, picked: bool, at: int, size: int, out: Array, scratch: Array,
    slots: Array, shift: Any, term_data: Array,
) -> Any:  # fmt: skip
    """Code a batch in three short loops, each of which fetches what the next reads. Return how many strings are left.

    `scratch` has three rows: the marks, the entries that they found, and the places of the strings that are left.
    """
    marks, entries, left, missed = scratch[0], scratch[1], scratch[2], u64(0)
    for i in range(size):
        _, start, length = _place(offsets, picks, picked, at + i)
        read_ahead(data, start)
        marks[i] = mark = _mark(data, start, length)
        prefetch(slots, _home(mark, shift) * u64(2))
    for i in range(size):
        slot = _home(marks[i], shift) * u64(2)
        slot = (slot + u64(2) * u64(slots[slot] != marks[i])) & u64(len(slots) - 1)
        entries[i] = entry = slots[slot + u64(1)] * u64(slots[slot] == marks[i])
        prefetch(term_data, entry >> u64(32))
        prefetch(term_data, (entry >> u64(32)) + (marks[i] & u64(_LONGEST)) - u64(1))
    for i in range(size):
        row, start, length = _place(offsets, picks, picked, at + i)
        out[row] = entry = entries[i]
        if not entry or length >= u64(_LONGEST) or not same_bytes(data, start, term_data, entry >> u64(32), length):
            left[missed] = i
            missed += u64(1)
    return missed


@kernel
def number_strings(
    offsets: Array, data: Array, valid: Array, picks: Array, at: int, stop: int, out: Array, scratch: Array,
    slots: Array, bits: int, term_offsets: Array, term_data: Array, count: int, most: int,
) -> tuple[int, int]:  # fmt: skip
    """Write the code of rows `picks[at:stop]`, or `at` up to `stop` with no picks, to `out[row]`.

    A row that a `valid` that is not empty calls null adds no string, and its code means nothing. `slots` holds
    `2**bits` entries of (mark, start << 32 | code), and the `term_` arrays the `count` strings so far. It stops at a
    new string if there are `most` already, or no room for its bytes. Return where it stopped and the new count.
    """
    shift, last, is_large = u64(64 - bits), u64((1 << bits) - 1), bits > _CACHED_BITS
    while at < stop:
        before = at
        if len(picks) and not is_large:
            at = _short_and_known(offsets, data, picks, True, at, stop, out, slots, shift)
        elif not is_large:
            at = _short_and_known(offsets, data, picks, False, at, stop, out, slots, shift)
        size = min(1 if at > before + 4 else BATCH, stop - at)
        if len(picks):
            missed = _known(offsets, data, picks, True, at, size, out, scratch, slots, shift, term_data)
        else:
            missed = _known(offsets, data, picks, False, at, size, out, scratch, slots, shift, term_data)
        for miss in range(missed):
            i = int(np.int64(scratch[2, miss]))
            row, start, length = _place(offsets, picks, len(picks) > 0, at + i)
            mark = scratch[0, i]
            slot = _home(mark, shift)
            while True:
                held, code = slots[slot * u64(2)], slots[slot * u64(2) + u64(1)] & u64(_CODE)
                if held == mark:
                    if mark < u64(_LONG):
                        break
                    other = u64(term_offsets[code - u64(1)])
                    if u64(term_offsets[code]) - other == length and same_bytes(data, start, term_data, other, length):
                        break
                elif not held:
                    if len(valid) and not valid[row]:
                        break
                    end = u64(term_offsets[count])
                    if count == most or end + length > u64(len(term_data)):
                        return at + i, count
                    for byte in range(length):
                        term_data[end + u64(byte)] = data[start + u64(byte)]
                    count += 1
                    code, term_offsets[count] = u64(count), end + length
                    slots[slot * u64(2)], slots[slot * u64(2) + u64(1)] = mark, end << u64(32) | code
                    break
                slot = (slot + u64(1)) & last
            out[row] = code
        at += size
    return stop, count


@kernel
def rehash_strings(old: Array, slots: Array, bits: int) -> None:
    """Move every entry to a larger table."""
    shift, last = u64(64 - bits), u64((1 << bits) - 1)
    for entry in range(len(old) // 2):
        mark = old[2 * entry]
        if mark != 0:
            slot = _home(mark, shift)
            while slots[slot * u64(2)] != 0:
                slot = (slot + u64(1)) & last
            slots[slot * u64(2)], slots[slot * u64(2) + u64(1)] = mark, old[2 * entry + 1]


@kernel
def leading_words(offsets: Array, data: Array, out: Array) -> None:
    """Eight bytes of each string, after those that all share, as a number that sorts as they do."""
    shared = offsets[1] - offsets[0]
    for row in range(1, len(out)):
        start, same = offsets[row], 0
        while same < min(shared, offsets[row + 1] - start) and data[start + same] == data[offsets[0] + same]:
            same += 1
        shared = same
    for row in range(len(out)):
        start, length = u64(offsets[row] + shared), u64(offsets[row + 1] - offsets[row] - shared)
        out[row] = swap_bytes(word_at(data, start) if length >= u64(8) else _short_word(data, start, length))
