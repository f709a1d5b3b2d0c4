"""Features whose cost is stated against another's. Each class times both sides."""

import json

import numpy as np
import pandas as pd

import jitagg

from . import ROWS
from .cases import MEAN, agg
from .logs import log


class Pair:
    """`ways(...)` gives the calls by name. Each runs once in `setup`, so that nothing compiles while it is timed."""

    param_names = ["way"]
    rounds, repeat = 1, (3, 50, 2.0)

    def setup(self, way):
        self.call = self.ways()[way]
        self.call()


class StarTree(Pair):
    params = ["scan", "tree", "tree of a tenth", "build"]
    hours = [{"field": "ts", "calendar_interval": "hour"}] if ROWS >= 10_000_000 else []  # fewer rows cannot fill them
    tree = {"dimensions": ["service", "status", *hours], "metrics": ["latency", "bytes"]}
    request = {"query": {"term": {"status": 200}}, "aggs": {"service": agg("terms", "service", MEAN)}}

    def ways(self):
        plain, planted = jitagg.Index(log(ROWS)), jitagg.Index(log(ROWS), star_tree=self.tree)
        tenth = jitagg.Index(log(ROWS // 10), star_tree=self.tree)
        return {
            "scan": lambda: plain.search(self.request),
            "tree": lambda: planted.search(self.request),
            "tree of a tenth": lambda: tenth.search(self.request),
            "build": lambda: jitagg.Index(log(ROWS), star_tree=self.tree).search(self.request),
        }

    def time_call(self, way):
        self.call()


class SortedTime(Pair):
    params = [0.0, 0.01, 1.0]
    param_names = ["disorder"]

    def setup(self, disorder):
        self.index = jitagg.Index(log(ROWS, disorder=disorder))
        self.time_daily_sums(disorder)

    def time_daily_counts(self, disorder):
        self.index.search({"aggs": {"day": agg("date_histogram", "ts", calendar_interval="day")}})

    def time_daily_sums(self, disorder):
        self.index.search(
            {"aggs": {"day": agg("date_histogram", "ts", {"m": agg("sum", "bytes")}, calendar_interval="day")}}
        )


class Scan(Pair):
    params = ["scan", "terms", "one page in 16 MB"]

    def ways(self):
        index, rows = jitagg.Index(log(ROWS)), jitagg.Index(pd.DataFrame({"user": np.arange(ROWS // 2) * 7919}))
        pages = {"aggs": {"page": agg("composite", size=1000, sources=[{"user": agg("terms", "user")}])}}
        return {
            "scan": lambda: sum(map(len, index.scan(pages))),
            "terms": lambda: index.search(
                {"aggs": {"user": agg("terms", "user", size=ROWS)}}, max_buckets=None
            ).to_frame(),
            "one page in 16 MB": lambda: rows.search(pages, memory_limit=16 << 20).to_frame(),
        }

    def time_call(self, way):
        self.call()


class Script(Pair):
    params = ["field", "script"]

    def ways(self):
        index, script = jitagg.Index(log(ROWS)), "doc['bytes'].value * 8.0 + doc['status'].value"
        return {
            "field": lambda: index.search({"aggs": MEAN}),
            "script": lambda: index.search({"aggs": {"m": agg("avg", script=script)}}),
        }

    def time_call(self, way):
        self.call()


class ManyBuckets(Pair):
    params = ["search", "search with pipelines", "to_dict", "to_frame", "json.loads"]

    def ways(self):
        values = np.random.default_rng(0).random(60_000)
        index = jitagg.Index(pd.DataFrame({"key": np.arange(60_000), "latency": values}))
        pipelines = {
            "change": agg("derivative", buckets_path="m"),
            "smooth": agg("moving_fn", buckets_path="m", window=100, script="MovingFunctions.unweightedAvg(values)"),
            "twice": agg("bucket_script", buckets_path={"m": "m"}, script="params.m * 2"),
        }
        plain, piped = ({"aggs": {"key": agg("histogram", "key", sub, interval=1)}} for sub in (MEAN, MEAN | pipelines))
        response = index.search(plain)
        text = json.dumps(response.to_dict())
        calls = [lambda: index.search(plain), lambda: index.search(piped), response.to_dict, response.to_frame]
        return dict(zip(self.params, [*calls, lambda: json.loads(text)], strict=True))

    def time_call(self, way):
        self.call()


class Builders(Pair):
    params = ["agg", "search"]

    def ways(self):
        index = jitagg.Index(log(10_000))
        request = jitagg.request("service", m=jitagg.avg("latency"))
        return {
            "agg": lambda: index.agg("service", m=jitagg.avg("latency")),
            "search": lambda: index.search(request).to_frame(),
        }

    def time_call(self, way):
        self.call()
