"""Encode Arrow strings as codes into their sorted terms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.workers import Workers
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.terms import Terms


def encode_strings(
    strings: pa.Array | pa.ChunkedArray, workers: Workers | None = None, only: Sequence[Docs] | None = None
) -> tuple[Array, Terms]:
    """Each string's code, 0 for null, and the terms. Strings outside `only` may get code 0."""
    kind = strings.type.value_type if pa.types.is_dictionary(strings.type) else strings.type
    strings = strings.cast(pa.large_binary() if "binary" in str(kind) else pa.large_string())
    terms = pc.unique(strings).drop_null().sort()
    codes = pc.fill_null(pc.add(pc.index_in(strings, terms), 1), 0).to_numpy()
    return codes.astype(np.uint8 if len(terms) < 256 else np.uint32), Terms(terms)
