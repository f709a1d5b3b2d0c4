"""Every aggregation, query and kind of input."""

import pandas as pd
import polars as pl
import pyarrow as pa

import jitagg

from . import ROWS, SIZES
from .cases import AGGREGATIONS, MEAN, QUERIES, TOP_LEVEL_ONLY, agg
from .logs import MAPPINGS, log, rich_log


class Searching:
    """A subclass's `setup` calls `prepare`, which also compiles the kernels and encodes the columns."""

    rounds, repeat = 1, (3, 20, 1.0)

    def prepare(self, target, request):
        self.ask = lambda: target.search(request, max_buckets=None).to_frame()
        self.ask()


class Aggregations(Searching):
    params = [list(AGGREGATIONS | TOP_LEVEL_ONLY), ["top level", "under terms"], SIZES]
    param_names = ["aggregation", "place", "rows"]

    def setup(self, name, place, rows):
        if place == "under terms" and name in TOP_LEVEL_ONLY:
            raise NotImplementedError
        aggs = {"out": (AGGREGATIONS | TOP_LEVEL_ONLY)[name]}
        aggs = aggs if place == "top level" else {"country": agg("terms", "country", aggs, size=200)}
        self.prepare(jitagg.Index(rich_log(rows), mappings=MAPPINGS), {"aggs": aggs})

    def time_search(self, *params):
        self.ask()


class Queries(Searching):
    params = [list(QUERIES), SIZES]
    param_names = ["query", "rows"]

    def setup(self, name, rows):
        self.prepare(jitagg.Index(rich_log(rows), mappings=MAPPINGS), {"query": QUERIES[name], "aggs": MEAN})

    def time_search(self, *params):
        self.ask()


INPUTS = {
    "pandas": lambda frame: frame,
    "categorical": lambda frame: frame.astype({"country": "category"}),
    "object": lambda frame: frame.astype({"country": object}),
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow": pa.Table.from_pandas,
    "polars": pl.from_pandas,
    "documents": lambda frame: frame[: len(frame) // 10].to_dict("records"),
}


class Inputs:
    """From the user's data to the answer. There are a tenth as many documents as rows."""

    params = [list(INPUTS), [1, 16]]
    param_names = ["input", "shards"]
    rounds = 1

    def setup(self, name, shards):
        self.data = INPUTS[name](log(ROWS)[["country", "latency"]])
        self.time_index_and_search(name, shards)

    def time_index_and_search(self, name, shards):
        jitagg.Index(self.data, shards=shards).search({"aggs": {"country": agg("terms", "country", MEAN)}}).to_frame()
