"""`ddf.jitagg`, and an index that stays on the workers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd

from jitagg.agg import agg_options
from jitagg.builders.question import Question
from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.dask.graph import Delayed, search
from jitagg.dask.masks import Masks
from jitagg.dask.parquet import partitions_of
from jitagg.dask.partition import Partition
from jitagg.dask.schema import Schema
from jitagg.results.response import Response
from jitagg.search.coordinator import Outcome
from jitagg.search.request import Request
from jitagg.tree.metric.top_hits import TopHits


class _Source:
    """A Dask frame under some mappings. Each search reads the columns that it needs."""

    def __init__(self, frame: Any, mappings: Json) -> None:
        self._frame, self._schema = frame, Schema(frame._meta, mappings)

    def search(self, request: Any, **options: Any) -> Response:
        """As `jitagg.Index.search`. Partitions are shards; docs/dask.md says how the options apply to them."""
        return Response(self._run(Request(request), Masks(), options))

    def agg(
        self, /, *buckets: Any, where: Any = None, options: Mapping[str, Any] | None = None, **metrics: Any
    ) -> pd.DataFrame:
        """As `jitagg.Index.agg`. A mask is a boolean Dask Series."""
        masks = Masks()
        question = Question(buckets, where, metrics, self._schema.shards(), masks.query)
        return question.frame(self._run(Request(question.request), masks, agg_options(options)))

    def _run(self, request: Request, masks: Masks, options: dict[str, Any]) -> Outcome:
        self._schema.look_inside(self._frame, request.fields())
        return search(self._partitions(request, masks), self._schema, request, list(masks.columns), options)

    def _partitions(self, request: Request, masks: Masks) -> Sequence[Delayed]:
        frame = self._frame.assign(**masks.columns) if masks.columns else self._frame
        frame = frame[[*self._schema.columns_for(request.fields()), *masks.columns]]
        shows_rows = any(isinstance(node, TopHits) for node in request.root.walk())  # in their order and dtypes
        return partitions_of(frame, as_files=not shows_rows)


class Index(_Source):
    """Keeps a Dask frame's partitions on the workers, where each column is encoded when first used."""

    def __init__(self, data: Any, *, mappings: Json = None) -> None:
        if not isinstance(data, dd.DataFrame):
            raise JitaggError(f"data must be a Dask DataFrame, not {type(data).__name__}; jitagg.Index takes others")
        super().__init__(data.copy(), mappings)
        keep, mappings = dask.delayed(Partition), dask.delayed(mappings, traverse=False)
        self._kept = dask.persist(*(keep(part, n, mappings, True) for n, part in enumerate(data.to_delayed())))

    def _partitions(self, request: Request, masks: Masks) -> Sequence[Delayed]:
        """A mask is computed from the frame, and only there is it sure to line up with the rows."""
        return super()._partitions(request, masks) if masks.columns else self._kept

    def __repr__(self) -> str:
        return f"<jitagg.dask.Index of {len(self._kept):,} partitions>"


@dd.extensions.register_dataframe_accessor("jitagg")
class Accessor:
    """It holds nothing but the frame, as Dask keeps it across edits."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def search(self, request: Any, *, mappings: Json = None, **options: Any) -> Response:
        """As `jitagg.Index.search`, reading only the columns that the request uses."""
        return _Source(self._frame, mappings).search(request, **options)

    def agg(
        self, /, *buckets: Any, where: Any = None, options: Mapping[str, Any] | None = None, **metrics: Any
    ) -> pd.DataFrame:
        """As `jitagg.Index.agg`. A mask is a boolean Dask Series."""
        return _Source(self._frame, None).agg(*buckets, where=where, options=options, **metrics)
