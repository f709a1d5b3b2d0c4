"""HyperLogLog++. A bucket keeps its distinct hashes in a small table while it has few, and then `2**p` registers.

A row of `heads` describes each bucket. The tables lie in one arena, and the registers in another.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.kernels.hashes import number_hash
from jitagg.kernels.intrinsics import count_ones, leading_zeros, place_among_eight, prefetch, trailing_zeros
from jitagg.kernels.jit import Array, helper, kernel, u64
from jitagg.kernels.scatter import AHEAD, CACHED_BYTES, eight, read_ahead

REGISTERS, START, SLOTS, COUNT = range(4)
"""The columns of `heads`: where the registers end, or 0; where the table starts, its length, and how full it is."""
TABLES_USED, REGISTERS_USED = range(2)
BATCH = 128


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
    registers[at] = max(registers[at], np.uint8(rank if hashed else u64(0)))  # hash 0 is no value


@helper
def _slot(tables: Array, start: int, slots: int, hashed: Any) -> Any:
    """Where a table has the hash, or would put it."""
    slot = np.int64(hashed & u64(slots - 1))
    while tables[start + slot] and tables[start + slot] != hashed:
        slot = (slot + 1) & (slots - 1)
    return start + slot


@helper
def _home(heads: Array, bucket: Any, hashed: Any) -> tuple[Any, Any]:
    """The first slot to try, and how many of the bucket's table lie from there on."""
    slots = u64(heads[bucket, SLOTS])
    slot = hashed & (max(slots, u64(1)) - u64(1))
    return u64(heads[bucket, START]) + slot, slots - slot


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
    if used[TABLES_USED] + larger + 8 > len(tables):
        return False
    for slot in range(start, start + slots):
        if tables[slot]:
            tables[_slot(tables, used[TABLES_USED], larger, tables[slot])] = tables[slot]
    heads[bucket, START], heads[bucket, SLOTS] = used[TABLES_USED], larger
    used[TABLES_USED] += larger
    return True


@helper
def _add_to_table(bucket: Any, hashed: Any, heads: Array, tables: Array, registers: Array, used: Array, p: int) -> bool:
    """False if an arena has no room."""
    while not heads[bucket, REGISTERS]:
        slots = heads[bucket, SLOTS]
        slot = _slot(tables, heads[bucket, START], slots, hashed) if slots else 0
        if slots and tables[slot]:
            return True
        if 4 * heads[bucket, COUNT] < 3 * slots:
            tables[slot] = hashed
            heads[bucket, COUNT] += 1
            return True
        if not _make_room(heads, bucket, tables, registers, used, p):
            return False
    _observe(registers, heads[bucket, REGISTERS], p, hashed)
    return True


@helper
def _raise(places: Array, count: int, registers: Array) -> None:
    """Each place is a register's number, above a rank in the low byte."""
    for i in range(count):
        prefetch(registers, places[i] >> u64(8))
    for i in range(0, count, 8):  # past a short batch lie zeros, or entries that were seen before
        eight_places = eight(places, u64(i))
        for lane in range(8):
            at, rank = eight_places[lane] >> u64(8), np.uint8(eight_places[lane])
            registers[at] = max(registers[at], rank)


@kernel
def raise_registers(ords: Array, hashes: Array, places: Array, registers: Array, p: int) -> None:
    """As `add_hashes`, where every ordinal has registers, in turn. `places` is `BATCH` zeros."""
    for start in range(0, len(hashes), BATCH):
        buckets, part = ords[start : start + BATCH], hashes[start : start + BATCH]
        for i in range(len(part)):
            at, rank = _register((u64(buckets[i]) + u64(1)) << u64(p), p, part[i])
            places[i] = at << u64(8) | rank if part[i] else u64(0)
        _raise(places, len(part), registers)


@kernel
def count_filled(registers: Array, counts: Array) -> None:
    """How many of each row's registers are not 0."""
    for row in range(len(counts)):
        ranks, count = registers[row], np.int32(0)
        for i in range(len(ranks)):
            count = np.int32(count + np.int32(ranks[i] != 0))
        counts[row] = count


@kernel
def add_hashes(
    ords: Array, hashes: Array, scratch: Array, heads: Array, tables: Array, registers: Array, used: Array, p: int
) -> int:
    """Add each hash to its bucket. Return how many were done: it stops when an arena is full.

    A batch at a time and with no branch, buckets with registers go first, and then hashes that their table has near
    their home. `scratch` is `3 * BATCH` zeros, and `tables` has eight spare entries.
    """
    places, waiting, is_new = scratch[:BATCH], scratch[BATCH:], scratch[2 * BATCH :]
    for start in range(0, len(hashes), BATCH):
        buckets, part, listed = ords[start : start + BATCH], hashes[start : start + BATCH], u64(0)
        for i in range(len(part) if used[REGISTERS_USED] else 0):
            end = heads[buckets[i], REGISTERS]
            at, rank = _register(end, p, part[i])
            places[i] = at << u64(8) | rank if (end != 0) & (part[i] != 0) else u64(0)
        _raise(places, len(part) if used[REGISTERS_USED] else 0, registers)
        for i in range(len(part)):
            waiting[listed] = i
            listed += u64((places[i] == 0) & (buckets[i] != 0) & (part[i] != 0))
        for n in range(listed):
            prefetch(tables, _home(heads, buckets[waiting[n]], part[waiting[n]])[0])
        count = u64(0)
        for n in range(listed):
            home, room = _home(heads, buckets[waiting[n]], part[waiting[n]])
            is_new[n] = place_among_eight(tables, home, part[waiting[n]]) >= min(room, u64(8))
        for n in range(listed):  # apart, as loads would wait for the addresses of these stores
            waiting[count] = waiting[n]
            count += is_new[n]
        for entry in waiting[:count]:
            if not _add_to_table(buckets[entry], part[entry], heads, tables, registers, used, p):
                return start + int(np.int64(entry))
    return len(hashes)


