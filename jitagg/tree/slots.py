"""Fixed-size state per bucket, and how it merges."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.types import FieldType
from jitagg.segments.unify import common_dtype, common_type, in_ticks_of
from jitagg.tree.state import State

ADD, MIN, MAX = np.add, np.minimum, np.maximum

Move = Array | None
"""Where each owner of a state goes in the merged one; None if they all stay. Several may go to the same place."""

Combine = Callable[[SimpleNamespace, SimpleNamespace], Mapping[str, Array]]


@dataclass(frozen=True)
class Slot:
    """One array of state, with an entry of the given `shape` for each bucket.

    `merge` is `ADD`, `MIN`, `MAX` or another associative, commutative NumPy ufunc for which 0 is neutral. An entry
    starts at that neutral value. A `dtype` of None follows the field: its exact integers, ticks or doubles.
    """

    dtype: Any = np.float64
    merge: np.ufunc = ADD
    shape: tuple[int, ...] = ()

    def neutral(self, dtype: Any) -> Any:
        if self.merge is not MIN and self.merge is not MAX:
            return 0
        if np.dtype(dtype).kind == "f":
            return np.inf if self.merge is MIN else -np.inf
        return np.iinfo(dtype).max if self.merge is MIN else np.iinfo(dtype).min


def merge_slots(
    slots: Mapping[str, Slot], states: Sequence[State], moves: Sequence[Move], size: int, combine: Combine | None = None
) -> State:
    """A state with the given slots merged, each by its ufunc or else all together by `combine`.

    A slot that a state lacks is neutral there, and one that they all lack is left out.
    """
    merged = State(size, type=common_type(state.type for state in states))
    columns: dict[str, list[Array]] = {}
    for name, slot in slots.items():
        holders = [(state, move) for state, move in zip(states, moves, strict=True) if name in state.slots]
        if not holders:
            continue
        arrays = [state.slots[name] for state, _ in holders]
        if slot.dtype is None:
            arrays = _in_one_type(slot, arrays, [state.type for state, _ in holders], merged.type)
        if combine is None:
            merged.slots[name] = _reduced(slot, arrays, [move for _, move in holders], size)
        columns[name] = arrays
    if combine is not None:
        targets = np.concatenate([np.arange(size) if move is None else move for move in moves])
        merged.slots = _combined(
            slots, {name: np.concatenate(columns[name]) for name in columns}, targets, size, combine
        )
    return merged


def _reduced(slot: Slot, arrays: list[Array], moves: list[Move], size: int) -> Array:
    with np.errstate(invalid="ignore", over="ignore"):
        if all(move is None for move in moves):
            result = arrays[0]
            for array in arrays[1:]:
                result = slot.merge(result, array)
            return result
        result = _blank(slot, arrays[0], size)
        for array, move in zip(arrays, moves, strict=True):
            slot.merge.at(result, np.arange(size) if move is None else move, array.astype(result.dtype, copy=False))
    return result


def _blank(slot: Slot, like: Array, size: int) -> Array:
    dtype = slot.dtype or like.dtype
    return np.full((size, *like.shape[1:]), slot.neutral(dtype), dtype)


def _combined(
    slots: Mapping[str, Slot], columns: dict[str, Array], targets: Array, size: int, combine: Combine
) -> dict[str, Array]:
    """Combine the entries that share a target pairwise, in as many rounds as it takes to halve them to one."""
    order = targets.argsort(kind="stable")
    while len(follows := np.flatnonzero(targets[order][1:] == targets[order][:-1]) + 1):
        ranks = follows - targets[order].searchsorted(targets[order[follows]])
        seconds = follows[ranks % 2 == 1]
        pairs = order[seconds - 1], order[seconds]
        sides = [SimpleNamespace(**{name: column[rows] for name, column in columns.items()}) for rows in pairs]
        with np.errstate(all="ignore"):
            for name, column in combine(*sides).items():
                columns[name][pairs[0]] = column
        order = np.delete(order, seconds)
    result = {name: _blank(slots[name], column, size) for name, column in columns.items()}
    for name, column in columns.items():
        result[name][targets[order]] = column[order]
    return result


def _in_one_type(
    slot: Slot, arrays: list[Array], types: list[FieldType | None], target: FieldType | None
) -> list[Array]:
    if target is None or all(
        type == target and array.dtype == arrays[0].dtype for type, array in zip(types, arrays, strict=True)
    ):
        return arrays
    used = [array != slot.neutral(array.dtype) for array in arrays]
    entries = [
        in_ticks_of(array[where], type or target, target)
        for array, where, type in zip(arrays, used, types, strict=True)
    ]
    dtype = common_dtype([entry for entry, type in zip(entries, types, strict=True) if type is not None] or entries)
    converted = [np.full(array.shape, slot.neutral(dtype), dtype) for array in arrays]
    for array, where, entry in zip(converted, used, entries, strict=True):
        array[where] = entry
    return converted
