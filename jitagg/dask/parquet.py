"""Read local Parquet files faster than Dask does for pandas. This leans on the inside of Dask's read expression."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from dask.dataframe.dask_expr.io.parquet import ReadParquetFSSpec
from dask.dataframe.io.parquet.arrow import ArrowDatasetEngine
from fsspec.implementations.local import LocalFileSystem

from jitagg.segments.docs import SEGMENT_SIZE

_LENGTH_BYTES = 4  # that a plain string takes besides its text, so a smaller average means codes
_STRINGS = pa.string(), pa.large_string()


def partitions_of(frame: dd.DataFrame, *, as_files: bool) -> Sequence[Any]:
    """Delayed frames or, if allowed and the rows come straight from such files, `Files` of one partition each."""
    plan = frame.simplify().expr
    for read in list(filter(_is_plain_and_local, plan.find_operations(ReadParquetFSSpec))):
        native = read.substitute_parameters({"engine": _NativeEngine})
        if read is plan and as_files and not read.filters:
            reader, parts = native._io_func, read._plan["parts"]
            return [Files(reader, [parts[number]]) for number in read._partitions]
        plan = plan.substitute(read, native)
    return dd.DataFrame(plan).to_delayed()


def _is_plain_and_local(read: Any) -> bool:
    """Options that the user gave for reading are left for Dask to obey."""
    if read.engine is not ArrowDatasetEngine or read._plan["empty"]:
        return False
    options = read._plan["common_kwargs"]
    given = [*options.get("read", {}).values(), options.get("arrow_to_pandas")]
    return isinstance(read._dataset_info["fs"], LocalFileSystem) and not any(given)


class _NativeEngine(ArrowDatasetEngine):
    """Arrow opens the file itself, which spares a copy of its bytes in Python, and pandas keeps Arrow's arrays."""

    @classmethod
    def read_partition(cls, *arguments: Any, **options: Any) -> pd.DataFrame:
        options["read"] = {"open_file_options": {"open_file_func": lambda path, **_: pa.OSFile(path)}}
        return super().read_partition(*arguments, **options | {"arrow_to_pandas": {"split_blocks": True}})


class Files:
    """Some partitions that one task reads in turn. Their columns hold the frame's values, though not in its dtypes."""

    def __init__(self, reader: Any, parts: list[Any], many_keys: bool = False) -> None:
        self._reader, self._parts, self._many_keys = reader, parts, many_keys

    def __len__(self) -> int:
        return len(self._parts)

    @classmethod
    def joined(cls, several: Sequence[Files], *, many_keys: bool) -> Files:
        return cls(several[0]._reader, [part for files in several for part in files._parts], many_keys)

    def frames(self, most_bytes: float) -> Iterator[pd.DataFrame]:
        """Like partitions are joined up to about that size, if they are small or have keys to share."""
        batch: list[pd.DataFrame] = []
        held = 0
        for frame in map(self._read, self._parts):
            if batch and not frame.dtypes.equals(batch[0].dtypes):
                yield _drained(batch)
            size = int(frame.memory_usage().sum())
            held = size + held * bool(batch)
            batch.append(frame)
            del frame
            if held + size > most_bytes or not self._gains_by_joining(batch[-1]):
                yield _drained(batch)
        if batch:
            yield _drained(batch)

    def _read(self, part: Any) -> pd.DataFrame:
        """Parquet stores repeated strings as codes. To spell them out and encode them again is most of a search."""
        if isinstance(part, list):
            return self._reader(part)
        (path, groups, _), columns = part["piece"], self._reader.columns
        footer = pq.read_metadata(path)
        coded = [name for name in _stored_as_codes(footer) if name in columns]
        frame = self._reader.project_columns([name for name in columns if name not in coded])(part)
        if coded:
            groups = [group for group in groups or () if group is not None] or range(footer.num_row_groups)
            with pq.ParquetFile(path, metadata=footer, read_dictionary=coded) as file:
                table = file.read_row_groups(groups, coded, use_threads=False)
            frame = frame.assign(**{name: pd.arrays.ArrowExtensionArray(table[name]) for name in coded})
        return frame

    def _gains_by_joining(self, frame: pd.DataFrame) -> bool:
        """Joining copies numbers, though not strings. Python objects have no known size."""
        if any(map(pd.api.types.is_object_dtype, frame.dtypes)):
            return False
        return self._many_keys or len(frame) < SEGMENT_SIZE or any(map(pd.api.types.is_string_dtype, frame.dtypes))


def _drained(batch: list[pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat(batch, ignore_index=batch[0].index.names == [None]) if len(batch) > 1 else batch[0]
    batch.clear()
    return frame


def _stored_as_codes(footer: pq.FileMetaData) -> list[str]:
    strings = {field.name for field in footer.schema.to_arrow_schema() if field.type in _STRINGS}
    chunks = map(footer.row_group(0).column, range(footer.num_columns)) if footer.num_row_groups else ()
    return [
        chunk.path_in_schema
        for chunk in chunks
        if chunk.path_in_schema in strings and chunk.total_uncompressed_size < _LENGTH_BYTES * chunk.num_values
    ]
