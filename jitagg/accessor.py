"""`df.jitagg`: one search of a DataFrame, with no index kept."""

from __future__ import annotations

from typing import Any

import pandas as pd

from jitagg.common.validation import Json
from jitagg.index import Index
from jitagg.results.response import Response
from jitagg.segments.docs import SEGMENT_SIZE
from jitagg.segments.shard import make_shards


@pd.api.extensions.register_dataframe_accessor("jitagg")
class Accessor:
    """It holds nothing but the frame, as pandas may keep it across edits."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def search(self, request: Any, *, mappings: Json = None, **options: Any) -> Response:
        """As `Index.search`, reading only the columns that the request uses, and copying none that it need not."""
        return self._index(mappings).search(request, **options)

    def _index(self, mappings: Json = None) -> Index:
        return Index._of(make_shards([self._frame], mappings, SEGMENT_SIZE, reused=False))
