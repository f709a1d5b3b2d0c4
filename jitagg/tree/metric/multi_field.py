"""Metrics that read several numbers of each document together."""

from __future__ import annotations

from collections.abc import Sequence

from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import Declared, Metric
from jitagg.tree.sources import Mode, Source
from jitagg.tree.state import State
from jitagg.tree.values_options import ValuesOptions, all_fields, resolve

_TABLE_ITEMS = 1 << 17  # doubles handed over at once: a megabyte, however many the inputs


class MultiFieldMetric(Metric):
    """`collect` gets `values[input, document]`, for the documents that have a value for every one of `inputs`."""

    inputs: Sequence[ValuesOptions]
    mode: Mode = "only"
    """How a document's several values become one. `only` refuses such a document."""

    def fields(self) -> set[str] | None:
        return all_fields(*(options.fields() for options in self.inputs))

    def bind(self, binding: Binding) -> Factory:
        sources = [resolve(options, binding.reader, self.accepts, self.assumed) for options in self.inputs]
        return lambda memory: _Aligning(sources, self.mode, Declared(self, memory, binding))


class _Aligning(Collector):
    def __init__(self, sources: list[Source], mode: Mode, declared: Declared) -> None:
        self._sources, self._mode, self._declared = sources, mode, declared

    def collect(self, block: Block) -> None:
        block, step = block.owned(), _TABLE_ITEMS // len(self._sources)
        for first in range(0, len(block), step):
            part = block.between(first, first + step)
            self._declared.add_columns(part, [source.per_document(part, self._mode) for source in self._sources])

    def partial(self, size: int) -> State:
        return State(size, self._declared.slots(size))
