"""Number distinct strings in a hash table.

A string's head is four words: the string itself with its length, or for one of `CHUNK` bytes or more, its hash.
`heads` has that of each code. A slot holds half of the head's hash above the code. While the table is small,
`shorts` has a pair of mark and code for each string of under eight bytes, which finds it in one step.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.chunks import CHUNK, hash_head, nearest_of_four, same_chunk, same_long, write_head
from jitagg.kernels.intrinsics import prefetch, swap_bytes, word_at
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import read_ahead

BATCH = 256
"""Strings that take each step together, so that what the next step reads arrives from memory meanwhile."""
SCRATCH = 7 * BATCH
"""Words: for each string of a batch its head, its hash, its code, and a place in a list."""
NO_HEAD = 0xFE << 56
"""The last word of code 0's head, which no string has."""
_CODE = (1 << 32) - 1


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
def _short_slot(mark: Any, shift: Any) -> Any:
    return (mark * u64(0x9E3779B97F4A7C15) >> shift) * u64(2)


@helper
def _place(offsets: Array, picks: Array, picked: bool, at: int) -> tuple[Any, Any, Any]:
    row = u64(picks[u64(at)]) if picked else u64(at)
    return row, u64(offsets[row]), u64(offsets[row + u64(1)] - offsets[row])


@helper
def _short_and_known(
    offsets: Array, data: Array, picks: Array, picked: bool, at: int, stop: int, out: Array, shorts: Array, shift: Any
) -> int:
    """The usual case of few keywords, in a tight loop. Return the place of the first string that it does not find."""
    while at < stop:
        row, start, length = _place(offsets, picks, picked, at)
        if length >= u64(8) or start + u64(8) > u64(len(data)):
            break
        mark = _short_mark(word_at(data, start), length)
        slot = _short_slot(mark, shift)
        if shorts[slot] != mark:
            slot = (slot + u64(2)) & u64(len(shorts) - 1)
            if shorts[slot] != mark:
                break
        out[row] = shorts[slot + u64(1)]
        at += 1
    return at


@helper
def _read_heads(offsets: Array, data: Array, picks: Array, at: int, size: int, batch: Array) -> bool:
    """Fill `batch` with heads. Return whether any of them is a hash."""
    lengths = u64(0)
    for i in range(size):
        _, start, length = _place(offsets, picks, len(picks) > 0, at + i)
        read_ahead(data, start)
        write_head(batch, u64(4 * i), data, start, length)
        lengths |= length
    return lengths >= u64(CHUNK)


@helper
def _guess_codes(size: int, batch: Array, hashes: Array, codes: Array, slots: Array, shift: Any, heads: Array) -> None:
    """The code in whichever of a string's first four slots has its hash; else 0."""
    for i in range(size):
        hashes[i] = hash_head(batch, u64(4 * i))
    for i in range(size):
        prefetch(slots, hashes[i] >> shift)
    for i in range(size):
        nearest = nearest_of_four(slots, hashes[i] >> shift, hashes[i] << u64(32))
        codes[i] = code = nearest if nearest <= u64(_CODE) else u64(0)
        prefetch(heads, code * u64(4))


@helper
def _is_term(data: Array, start: Any, length: Any, code: Any, term_offsets: Array, term_data: Array) -> bool:
    """Of a string whose head is the code's."""
    if length < u64(CHUNK):
        return True
    other = u64(term_offsets[code - u64(1)])
    return u64(term_offsets[code]) - other == length and same_long(data, start, term_data, other, length)


@helper
def _enter(code: Any, slot: Any, hashed: Any, slots: Array, shorts: Array, shift: Any, heads: Array) -> None:
    slots[slot], length = hashed << u64(32) | code, heads[code * u64(4) + u64(3)] >> u64(56)
    if len(shorts) and length < u64(8):
        mark = _short_mark(heads[code * u64(4)], length)
        slot = _short_slot(mark, shift)
        while shorts[slot]:
            slot = (slot + u64(2)) & u64(len(shorts) - 1)
        shorts[slot], shorts[slot + u64(1)] = mark, code


