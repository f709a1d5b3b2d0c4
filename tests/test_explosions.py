"""Requests that would take all memory are refused before they take it; those with a small answer get it."""

import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import jitagg
from jitagg import CircuitBreakingError, TooManyBucketsError
from tests.helpers import agg, counts
from tests.processes import result_of, start

ROWS = 1_000_000
LIMIT = 200 << 20
UNCHARGED = 64 << 20  # the constant of docs/limits.md, for two threads
ALL = 2**31 - 1


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    keys = {name: rng.integers(0, 100_000, ROWS) * 7919 for name in "abc"}
    times = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3650 * 86_400_000, ROWS), "ms")
    spike = np.where(np.arange(ROWS) == 5, 1e18, rng.integers(0, 3, ROWS))
    extras = {"spike": spike, "endless": np.where(spike > 9, np.inf, spike), "row": np.arange(ROWS)}
    return pd.DataFrame({**keys, "ts": times, "v": rng.random(ROWS), **extras})


@pytest.fixture(scope="module")
def index(frame):
    index = jitagg.Index(frame)
    index.search({"aggs": {name: agg("terms", name) for name in ["a", "b", "c", "row"]}})  # builds their ordinals
    return index.load()


def within_the_limit(index, aggregation, **options):
    """The answer or the refusal, once its peak of memory is seen to be within the limit."""

    def ask():
        try:
            return index.search({"aggs": {"out": aggregation}}, memory_limit=LIMIT, threads=2, **options)
        except jitagg.JitaggError as refusal:
            return type(refusal)

    ask()  # compiles
    tracemalloc.start()
    try:
        outcome = ask()
        assert tracemalloc.get_traced_memory()[1] < LIMIT + UNCHARGED
    finally:
        tracemalloc.stop()
    return outcome


def nested(size, leaf=None):
    return agg("terms", "a", {"b": agg("terms", "b", {"c": agg("terms", "c", leaf, size=size)}, size=size)}, size=size)


EXPLOSIONS = {
    "milliseconds of ten years": agg("date_histogram", "ts", fixed_interval="1ms"),
    "milliseconds in a zone": agg("date_histogram", "ts", fixed_interval="1ms", time_zone="Europe/Paris"),
    "tiny interval": agg("histogram", "v", interval=1e-9),
    "outlier": agg("histogram", "spike", interval=1),
    "infinity": agg("histogram", "endless", interval=1),
    "wide bounds": agg("histogram", "v", interval=1, extended_bounds={"min": -1e15, "max": 1e15}),
    "nested terms": nested(ALL, {"s": agg("extended_stats", "v")}),
    "every key under every key": agg("terms", "a", {"b": agg("terms", "b", size=ALL, min_doc_count=0)}, size=60_000),
    "gaps under many keys": agg(
        "terms", "a", {"d": agg("date_histogram", "ts", calendar_interval="hour")}, size=60_000
    ),
}


@pytest.mark.parametrize("aggregation", EXPLOSIONS.values(), ids=EXPLOSIONS)
def test_an_explosion_is_refused_and_the_index_still_works(index, frame, aggregation):
    assert within_the_limit(index, aggregation) in (TooManyBucketsError, CircuitBreakingError)
    assert within_the_limit(index, aggregation, max_buckets=None) is CircuitBreakingError
    assert index.search({"aggs": {"m": agg("max", "v")}})["aggregations"]["m"]["value"] == frame.v.max()


@pytest.mark.parametrize("name", ["milliseconds of ten years", "tiny interval", "nested terms"])
def test_max_buckets_trips_long_before_the_breaker(index, name):
    with pytest.raises(TooManyBucketsError):
        index.search({"aggs": {"out": EXPLOSIONS[name]}}, memory_limit=120 << 20, threads=1)


