"""`composite` and `Index.scan`: every group once, whatever the memory."""

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, debug, each_layout

each_memory = pytest.mark.parametrize("memory_limit", [None, 600_000], ids=["one-pass", "many-passes"])


def composite(size, sub=None, after=None, **sources):
    body = {"size": size, "sources": [{name: source} for name, source in sources.items()], "after": after}
    return {"aggs": {"page": agg("composite", sub=sub, **body)}}


@pytest.fixture(scope="module")
def df():
    rng, rows = np.random.default_rng(0), 12_000
    frame = pd.DataFrame({
        "shop": rng.choice(list("abcde"), rows),
        "item": pd.array(rng.integers(0, 900, rows), "Int64"),
        "price": rng.integers(0, 9000, rows) / 7,
        "at": pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(rng.integers(0, 300 * 86_400, rows), "s"),
    })  # fmt: skip
    return frame.mask(rng.random(frame.shape) < 0.05)


@pytest.fixture
def passes(monkeypatch):
    """The passes over the documents that succeeded."""
    done, collect = [], jitagg.scan.Coordinator.collect
    monkeypatch.setattr(jitagg.scan.Coordinator, "collect", lambda *a, **k: done.append(collect(*a, **k)) or done[-1])
    return done


def paged(index, request, **options):
    """The frames of one search for each page."""
    body = request["aggs"]["page"]
    while "after_key" in (response := index.search(request, **options))["aggregations"]["page"]:
        yield response.to_frame()
        after = {"after": response["aggregations"]["page"]["after_key"]}
        request = request | {"aggs": request["aggs"] | {"page": body | {"composite": body["composite"] | after}}}


@each_memory
@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("second", ["item", "price"])
def test_every_group_comes_once_in_order(df, shards, second, memory_limit):
    sources = {"shop": agg("terms", "shop", order="desc"), second: agg("terms", second, missing_bucket=True)}
    index = jitagg.Index(df, shards=shards, segment_size=2500)
    request = composite(100, {"n": agg("value_count", "at")}, **sources)
    pages = list(index.scan(request, memory_limit=memory_limit, threads=2))
    want = df.dropna(subset="shop").groupby(["shop", second], dropna=False)["at"].agg(doc_count="size", n="count")
    want = want.reset_index().sort_values(["shop", second], ascending=[False, True], na_position="first")
    assert {len(page) for page in pages[:-1]} == {100}
    pd.testing.assert_frame_equal(pd.concat(pages, ignore_index=True), want.reset_index(drop=True), check_dtype=False)


@each_memory
def test_a_format_that_loses_detail_loses_no_group(df, memory_limit, passes):
    hour = agg("date_histogram", "at", calendar_interval="hour", time_zone="Europe/Paris", format="yyyy-MM")
    request = composite(500, {"m": agg("stats", "price")}, hour=hour, shop=agg("terms", "shop"))
    got = pd.concat(jitagg.Index(df).scan(request, memory_limit=memory_limit))
    want = df.groupby([df["at"].dt.floor("h"), "shop"]).size()
    assert list(zip(got["hour"], got["shop"], got["doc_count"], strict=True)) == [(*k, n) for k, n in want.items()]
    assert str(got["hour"].dt.tz) == "Europe/Paris"
    assert (len(passes) == 1) == (memory_limit is None)


def test_passes_continue_across_shards_that_count_time_differently(passes):
    start, steps = np.datetime64("2024-01-01"), np.arange(8000)
    parts = [
        pd.DataFrame({"at": start + (steps * n).astype(f"m8[{unit}]")}) for n, unit in [(1, "s"), (250_000_001, "ns")]
    ]
    got = pd.concat(jitagg.Index.from_shards(parts).scan(composite(200, at=agg("terms", "at")), memory_limit=600_000))
    want = pd.concat([part.astype("M8[ns]") for part in parts]).groupby("at").size()
    assert list(zip(got["at"], got["doc_count"], strict=True)) == list(want.items())
    assert len(passes) > 2


