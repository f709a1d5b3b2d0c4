"""Build a star-tree with the same collectors that answer requests."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError, located
from jitagg.common.memory import Breaker
from jitagg.common.validation import Json, Options, validate
from jitagg.common.workers import Workers
from jitagg.kernels.jit import Array
from jitagg.search.plain import plain
from jitagg.search.star_tree.table import Table
from jitagg.segments.column import Column
from jitagg.segments.dates.rounding import Rounding
from jitagg.segments.field import Field
from jitagg.segments.once import Once
from jitagg.segments.reader import Reader
from jitagg.segments.shard import Shard
from jitagg.segments.types import COMPARABLE, LONG, NUMERIC
from jitagg.segments.unify import in_ticks_of
from jitagg.segments.values import Values
from jitagg.tree.block import Block, Ordinals, spelled_out
from jitagg.tree.bucket.date_histogram import date_key_type, rounding_keyer
from jitagg.tree.cells import Cells
from jitagg.tree.context import Binding, Round, Search
from jitagg.tree.keyers import Keyer
from jitagg.tree.metric.stats import Stats
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.sources import ColumnSource
from jitagg.tree.state import Scope
from jitagg.tree.term_keyers import compact_keyer
from jitagg.tree.values_options import find_field

MAX_DIMENSIONS = 10
_SMALL = 500  # cells; so few are never refused, and not worth rolling up
_MOST_CELLS_PER_ROW = 0.7
_ROWS_PER_SLOT = 4  # a slice with fewer costs more to merge than it saves


class _DimensionOptions(Options):
    field: str
    calendar_interval: str | None = None
    fixed_interval: str | None = None


class _TreeOptions(Options):
    dimensions: Annotated[list[str | _DimensionOptions], msgspec.Meta(min_length=1, max_length=MAX_DIMENSIONS)]
    metrics: list[str] = []


class Dimension(NamedTuple):
    field: Field
    rounding: Rounding | None
    """For a date: its cells hold the starts of these intervals."""


class StarTree:
    """One shard's tables: that of all the dimensions, and roll-ups of it, each built when first needed."""

    def __init__(self, reader: Reader, options: _TreeOptions) -> None:
        self._shard, self._roll_ups = reader.shard, Once()
        self.dimensions: dict[str, Dimension] = {}
        self.left_out: dict[str, str] = {}
        """Why some of the dimensions that were asked for are not there."""
        for entry in options.dimensions:
            self._add_dimension(reader, _DimensionOptions(entry) if isinstance(entry, str) else entry)
        self.metrics = [field.name for name in options.metrics if (field := find_field(reader, name, NUMERIC))]
        self._whole = self._tabulate(reader, list(self.dimensions))

    def _add_dimension(self, reader: Reader, entry: _DimensionOptions) -> None:
        intervals = {"calendar_interval": entry.calendar_interval, "fixed_interval": entry.fixed_interval}
        rounding = Rounding.parse(**intervals) if any(intervals.values()) else None
        field = find_field(reader, entry.field, ["date"] if rounding else COMPARABLE - {"text"})
        if field is None:
            return
        if field.name in self.dimensions:
            raise JitaggError(f"the dimension [{field.name}] is listed twice")
        if reader.column(field).offsets is None:
            self.dimensions[field.name] = Dimension(field, rounding)
        else:
            self.left_out[field.name] = f"the dimension [{field.name}] is multi-valued"

    def table(self, names: frozenset[str], reader: Reader) -> Table:
        """A table that has at least the named dimensions."""
        if len(names) == len(self.dimensions) or self._whole.root.size <= _SMALL:
            return self._whole
        return self._roll_ups.get(names, lambda: self._roll_up(names, reader))

    def _roll_up(self, names: frozenset[str], reader: Reader) -> Table:
        covering = [table for table in self._roll_ups.built() if names <= table.dimensions.keys()]
        parent = min([self._whole, *covering], key=lambda table: table.root.size)
        if parent.root.size <= _SMALL:
            return parent
        table = self._tabulate(replace(reader, shard=parent, space=parent.root), sorted(names))
        return table if 2 * table.root.size <= parent.root.size else parent  # which bounds the memory of them all

    def _tabulate(self, reader: Reader, names: Sequence[str]) -> Table:
        """The cells of the shard's rows, or of a finer table's cells."""
        node, shard = _Tabulating("star_tree", {}, "star_tree"), reader.shard
        node.children = [Stats(name, {"field": name}, "star_tree") for name in dict.fromkeys(self.metrics)]
        with Breaker() as breaker:
            slices = reader.workers.threads_for(reader.space.size)
            binding = Binding(Search(breaker, 0), Round(Scope.SLICE), reader, slices)
            if isinstance(shard, Table):
                binding.cells = Cells(shard.counts, {child: shard.states[child.name] for child in node.children})
            keyers = {name: self._keyer(self.dimensions[name], binding) for name in names}
            names = sorted(names, key=lambda name: -len(keyers[name].labels or ()))  # sorted times then stay in cache
            joint = _Joint([keyers[name] for name in names], names, binding)
            binding.slices = min(slices, max(1, reader.space.size // (_ROWS_PER_SLOT * len(joint.labels or [0]))))
            rows = node.counted_everywhere([joint], binding, children=node.children)
        if rows.state.size > max(_SMALL, _MOST_CELLS_PER_ROW * reader.space.size) and not isinstance(shard, Table):
            raise _too_large(f"it would have {rows.state.size:,} cells for {reader.space.size:,} rows", names[0])
        fields = [self.dimensions[name].field for name in names]
        columns = map(_as_column, joint.split(rows.keys[0].data), fields)
        return Table(self._shard, dict(zip(fields, columns, strict=True)), rows.state)

    def _keyer(self, dimension: Dimension, binding: Binding) -> Keyer:
        reader, (field, rounding) = binding.reader, dimension
        column = reader.column(reader.shard.dimensions[field.name] if isinstance(reader.shard, Table) else field)
        if rounding is not None:
            key_type = date_key_type(column.type, None)
            keyer = rounding_keyer(ColumnSource(column, reader), rounding, key_type, binding)
            if keyer.labels is not None:
                return keyer
            values, present = column.values, column.values.valid
            starts = rounding.floor(values.data // column.type.ticks_per_ms * (1 if present is None else present))
            column = Column(Values(key_type, starts, None, present), None, column.segment_size, reused=True)
        return compact_keyer(column, binding)


class _Tabulating(MultiBucket):
    pass


class _Joint(Keyer):
    """One key for the dense keys of several keyers, as the digits of a number. Digit 0 is no value."""

    def __init__(self, keyers: list[Keyer], names: Sequence[str], binding: Binding) -> None:
        self._keyers, self._bases = keyers, [len(keyer.labels or ()) + 1 for keyer in keyers]
        count = math.prod(self._bases)
        if count >= 2**63:
            raise _too_large("its dimensions have too many combinations", names[0])
        self.labels = Values(LONG, np.arange(count)) if count <= binding.most_labels else None

    def assign(self, block: Block) -> Iterator[tuple[Block, Ordinals]]:
        number: Array = np.zeros(len(block), np.int64 if self.labels is None else np.uint32)
        for keyer, base in zip(self._keyers, self._bases, strict=True):
            number *= base
            for _, digits in keyer.assign(block):
                number += spelled_out(digits)
        number += self.labels is not None
        yield block, number

    def label(self, keys: Array) -> Values:
        return Values(LONG, keys) if self.labels is None else super().label(keys)

    def split(self, numbers: Array) -> Iterator[Values]:
        """Each keyer's label for each number."""
        for keyer, digits in zip(
            self._keyers, np.unravel_index(numbers, self._bases) if self._bases else (), strict=True
        ):
            assert keyer.labels is not None
            labels, is_float = keyer.labels, keyer.labels.data.dtype.kind == "f"
            data = np.insert(labels.data, 0, np.nan if is_float else 0)[digits]
            valid = None if is_float or labels.terms is not None or digits.all() else digits != 0
            yield Values(labels.type, data, labels.terms, valid)


def _as_column(labels: Values, field: Field) -> Values:
    return Values(field.type, in_ticks_of(labels.data, labels.type, field.type), labels.terms, labels.valid)


def _too_large(reason: str, widest: str) -> JitaggError:
    return JitaggError(
        f"the star-tree would be about as large as the data: {reason}; "
        f"drop or coarsen the dimension [{widest}], which has the most distinct values"
    )


def plant_star_trees(shards: Sequence[Shard], given: Json) -> None:
    options, workers = validate(plain(given), _TreeOptions, "star_tree"), Workers()
    with located("star_tree"):
        for shard in shards:
            shard.root.star_tree = StarTree(Reader(shard, shard.root, workers, 0, siblings=shards), options)
