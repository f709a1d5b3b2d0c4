"""`agg`: builders in, a DataFrame out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from jitagg.segments.shard import Shard


class Aggregates:
    """Gives `agg` to whatever has shards."""

    def _shards_to_search(self) -> Sequence[Shard]:
        raise NotImplementedError

    def agg(self, /, *buckets: Any, where: Any = None, options: Any = None, **metrics: Any) -> pd.DataFrame:
        raise NotImplementedError
