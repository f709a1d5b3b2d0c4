"""Keys for ranges of numbers, which may overlap."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.segments.terms import code_dtype
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.bin_keyers import EdgeKeyer
from jitagg.tree.block import Block, Ordinals, looked_up
from jitagg.tree.keyers import Keyer
from jitagg.tree.sources import Source


class RangeKeyer(Keyer):
    """Disjoint ranges share a layer, in which one pass finds each value's range. Key `k` is `bounds[k - 1]`."""

    engine = "edges"

    def __init__(self, source: Source, bounds: list[tuple[Any, Any]], labels: Values, reader: Reader) -> None:
        self.type, self.labels = source.type, labels
        dtype = np.dtype(source.dtype if np.dtype(source.dtype).itemsize == 8 else np.int64)
        spans = [(*_span(start, stop, dtype), key) for key, (start, stop) in enumerate(bounds, start=1)]
        layers: list[list[tuple[Any, Any, int]]] = []
        for start, stop, key in sorted(span for span in spans if span[0] < span[1]):
            layer = next((layer for layer in layers if layer[-1][1] <= start), None)
            if layer is None:
                layers.append(layer := [])
            elif layer[-1][1] < start:
                layer.append((layer[-1][1], start, 0))
            layer.append((start, stop, key))
        self._layers = [self._layer(layer, source, dtype, reader) for layer in layers]

    def _layer(
        self, spans: list[tuple[Any, Any, int]], source: Source, dtype: Any, reader: Reader
    ) -> tuple[Keyer, Array | None]:
        starts, stops, keys = zip(*spans, strict=True)
        edges = np.array(starts if stops[-1] == math.inf else (*starts, stops[-1]), dtype)
        keyer = EdgeKeyer(source, edges, Values(LONG, np.arange(len(keys))), reader)
        in_order = keys == tuple(range(1, len(keys) + 1))
        return keyer, None if in_order else np.array((0, *keys), code_dtype(max(keys)))

    def looks_up(self, docs: Docs) -> bool:
        return all(keyer.looks_up(docs) for keyer, _ in self._layers)

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        for keyer, recoding in self._layers:
            for part, keys in keyer.assign(block):
                yield part, keys if recoding is None else looked_up(recoding, keys)


def _span(start: Any, stop: Any, dtype: Any) -> tuple[Any, Any]:
    """The ends as numbers of the column's dtype, except that an end past them all is infinity."""
    if dtype.kind == "f":
        return float(start), float(stop)
    limits = np.iinfo(dtype)
    start, stop = (math.inf if end > limits.max else math.ceil(max(end, limits.min)) for end in (start, stop))
    return start, stop