@each_layout
@pytest.mark.parametrize("order", ["asc", "desc"])
@pytest.mark.parametrize(
    "sub",
    [
        {"m": agg("max", "price")},
        {"top": agg("terms", "item", size=2)},
        {"m": agg("max", "price"), "best": agg("bucket_sort", sort=[{"m": "desc"}], size=3)},
    ],
    ids=["metric", "buckets", "pipeline"],
)
def test_pages_are_those_of_a_search_for_each(df, layout, order, sub):
    shop, band = agg("terms", "shop", missing_bucket=True, order=order), agg("histogram", "price", interval=200)
    request = composite(7, sub, {"shop": "c", "band": 400}, shop=shop, band=band)
    request["query"] = {"range": {"item": {"gte": 100}}}
    request["aggs"]["overall"] = agg("min", "price")
    index = jitagg.Index(df[:300], shards=layout[0], segment_size=layout[1])
    want = list(paged(index, request))
    assert len(want) > 1
    for got, page in zip(index.scan(request, threads=layout[2]), want, strict=True):
        pd.testing.assert_frame_equal(got, page, check_dtype=False)


def test_a_composite_under_a_filter_beside_other_buckets(df):
    inner = composite(2, shop=agg("terms", "shop"))["aggs"]
    aggs = {"dear": {"filter": {"range": {"price": {"gt": 500}}}, "aggs": inner}, "other": agg("terms", "item")}
    got = pd.concat(jitagg.Index(df).scan({"aggs": aggs}))
    assert got.set_index("shop")["doc_count"].to_dict() == df[df.price > 500].groupby("shop").size().to_dict()


def test_max_buckets_bounds_a_page_not_the_scan(df):
    pages = jitagg.Index(df).scan(composite(10, item=agg("terms", "item")), max_buckets=10)
    assert sum(map(len, pages)) == df["item"].nunique()


def test_no_groups_give_no_pages(df):
    request = composite(10, shop=agg("terms", "shop"), item=agg("terms", "item")) | {"query": {"match_none": {}}}
    assert list(jitagg.Index(df).scan(request)) == []


@pytest.mark.parametrize(
    ("request_", "options", "cause"),
    [
        ({"aggs": {"shops": agg("terms", "shop")}}, {}, "exactly one"),
        (composite(5, shop=agg("terms", "shpo")), {}, r"did you mean \[shop\]"),
        (composite(5, doc_count=agg("terms", "shop")), {}, "two columns"),
        (composite(5, shop=agg("terms", "shop")), {"max_buckets": 4}, "max_buckets"),
        (composite(5, price=agg("terms", "price")), {"memory_limit": 100}, "memory_limit"),
    ],
)
def test_the_call_itself_raises(df, request_, options, cause):
    with pytest.raises(jitagg.JitaggError, match=cause):
        jitagg.Index(df).scan(request_, **options)


def test_progress_shows_a_bar(df, capsys):
    assert len(list(jitagg.Index(df).scan(composite(2, shop=agg("terms", "shop")), progress=True))) == 3
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize(("second", "is_queued"), [("item", False), ("price", True)])
def test_few_combinations_need_no_queue(df, second, is_queued):
    request = composite(5, shop=agg("terms", "shop"), second=agg("terms", second)) | {"profile": True}
    assert ("queue" in debug(jitagg.Index(df).search(request))["engine"]) == is_queued


def test_a_page_of_five_million_groups_fits_in_sixteen_megabytes():
    index = jitagg.Index(pd.DataFrame({"id": np.random.default_rng(0).permutation(5_000_000) * 3}))
    request = composite(1000, after={"id": 299}, id=agg("terms", "id"))
    want = list(range(300, 3300, 3))
    assert index.search(request, memory_limit=16_000_000).to_frame()["id"].tolist() == want
    assert next(index.scan(request, memory_limit=16_000_000))["id"].tolist() == want
