"""Blocks that wait, unread, until a search knows which buckets it will show. They never leave the process."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.tree.block import Block
from jitagg.tree.slots import Move
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, places_of

HELD = "held"
_SAMPLED_BLOCKS, _SAMPLED_DOCS = 4, 512


@dataclass(frozen=True, eq=False)
class Stack:
    """One slice's blocks. `ordinals[n]` is what their ordinal `n` has become since; 0 if its bucket was dropped."""

    source: Source
    blocks: list[Block]
    ordinals: Array

    def renumbered(self, ordinals: Array) -> Stack:
        return Stack(self.source, self.blocks, ordinals[self.ordinals])


class Piece(NamedTuple):
    stack: Stack
    block: Block

    def read(self, positions: Array | None = None) -> Iterator[tuple[Array, Array]]:
        """The ordinals as they were collected, and the values as doubles. Nothing that is read stays behind."""
        fresh = self.block.copy().at(positions)
        return ((part.ords, values.doubles()) for part, values in self.stack.source.read(fresh))


class Held(Rows):
    """A table only in that it follows its owners through merges and selections."""

    def __init__(self, stacks: list[Stack]) -> None:
        self.stacks = stacks

    @classmethod
    def joined(cls, tables: Sequence[tuple[Held, Move]]) -> Held:
        stacks = []
        for table, move in tables:
            ordinals = None if move is None else np.append(0, move + 1).astype(np.uint32)
            stacks += [stack if ordinals is None else stack.renumbered(ordinals) for stack in table.stacks]
        return cls(stacks)

    def of_owners(self, owners: Array, size: int) -> Rows:
        return Held.joined([(self, places_of(owners, size))])  # a move to -1 gives ordinal 0

    @property
    def nbytes(self) -> int:
        return sum(stack.ordinals.nbytes + sum(block.nbytes for block in stack.blocks) for stack in self.stacks)

    def pieces(self) -> list[Piece]:
        return [Piece(stack, block) for stack in self.stacks for block in stack.blocks]


def sample(pieces: list[Piece]) -> Array:
    """A few values from all over, in order, whoever owns them."""
    parts = [np.empty(0)]
    for place in np.unique(np.linspace(0, len(pieces) - 1, _SAMPLED_BLOCKS).astype(int)).tolist():
        count = len(pieces[place].block)
        positions = np.arange(0, count, -(-count // _SAMPLED_DOCS), dtype=np.uint32)
        parts += [values[:: -(-len(values) // _SAMPLED_DOCS)] for _, values in pieces[place].read(positions)]
    values = np.concatenate(parts)
    return np.sort(values[np.isfinite(values)])
