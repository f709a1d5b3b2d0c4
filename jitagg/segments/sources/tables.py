"""The three kinds of input, behind one interface."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.segments.sources.cells import Cells, object_array, only_column
from jitagg.segments.sources.documents import documents_of, json_of

_ALWAYS_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3


class Table(ABC):
    """Rows with named columns, none of which is touched until it is asked for."""

    size: int
    index: pd.Index | None = None

    @abstractmethod
    def names(self) -> Iterable[str]: ...

    @abstractmethod
    def child(self, name: str, absent: Any = None) -> Cells | None: ...

    @abstractmethod
    def documents(self, rows: Array) -> list[dict[str, Any]]:
        """Some rows as JSON."""

    def labels(self, rows: Array) -> pd.Index | None:
        return None

    def dtype_of(self, name: str) -> Any:
        return None


def table_of(data: Any, *, snapshot: bool) -> Table:
    if isinstance(data, pd.DataFrame):
        if snapshot:  # under copy-on-write a shallow copy is a snapshot, for as long as it is kept
            data = data.copy(deep=not (_ALWAYS_COPIES_ON_WRITE or pd.options.mode.copy_on_write is True))
        return FrameTable(data)
    if isinstance(data, list | tuple):
        for kind in set(map(type, data)):
            if not issubclass(kind, Mapping):
                raise JitaggError(f"each document must be a dict, not {kind.__name__}")
        return DocumentTable(object_array(map(dict, data) if snapshot else data))
    if isinstance(data, pa.Table):
        return ArrowTable(data)
    if type(data).__module__.startswith("polars.") and hasattr(data, "get_column"):
        return PolarsTable(data.clone())
    if not hasattr(data, "__arrow_c_stream__"):
        raise JitaggError(f"data must be a DataFrame, an Arrow table or a list of dicts, not {type(data).__name__}")
    try:
        return ArrowTable(pa.RecordBatchReader.from_stream(data).read_all())
    except pa.ArrowException as error:
        raise JitaggError(f"this {type(data).__name__} cannot be read as an Arrow table: {error}") from None


class FrameTable(Table):
    """A pandas DataFrame's columns, and the named levels of its index where no column has their name."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.size, self.index = frame, len(frame), frame.index

    def names(self) -> Iterable[str]:
        return dict.fromkeys([*self._columns, *self._levels])

    def child(self, name: str, absent: Any = None) -> Cells | None:
        return None if (array := self._array(name)) is None else cells_of(array)

    def documents(self, rows: Array) -> list[dict[str, Any]]:
        columns = {name: cells_of(self.frame._get_column_array(at[0])) for name, at in self._columns.items()}
        documents = documents_of(columns, rows)
        if levels := {name: at[0] for name, at in self._levels.items() if name not in columns}:
            labels = self.labels(rows)
            columns = {name: cells_of(_level(labels, position)) for name, position in levels.items()}
            for document, more in zip(documents, documents_of(columns, np.arange(len(rows))), strict=True):
                document.update(more)
        return documents

    def labels(self, rows: Array) -> pd.Index:
        return self.frame.index.take(rows)

    def dtype_of(self, name: str) -> Any:
        return None if (array := self._array(name)) is None else array.dtype

    def _array(self, name: str) -> Any:
        if positions := self._positions(name):
            return self.frame._get_column_array(only_column(name, positions))  # a Series costs ten times as much
        return _level(self.frame.index, only_column(name, self._levels[name])) if name in self._levels else None

    def _positions(self, name: str) -> list[int] | None:
        columns = self.frame.columns
        if columns.inferred_type != "string" or not columns.is_unique:
            return self._columns.get(name)
        try:
            return [columns.get_loc(name)]
        except KeyError:
            return None

    @cached_property
    def _columns(self) -> dict[str, list[int]]:
        return _by_name(enumerate(self.frame.columns))

    @cached_property
    def _levels(self) -> dict[str, list[int]]:
        return _by_name((level, name) for level, name in enumerate(self.frame.index.names) if name is not None)


class ArrowTable(Table):
    def __init__(self, table: pa.Table) -> None:
        self.table, self.size = table, table.num_rows

    def names(self) -> Iterable[str]:
        return self.table.column_names

    def child(self, name: str, absent: Any = None) -> Cells | None:
        positions = self.table.schema.get_all_field_indices(name)
        return Cells(self.table.column(only_column(name, positions))) if positions else None

    def documents(self, rows: Array) -> list[dict[str, Any]]:
        return documents_of(dict(zip(self.names(), map(Cells, self.table.columns), strict=True)), rows)


class PolarsTable(Table):
    """Exported a column at a time: some of Polars' types take work to export, and Arrow refuses others."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.size = frame, len(frame)

    def names(self) -> Iterable[str]:
        return self.frame.columns

    def child(self, name: str, absent: Any = None) -> Cells | None:
        if (column := self.frame.get_column(name, default=None)) is None:
            return None
        if not column.dtype.is_object():
            with suppress(pa.ArrowInvalid):
                return Cells(pa.chunked_array(column))
        return Cells(object_array(column.to_list()))

    def documents(self, rows: Array) -> list[dict[str, Any]]:
        return json_of(Cells(object_array(self.frame[rows].to_dicts())), np.arange(len(rows)))


class DocumentTable(Table):
    def __init__(self, documents: Array) -> None:
        self.cells, self.size = Cells(documents), len(documents)

    def names(self) -> Iterable[str]:
        return self.cells.names()

    def child(self, name: str, absent: Any = None) -> Cells | None:
        return self.cells.child(name, absent)

    def documents(self, rows: Array) -> list[dict[str, Any]]:
        return json_of(self.cells, rows)


def array_of(index: pd.Index) -> Any:
    return index.to_numpy() if type(index.array) is pd.arrays.NumpyExtensionArray else index.array


def cells_of(array: Any) -> Cells:
    """The cells of what backs a pandas column."""
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return Cells(array.__arrow_array__(), None, array.dtype)
    if isinstance(array, pd.arrays.SparseArray | pd.arrays.StringArray):
        return Cells(np.asarray(array), None, array.dtype if isinstance(array.dtype, pd.StringDtype) else None)
    return Cells(array, None, array.dtype)


def _level(index: pd.Index, position: int) -> Any:
    unnamed = index.set_names([None] * index.nlevels)  # else a number is taken for a level's name first
    return array_of(unnamed.get_level_values(position))


def _by_name(labels: Iterable[tuple[int, Any]]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, label in labels:
        name = ".".join(str(part) for part in label if str(part)) if isinstance(label, tuple) else str(label)
        positions.setdefault(name, []).append(position)
    return positions
