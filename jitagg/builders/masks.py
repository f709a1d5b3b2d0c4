"""Turn a `where` into a query."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.shard import Shard


def is_query(where: Any) -> bool:
    """Whether it is DSL, as a dict or as one of the clients' objects, rather than a mask."""
    return isinstance(where, Mapping) or (hasattr(where, "to_dict") and not hasattr(where, "shape"))


def mask_query(mask: Any, shards: Sequence[Shard]) -> Json:
    """A query for the rows where the mask is true. A missing value is false, as in pandas."""
    if not shards:
        raise JitaggError("a request cannot hold a mask, which belongs to one frame; write [where] as a query")
    flags, rows = _flags(mask), sum(shard.root.size for shard in shards)
    if len(flags) != rows:
        raise JitaggError(f"the mask has {len(flags):,} rows, but the data has {rows:,}")
    if isinstance(mask, pd.Series) and not _has_labels(mask.index, shards):
        raise JitaggError(
            "the mask's index does not match the data's; align it, or pass mask.to_numpy() to go by position"
        )
    return {"mask": {"rows": np.ascontiguousarray(flags).data}}


def _flags(mask: Any) -> Array:
    if getattr(mask, "dtype", None) is np.dtype(bool) and mask.ndim == 1:
        return mask.to_numpy() if isinstance(mask, pd.Series) else mask.filled(False) if np.ma.isMA(mask) else mask
    found = type(mask).__name__
    if pd.api.types.is_list_like(mask) and len(getattr(mask, "shape", "1")) == 1:
        try:
            flags = pa.chunked_array(mask) if isinstance(mask, pa.ChunkedArray) else pa.array(mask, from_pandas=True)
        except (pa.ArrowException, TypeError):
            found = f"{found} of other values"
        else:
            if flags.type in (pa.bool_(), pa.null()):
                return flags.cast(pa.bool_()).fill_null(False).to_numpy(zero_copy_only=False)
            found = f"{found} of {flags.type}"
    raise JitaggError(f"expected a boolean mask or a query in the DSL, found a {found}")


def _has_labels(index: pd.Index, shards: Sequence[Shard]) -> bool:
    if len(shards) == 1:
        return index.equals(shards[0].index())
    return all(index[one.first_row : one.first_row + one.root.size].equals(one.index()) for one in shards)
