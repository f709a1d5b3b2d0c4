"""What the aggregations of geo points share."""

from __future__ import annotations

from typing import Any, ClassVar

from jitagg.common.memory import Memory
from jitagg.segments.reader import Reader
from jitagg.segments.types import FieldType, Kind
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import Accumulator, Metric, SlotArrays
from jitagg.tree.sources import Source
from jitagg.tree.values_options import ValuesOptions, resolve

_POINTS: frozenset[Kind] = frozenset({"geo_point"})


def point_source(options: ValuesOptions, reader: Reader) -> Source:
    return resolve(options, reader, _POINTS, FieldType("geo_point"))


class PointMetric(Metric):
    """A metric whose `update` kernel takes ordinals, points and its slots."""

    update: ClassVar[Any]

    def source(self, binding: Binding) -> Source:
        return point_source(self.options, binding.reader)

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [_Points(self.update, SlotArrays(self.state, memory, binding))]


class _Points(Accumulator):
    def __init__(self, update: Any, arrays: SlotArrays) -> None:
        self._update, self._arrays = update, arrays

    def add(self, block: Block, values: Values) -> None:
        self._update(block.ords, values.data, *self._arrays.reserve(block.owner_count).values())

    def slots(self, size: int) -> dict[str, Any]:
        return self._arrays.rows(size)
