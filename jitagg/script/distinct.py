"""Run a function once for each distinct combination of its arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from jitagg.common.errors import ScriptError
from jitagg.kernels.jit import Array
from jitagg.script.value import PRIMITIVES, Value
from jitagg.segments.docs import take
from jitagg.segments.once import Once
from jitagg.segments.strings import encode_strings
from jitagg.segments.terms import Terms

T = TypeVar("T")
MAX_BYTES = 1 << 30
"""The most text that a script may hold in its tables, or make in one step."""
_MAX_COMBINATIONS = 4096
"""Up to here, tabulating all combinations of terms costs less than finding those of one batch."""
_TYPES = {pa.bool_(): "boolean", pa.uint16(): "char", pa.int32(): "int", pa.int64(): "long", pa.float64(): "double"}


class PassingTerms(Terms):
    """Terms that depend on a batch, so that nothing made from them is worth keeping."""


class Tables:
    """What one binding of a script has worked out from dictionaries and constants."""

    def __init__(self) -> None:
        self._once = Once()
        self._bytes = 0

    def get(self, key: tuple[Hashable, ...], build: Callable[[bool], T]) -> T:
        """`build` is told whether its result will be kept."""
        if any(isinstance(part, PassingTerms) for part in key):
            return build(False)
        return self._once.get(key, lambda: build(True))

    def check_room(self, size: int) -> None:
        if self._bytes + size > MAX_BYTES:
            raise ScriptError(f"the script makes more than {MAX_BYTES} bytes of text")

    def encode(self, strings: pa.Array | pa.ChunkedArray, kept: bool) -> tuple[Array, Terms]:
        self.check_room(strings.nbytes)
        codes, terms = encode_strings(strings)
        self._bytes += terms.array.nbytes * kept
        return codes, terms if kept else PassingTerms(terms.array)


def identity(value: Value) -> Hashable:
    """What stands for a string, or for a constant, in a table's key."""
    return value.detail if value.varies else value.key()


def as_arrow(value: Value) -> pa.Array:
    """An entry per row; one in all for a constant."""
    if value.type != "String":
        return pa.array(np.atleast_1d(value.data))
    return value.detail.decode(value.data) if value.varies else pa.array([value.data], pa.large_string())


def per_distinct(
    tables: Tables, name: str, function: Callable[..., pa.Array], *arguments: Value, variant: Hashable = None
) -> Value:
    """Apply a function of strings and numbers, which `name` and `variant` identify.

    It gets an Arrow array for the first argument and for any other that varies, and Python objects for the rest.
    Where it fails it returns null, which is an error only if some row has those arguments.
    """
    varying = [argument for argument in arguments if argument.varies]
    sizes = [len(argument.detail) for argument in varying if argument.type == "String"]

    def tabulate(samples: Sequence[Value], kept: bool) -> tuple[Value, Array | None]:
        count, sampled = len(samples[0].data) if samples else 1, iter(samples)
        columns = [as_arrow(next(sampled)) if each.varies else as_arrow(each)[0].as_py() for each in arguments]
        if not arguments[0].varies:
            tables.check_room(count * as_arrow(arguments[0]).nbytes)
            columns[0] = pa.repeat(as_arrow(arguments[0])[0], count)
        return _table(tables, function(*columns), kept)

    if len(sizes) == len(varying) and (len(sizes) < 2 or math.prod(sizes) <= _MAX_COMBINATIONS):
        key = (name, variant, *map(identity, arguments))
        table, failed = tables.get(key, lambda kept: tabulate(_all_combinations(varying, sizes), kept))
        entries = varying[0].data if varying else np.ones(1, np.uint8)
        for argument, size in zip(varying[1:], sizes[1:], strict=True):
            entries = (entries - np.uint32(1)) * np.uint32(size) + argument.data
    else:
        entries, rows = _distinct_rows(varying)
        table, failed = tabulate([argument.take(rows) for argument in varying], False)
    if failed is not None and (failures := take(failed, entries)).any():
        row = np.array([failures.argmax()], np.uint32)
        shown = ", ".join(repr(as_arrow(argument.take(row))[0].as_py())[:50] for argument in arguments)
        raise ScriptError(f"[{name}] fails on [{shown}]")
    if varying:
        return table.take(entries)
    return Value(table.type, table.detail.array[0].as_py() if table.type == "String" else table.data[1])


def _table(tables: Tables, results: pa.Array, kept: bool) -> tuple[Value, Array | None]:
    """The results from entry 1 on, and which entries failed."""
    results = pa.concat_arrays([pa.nulls(1, results.type), results])
    failed = results.is_null().to_numpy(zero_copy_only=False) if results.null_count > 1 else None
    if (type := _TYPES.get(results.type)) is None:
        return Value("String", *tables.encode(results, kept)), failed
    data = results.fill_null(False if type == "boolean" else 0).to_numpy(zero_copy_only=False)
    return Value(type, data.astype(PRIMITIVES[type], copy=False)), failed


def _all_combinations(strings: list[Value], sizes: list[int]) -> list[Value]:
    codes = np.indices(sizes, np.uint32).reshape(len(sizes), math.prod(sizes)) + 1
    return [Value("String", row, each.detail) for each, row in zip(strings, codes, strict=True)]


def _distinct_rows(values: list[Value]) -> tuple[Array, Array]:
    """Each row's combination, numbered from 1, and a row that has each."""
    numbers: Any = None
    for value in values:
        own, count = _numbered(value.data.view(f"u{value.data.itemsize}"))
        numbers, count = (own, count) if numbers is None else _numbered(numbers.astype(np.int64) * count + own)
    rows = np.empty(count, np.uint32)
    rows[numbers] = np.arange(len(numbers), dtype=np.uint32)
    return numbers.view(np.uint32) + np.uint32(1), rows


def _numbered(keys: Array) -> tuple[Array, int]:
    encoded = pa.array(keys).dictionary_encode()
    return encoded.indices.to_numpy(), len(encoded.dictionary)
