"""Hash, copy and compare strings `CHUNK` bytes at a time, so that short ones need no branch on their length."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from jitagg.kernels.intrinsics import address_of, folded_product, llvm_call, vector_of
from jitagg.kernels.jit import Array, helper, u64

CHUNK = 32
_BYTE, _INT32, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES, _WORDS = ir.VectorType(_BYTE, CHUNK), ir.VectorType(_WORD, CHUNK // 8)
_KEYS = 0x1FB21C651E98DF25, 0x4CD6944C5CC20B6D, 0x56E8FEB86659FD93, 0x7C12C5B19D3259E9


def _chunk(context: Any, builder: Any, kind: Any, array: Any, start: Any, length: Any) -> Any:
    """The first `length` bytes from `start` on, and zeros after them. It reads nothing past the array's end."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(start, length), builder.add(array.nitems, _WORD(1)))
    length = builder.select(builder.icmp_unsigned("<", length, _WORD(CHUNK)), length, _WORD(CHUNK))
    lengths = vector_of(builder, [builder.trunc(length, _BYTE)] * CHUNK)
    inside = builder.icmp_signed("<", _BYTES(list(range(CHUNK))), lengths)
    address = builder.bitcast(builder.gep(array.data, [start]), _BYTES.as_pointer())
    chunk = cgutils.alloca_once(builder, _BYTES)
    fits = builder.icmp_unsigned("<=", builder.add(start, _WORD(CHUNK)), array.nitems)
    with builder.if_else(fits, likely=True) as (whole, near_the_end):
        with whole:
            builder.store(builder.load(address, align=1), chunk)
        with near_the_end:  # slow on most processors
            masked = llvm_call(
                builder, f"llvm.masked.load.v{CHUNK}i8.p0", _BYTES, address, _INT32(1), inside, _BYTES(None)
            )
            builder.store(masked, chunk)
    return builder.bitcast(builder.select(inside, builder.load(chunk), _BYTES(None)), _WORDS)


def _products(builder: Any, words: Any) -> Any:
    keyed = builder.xor(words, _WORDS(list(_KEYS)))
    return builder.mul(builder.and_(keyed, _WORDS(2**32 - 1)), builder.lshr(keyed, _WORDS(32)))


@intrinsic
def _hash_chunk(typing: Any, array: Any, start: Any, length: Any) -> Any:
    """The chunk's first word, and a sum that depends on all its bytes, though its bits are not mixed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = _chunk(context, builder, array, *arguments)
        terms = builder.add(_products(builder, words), words)
        total = llvm_call(builder, f"llvm.vector.reduce.add.v{CHUNK // 8}i64", _WORD, terms)
        return context.make_tuple(builder, signature.return_type, [builder.extract_element(words, _INT32(0)), total])

    return types.UniTuple(types.uint64, 2)(array, types.uint64, types.uint64), generate


def _folded(context: Any, builder: Any, kind: Any, array: Any, start: Any, length: Any) -> Any:
    """A hash as wide as a chunk, of a string of at least that length. Its last chunk overlaps the one before."""
    state = cgutils.alloca_once_value(builder, vector_of(builder, [length] * 4))

    def fold(offset: Any) -> None:
        place = types.void(kind, types.uint64), [array, builder.add(start, offset)]
        words = builder.load(address_of(context, builder, *place, _WORDS, CHUNK), align=1)
        words = builder.add(words, builder.load(state))
        turned = builder.or_(builder.shl(words, _WORDS(32)), builder.lshr(words, _WORDS(32)))
        builder.store(builder.add(_products(builder, words), turned), state)

    last = builder.sub(length, _WORD(CHUNK))
    with cgutils.for_range_slice(builder, _WORD(0), last, _WORD(CHUNK)) as (offset, _):
        fold(offset)
    fold(last)
    return builder.load(state)


@intrinsic
def write_head(typing: Any, target: Any, at: Any, data: Any, start: Any, length: Any) -> Any:
    """Four words from `target[at]` on: a string and zeros, or a long one's hash, ending in `min(length, CHUNK)`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, length = address_of(context, builder, signature, arguments, _BYTES, 4), arguments[4]
        with builder.if_else(builder.icmp_unsigned("<", length, _WORD(CHUNK))) as branches:
            for branch, read, end in zip(branches, (_chunk, _folded), (length, _WORD(CHUNK)), strict=True):
                with branch:
                    head = builder.bitcast(read(context, builder, data, *arguments[2:]), _BYTES)
                    head = builder.insert_element(head, builder.trunc(end, _BYTE), _INT32(CHUNK - 1))
                    builder.store(head, address, align=1)

    return types.void(target, types.uint64, data, types.uint64, types.uint64), generate


@intrinsic
def same_chunk(typing: Any, left: Any, left_at: Any, right: Any, right_at: Any) -> Any:
    """Whether `CHUNK` bytes are equal, in two arrays of one dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, span = ir.IntType(8 * CHUNK), 8 * CHUNK // left.dtype.bitwidth
        sides = (signature, arguments), (types.void(right, types.uint64), arguments[2:])
        one, other = (builder.load(address_of(context, builder, *side, whole, span), align=1) for side in sides)
        return builder.icmp_unsigned("==", one, other)

    return types.boolean(left, types.uint64, right, types.uint64), generate


@intrinsic
def nearest_of_four(typing: Any, words: Any, at: Any, wanted: Any) -> Any:
    """The least of `words[at : at + 4] ^ wanted`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        four = builder.load(address_of(context, builder, signature, arguments, _WORDS, 4), align=1)
        differences = builder.xor(four, vector_of(builder, [arguments[2]] * 4))
        return llvm_call(builder, "llvm.vector.reduce.umin.v4i64", _WORD, differences)

    return types.uint64(words, types.uint64, types.uint64), generate


@helper
def hash_head(words: Array, at: Any) -> Any:
    """Of four words. It is written in scalars, so that a loop over many heads vectorizes across them."""
    total = u64(0)
    for lane in range(4):
        word = words[at + u64(lane)]
        keyed = word ^ u64(_KEYS[lane])
        total += (keyed & u64(2**32 - 1)) * (keyed >> u64(32)) + word
    return (total ^ total >> u64(32)) * u64(0x9E3779B97F4A7C15)


@helper
def hash_bytes(data: Array, start: Any, length: Any) -> tuple[Any, Any]:
    """As `_hash_chunk`, for a string of any length. Stored sketches depend on its exact values."""
    (word, state), at = _hash_chunk(data, start, length), u64(CHUNK)
    while at < length:
        state = folded_product(state, u64(_KEYS[2])) + _hash_chunk(data, start + at, length - at)[1]
        at += u64(CHUNK)
    return word, state


@helper
def same_long(left: Array, left_start: Any, right: Array, right_start: Any, length: Any) -> bool:
    """Whether two strings of one length, which is at least `CHUNK`, are equal."""
    at, last = u64(0), length - u64(CHUNK)
    while at < last:
        if not same_chunk(left, left_start + at, right, right_start + at):
            return False
        at += u64(CHUNK)
    return same_chunk(left, left_start + last, right, right_start + last)
