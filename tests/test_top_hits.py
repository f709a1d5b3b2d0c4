import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import jitagg as ja
from tests.helpers import agg, answer, each_layout, search


@pytest.fixture(scope="module")
def df():
    rng, n = np.random.default_rng(3), 300
    frame = pd.DataFrame(
        {
            "shop": rng.choice(list("abcde"), n),
            "price": np.where(rng.random(n) < 0.2, np.nan, rng.normal(0, 9, n).round()),
            "qty": pd.array(rng.integers(-5, 5, n), "Int32"),
            "big": rng.integers(0, 2**64, n, np.uint64),
            "word": np.where(rng.random(n) < 0.2, None, rng.choice(["é", "a", "B", "ab", ""], n)),
            "at": pd.date_range("2024-03-01", periods=n, freq="7h", tz="Europe/Paris"),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], n), ["S", "M", "L"], ordered=True),
            "paid": rng.random(n) < 0.5,
        },
        index=pd.Index([f"r{i}" for i in rng.permutation(n)], name="order"),
    )
    frame.loc[rng.random(n) < 0.2, "qty"] = pd.NA
    return frame


def ids(result):
    return [hit["_id"] for hit in result["hits"]["hits"]]


@each_layout
@pytest.mark.parametrize("missing", ["_first", "_last"])
@pytest.mark.parametrize(
    "keys", ["", "price", "-price", "-at", "big", "-big", "qty -word", "-paid word -qty", "-word price"]
)
def test_hits_of_each_bucket_match_pandas(df, layout, keys, missing):
    names, ascending = [key.lstrip("-") for key in keys.split()], [key[0] != "-" for key in keys.split()]
    sort = [
        {name: {"order": "asc" if up else "desc", "missing": missing}}
        for name, up in zip(names, ascending, strict=True)
    ]
    ordered = df.sort_values(names, ascending=ascending, na_position=missing[1:], kind="stable")
    for start, size in (0, 1), (2, 19), (50, 1000):
        top = agg("top_hits", sort=sort, size=size, _source=False, **{"from": start})
        for bucket in answer(df, agg("terms", "shop", {"top": top}), layout)["buckets"]:
            want = ordered.index[ordered.shop == bucket["key"]]
            assert ids(bucket["top"]) == list(want[start : start + size])
            assert bucket["top"]["hits"]["total"]["value"] == bucket["doc_count"] == len(want)


@each_layout
@pytest.mark.parametrize("mode", ["depth_first", "breadth_first"])
def test_frame_has_the_source_rows_under_their_labels(df, layout, mode):
    top = agg("top_hits", sort={"at": "desc"}, size=2)
    shops = agg("terms", "shop", {"top": top, "n": agg("sum", "qty")}, order={"_key": "asc"}, size=3, collect_mode=mode)
    frame = search(df, {"shops": shops}, layout).to_frame()
    want = df.sort_values(["shop", "at"], ascending=[True, False]).groupby("shop").head(2).head(6)
    pd.testing.assert_frame_equal(frame.iloc[:, 3:], want.add_prefix("top."))
    assert frame.shops.tolist() == want.shop.tolist()
    assert frame.n.tolist() == df.groupby("shop").qty.sum()[want.shop].tolist()


@pytest.mark.parametrize("shards", [1, 4])
def test_own_hits_follow_the_post_filter(df, shards):
    request = {"size": 4, "from": 1, "sort": ["price"], "post_filter": {"term": {"shop": "b"}}, "_source": ["p*"]}
    index, want = ja.Index(df, shards=shards), df[df.shop == "b"].sort_values("price", kind="stable")
    response = index.search(request | {"aggs": {"n": agg("value_count", "shop")}})
    assert response["hits"]["total"]["value"] == len(want)
    assert response.to_frame().n.tolist() == [len(df)]
    want = want[["price", "paid"]][1:5]
    assert [hit["_source"] for hit in response["hits"]["hits"]] == want.to_dict("records")
    assert [hit["sort"] for hit in response["hits"]["hits"]] == want[["price"]].to_numpy().tolist()
    pd.testing.assert_frame_equal(response.to_frame("hits"), want)
    pd.testing.assert_frame_equal(index.search(request).to_frame(), want)
    pd.testing.assert_frame_equal(index.search(request | {"query": {"match_none": {}}}).to_frame(), want[:0])


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pa.Table.from_pylist,
        pl.DataFrame,
        lambda rows: pl.DataFrame(rows).to_arrow(compat_level=pl.CompatLevel.newest()),
        list,
    ],
)
def test_source_is_filtered_alike_in_json_and_frames(convert):
    rows = [{"n": n, "tag": f"t{n}", "by": {"name": f"x{n}", "age": n}, "parts": [{"a": n, "b": 0}]} for n in range(9)]
    source = {"includes": ["by", "*.a", "tag"], "excludes": "*.age"}
    request = {"size": 2, "sort": {"n": "desc"}, "_source": source}
    want = [{"tag": f"t{n}", "by": {"name": f"x{n}"}, "parts": [{"a": n}]} for n in (8, 7)]
    index = ja.Index(convert(rows), shards=2)
    for response in (
        index.search(request),
        ja.reduce(request, [ja.Partial.from_bytes(index.partial(request).to_bytes())]),
    ):
        assert [hit["_source"] for hit in response["hits"]["hits"]] == want
        assert response.to_frame().to_dict("index") == {8: want[0], 7: want[1]}


