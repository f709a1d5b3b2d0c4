"""The `geotile_grid` and `geohash_grid` aggregations, and the `geotile_grid` source of `composite`."""

from __future__ import annotations

from typing import Any, ClassVar

from jitagg.common.errors import located
from jitagg.common.validation import Json, Natural, Positive
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.bucket.composite_sources import SOURCES, KeySource, SourceOptions
from jitagg.tree.bucket.top_terms import TopTerms
from jitagg.tree.context import Binding, Search
from jitagg.tree.grids import GeoGrid, Geohashes, Tiles
from jitagg.tree.keyers import Keyer
from jitagg.tree.points import point_source
from jitagg.tree.sources import Source
from jitagg.tree.state import Rows, State
from jitagg.tree.values_options import ValuesOptions


class GridOptions(ValuesOptions):
    bounds: Json = None
    size: Positive = 10_000
    shard_size: Natural | None = None

    order: ClassVar[Json] = [{"_count": "desc"}, {"_key": "desc"}]
    min_doc_count: ClassVar[int] = 1
    shard_min_doc_count: ClassVar[int] = 0
    collect_mode: ClassVar[None] = None


class GeotileOptions(GridOptions):
    precision: int = 7


class GeohashOptions(GridOptions):
    precision: int | str = 5


class _GridAggregation(TopTerms):
    """Terms whose values are cells, and which report no errors."""

    grid_type: ClassVar[Any]

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._grid: GeoGrid = self.grid_type(self.options.precision, self.options.bounds, path)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def keyers(self, binding: Binding) -> list[Keyer]:
        return [self._grid.keyer(point_source(self.options, binding.reader), binding)]

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        return {self.name: self._grid.named(rows.keys[0])}

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        pass


@register("geotile_grid", GeotileOptions)
class GeotileGrid(_GridAggregation):
    """A bucket for each of the `size` map tiles with the most documents."""

    grid_type = Tiles


@register("geohash_grid", GeohashOptions)
class GeohashGrid(_GridAggregation):
    """A bucket for each of the `size` geohash cells with the most documents."""

    grid_type = Geohashes


class GeotileSourceOptions(SourceOptions, kw_only=True):
    precision: int = 7
    bounds: Json = None


@SOURCES.register("geotile_grid")
class GeotileSource(KeySource):
    options_type = GeotileSourceOptions

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        with located(path):
            self._grid = Tiles(self.options.precision, self.options.bounds, path)

    def bind(self, binding: Binding) -> tuple[Source, Keyer]:
        source = point_source(self.options, binding.reader)
        return source, self._grid.keyer(source, binding)

    def label_of(self, after: Json, type: FieldType, now: int) -> int:
        return self._grid.cell_named(after)

    def shown(self, labels: Values) -> Values:
        return self._grid.named(labels)
