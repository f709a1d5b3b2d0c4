"""Number distinct strings, reading Arrow's buffers eight bytes at a time."""

from __future__ import annotations

from typing import Any

from jitagg.kernels.intrinsics import prefetch, swap_bytes, word_at
from jitagg.kernels.jit import Array, helper, kernel, u64

BATCH = 256
"""Strings that are hashed before any is looked up, so that their slots arrive from memory together."""
_LONG = 1 << 63


@helper
def short_word(data: Array, start: Any, length: Any) -> Any:
    """Fewer than eight bytes as a word, zero above them."""
    if start + u64(8) <= u64(len(data)):
        return word_at(data, start) & ((u64(1) << u64(8) * length) - u64(1))
    word = u64(0)
    for i in range(length):
        word |= u64(data[start + u64(i)]) << u64(8 * i)
    return word


@helper
def _stir(state: Any, word: Any) -> Any:
    state = (state ^ word) * u64(0x9FB21C651E98DF25)
    return state ^ (state >> u64(29))


@helper
def signature(data: Array, start: Any, length: Any) -> Any:
    """Never 0. Under eight bytes it is the string itself with its length; from there, a hash with the top bit set."""
    if length < u64(8):
        return short_word(data, start, length) | (length + u64(1)) << u64(56)
    state, at, last = length, start, start + length - u64(8)
    while at < last:
        state, at = _stir(state, word_at(data, at)), at + u64(8)
    return _stir(state, word_at(data, last)) | u64(_LONG)


@helper
def _same_bytes(left: Array, left_start: Any, right: Array, right_start: Any, length: Any) -> Any:
    at, last = u64(0), length - u64(8)
    difference = word_at(left, left_start + last) ^ word_at(right, right_start + last)
    while at < last:
        difference |= word_at(left, left_start + at) ^ word_at(right, right_start + at)
        at += u64(8)
    return difference == 0


@helper
def _home(mark: Any, shift: Any) -> Any:
    return ((mark ^ mark >> u64(31)) * u64(0x9E3779B97F4A7C15)) >> shift


@kernel
def number_strings(
    offsets: Array, data: Array, valid: Array, picks: Array, first: int, stop: int, out: Array, marks: Array,
    slots: Array, bits: int, term_offsets: Array, term_data: Array, count: int, most: int,
) -> tuple[int, int]:  # fmt: skip
    """Write the code of rows `picks[first:stop]`, or `first` up to `stop` with no picks, to `out[row]`.

    A row is null, with code 0, where a `valid` that is not empty says so. `slots` holds `2**bits` entries of
    (signature, code), and the `term_` arrays the `count` strings so far. It stops at a new string if there are `most`
    already, or no room for its bytes. Return where it stopped and the new count.
    """
    shift, last = u64(64 - bits), u64((1 << bits) - 1)
    for batch in range(first, stop, BATCH):
        size = min(BATCH, stop - batch)
        for i in range(size):
            row = u64(picks[u64(batch + i)]) if len(picks) else u64(batch + i)
            mark = signature(data, u64(offsets[row]), u64(offsets[row + u64(1)] - offsets[row]))
            marks[i] = mark
            if bits > 13:
                prefetch(slots, _home(mark, shift) * u64(2))
        for i in range(size):
            row = u64(picks[u64(batch + i)]) if len(picks) else u64(batch + i)
            if len(valid) and not valid[row]:
                out[row] = 0
                continue
            mark = marks[i]
            slot = _home(mark, shift)
            while True:
                held, code = slots[slot * u64(2)], slots[slot * u64(2) + u64(1)]
                if held == mark and mark < u64(_LONG):
                    break
                start, length = u64(offsets[row]), u64(offsets[row + u64(1)] - offsets[row])
                if held == mark:
                    other = u64(term_offsets[code - u64(1)])
                    if u64(term_offsets[code]) - other == length and _same_bytes(data, start, term_data, other, length):
                        break
                elif not held:
                    end = u64(term_offsets[count])
                    if count == most or end + length > u64(len(term_data)):
                        return batch + i, count
                    for byte in range(length):
                        term_data[end + u64(byte)] = data[start + u64(byte)]
                    count += 1
                    code, term_offsets[count] = u64(count), end + length
                    slots[slot * u64(2)], slots[slot * u64(2) + u64(1)] = mark, code
                    break
                slot = (slot + u64(1)) & last
            out[row] = code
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
        out[row] = swap_bytes(word_at(data, start) if length >= u64(8) else short_word(data, start, length))