@kernel
def number_strings(
    offsets: Array, data: Array, picks: Array, at: int, stop: int, out: Array, scratch: Array, slots: Array, bits: int,
    shorts: Array, heads: Array, term_offsets: Array, term_data: Array, count: int, most: int,
) -> tuple[int, int]:  # fmt: skip
    """Write the code of rows `picks[at:stop]`, or `at` up to `stop` with no picks, to `out[row]`.

    `slots` has `2**bits` entries and three of padding, and the `term_` arrays hold the `count` strings so far. It stops
    at a new string if there are `most` already, or no room for its bytes. Return where it stopped and the new count.
    """
    shift, last, picked = u64(64 - bits), u64((1 << bits) - 1), len(picks) > 0
    batch, hashes, codes, listed = scratch, scratch[4 * BATCH :], scratch[5 * BATCH :], scratch[6 * BATCH :]
    while at < stop:
        before = at
        if len(shorts) and picked:
            at = _short_and_known(offsets, data, picks, True, at, stop, out, shorts, shift)
        elif len(shorts):
            at = _short_and_known(offsets, data, picks, False, at, stop, out, shorts, shift)
        size = min(1 if at > before + 4 else BATCH, stop - at)
        hashed = size if _read_heads(offsets, data, picks, at, size, batch) else 0
        _guess_codes(size, batch, hashes, codes, slots, shift, heads)
        for i in range(hashed):
            prefetch(term_offsets, codes[i])
        for i in range(hashed):
            code = max(codes[i], u64(1))
            prefetch(term_data, term_offsets[code - u64(1)])
            prefetch(term_data, term_offsets[code] - 1)
        for i in range(hashed):
            _, start, length = _place(offsets, picks, picked, at + i)
            if codes[i] and not _is_term(data, start, length, codes[i], term_offsets, term_data):
                codes[i] = 0
        missed = u64(0)
        for i in range(size):
            out[u64(picks[u64(at + i)]) if picked else u64(at + i)] = codes[i]
            listed[missed] = i
            missed += u64(not same_chunk(batch, u64(4 * i), heads, codes[i] * u64(4)))
        for n in range(missed):
            i = int(np.int64(listed[n]))
            row, start, length = _place(offsets, picks, picked, at + i)
            slot = hashes[i] >> shift
            while slots[slot]:
                code = slots[slot] ^ hashes[i] << u64(32)
                if (
                    code <= u64(_CODE)
                    and same_chunk(batch, u64(4 * i), heads, code * u64(4))
                    and _is_term(data, start, length, code, term_offsets, term_data)
                ):
                    break
                slot = (slot + u64(1)) & last
            else:
                end = u64(term_offsets[count])
                if count == most or end + length > u64(len(term_data)):
                    return at + i, count
                for byte in range(length):
                    term_data[end + u64(byte)] = data[start + u64(byte)]
                count += 1
                code, term_offsets[count] = u64(count), end + length
                for word in range(4):
                    heads[u64(4 * count + word)] = batch[u64(4 * i + word)]
                _enter(code, slot, hashes[i], slots, shorts, shift, heads)
            out[row] = code
        at += size
    return stop, count


@kernel
def rehash_strings(heads: Array, count: int, slots: Array, bits: int, shorts: Array) -> None:
    """Enter every code in empty tables."""
    shift, last = u64(64 - bits), u64((1 << bits) - 1)
    for code in range(1, count + 1):
        prefetch(slots, hash_head(heads, u64(4 * min(code + 16, count))) >> shift)
        hashed = hash_head(heads, u64(4 * code))
        slot = hashed >> shift
        while slots[slot]:
            slot = (slot + u64(1)) & last
        _enter(u64(code), slot, hashed, slots, shorts, shift, heads)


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
