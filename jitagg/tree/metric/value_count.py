"""The `value_count` aggregation."""

from __future__ import annotations

from typing import Any

import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import add_entries, add_floats
from jitagg.segments.column import Extent
from jitagg.segments.docs import Docs
from jitagg.segments.types import ANY, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import VALUE, Accumulator, Metric
from jitagg.tree.slots import Slot
from jitagg.tree.sources import Source
from jitagg.tree.tally import Tally


@register("value_count")
class ValueCount(Metric):
    """How many values each bucket has, of any type."""

    accepts = ANY
    assumed = None
    state = {"count": Slot(np.int64)}

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [_Count(source, memory, binding)]

    def result(self, state: Any, type: FieldType) -> dict[str, Array]:
        return {VALUE: state.count}


class _Count(Accumulator):
    looks_up = True

    def __init__(self, source: Source, memory: Memory, binding: Binding) -> None:
        may_be_nan = np.dtype(source.dtype).kind == "f"
        self._tally = Tally(add_floats if may_be_nan else add_entries, memory, binding.bound)

    def add(self, block: Block, values: Values) -> None:
        self._tally.add(block, values.data if values.data.dtype.kind == "f" else np.empty(len(values), np.uint8))

    def look_up(self, owner: int, owner_count: int, extent: Extent, docs: Docs) -> bool:
        self._tally.reserve(owner_count)[owner, 1] += len(docs) * extent.complete
        return extent.complete

    def slots(self, size: int) -> dict[str, Array]:
        return {"count": self._tally.column(1, size).astype(np.int64)}