def test_small_answers_to_large_questions_are_given(index, frame):
    def small(aggregation):
        return within_the_limit(index, aggregation)["aggregations"]["out"]

    for field in ("spike", "endless"):
        sizes = [count for _, count in counts(small(agg("histogram", field, interval=1, min_doc_count=1)))]
        assert sizes == frame[field].value_counts().sort_index().tolist()
    assert small(nested(10))["buckets"][0]["doc_count"] == frame.a.value_counts().max()
    assert len(small(agg("terms", "spike", size=ALL))["buckets"]) == 4
    sketches = {"n": agg("cardinality", "a", precision_threshold=40_000)}
    assert [bucket["n"]["value"] for bucket in small(agg("terms", "row", sketches))["buckets"]] == [1] * 10


@pytest.mark.parametrize(
    "metric", [agg("cardinality", "a", precision_threshold=40_000), agg("percentiles", "v"), agg("stats", "v")], ids=str
)
def test_a_million_buckets_of_a_metric_stay_within_the_limit(index, metric):
    outcome = within_the_limit(index, agg("terms", "row", {"m": metric}, size=ALL), max_buckets=None)
    assert outcome is CircuitBreakingError or len(outcome.to_frame()) == ROWS


def test_a_size_past_the_integers_is_refused(index):
    with pytest.raises(jitagg.JitaggError, match="size"):
        index.search({"aggs": {"out": agg("terms", "a", size=2**31)}})


def test_long_lists_under_long_lists():
    index = jitagg.Index([{"tags": list(range(0, 3_000_000, 3))}, {"tags": [3, 6]}, {"tags": [6]}])

    def pairs(size):
        return agg("terms", "tags", {"inner": agg("terms", "tags", size=size)}, size=size)

    assert within_the_limit(index, pairs(ALL)) is TooManyBucketsError
    assert within_the_limit(index, pairs(ALL), max_buckets=None) is CircuitBreakingError
    top = within_the_limit(index, pairs(2)).to_frame()
    assert top.to_numpy().tolist() == [[6, 6, 3], [6, 3, 2], [3, 3, 2], [3, 6, 2]]


def test_charges_end_with_a_refused_search(index, monkeypatch):
    monkeypatch.setattr("jitagg.common.memory.usable_memory", lambda: 100 << 20)
    refusals = []  # their tracebacks keep the collectors alive
    for _ in range(3):
        with pytest.raises(CircuitBreakingError) as refusal:
            index.search({"aggs": {"out": nested(ALL)}}, max_buckets=None)
        refusals.append(refusal)
        assert len(index.search({"aggs": {"out": agg("terms", "a", {"m": agg("stats", "v")})}}).to_frame()) == 10


@pytest.mark.parametrize(
    ("depth", "width", "is_refused"), [(40, 1, False), (41, 1, True), (1, 10_001, True), (5000, 1, True)]
)
def test_the_limits_on_the_tree(depth, width, is_refused):
    aggs = None
    for _ in range(depth):
        aggs = {f"a{n}": agg("terms", "k", aggs) for n in range(width)}
    index = jitagg.Index([{"k": 1}])
    if is_refused:
        with pytest.raises(jitagg.JitaggError, match=r"10,000 aggregations, nested 40 deep|nested too deeply"):
            index.search({"aggs": aggs})
    else:
        assert index.search({"aggs": aggs})["aggregations"]["a0"]["buckets"][0]["doc_count"] == 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_ten_thousand_searches_leak_nothing():
    code = """
        import gc, threading
        frame = pd.DataFrame({"k": list("abcd") * 250, "v": np.arange(1000.0)})
        index = jitagg.Index(frame, segment_size=500)
        def resident_after(searches):
            for n in range(searches):
                aggs = {f"k{n}": {"terms": {"field": "k"}, "aggs": {"m": {"avg": {"script": f"doc.v.value+{n % 9}"}}}}}
                request = {"query": {"range": {"v": {"gte": n % 1000}}}, "aggs": aggs}
                (index if n % 2 else frame.jitagg).search(request, threads=2).to_frame()
            gc.collect()
            return int(open("/proc/self/statm").read().split()[1]) * 4096, len(gc.get_objects())
        before, after = resident_after(500), resident_after(10_000)
        print([after[0] - before[0], after[1] - before[1], threading.active_count()])
    """
    grown_bytes, grown_objects, threads = result_of(start(code))
    assert (grown_bytes < 4 << 20, grown_objects < 1000, threads) == (True, True, 1)
