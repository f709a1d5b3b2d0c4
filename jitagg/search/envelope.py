"""Bytes that hold a JSON header and some arrays: a signature, a version, a CRC-32, and then an Arrow IPC stream.

The stream has one row. Each array is a column of lists, and the header is the schema's metadata.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence

import pyarrow as pa

from jitagg.common.errors import JitaggError

VERSION = 1
_SIGNATURE = b"JITAGGP\n"
_PREFIX = struct.Struct("<8sII")
_HEADER = b"jitagg"


def seal(header: bytes, arrays: Sequence[pa.Array]) -> bytes:
    columns = {str(n): pa.LargeListArray.from_arrays([0, len(array)], array) for n, array in enumerate(arrays)}
    batch, sink = pa.record_batch(columns, metadata={_HEADER: header}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    stream = sink.getvalue()
    return b"".join([_PREFIX.pack(_SIGNATURE, VERSION, zlib.crc32(stream)), stream])


def unseal(data: bytes) -> tuple[bytes, list[pa.Array]]:
    """The header and the arrays, which Arrow has checked in full."""
    if not data or not _SIGNATURE.startswith(data[: len(_SIGNATURE)]):
        raise JitaggError("these bytes are not a jitagg partial")
    if len(data) < _PREFIX.size:
        raise JitaggError("the partial was cut short")
    (_, version, checksum), stream = _PREFIX.unpack_from(data), pa.py_buffer(data)[_PREFIX.size :]
    if version != VERSION:
        raise JitaggError(f"the partial has format version {version}, and this jitagg reads version {VERSION}")
    if zlib.crc32(stream) != checksum:
        raise JitaggError("the partial was cut short or altered: its checksum does not match")
    batch = pa.ipc.open_stream(stream).read_next_batch()
    batch.validate(full=True)
    return batch.schema.metadata[_HEADER], [column.flatten() for column in batch.columns]
