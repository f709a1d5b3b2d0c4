"""The collector of multi-bucket aggregations: keys in, bucket ordinals down."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Runs
from jitagg.tree.collector import Collector
from jitagg.tree.contents import Contents
from jitagg.tree.keyers import Keyer
from jitagg.tree.ordinals import DenseOrdinals, HashedOrdinals
from jitagg.tree.state import BUCKETS, DOC_COUNT, Grid, Rows, State


class BucketCollector(Collector):
    """Each keyer refines the ordinals of the one before, so a key of several parts needs nothing more."""

    def __init__(
        self,
        keyers: list[Keyer],
        dense: list[bool],
        contents: Contents,
        memory: Memory,
        shared: dict[str, Rows],
        guard: Callable[[int], None] | None = None,
    ) -> None:
        """`guard` is told how many buckets have been found so far, where that is known."""
        self._keyers, self._contents, self._shared = keyers, contents, shared
        self._levels = [
            DenseOrdinals(len(keyer.labels or ())) if is_dense else HashedOrdinals(memory)
            for keyer, is_dense in zip(keyers, dense, strict=True)
        ]
        self._guard = None if dense[-1] else guard
        self._is_grid = dense == [True]
        self.engine = " > ".join(
            f"{keyer.engine}/{'dense' if is_dense else 'hashed'}" for keyer, is_dense in zip(keyers, dense, strict=True)
        )

    def collect(self, block: Block) -> None:
        counted = self._is_grid and block.sole_owner == 1 and self._look_up_counts(block)
        if not counted or self._contents.has_children:
            for keyed in self._assign(block, 0):
                if self._guard is not None:
                    self._guard(keyed.owner_count)
                self._contents.collect(keyed, count=not counted)

    def _look_up_counts(self, block: Block) -> bool:
        counter = self._contents.counter
        frequencies = None if counter is None else self._keyers[0].frequencies(block.docs)
        if counter is None or frequencies is None:
            return False
        counter.reserve(len(frequencies) - 1)[: len(frequencies), 0] += frequencies
        self.shortcuts |= {"term_frequencies"}
        return True

    def _assign(self, block: Block, depth: int) -> Iterator[Block]:
        level = self._levels[depth]
        for part, keys in self._keyers[depth].assign(block):
            if isinstance(keys, Runs):
                self.shortcuts |= {"runs"}
            keyed = part.owned_by(level.assign(part, keys), level.count)
            yield from self._assign(keyed, depth + 1) if depth + 1 < len(self._levels) else [keyed]

    def partial(self, size: int) -> State:
        count = size
        for level in self._levels:
            count = count * level.width if isinstance(level, DenseOrdinals) else level.count
        rows = self._rows(self._contents.partial(count))
        return State(size, tables={BUCKETS: rows}, shared=self._shared, type=self._keyers[0].type)

    def _rows(self, contents: State) -> Rows:
        if all(isinstance(level, DenseOrdinals) for level in self._levels):
            return Grid([keyer.labels for keyer in self._keyers if keyer.labels is not None], contents)
        places: Array | slice = slice(contents.size)
        if isinstance(self._levels[-1], DenseOrdinals):
            places = contents.slots[DOC_COUNT].nonzero()[0]
            contents = contents.take(places)
        keys: list[Values] = []
        for keyer, level in zip(reversed(self._keyers), reversed(self._levels), strict=True):
            places, level_keys = level.pairs(places)  # type: ignore[arg-type]
            keys.insert(0, keyer.label(level_keys))
        assert not isinstance(places, slice)
        return Rows(places, keys, contents)
