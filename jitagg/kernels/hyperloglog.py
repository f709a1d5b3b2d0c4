"""HyperLogLog++. A bucket keeps its distinct hashes in a small table while it has few, and then `2**p` registers.

A row of `heads` describes each bucket. The tables lie in one arena, and the registers in another.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.hashes import number_hash
from jitagg.kernels.intrinsics import count_ones, leading_zeros
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import scatter

REGISTERS, START, SLOTS, COUNT = range(4)
"""The columns of `heads`: where the registers end, or 0; where the table starts, its length, and how full it is."""
TABLES_USED, REGISTERS_USED = range(2)


@kernel
def hash_numbers(values: Array, scale: int, out: Array) -> None:
    """Each number's hash, and 0 for NaN."""
    for i in range(len(values)):
        out[i] = number_hash(values[i], scale)


@helper
def _register(end: Any, p: int, hashed: Any) -> tuple[Any, Any]:
    return u64(end) - u64(1 << p) + (hashed >> u64(64 - p)), leading_zeros(hashed << u64(p)) + u64(1)


@helper
def _observe(registers: Array, end: Any, p: int, hashed: Any) -> None:
    at, rank = _register(end, p, hashed)
    if rank > registers[at] and hashed:  # hash 0 is no value
        registers[at] = rank


@helper
def _slot(tables: Array, start: int, slots: int, hashed: Any) -> int:
    """Where a table has the hash, or would put it."""
    slot = np.int64(hashed & u64(slots - 1))
    while tables[start + slot] and tables[start + slot] != hashed:
        slot = (slot + 1) & (slots - 1)
    return start + slot


@helper
def _make_room(heads: Array, bucket: Any, tables: Array, registers: Array, used: Array, p: int) -> bool:
    """Move a full table to one four times the size, or to registers. False if the arena for that has no room."""
    start, slots = heads[bucket, START], heads[bucket, SLOTS]
    larger = min(max(4, 4 * slots), 1 << p - 2)
    if larger == slots:
        if used[REGISTERS_USED] + (1 << p) > len(registers):
            return False
        used[REGISTERS_USED] += 1 << p
        heads[bucket, REGISTERS], heads[bucket, SLOTS], heads[bucket, COUNT] = used[REGISTERS_USED], 0, 0
        for slot in range(start, start + slots):
            _observe(registers, used[REGISTERS_USED], p, tables[slot])
        return True
    if used[TABLES_USED] + larger > len(tables):
        return False
    for slot in range(start, start + slots):
        if tables[slot]:
            tables[_slot(tables, used[TABLES_USED], larger, tables[slot])] = tables[slot]
    heads[bucket, START], heads[bucket, SLOTS] = used[TABLES_USED], larger
    used[TABLES_USED] += larger
    return True


@kernel
def add_hashes(ords: Array, hashes: Array, heads: Array, tables: Array, registers: Array, used: Array, p: int) -> int:
    """Add each hash to its bucket. Return how many were done: it stops when an arena is full."""
    for i in range(len(hashes)):
        bucket, hashed = ords[i], hashes[i]
        while bucket and hashed:
            if heads[bucket, REGISTERS]:
                _observe(registers, heads[bucket, REGISTERS], p, hashed)
                break
            slots = heads[bucket, SLOTS]
            slot = _slot(tables, heads[bucket, START], slots, hashed) if slots else 0
            if slots and tables[slot]:
                break
            if 4 * heads[bucket, COUNT] < 3 * slots:
                tables[slot] = hashed
                heads[bucket, COUNT] += 1
                break
            if not _make_room(heads, bucket, tables, registers, used, p):
                return i
    return len(hashes)


@kernel
def add_numbers_to_registers(values: Array, scale: int, hashes: Array, registers: Array, end: int, p: int) -> None:
    """All the values go to one bucket's registers. They are hashed a cacheful at a time, which vectorizes."""
    for start in range(0, len(values), len(hashes)):
        part = values[start : start + len(hashes)]
        for i in range(len(part)):
            hashes[i] = number_hash(part[i], scale)
        for i in range(len(part)):
            _observe(registers, end, p, hashes[i])


@kernel
def list_hashes(heads: Array, tables: Array, out: Array) -> None:
    """Write out each bucket's table in turn, without its free slots. `out` has one spare entry."""
    filled = 0
    for bucket in range(len(heads)):
        for slot in range(heads[bucket, START], heads[bucket, START] + heads[bucket, SLOTS]):
            out[filled] = tables[slot]
            filled += tables[slot] != 0


@kernel
def merge_registers(ends: Array, incoming: Array, registers: Array) -> None:
    """Raise the registers that stop at each of `ends` to a row of `incoming`."""
    for row in range(len(ends)):
        target, source = registers[ends[row] - incoming.shape[1] : ends[row]], incoming[row]
        for i in range(len(source)):
            target[i] = max(target[i], source[i])


@scatter
def mark_term(bucket: int, code: Any, words: Array, words_per_bucket: int) -> None:
    """Set a term's bit in its bucket's row of bits."""
    words[u64(bucket) * u64(words_per_bucket) + (u64(code) >> u64(6))] |= u64(1) << (u64(code) & u64(63))


@kernel
def count_terms(words: Array, counts: Array) -> None:
    """How many bits each row has set."""
    for row in range(len(counts)):
        count = u64(0)
        for word in range(words.shape[1]):
            count += count_ones(words[row, word])
        counts[row] = count


@kernel
def hash_terms(words: Array, term_hashes: Array, is_large: Array, hashes: Array, registers: Array, p: int) -> None:
    """Hash each row's terms: into the next registers if it `is_large`, and else onto the end of `hashes`."""
    filled = end = 0
    for row in range(len(words)):
        end += is_large[row] << p
        for position in range(words.shape[1]):
            word = words[row, position]
            while word:
                lowest = word & (~word + u64(1))
                hashed, word = term_hashes[u64(64 * position) + count_ones(lowest - u64(1))], word ^ lowest
                if is_large[row]:
                    at, rank = _register(end, p, hashed)
                    registers[at] = max(u64(registers[at]), rank)  # no branch: early on, it would be a coin toss
                else:
                    hashes[filled] = hashed
                    filled += 1


@kernel
def estimate(registers: Array, out: Array) -> None:
    """Each row's cardinality, by Ertl's improved estimator (arXiv:1702.01284), which needs no tables of bias."""
    m = registers.shape[1]
    for row in range(len(out)):
        ranks, empty, scaled = registers[row], 0, u64(0)
        for i in range(m):
            empty += ranks[i] == 0
            scaled += u64(1 << 44) >> u64(min(ranks[i], 45))
        power = sigma = empty / m
        for step in range(64):
            power *= power
            sigma += power * 2.0**step
        out[row] = round(0.7213 / (1 + 1.079 / m) * m * m / (scaled / 2.0**44 - empty + m * sigma))
