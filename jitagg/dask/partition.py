"""A partition of a Dask frame as a shard."""

from __future__ import annotations

import pandas as pd

from jitagg.common.validation import Json
from jitagg.dask.categories import without_placeholders
from jitagg.segments.docs import SEGMENT_SIZE
from jitagg.segments.shard import make_shards


class Partition:
    def __init__(self, frame: pd.DataFrame, number: int, mappings: Json, reused: bool) -> None:
        # Beside a second part, a column of nothing but NaN has no type, and so cannot clash with other partitions.
        self.shard, _ = make_shards([without_placeholders(frame), []], mappings, SEGMENT_SIZE, reused=reused)
        self.shard.first_row = number << 32  # the lengths of the others are unknown, and only the order matters
        self._bytes = int(frame.memory_usage().sum()) if reused else 0

    def __sizeof__(self) -> int:
        """Dask reads this, to leave large things where they are."""
        return self._bytes
