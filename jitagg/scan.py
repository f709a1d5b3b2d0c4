"""Every page of a `composite` request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from jitagg.segments.shard import Shard


def scan_pages(
    shards: Sequence[Shard], request: Any, options: dict[str, Any], progress: bool
) -> Iterator[pd.DataFrame]:
    raise NotImplementedError