@kernel
def add_numbers_to_registers(values: Array, scale: int, places: Array, ranks: Array, registers: Array, p: int) -> None:
    """All the values go to one bucket's registers. They are hashed `BATCH` at a time, which vectorizes."""
    for start in range(0, len(values), BATCH):
        part = values[start : start + BATCH]
        for i in range(len(part)):
            hashed = number_hash(part[i], scale)
            places[i], rank = _register(1 << p, p, hashed)
            ranks[i] = rank if hashed else u64(0)
        for group in range(BATCH // 8):  # past a short batch lie zeros, or entries that were seen before
            read_ahead(part, 8 * group)
            at = eight(places, u64(8 * group))
            for lane in range(8):
                if ranks[u64(8 * group + lane)] > registers[at[lane]]:
                    registers[at[lane]] = ranks[u64(8 * group + lane)]


@kernel
def list_hashes(heads: Array, tables: Array, out: Array) -> None:
    """Write out each bucket's table in turn, without its free slots. `out` has one spare entry."""
    filled = 0
    for bucket in range(len(heads)):
        for slot in range(heads[bucket, START], heads[bucket, START] + heads[bucket, SLOTS]):
            out[filled] = tables[slot]
            filled += tables[slot] != 0


@kernel
def merge_registers(places: Array, incoming: Array, registers: Array) -> None:
    """Raise the row of registers at each of `places` to a row of `incoming`."""
    for row in range(len(places)):
        target, source = registers[places[row]], incoming[row]
        for i in range(len(source)):
            target[i] = max(target[i], source[i])


@kernel
def mark_terms(ords: Array, codes: Array, places: Array, bits: Array, bytes_per_bucket: int) -> None:
    """Set each term's bit in its bucket's row of `bits`. `places` is scratch, a multiple of 8 long, and all zeros."""
    step, is_far = len(places) - AHEAD, bits.nbytes > CACHED_BYTES
    for start in range(0, len(codes), step):
        buckets, terms = ords[start : start + step], codes[start : start + step]
        for i in range(len(terms)):
            places[i] = u64(buckets[i]) * u64(np.uint32(bytes_per_bucket)) * u64(8) + u64(terms[i])
        for i in range(0, len(terms), 8):  # past a short batch lie zeros, or places that were marked before
            if is_far:
                for place in eight(places, u64(i + AHEAD)):
                    prefetch(bits, place >> u64(3))
            for place in eight(places, u64(i)):
                bits[place >> u64(3)] |= u64(1) << (place & u64(7))


@kernel
def count_terms(words: Array, counts: Array) -> None:
    """How many bits each row has set."""
    for row in range(len(counts)):
        count = u64(0)
        for word in range(words.shape[1]):
            count += count_ones(words[row, word])
        counts[row] = count


@kernel
def pack_ranks(hashes: Array, p: int, out: Array) -> None:
    """Each hash's register, and its rank in the low byte."""
    for i in range(len(hashes)):
        at, rank = _register(1 << p, p, hashes[i])
        out[i] = at << u64(8) | rank


@kernel
def hash_terms(
    words: Array,
    term_hashes: Array,
    packed: Array,
    is_large: Array,
    codes: Array,
    hashes: Array,
    registers: Array,
    p: int,
) -> None:
    """Hash each row's terms: into the next registers if it `is_large`, and else onto the end of `hashes`.

    `codes` is scratch, with room for a row's terms and eight more.
    """
    filled, start = np.int64(0), 0
    for row in range(len(words)):
        count = u64(0)
        for position in range(words.shape[1]):
            word, at = words[row, position], count
            count += count_ones(word)
            while word:
                for lane in range(8):  # past the last bit it writes rubbish, which spares a branch for each
                    codes[at + u64(lane)] = u64(64 * position) + trailing_zeros(word)
                    word &= word - u64(1)
                at += u64(8)
        if not is_large[row]:
            for i in range(count):
                hashes[filled + i] = term_hashes[codes[i]]
            filled += np.int64(count)
            continue
        own, start = registers[start : start + (1 << p)], start + (1 << p)
        for i in range(count + u64(8)):
            codes[i] = packed[codes[i]] if i < count else np.uint32(0)
        for i in range(0, np.int64(count), 8):
            for entry in eight(codes, u64(i)):
                own[u64(entry) >> u64(8)] = max(own[u64(entry) >> u64(8)], np.uint8(entry))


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
