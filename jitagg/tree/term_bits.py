"""Distinct keywords as a bit for each bucket and term. They become sketches only where they must."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.hyperloglog import mark_terms
from jitagg.kernels.jit import Array
from jitagg.kernels.scatter import AHEAD
from jitagg.segments.terms import Terms
from jitagg.segments.types import KEYWORD
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.hyperloglog import sketches_of_bits
from jitagg.tree.slots import Move
from jitagg.tree.state import Rows, State

_BITS = "bits"
_BATCH = 2048


class TermBits:
    """`alone` says that the state will meet no other shard's, and stay in this process."""

    def __init__(self, p: int, memory: Memory, owner_count: int, terms: Terms, *, alone: bool) -> None:
        self._p, self._memory, self._terms, self._alone = p, memory, terms, alone
        self._words = memory.full((owner_count + 1, len(terms) // 64 + 1), np.uint64)

    def add(self, block: Block, values: Values) -> None:
        self._words = words = self._memory.grown(self._words, block.owner_count + 1)
        places = np.zeros(_BATCH + AHEAD, np.uint64)
        mark_terms(block.ords, values.data, places, words.ravel().view(np.uint8), words.strides[0])

    def state(self, size: int) -> State:
        terms = Rows(np.zeros(0, np.int64), [Values(KEYWORD, np.zeros(0, np.uint8), self._terms)], State(0))
        state = State(size, {_BITS: self._memory.grown(self._words, size + 1)[1 : size + 1]}, shared={_BITS: terms})
        return state if self._alone else as_sketches(state, self._p, self._memory)


def bits_of(state: State) -> tuple[Array, Terms] | None:
    terms = state.shared[_BITS].keys[0].terms if _BITS in state.shared else None
    return None if terms is None else (state.slots[_BITS], terms)


def as_sketches(state: State, p: int, memory: Memory) -> State:
    return state if (bits := bits_of(state)) is None else sketches_of_bits(*bits, p, memory)


def united(states: Sequence[State], moves: Sequence[Move]) -> State | None:
    """The merge, if all are bits of the same terms for the same buckets."""
    parts = [bits for state in states if (bits := bits_of(state))]
    if len(parts) < len(states) or any(move is not None for move in moves) or len({terms for _, terms in parts}) > 1:
        return None
    words = functools.reduce(np.bitwise_or, (words for words, _ in parts))
    return State(len(words), {_BITS: words}, shared=states[0].shared)
