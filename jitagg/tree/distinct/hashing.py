"""A 64-bit hash of each value, alike in every shard. It is 0 for no value."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from jitagg.kernels import hyperloglog as kernels
from jitagg.kernels.hashes import string_hashes
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs, take
from jitagg.segments.terms import Terms, buffers_of
from jitagg.segments.values import Values


def term_hashes(terms: Terms) -> Array:
    """The hash for each code; 0 for code 0."""
    if "hashes" not in terms.derived:
        hashes = np.zeros(len(terms) + 1, np.uint64)
        _hash_strings(terms.array, Docs(0, len(terms)), hashes[1:])
        terms.derived["hashes"] = hashes
    return terms.derived["hashes"]


def hashes_of(values: Values) -> Array:
    if values.terms is not None:
        return take(term_hashes(values.terms), values.data)
    hashes = np.empty(len(values), np.uint64)
    kernels.hash_numbers(*hashed_form(values), hashes)
    return hashes


def hashed_form(values: Values) -> tuple[Array, int]:
    """The data, and the factor that makes times of any unit hash alike."""
    data = values.data.view(np.int64) if values.data.dtype == np.uint64 else values.data
    return data, 1_000_000 // values.type.ticks_per_ms if values.type.is_time else 1


def hashes_of_strings(strings: pa.ChunkedArray, docs: Docs) -> Array:
    """Of some documents' values in a column that is not encoded."""
    hashes, part = np.empty(len(docs), np.uint64), strings[docs.start : docs.stop]
    part = part.chunk(0) if part.num_chunks == 1 else part.cast(pa.large_binary()).combine_chunks()
    _hash_strings(part, Docs(0, docs.stop - docs.start, docs.picks), hashes)
    return hashes


def _hash_strings(strings: pa.Array, rows: Docs, out: Array) -> None:
    offsets, data = buffers_of(strings)
    string_hashes(rows.take(offsets), rows.take(offsets[1:]), data, out)
    if strings.null_count:
        out *= rows.take(strings.is_valid().to_numpy(zero_copy_only=False))
