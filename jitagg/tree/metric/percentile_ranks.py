"""The `percentile_ranks` aggregation."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
import numpy as np

from jitagg.common.memory import Memory
from jitagg.kernels.jit import Array
from jitagg.segments.types import DOUBLE, LONG, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.bin_keyers import EdgeKeyer
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import Accumulator, Metric
from jitagg.tree.metric.percentiles import POINTS, AtPoints
from jitagg.tree.metric.quantile_base import MethodOptions
from jitagg.tree.ordinals import DenseOrdinals
from jitagg.tree.slots import Slot
from jitagg.tree.sources import Source
from jitagg.tree.tally import Counter


class PercentileRanksOptions(MethodOptions, kw_only=True):
    values: Annotated[tuple[Annotated[float, msgspec.Meta(ge=-1.7e308, le=1.7e308)], ...], POINTS]


@register("percentile_ranks", PercentileRanksOptions)
class PercentileRanks(AtPoints, Metric):
    """The percent of each bucket's values that lie at or below each of `values`. It is always exact."""

    def check(self) -> None:
        self.state = {"counts": Slot(np.int64, shape=(len(self.points) + 1,))}

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        edges = np.append(-np.inf, np.nextafter(self.points, np.inf))
        return [
            _Between(EdgeKeyer(source, edges, Values(LONG, np.arange(len(edges))), binding.reader), memory, binding)
        ]

    def result(self, state: Any, type: FieldType) -> dict[str, Array]:
        reached = state.counts.cumsum(axis=1).T
        return dict(zip(self.figure_names, reached[:-1] / reached[-1] * 100, strict=True))


class _Between(Accumulator):
    """Counts the values between each two points."""

    def __init__(self, keyer: EdgeKeyer, memory: Memory, binding: Binding) -> None:
        self._keyer, self._ordinals = keyer, DenseOrdinals(len(keyer.labels))
        self._counter = Counter(memory, binding.bound.times(len(keyer.labels)))

    def add(self, block: Block, values: Values) -> None:
        ordinals = self._ordinals.assign(block, self._keyer.keys(Values(DOUBLE, values.doubles())))
        self._counter.count(block.owned_by(ordinals, self._ordinals.count))

    def slots(self, size: int) -> dict[str, Array]:
        width = self._ordinals.width
        return {"counts": self._counter.column(0, size * width).reshape(size, width).astype(np.int64)}