@each_layout
@pytest.mark.parametrize("mode", ["min", "max", "sum", "avg", "median"])
def test_lists_sort_by_their_mode(layout, mode):
    rng = np.random.default_rng(0)
    lists = [rng.integers(0, 50, rng.integers(4)).astype(float).tolist() for _ in range(60)]
    reduce = getattr(np, mode.replace("avg", "mean"))
    want = sorted(range(60), key=lambda row: reduce(lists[row] or [20.5]))
    top = agg("top_hits", sort={"x": {"mode": mode, "missing": 20.5}}, size=60)
    assert ids(answer(pd.DataFrame({"x": lists}), top, layout)) == list(map(str, want))


def test_hits_cross_processes_with_their_dtypes(df):
    df = df.assign(odd=[1, "x", {"a": [1]}] * 100, wait=df["at"].diff())
    top = agg("top_hits", sort=["word", {"at": "desc"}], size=4, **{"from": 1})
    request = {"aggs": {"h": agg("histogram", "qty", {"top": top}, interval=0.5)}}
    parts = [ja.Index(df[start : start + 100]).partial(request) for start in (0, 100, 200, 300)]
    merged = ja.merge([parts[0], ja.Partial.from_bytes(parts[3].to_bytes()), parts[2]])
    got, want = ja.reduce(request, [ja.Partial.from_bytes(merged.to_bytes()), parts[1]]), ja.Index(df).search(request)
    assert got["aggregations"] == want["aggregations"]
    pd.testing.assert_frame_equal(got.to_frame(), want.to_frame())


def test_sort_field_may_be_absent_from_a_shard():
    index = ja.Index.from_shards([[{"y": 0}], [{"x": 2, "k": "b"}, {"y": 1}], [{"x": 1.5, "k": "a"}]])
    for name, shown in ("x", [1.5, 2, "Infinity", "Infinity"]), ("k", ["a", "b", None, None]):
        hits = index.search({"size": 9, "sort": name})["hits"]["hits"]
        assert [(hit["_id"], *hit["sort"]) for hit in hits] == list(zip("3102", shown, strict=True))


def test_hit_in_two_buckets_is_two_objects():
    first, second = answer([{"tags": ["a", "b"]}], agg("terms", "tags", {"top": agg("top_hits")}))["buckets"]
    first["top"]["hits"]["hits"][0]["_source"]["tags"].clear()
    assert second["top"]["hits"]["hits"][0]["_source"] == {"tags": ["a", "b"]}


def test_doc_values_stand_in_for_the_source():
    data = pd.DataFrame({"at": pd.to_datetime(["2024-05-06"]), "xs": [[2, 1]], "other": 1})
    fields = ["xs", {"field": "at", "format": "yyyy"}]
    response = ja.Index(data).search({"size": 1, "stored_fields": "_none_", "docvalue_fields": fields})
    assert response["hits"]["hits"] == [{"_id": "0", "_score": None, "fields": {"xs": [1, 2], "at": ["2024"]}}]
    assert list(response.to_frame()) == ["at", "xs"]


def test_options_of_hits_matter_only_with_hits(df):
    request = {"stored_fields": ["*"], "script_fields": {}, "highlight": {"fields": {}}, "timeout": "30s"}
    assert ja.Index(df).search(request)["hits"]["total"]["value"] == len(df)
    with pytest.raises(ja.UnsupportedError, match="highlight"):
        ja.Index(df).search(request | {"size": 1})
    with pytest.raises(ja.SearchTimeoutError):
        ja.Index(df).search({"timeout": "1nanos"})


@pytest.mark.parametrize(
    ("sort", "message"),
    [("prise", "price"), ("_score", "_score"), ([1], "field names"), ({"word": {"mode": "sum"}}, "keyword")],
)
def test_bad_sorts_are_refused(df, sort, message):
    with pytest.raises(ja.JitaggError, match=message):
        answer(df, agg("top_hits", sort=sort))
