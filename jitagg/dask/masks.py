"""Boolean Dask Series as queries. Each travels as a column, since Dask may partition a separate one differently."""

from __future__ import annotations

import copy
import weakref
from dataclasses import replace
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.query import QUERIES, Matcher, Query, QueryOptions, parse_query
from jitagg.segments.reader import Reader
from jitagg.segments.shard import Shard

_NAME = "[dask mask]"
_COLUMNS: weakref.WeakKeyDictionary[Shard, pd.DataFrame] = weakref.WeakKeyDictionary()


class Masks:
    """The masks of one request, by the names of their columns."""

    def __init__(self) -> None:
        self.columns: dict[str, Any] = {}

    def query(self, mask: Any) -> Json:
        if not isinstance(mask, dd.Series) or not pd.api.types.is_bool_dtype(mask.dtype):
            found = f"Series of {mask.dtype}" if isinstance(mask, dd.Series) else type(mask).__name__
            raise JitaggError(f"expected a boolean Dask Series or a query in the DSL, found a {found}")
        name = f"{_NAME}{len(self.columns)}"
        self.columns[name] = mask
        return {_NAME: {"column": name}}


def attach_masks(shard: Shard, columns: pd.DataFrame) -> None:
    _COLUMNS[shard] = columns


class _Options(QueryOptions):
    column: str


@QUERIES.register(_NAME)
class _ColumnMask(Query):
    options_type = _Options

    def fields(self) -> set[str] | None:
        return set()

    def matcher(self, reader: Reader) -> Matcher:
        flags = _COLUMNS[reader.shard][self.options.column].to_numpy(bool, na_value=False)
        alone = copy.copy(reader.shard)
        alone.first_row = 0
        query = parse_query({"mask": {"rows": np.ascontiguousarray(flags).data}}, self.path)
        return query.matcher(replace(reader, shard=alone))
