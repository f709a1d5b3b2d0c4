"""The per-slice half of an aggregation."""

from __future__ import annotations

from collections.abc import Callable

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.tree.block import Block
from jitagg.tree.state import State


class Collector:
    """Holds one node's state for all its owning buckets, on one thread."""

    engine = "scan"
    """How it works, for the profile."""
    shortcuts: frozenset[str] = frozenset()
    """The ways in which it avoided visiting documents."""
    counts_documents = False
    """Whether `documents` works, which spares the parent a pass of its own."""
    sees_every_segment = False
    """Whether it must be called even where the query matches nothing."""

    def collect(self, block: Block) -> None:
        raise NotImplementedError

    def partial(self, size: int) -> State:
        """The state of ordinals 1 to `size`, as rows 0 to `size - 1`. It is called once, after the last block."""
        raise NotImplementedError

    def documents(self, size: int) -> Array:
        """How many documents it was handed for each of those rows."""
        raise NotImplementedError


Factory = Callable[[Memory], Collector]
"""Makes a slice's collector, which allocates through the memory that it is given."""
