"""Machine operations that Numba does not expose. LLVM lowers each one for any processor."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INT32 = ir.IntType(32)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any, span: int = 1) -> Any:
    """A pointer to `span` items from `array[index]` on, where those are the first two arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if span and context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(index, index.type(span - 1)), array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), pointee.as_pointer())


def vector_of(builder: Any, members: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(members[0].type, len(members)), None)
    for position, member in enumerate(members):
        vector = builder.insert_element(vector, member, _INT32(position))
    return vector


def llvm_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _opaque(builder: Any, vector: Any) -> Any:
    """The same vector, behind a fence that costs no instruction and keeps LLVM from taking it apart."""
    bits = vector.type.element.width
    floats = ir.VectorType(ir.DoubleType() if bits == 64 else ir.FloatType(), vector.type.count)
    name = f"llvm.arithmetic.fence.v{vector.type.count}f{bits}"
    return builder.bitcast(llvm_call(builder, name, floats, builder.bitcast(vector, floats)), vector.type)


@intrinsic
def add_at(typing: Any, array: Any, index: Any, addends: Any) -> Any:
    """`array[index : index + len(addends)] += addends` in one instruction, for a tuple of the array's dtype."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        members = cgutils.unpack_tuple(builder, arguments[2])
        cast = [context.cast(builder, member, kind, array.dtype) for member, kind in zip(members, addends, strict=True)]
        vector = vector_of(builder, cast) if len(cast) > 1 else cast[0]
        address = address_of(context, builder, signature, arguments, vector.type, len(cast))
        add = builder.fadd if isinstance(array.dtype, types.Float) else builder.add
        builder.store(add(builder.load(address, align=1), vector), address, align=1)

    return types.void(array, index, addends), generate


@intrinsic
def word_at(typing: Any, array: Any, index: Any) -> Any:
    """The eight bytes from `array[index]` on, as a little-endian `uint64`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address_of(context, builder, signature, arguments, ir.IntType(64), 8), align=1)

    return types.uint64(array, index), generate


@intrinsic
def copy_eight(typing: Any, target: Any, at: Any, source: Any, start: Any, shift: Any) -> Any:
    """`target[at : at + 8] = source[start : start + 8] + shift` in one instruction, for arrays of `uint32`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.VectorType(_INT32, 8)
        origin = address_of(context, builder, types.void(source, start), arguments[2:], kind, 8)
        shifts = vector_of(builder, [context.cast(builder, arguments[4], shift, types.uint32)] * 8)
        shifted = builder.add(builder.load(origin, align=1), shifts)
        builder.store(shifted, address_of(context, builder, signature, arguments, kind, 8), align=1)

    return types.void(target, at, source, start, shift), generate


@intrinsic
def count_up(typing: Any, target: Any, at: Any, first: Any, step: Any) -> Any:
    """`target[at : at + 8] = first + step * arange(8)` in one store, for an array of `uint32`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind, scalars = ir.VectorType(_INT32, 8), zip(arguments[2:], (first, step), strict=True)
        firsts, steps = (vector_of(builder, [context.cast(builder, *scalar, types.uint32)] * 8) for scalar in scalars)
        numbers = builder.add(firsts, builder.mul(steps, kind(list(range(8)))))
        builder.store(numbers, address_of(context, builder, signature, arguments, kind, 8), align=1)

    return types.void(target, at, first, step), generate


@intrinsic
def shuffle_eight(typing: Any, target: Any, at: Any, source: Any, start: Any, order: Any, first: Any) -> Any:
    """`target[at : at + 8] = source[start : start + 8][order[first : first + 8]]` for integers; `order` is `uint32`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind, lanes = (ir.VectorType(ir.IntType(bits), 8) for bits in (source.dtype.bitwidth, 32))
        wide = lanes if source.dtype.bitwidth < 32 else kind  # processors shuffle eight lanes of 32 or 64 bits
        items = builder.load(address_of(context, builder, types.void(source, start), arguments[2:], kind, 8), align=1)
        places = builder.load(address_of(context, builder, types.void(order, first), arguments[4:], lanes, 8), align=1)
        items, places = _opaque(builder, builder.zext(items, wide)), _opaque(builder, places)
        picked = [builder.extract_element(items, builder.extract_element(places, _INT32(n))) for n in range(8)]
        shuffled = builder.trunc(_opaque(builder, vector_of(builder, picked)), kind)
        builder.store(shuffled, address_of(context, builder, signature, arguments, kind, 8), align=1)

    return types.void(target, at, source, start, order, first), generate


@intrinsic
def place_among_eight(typing: Any, words: Any, at: Any, wanted: Any) -> Any:
    """Which of `words[at : at + 8]` is the first that is `wanted`; 8 if none is."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(64), 8)
        window = builder.load(address_of(context, builder, signature, arguments, kind, 8), align=1)
        hits = builder.icmp_unsigned("==", window, vector_of(builder, [arguments[2]] * 8))
        first = builder.cttz(builder.bitcast(hits, ir.IntType(8)), cgutils.false_bit)
        return builder.zext(first, ir.IntType(64))

    return types.uint64(words, types.uint64, types.uint64), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading the item at a flat `index`. An index out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, ir.IntType(8), span=0)
        llvm_call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT32(0), _INT32(3), _INT32(1))

    return types.void(array, index), generate


@intrinsic
def folded_product(typing: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, xored: every bit of it depends on every bit of both words."""

    def generate(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(words[0], wide), builder.zext(words[1], wide))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), words[0].type)

    return types.uint64(types.uint64, types.uint64), generate


@intrinsic
def polynomial(typing: Any, x: Any, terms: Any) -> Any:
    """By Horner's rule, from a tuple with the highest power first. Unlike a loop over it, this vectorizes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, *rest = cgutils.unpack_tuple(builder, arguments[1])
        for term in rest:
            total = llvm_call(builder, "llvm.fmuladd.f64", total.type, total, arguments[0], term)
        return total

    return types.float64(types.float64, terms), generate


def _on_bits(operation: Any) -> Any:
    @intrinsic
    def call(typing: Any, word: Any) -> Any:
        return types.uint64(types.uint64), lambda context, builder, signature, words: operation(builder, words[0])

    return call


count_ones = _on_bits(lambda builder, word: builder.ctpop(word))
leading_zeros = _on_bits(lambda builder, word: builder.ctlz(word, cgutils.false_bit))
trailing_zeros = _on_bits(lambda builder, word: builder.cttz(word, cgutils.false_bit))
swap_bytes = _on_bits(lambda builder, word: builder.bswap(word))
