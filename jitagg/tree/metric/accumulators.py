"""The sums and extremes that the built-in metrics are made of."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.extremes import heighten, lower, widen, widen_often
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import add_floats, add_narrow, add_wide
from jitagg.segments.column import Extent
from jitagg.segments.docs import Docs
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import Accumulator, SlotArrays
from jitagg.tree.rendering import is_unsigned
from jitagg.tree.slots import MAX, MIN, Slot
from jitagg.tree.sources import Source
from jitagg.tree.tally import Tally

SUM_SLOTS = {"count": Slot(np.int64), "low": Slot(None), "high": Slot(None)}
"""The sum is `high * 2**32 + low`, so that integers never overflow. Doubles use `low` alone."""
EXTREME_SLOTS = {"min": Slot(None, MIN), "max": Slot(None, MAX), "held": Slot(np.uint8, MAX)}
_FEW_VALUES = 64  # for each bucket; with fewer, its extremes change too often for a branch


class Sums(Accumulator):
    counts_entries = True

    def __init__(self, dtype: Any, memory: Memory, binding: Binding) -> None:
        dtype = np.dtype(dtype)
        self._adder = add_floats if dtype.kind == "f" else add_wide if dtype.itemsize == 8 else add_narrow
        self._tally = Tally(self._adder, memory, binding.bound)

    def add(self, block: Block, values: Values) -> None:
        self._tally.add(block, values.data)

    def entries(self, size: int) -> Array:
        values = self._tally.column(1, size)
        return (values + self._tally.column(3, size) if self._adder is add_floats else values).astype(np.int64)

    def slots(self, size: int) -> dict[str, Array]:
        low, count = self._tally.column(0, size), self._tally.column(1, size).astype(np.int64, copy=False)
        if self._adder is add_floats:
            return {"count": count, "low": low}
        high = (low >> 32) + self._tally.column(2, size) if self._adder is add_wide else low >> 32
        return {"count": count, "low": low & 0xFFFFFFFF, "high": high}


def total(state: Any) -> Array:
    """Each bucket's sum: doubles, or exact integers, which are Python's where `int64` is too small."""
    if state.low.dtype.kind == "f":
        return approximate_total(state)
    high, low = state.high + (state.low >> 32), state.low & 0xFFFFFFFF
    if len(high) and not -(2**31) <= high.min() <= high.max() < 2**31:
        high, low = high.astype(object), low.astype(object)
    return (high << 32) + low


def approximate_total(state: Any) -> Array:
    return state.low + state.high * 2.0**32 if hasattr(state, "high") else state.low


def as_figure(data: Array, type: FieldType, valid: Array | None = None) -> Values:
    """Numbers that read as the field's do, though they need not fit its dtype."""
    if not type.is_time:
        type = FieldType(type.kind, type.mapping * is_unsigned(type), dtype="int64" * (type.kind == "boolean"))
    return Values(type, data, None, valid)


def sum_figure(state: Any, type: FieldType) -> Values:
    sums = total(state)
    return as_figure(sums, type, np.ones(len(sums), bool) if sums.dtype.kind == "f" else None)  # NaN here is not null


def mean_figure(state: Any, type: FieldType) -> Values:
    return as_figure(approximate_total(state) / state.count, type)


class Extremes(Accumulator):
    """The slots `held`, and `min`, `max` or both."""

    looks_up = True

    def __init__(self, names: tuple[str, ...], source: Source, memory: Memory, binding: Binding) -> None:
        dtype = np.dtype(source.dtype if np.dtype(source.dtype).itemsize == 8 else np.int64)
        self._names, self._update = names, {("min",): lower, ("max",): heighten, ("min", "max"): widen}[names]
        if self._update is widen and (binding.bound.limit or 0) * _FEW_VALUES > binding.docs_per_slice:
            self._update = widen_often
        self._start = [dtype.type(EXTREME_SLOTS[names[0]].neutral(dtype))] if len(names) == 1 else []
        self._arrays = SlotArrays({name: EXTREME_SLOTS[name] for name in (*names, "held")}, memory, binding, dtype)

    def add(self, block: Block, values: Values) -> None:
        self._update(block.ords, values.data, *self._arrays.reserve(block.owner_count).values(), *self._start)

    def look_up(self, owner: int, owner_count: int, extent: Extent, docs: Docs) -> bool:
        arrays = self._arrays.reserve(owner_count)
        for name in self._names if extent.low <= extent.high else ():
            extreme = arrays[name].dtype.type(extent.low if name == "min" else extent.high)
            arrays[name][owner], arrays["held"][owner] = EXTREME_SLOTS[name].merge(arrays[name][owner], extreme), 1
        return True

    def slots(self, size: int) -> dict[str, Array]:
        return self._arrays.rows(size)


def extreme_figure(state: Any, name: str, type: FieldType) -> Values:
    data, held = getattr(state, name), state.held != 0
    if data.dtype.kind == "f":
        return as_figure(np.where(held, data, np.nan), type)
    return as_figure(data, type) if held.all() else as_figure(data * held, type, held)


def extreme_sort_values(values: Values, name: str) -> Values:
    """In an order, an empty minimum is infinity, and an empty maximum its negative."""
    data, present = values.data, values.present()
    return (
        values
        if present is None
        else Values(values.type, np.where(present, data, EXTREME_SLOTS[name].neutral(data.dtype)))
    )
