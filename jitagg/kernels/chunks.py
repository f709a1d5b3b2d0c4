"""Hash and compare strings `CHUNK` bytes at a time, so that short ones need no branch on their length."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from jitagg.kernels.intrinsics import folded_product, llvm_call, vector_of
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


@intrinsic
def _hash_chunk(typing: Any, array: Any, start: Any, length: Any) -> Any:
    """The chunk's first word, and a sum that depends on all its bytes, though its bits are not mixed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = _chunk(context, builder, array, *arguments)
        keyed = builder.xor(words, _WORDS(list(_KEYS)))
        products = builder.mul(builder.and_(keyed, _WORDS(2**32 - 1)), builder.lshr(keyed, _WORDS(32)))
        total = llvm_call(builder, f"llvm.vector.reduce.add.v{CHUNK // 8}i64", _WORD, builder.add(products, words))
        return context.make_tuple(builder, signature.return_type, [builder.extract_element(words, _INT32(0)), total])

    return types.UniTuple(types.uint64, 2)(array, types.uint64, types.uint64), generate


@intrinsic
def _same_chunk(typing: Any, left: Any, left_start: Any, right: Any, right_start: Any, length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = _chunk(context, builder, left, arguments[0], arguments[1], arguments[4])
        other = _chunk(context, builder, right, *arguments[2:5])
        whole = ir.IntType(8 * CHUNK)
        return builder.icmp_unsigned("==", builder.bitcast(one, whole), builder.bitcast(other, whole))

    return types.boolean(left, types.uint64, right, types.uint64, types.uint64), generate


@helper
def hash_bytes(data: Array, start: Any, length: Any) -> tuple[Any, Any]:
    """As `_hash_chunk`, for a string of any length. Stored sketches depend on its exact values."""
    (word, state), at = _hash_chunk(data, start, length), u64(CHUNK)
    while at < length:
        state = folded_product(state, u64(_KEYS[2])) + _hash_chunk(data, start + at, length - at)[1]
        at += u64(CHUNK)
    return word, state


@helper
def same_bytes(left: Array, left_start: Any, right: Array, right_start: Any, length: Any) -> bool:
    at = u64(0)
    while _same_chunk(left, left_start + at, right, right_start + at, length - at):
        at += u64(CHUNK)
        if at >= length:
            return True
    return False
