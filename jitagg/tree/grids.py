"""Ways to cut the globe into numbered cells. Cells count from 1, and 0 is none."""

from __future__ import annotations

import functools
import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError, ParsingError
from jitagg.common.validation import Json
from jitagg.kernels.geo import hash_cells, tile_cells, tile_rows
from jitagg.kernels.jit import Array
from jitagg.query.distance import parse_distance
from jitagg.query.geo import parse_box
from jitagg.segments.strings import encode_strings
from jitagg.segments.types import KEYWORD, LONG
from jitagg.segments.values import Values
from jitagg.tree.context import Binding
from jitagg.tree.keyers import Keyer, NoKeys, RawKeyer, ValueKeyer
from jitagg.tree.sources import Source

_DIGITS = np.frombuffer(b"0123456789bcdefghjkmnpqrstuvwxyz", np.uint8)
_BANDS = 1 << 15  # of latitude; their table stays in cache
_EQUATOR, _MERIDIAN = 40_075_016.69, 19_970_326.37  # metres


class GeoGrid:
    """With `bounds`, the points outside that box are in no cell."""

    precision: int
    cell_count: int

    def __init__(self, bounds: Json, path: str) -> None:
        self._box = None if bounds is None else parse_box(bounds, f"{path}.bounds")

    def fill(self, points: Array, out: Array) -> None:
        raise NotImplementedError

    def texts(self, numbers: Array) -> pa.Array:
        """The name of each cell, given its number less 1."""
        raise NotImplementedError

    def cells(self, points: Array, dtype: type = np.int64) -> Array:
        out: Array = np.empty(len(points), dtype)
        self.fill(points, out)
        if self._box is not None:
            least, greatest = self._box
            across = (points.imag - least.imag) % 360 <= ((greatest.imag - least.imag) % 360 or 360)
            out *= across & (points.real >= least.real) & (points.real <= greatest.real)
        return out

    def keyer(self, source: Source, binding: Binding) -> Keyer:
        if source.type is None:
            return NoKeys()
        if self.cell_count <= binding.most_labels:
            return _CellKeyer(source, self)
        return RawKeyer(source, lambda cells: cells.data != 0, lambda points: Values(LONG, self.cells(points.data)))

    def named(self, cells: Values) -> Values:
        codes, terms = encode_strings(self.texts(np.maximum(cells.data.astype(np.int64) - 1, 0)))
        return Values(KEYWORD, codes if cells.valid is None else codes * cells.valid, terms)


class _CellKeyer(ValueKeyer):
    engine = "cells"

    def __init__(self, source: Source, grid: GeoGrid) -> None:
        super().__init__(source)
        self._grid, self.labels = grid, Values(LONG, np.arange(1, grid.cell_count + 1))

    def keys(self, values: Values) -> Array:
        return self._grid.cells(values.data, np.uint32)


class Tiles(GeoGrid):
    """Web Mercator's `zoom/x/y`, in the order of x and then y."""

    def __init__(self, precision: int, bounds: Json, path: str) -> None:
        super().__init__(bounds, path)
        if not 0 <= precision <= 29:
            raise ParsingError(f"the [precision] of tiles must be from 0 to 29, not [{precision}]")
        self.precision, self.cell_count = precision, 4**precision

    def fill(self, points: Array, out: Array) -> None:
        tile_cells(points, self.precision, _rows_by_band(self.precision), out)

    def texts(self, numbers: Array) -> pa.Array:
        x, y = (pa.array(part).cast(pa.string()) for part in np.divmod(numbers, 1 << self.precision))
        return pc.binary_join_element_wise(str(self.precision), x, y, "/").cast(pa.large_string())

    def cell_named(self, name: Json) -> int:
        """A tile of a lower zoom comes before all cells, and one of a higher zoom after."""
        parts = re.fullmatch(r"(\d\d?)/(\d{1,9})/(\d{1,9})", str(name))
        zoom, x, y = map(int, parts.groups()) if parts else (0, 1, 1)
        if zoom > 29 or max(x, y) >> zoom:
            raise JitaggError(f"[{name}] is not a tile such as 2/3/0")
        return 1 + (x << zoom | y) if zoom == self.precision else (zoom > self.precision) * (self.cell_count + 1)


@functools.cache
def _rows_by_band(zoom: int) -> Array:
    rows = np.empty(_BANDS + 2, np.int32)
    tile_rows(zoom, rows)
    return rows


class Geohashes(GeoGrid):
    """`precision` is a number of digits, or a distance that a cell's width and height together must not exceed."""

    def __init__(self, precision: int | str, bounds: Json, path: str) -> None:
        super().__init__(bounds, path)
        if re.fullmatch(r"-?\d{1,9}", str(precision)):
            digits = int(precision)
        else:
            metres = parse_distance(precision)
            widths = {digits: _EQUATOR / 2 ** math.ceil(2.5 * digits) for digits in range(1, 13)}
            digits = next((n for n, width in widths.items() if width * (1 + _MERIDIAN / _EQUATOR) <= metres), 13)
        if not 1 <= digits <= 12:
            raise ParsingError(f"the [precision] of a geohash must come to between 1 and 12 digits, not [{precision}]")
        self.precision, self.cell_count = digits, 32**digits

    def fill(self, points: Array, out: Array) -> None:
        hash_cells(points, self.precision, out)

    def texts(self, numbers: Array) -> pa.Array:
        digits = _DIGITS[numbers[:, None] >> 5 * np.arange(self.precision)[::-1] & 31]
        offsets = np.arange(len(numbers) + 1) * self.precision
        return pa.LargeStringArray.from_buffers(len(numbers), pa.py_buffer(offsets), pa.py_buffer(digits.tobytes()))
