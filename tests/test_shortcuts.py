"""Look-ups, rewrites and the star-tree give the answer of a scan, and the profile proves that they ran."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, assert_close, debug

ROWS = 20_000
START = pd.Timestamp("2024-03-08")  # the clocks of New York change two days later
TREE = {
    "dimensions": ["service", "status", "ratio", {"field": "ts", "calendar_interval": "hour"}],
    "metrics": ["latency", "bytes"],
}


def make_log(seed, order):
    rng = np.random.default_rng(seed)
    seconds = np.sort(rng.integers(0, 5 * 86_400, ROWS))
    if order == "strays":
        moved = rng.choice(ROWS, ROWS // 100, replace=False)
        seconds[moved] = seconds[rng.permutation(moved)]
    seconds = {"jitter": seconds + rng.integers(-90, 90, ROWS), "newest first": seconds[::-1]}.get(order, seconds)
    frame = pd.DataFrame(
        {
            "ts": START + pd.to_timedelta(rng.permutation(seconds) if order == "shuffled" else seconds, "s"),
            "service": rng.choice(np.array(["api", "db", "web", None], object), ROWS),
            "status": pd.array(rng.choice([200, 404, 500], ROWS), "Int64"),
            "ratio": rng.choice([0.25, 1.5, np.nan], ROWS, p=[0.9, 0.05, 0.05]),
            "latency": np.where(rng.random(ROWS) < 0.1, np.nan, rng.lognormal(4, 1, ROWS)),
            "bytes": rng.integers(0, 10_000, ROWS),
            "row": np.arange(ROWS),
        }
    )
    frame.loc[rng.random(ROWS) < 0.05, "status"] = pd.NA
    frame.loc[rng.random(ROWS) < (0.05 if order == "shuffled" else 0), "ts"] = pd.NaT
    return frame


def draw_time(rng):
    return (START + pd.Timedelta(hours=rng.randint(-5, 125), minutes=rng.choice([0, 0, 0, 20]))).isoformat()


def draw_query(rng, depth=0):
    makers = [
        lambda: {"range": {"ts": {rng.choice(["gte", "gte", "gt"]): draw_time(rng), "lt": draw_time(rng)}}},
        lambda: {"range": {"ts": {"lte": "2024-03-10||/d", "time_zone": rng.choice(["UTC", "Asia/Kolkata"])}}},
        lambda: {"term": {"service": rng.choice(["api", "nope"])}},
        lambda: {"terms": {"status": [200, 500]}},
        lambda: {"range": {"status": {"gte": 404}}},
        lambda: {"range": {rng.choice(["row", "bytes"]): {"gte": rng.randint(0, 9000)}}},
        lambda: {"match_all": {}},
    ]
    if depth < 2 and rng.random() < 0.3:
        kinds = rng.sample(["filter", "should", "must_not"], 2)
        return {"bool": {kind: [draw_query(rng, depth + 1) for _ in range(rng.randint(1, 2))] for kind in kinds}}
    return rng.choice(makers)()


def draw_aggs(rng, depth=0):
    def one():
        if depth == 2 or rng.random() < (0.6 if depth else 0.15):
            kind = rng.choice(["sum", "avg", "min", "max", "value_count", "stats"])
            return agg(kind, rng.choice(["latency", "bytes"]), **({"missing": 1} if rng.random() < 0.05 else {}))
        sub = draw_aggs(rng, depth + 1) if rng.random() < 0.6 else None
        zone = rng.choice(["UTC", "America/New_York", "America/New_York", "Asia/Kolkata"])
        interval = rng.choice([{"calendar_interval": "day"}] * 3 + [{"fixed_interval": rng.choice(["6h", "90m"])}])
        times = [{"to": draw_time(rng)}, {"from": draw_time(rng), "to": draw_time(rng)}, {"from": draw_time(rng)}]
        options = rng.choice([{}, {"size": 2}, {"missing": 7}, {"min_doc_count": 0}, {"collect_mode": "breadth_first"}])
        return rng.choice(
            [
                agg("terms", rng.choice(["service", "status", "ratio"]), sub, **options),
                agg("date_histogram", "ts", sub, time_zone=zone, **interval),
                agg("date_range", "ts", sub, ranges=times),
                agg("range", rng.choice(["status", "row"]), sub, ranges=[{"to": 404}, {"from": 300, "to": 9000}]),
                agg("histogram", "status", sub, interval=100),
            ]
        )

    return {f"a{position}": one() for position in range(rng.choice([1, 1, 1, 2]))}


def shortcuts_in(nodes):
    return {name for node in nodes for name in {*node["debug"]["shortcuts"], *shortcuts_in(node["children"])}}


def shortcuts_of(index, request):
    """The shortcuts that answered, once their answer is seen to be that of a scan."""
    fast, plain = (index.search(request | {"profile": True}, shortcuts=on).to_dict() for on in (True, False))
    assert_close([fast["hits"], fast["aggregations"]], [plain["hits"], plain["aggregations"]], request)
    assert not shortcuts_in(plain["profile"]["shards"][0]["aggregations"])
    return shortcuts_in(fast["profile"]["shards"][0]["aggregations"])


@pytest.mark.parametrize("order", ["sorted", "strays", "jitter", "newest first", "shuffled"])
@pytest.mark.parametrize("star_tree", [None, TREE], ids=["look-ups", "star-tree"])
def test_random_requests_get_the_answer_of_a_scan(order, star_tree):
    rng, frame, used = random.Random(order), make_log(0, order), []
    indexes = [
        jitagg.Index(frame, shards=n, segment_size=size, star_tree=star_tree) for n, size in [(1, 4096), (2, 999)]
    ]
    for _ in range(120):
        request = {"aggs": draw_aggs(rng), **({"query": draw_query(rng)} if rng.random() < 0.6 else {})}
        used += shortcuts_of(rng.choice(indexes), request)
    if star_tree:
        assert used.count("star_tree") > 20
    else:
        assert {"term_frequencies", "segment_extents", *(["runs"] if order != "shuffled" else [])} <= set(used)


@pytest.mark.parametrize("order", ["sorted", "strays", "jitter", "newest first"])
def test_days_of_nearly_sorted_time_are_runs_and_equal_pandas(order):
    frame = make_log(1, order)
    days = agg("date_histogram", "ts", {"m": agg("sum", "bytes")}, calendar_interval="day")
    response = jitagg.Index(frame).search({"profile": True, "aggs": {"day": days}})
    assert debug(response)["shortcuts"] == ["runs"]
    want = frame.groupby(frame.ts.dt.floor("D")).bytes.agg(["size", "sum"])
    assert response.to_frame()[["doc_count", "m"]].to_numpy().tolist() == want.to_numpy().tolist()


@pytest.fixture(scope="module")
def planted():
    frame = make_log(2, "sorted").assign(tags=[["a", "b"], ["b"]] * (ROWS // 2))
    return frame, jitagg.Index(frame, star_tree=TREE | {"dimensions": [*TREE["dimensions"], "tags"]})


def test_the_star_tree_equals_pandas_with_a_pipeline_on_top(planted):
    frame, index = planted
    sub = {"m": agg("sum", "bytes"), "running": {"cumulative_sum": {"buckets_path": "m"}}}
    days = {"day": agg("date_histogram", "ts", sub, calendar_interval="day", time_zone="America/New_York")}
    request = {
        "query": {"term": {"status": 500}},
        "aggs": {"s": agg("terms", "service.keyword", days, order={"_key": "asc"})},
    }
    assert shortcuts_of(index, request) == {"star_tree"}
    failed = frame[frame.status.eq(500).fillna(False)]
    want = failed.groupby(["service", failed.ts.dt.tz_localize("UTC").dt.tz_convert("America/New_York").dt.date]).bytes
    assert index.search(request).to_frame().running.tolist() == want.sum().groupby(level=0).cumsum().tolist()


@pytest.mark.parametrize(
    ("query", "aggregation", "reason"),
    [
        (None, {"avg": {"script": "doc.bytes.value"}}, "has a script"),
        ({"script": {"script": "!doc.status.empty"}}, agg("avg", "bytes"), "has a script"),
        ({"range": {"ts": {"gte": "2024-03-09T10:30"}}}, agg("avg", "bytes"), "[query] cuts through"),
        ({"range": {"bytes": {"gte": 5}}}, agg("avg", "bytes"), "[bytes] is not among its dimensions"),
        (None, agg("date_histogram", "ts", calendar_interval="day", time_zone="+05:30"), "cuts through"),
        (None, agg("date_histogram", "ts", calendar_interval="minute"), "cuts through"),
        (None, agg("terms", "ts"), "cuts through"),
        (None, agg("avg", "latency", missing=0), "sets [missing]"),
        (None, agg("avg", "row"), "not among its metrics"),
        (None, agg("terms", "tags"), "[tags] is multi-valued"),
        (None, agg("cardinality", "status"), "is a [cardinality]"),
    ],
)
def test_the_profile_says_why_the_star_tree_was_not_read(planted, query, aggregation, reason):
    response = planted[1].search({"profile": True, "query": query, "aggs": {"out": aggregation}})
    assert reason in debug(response)["declined"]
    assert "star_tree" not in json.dumps(response["profile"])


def test_a_tree_as_large_as_the_data_is_refused_with_the_dimension_to_blame(planted):
    with pytest.raises(jitagg.JitaggError, match=r"as large as the data.*\[row\]"):
        jitagg.Index(planted[0], star_tree={"dimensions": ["service", "row"], "metrics": ["bytes"]})
    with pytest.raises(jitagg.JitaggError, match=r"star_tree: unknown field \[servce\]; did you mean \[service\]"):
        jitagg.Index(planted[0], star_tree={"dimensions": ["servce"]})


@pytest.mark.parametrize("rows", [0, 1, 300])
def test_small_trees_of_dates_as_text_and_of_empty_columns(rows):
    frame = make_log(3, "shuffled")[:rows].assign(ratio=np.nan, ts=lambda df: df.ts.dt.strftime("%Y-%m-%dT%H:%M:%S"))
    index = jitagg.Index(frame, star_tree=TREE, mappings=None if rows > 1 else {"properties": {"ts": {"type": "date"}}})
    days = agg(
        "date_histogram", "ts", {"r": agg("terms", "ratio", {"m": agg("stats", "bytes")}, missing=0)}, interval="day"
    )
    assert shortcuts_of(index, {"aggs": {"day": days}}) == {"star_tree"}
    shortcuts_of(index, {"query": {"range": {"ts": {"gte": "2024-03-10"}}}, "aggs": {"day": days}})
