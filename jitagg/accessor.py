"""`df.jitagg`: one search of a DataFrame, with no index kept."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd

from jitagg.agg import Aggregates
from jitagg.common.validation import Json
from jitagg.results.response import Response
from jitagg.search.coordinator import search
from jitagg.search.options import read_options
from jitagg.search.request import Request
from jitagg.segments.docs import SEGMENT_SIZE
from jitagg.segments.shard import Shard, make_shards


@pd.api.extensions.register_dataframe_accessor("jitagg")
class Accessor(Aggregates):
    """It holds nothing but the frame, as pandas may keep it across edits."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def search(self, request: Any, *, mappings: Json = None, **options: Any) -> Response:
        """As `Index.search`, reading only the columns that the request uses, and copying none that it need not."""
        return Response(search(self._shards_to_search(mappings), Request(request), read_options(options)))

    def _shards_to_search(self, mappings: Json = None) -> Sequence[Shard]:
        return make_shards([self._frame], mappings, SEGMENT_SIZE, reused=False)
