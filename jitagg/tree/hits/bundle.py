"""Fetched hits as bytes, so that state can leave its shards behind."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.segments.sources.cells import object_array
from jitagg.segments.sources.documents import json_of
from jitagg.segments.sources.tables import cells_of
from jitagg.tree.hits.origins import Fetch, Origin
from jitagg.tree.rendering import Objects

_HITS = "[hits]"
_AS_JSON = b"as_json"


class Bundle(Origin):
    """An Arrow stream of the hits' rows and their JSON. A column that Arrow would alter is JSON too."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @classmethod
    def of(cls, fetch: Fetch) -> Bundle:
        frame = fetch.frame()
        awkward = [name for name in frame.columns if not _fits_arrow(frame[name])]
        texts = {name: json_of(cells_of(_array(frame[name])), np.arange(len(frame))) for name in awkward}
        frame = frame.assign(
            **{
                name: object_array(map(msgspec.json.encode, cells))
                for name, cells in (texts | {_HITS: fetch.hits()}).items()
            }
        )
        if not all(_fits_arrow(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)):
            frame.index = frame.index.map(str)
        table = pa.Table.from_pandas(frame, preserve_index=True, nthreads=1)
        table = table.replace_schema_metadata(table.schema.metadata | {_AS_JSON: msgspec.json.encode(awkward)})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema) as stream:
            stream.write_table(table)
        return cls(sink.getvalue().to_pybytes())

    @functools.cached_property
    def _table(self) -> pa.Table:
        table = pa.ipc.open_stream(self.data).read_all()
        table.validate(full=True)
        return table

    def hits(self, docs: Array) -> Objects:
        with _reading():
            return [msgspec.json.decode(text, type=dict) for text in self._table[_HITS].take(docs).to_pylist()]

    def frame(self, docs: Array) -> pd.DataFrame:
        with _reading():
            frame = self._table.drop_columns(_HITS).take(docs).to_pandas()
            for name in msgspec.json.decode(self._table.schema.metadata[_AS_JSON]):
                frame[name] = object_array(map(msgspec.json.decode, frame[name]))
            return frame


@contextmanager
def _reading() -> Iterator[None]:
    """The bytes may come from anywhere, and are read only when the response is."""
    try:
        yield
    except (pa.ArrowException, OSError, LookupError, TypeError, ValueError) as error:
        raise JitaggError(f"a partial's hits are malformed: {error}") from error


def _array(column: pd.Series) -> object:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


def _fits_arrow(column: pd.Series | pd.Index) -> bool:
    try:
        type = pa.array(column, from_pandas=True).type
    except (pa.ArrowException, OverflowError, TypeError):
        return False
    return not pa.types.is_nested(type) and "_view" not in str(type)
