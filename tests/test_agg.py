"""`agg`: dtypes, masks, columns and the `other` row."""

import datetime
import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import jitagg as ja
from tests.helpers import each_layout

TIMES = pd.to_datetime(["2021-03-28 12:00", "2021-03-27 00:30", "2021-03-28 12:00"])
KEYS = {
    "text": pd.Series(["b", "a", "b"]),
    "object": pd.Series(["b", "a", "b"], dtype=object),
    "string": pd.Series(["b", None, "b"], dtype="string"),
    "arrow string": pd.Series(["b", "a", "b"], dtype=pd.ArrowDtype(pa.string())),
    "categorical": pd.Series(pd.Categorical(["b", "a", "b"], ["z", "b", "a"], ordered=True)),
    "categorical ints": pd.Series(pd.Categorical([7, 3, 7], [7, 5, 3])),
    "intervals": pd.cut(pd.Series([7, 3, 7]), [0, 5, 10]),
    "int8": pd.Series([7, -3, 7], dtype="int8"),
    "uint64": pd.Series([2**64 - 1, 3, 2**64 - 1], dtype="uint64"),
    "Int16": pd.Series([7, None, 7], dtype="Int16"),
    "Float32": pd.Series([0.1, None, 0.1], dtype="Float32"),
    "float32": pd.Series([0.1, 3, 0.1], dtype="float32"),
    "arrow int": pd.Series([7, 3, 7], dtype="int32[pyarrow]"),
    "bool": pd.Series([True, False, True]),
    "boolean": pd.Series([True, None, True], dtype="boolean"),
    "seconds": pd.Series(TIMES.as_unit("s")),
    "zoned": pd.Series(TIMES.tz_localize("Europe/Paris")),
    "arrow zoned": pd.Series(TIMES.tz_localize("Europe/Paris")).astype(
        pd.ArrowDtype(pa.timestamp("us", "Europe/Paris"))
    ),
    "arrow dates": pd.Series(TIMES.date, dtype=pd.ArrowDtype(pa.date32())),
    "timedelta": pd.Series(TIMES - TIMES[1]),
}


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "shop": rng.choice(list("abc"), 300),
            "item": rng.choice(list("pqrstu"), 300, p=[0.4, 0.25, 0.15, 0.1, 0.05, 0.05]),
            "units": rng.integers(0, 6, 300),
            "price": rng.normal(20, 5, 300),
        },
        index=rng.permutation(300),
    )
    return frame.assign(item=frame["item"].where(rng.random(300) < 0.9))


def index_of(frame, layout):
    return ja.Index(frame, shards=layout[0], segment_size=layout[1])


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_keys_keep_their_dtype_even_when_there_are_none(keys):
    frame = pd.DataFrame({"k": keys, "x": [1, 2, 3]})
    full = frame.jitagg.agg("k", total=ja.sum("x"), mean=ja.avg("x"))
    pd.testing.assert_series_equal(full.k, frame.k.dropna().drop_duplicates().reset_index(drop=True))
    assert full.total[0] == 4
    for data, where in ((frame, frame.x > 3), (frame[:0], None)):
        empty = data.jitagg.agg("k", total=ja.sum("x"), mean=ja.avg("x"), where=where)
        pd.testing.assert_frame_equal(empty, full[:0])


@pytest.mark.parametrize("name", ["seconds", "zoned", "arrow zoned", "arrow dates"])
def test_days_are_those_of_the_columns_zone(name):
    frame = pd.DataFrame({"t": KEYS[name]})
    for got in (frame.jitagg.agg(ja.date_histogram("t", "day")), frame.jitagg.agg(ja.date_histogram("t", "1d"))):
        assert got.t.dtype == frame.t.dtype
        assert [(pd.Timestamp(t).day, pd.Timestamp(t).hour) for t in got.t] == [(27, 0), (28, 0)]
    assert frame[:0].jitagg.agg(ja.date_histogram("t", "day")).t.dtype == frame.t.dtype


def test_zones_of_arrow_tables_and_zones_that_are_asked_for():
    frame = pd.DataFrame({"t": KEYS["zoned"]})
    got = ja.Index(pa.table(frame)).agg(ja.date_histogram("t", datetime.timedelta(days=1)))
    assert got.t[0] == pd.Timestamp("2021-03-27", tz="Europe/Paris")
    got = frame.jitagg.agg(ja.date_histogram("t", "day", time_zone="UTC"))
    assert (got.t[0], str(got.t.dt.tz)) == (pd.Timestamp("2021-03-26", tz="UTC"), "UTC")


def test_booleans_are_boolean_keys_and_integer_sums_from_any_source():
    for data in (pa.table({"b": [True, True]}), [{"b": True}] * 2):
        got = ja.Index(data).agg("b", n=ja.sum("b"))
        assert (got.b.dtype, got.n.tolist()) == (bool, [2])


def test_keys_that_the_dtype_cannot_hold_stay_right():
    frame = pd.DataFrame({"n": np.int8([-128, 3, 127]), "c": pd.Categorical(["a", None, "a"])})
    assert frame.jitagg.agg(ja.histogram("n", 100)).n.tolist() == [-200, -100, 0, 100]
    assert frame.jitagg.agg(ja.histogram("n", 2.5, min_doc_count=1)).n.tolist() == [-130, 2.5, 125]
    assert frame.jitagg.agg(ja.terms("c", missing="none")).c.tolist() == ["a", "none"]


@pytest.mark.parametrize("label", [0, 1.5, ("a", "b"), "x[0]>y", pd.Timestamp("2020-01-01")], ids=repr)
def test_any_label_names_a_column(label):
    frame = pd.DataFrame([[1, 5], [2, 6], [2, 7]])
    frame.columns = pd.Index([label, 9], object, tupleize_cols=False)
    got = frame.jitagg.agg(ja.terms(label, order="a>b"), **{"a>b": ja.sum(9), "s[": ja.stats(9)})
    assert list(got)[:4] == [label, "doc_count", "a>b", "s[.count"]
    assert got.iloc[:, :3].to_numpy().tolist() == [[1, 1, 5], [2, 2, 13]]


@each_layout
@pytest.mark.parametrize(
    "form",
    [
        lambda mask: mask,
        lambda mask: mask.to_numpy(),
        lambda mask: mask.to_numpy().repeat(2)[::2],
        lambda mask: mask.tolist(),
        lambda mask: mask.astype("boolean").where(mask),
        lambda mask: mask.astype("bool[pyarrow]").where(mask),
        lambda mask: mask.astype(object).where(mask),
        lambda mask: pa.array(mask),
        lambda mask: pa.chunked_array([pa.array(mask)]),
        lambda mask: pl.Series(mask.to_numpy()),
        lambda mask: {"range": {"units": {"gt": 2}}},
    ],
)
def test_where(sales, layout, form):
    mask = sales.units > 2
    want = sales[mask].groupby("shop").units.sum().tolist()
    index, shops = index_of(sales, layout), ja.terms("shop", order="shop")
    assert index.agg(shops, n=ja.sum("units"), where=form(mask)).n.tolist() == want
    got = index.agg(shops, some=ja.sum("units", where=form(mask)), rows=ja.filter(form(mask)), every=ja.sum("units"))
    assert list(got) == ["shop", "doc_count", "some", "rows", "every"]
    assert got.some.tolist() == want
    assert got.rows.tolist() == mask.groupby(sales.shop).sum().tolist()
    assert got.doc_count.tolist() == sales.groupby("shop").size().tolist()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda sales: sales.units.sort_index() > 2, "index does not match"),
        (lambda sales: sales.units[1:] > 2, "299 rows"),
        (lambda sales: sales.units, "boolean mask"),
        (lambda sales: sales[["units"]] > 2, "boolean mask"),
        (lambda sales: "units > 2", "boolean mask"),
        (lambda sales: True, "boolean mask"),
        (lambda sales: [True, "a"] * 150, "boolean mask"),
        (lambda sales: {"mask": {"rows": [True] * 300}}, "cannot be written in JSON"),
    ],
)
def test_bad_masks(sales, make, cause):
    with pytest.raises(ja.JitaggError, match=cause):
        sales.jitagg.agg("shop", where=make(sales))


def test_masks_as_buckets_and_inside_nested_rows():
    frame = pd.DataFrame({"n": [1, 2, 3], "lines": [[{"q": 1}, {"q": 2}], [], [{"q": 10}]]})
    got = frame.jitagg.agg(ja.filters({"big": frame.n > 1, "one": {"term": {"n": 1}}}))
    assert got.to_numpy().tolist() == [["big", 2], ["one", 1]]
    pairs = frame.jitagg.agg(ja.adjacency_matrix({"a": frame.n > 1, "b": frame.n > 2}))
    assert pairs.to_numpy().tolist() == [["a", 2], ["a&b", 1], ["b", 1]]
    index = ja.Index(frame, shards=2)
    assert index.agg(ja.nested("lines"), q=ja.sum("lines.q", where=frame.n > 1)).q.tolist() == [10]


def test_an_outer_level_is_ordered_by_its_own_value_of_a_metric(sales):
    cheap = sales.price < 20
    got = sales.jitagg.agg(
        ja.terms("shop", size=2, order="-s.max"), ja.terms("units", order="_key"), s=ja.stats("price", where=cheap)
    )
    assert got.shop.unique().tolist() == sales[cheap].groupby("shop").price.max().nlargest(2).index.tolist()
    want = sales[cheap].groupby(["shop", "units"]).price.max()
    assert got["s.max"].tolist() == want[list(zip(got.shop, got.units, strict=True))].tolist()


def test_positional_metrics_and_sibling_pipelines_repeat_on_inner_rows(sales):
    got = sales.jitagg.agg(["shop", ja.sum("units")], "item", n=ja.sum("units"), best=ja.max_bucket("n"))
    assert list(got) == ["shop", "item", "doc_count", "sum_units", "n", "best"]
    assert got.sum_units.tolist() == sales.groupby("shop").units.sum()[got.shop].tolist()
    assert got.best.tolist() == got.groupby("shop").n.transform("max").tolist()


def test_keys_of_several_parts(sales):
    sales = sales.astype({"shop": "category", "units": "Int8"})
    want = sales.groupby(["shop", "units"], observed=True).size().rename("doc_count").reset_index()
    pd.testing.assert_frame_equal(sales.jitagg.agg(ja.composite(["shop", ja.histogram("units", 1)])), want)
    pd.testing.assert_frame_equal(sales.jitagg.agg(ja.multi_terms(["shop", "units"], order="_key")), want)
    every = sales.jitagg.agg(ja.composite(["item"], missing_bucket=True))
    assert every.doc_count[every["item"].isna()].tolist() == [sales["item"].isna().sum()]


def test_top_hits_give_a_row_each(sales):
    cheap = sales.price < 20
    got = sales.jitagg.agg(ja.terms("shop", order="_key"), top=ja.top_hits(2, "-price", _source=["price"], where=cheap))
    want = sales[cheap].groupby("shop").price.nlargest(2).reset_index("shop")
    pd.testing.assert_frame_equal(got[["shop", "top.price"]], want.rename(columns={"price": "top.price"}))


def test_no_limit_on_buckets_unless_one_is_set():
    frame = pd.DataFrame({"k": np.arange(70_000)})
    assert len(frame.jitagg.agg("k")) == len(frame.jitagg.agg("k", options={"threads": 1})) == 70_000
    assert frame.jitagg.agg(where=frame.k < 5).to_dict("list") == {"doc_count": [5]}
    with pytest.raises(ja.TooManyBucketsError):
        frame.jitagg.agg("k", options={"max_buckets": 10})


@each_layout
@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ({"size": 2}, ["p", "q"]),
        ({"size": 2, "order": "-_key"}, ["u", "t"]),
        ({"size": 2, "exclude": ["p"], "order": "_key"}, ["q", "r"]),
        ({"include": ["t"], "min_doc_count": 0}, ["t"]),
        ({"order": "_key"}, list("pqrstu")),
    ],
)
def test_other_has_true_metrics_and_sub_buckets(sales, layout, options, shown):
    got = index_of(sales, layout).agg(
        ja.terms("item", other=True, **options),
        ja.terms("shop", size=2, order="-n"),
        n=ja.sum("price"),
        kinds=ja.cardinality("units"),
        p=ja.percentiles("price", 50, exact=True),
        options={"threads": layout[2], "exact_terms": True},
    )
    assert got["item"].unique().tolist() == [*shown, "other"]
    want = sales.groupby([sales["item"].where(sales["item"].isin(shown), "other"), "shop"])
    want = want.agg(n=("price", "sum"), kinds=("units", "nunique"), p=("price", "median"))
    want = want.sort_values("n", ascending=False).groupby("item").head(2).loc[[*shown, "other"]]
    assert got.shop.tolist() == want.index.get_level_values("shop").tolist()
    np.testing.assert_allclose(got[["n", "kinds", "p.50.0"]], want)


@each_layout
@pytest.mark.parametrize("outer", [ja.terms("shop"), ja.terms("shop", size=1, other=True), ja.histogram("price", 1)])
def test_parts_add_up_under_any_parent(sales, layout, outer):
    index = index_of(sales, layout)
    parts = index.agg(outer, ja.terms("units", size=2, other="rest"), n=ja.sum("units"))
    whole = index.agg(outer, n=ja.sum("units")).query("doc_count > 0").reset_index(drop=True)
    sums = parts.groupby(parts.columns[0], sort=False)[["doc_count", "n"]].sum().reset_index()
    pd.testing.assert_frame_equal(sums, whole)
    assert set(parts.units) <= {0, 1, 2, 3, 4, 5, "rest"}


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_other_among_keys_of_any_dtype(keys):
    got = pd.DataFrame({"k": keys}).jitagg.agg(ja.terms("k", size=1, other=True))
    assert got.to_numpy().tolist() == [[keys[0], 2], ["other", 1]]


@pytest.mark.parametrize("dtype", [object, "category"])
def test_other_never_passes_for_a_real_key(dtype):
    frame = pd.DataFrame({"k": pd.Series(["other", "other", "a"], dtype=dtype)})
    assert frame.jitagg.agg(ja.terms("k", size=1, other=True)).k.tolist() == ["other", "(other)"]
    assert frame.jitagg.agg(ja.terms("k", other=True)).k.tolist() == ["other", "a"]


def test_other_ordered_by_a_pipeline(sales):
    got = sales.jitagg.agg(ja.terms("item", size=1, order="part", other=True), n=ja.sum("units"), part=ja.share("n"))
    parts = sales.groupby("item").units.sum() / sales.units.sum()
    assert got["item"].tolist() == [parts.idxmin(), "other"]
    assert got.part.tolist() == pytest.approx([parts.min(), 1 - parts.min()])


def test_other_in_json_and_through_partials(sales):
    with pytest.warns(UserWarning, match="other_terms"):
        request = ja.request(ja.terms("units", size=1, order="_key", other=True), n=ja.sum("units"))
    partials = [ja.Index(part).partial(request).to_bytes() for part in (sales[:100], sales[100:])]
    response = json.loads(json.dumps(ja.reduce(request, map(ja.Partial.from_bytes, partials)).to_dict()))
    got = [(b["key"], b["doc_count"], b["n"]["value"]) for b in response["aggregations"]["units"]["buckets"]]
    assert got == [(0, (sales.units == 0).sum(), 0), ("other", (sales.units > 0).sum(), sales.units.sum())]


def test_other_with_no_keys_at_all_and_with_overlapping_ones():
    frame = pd.DataFrame({"none": [None, None], "tags": [["a", "b"], ["c"]]})
    assert frame.jitagg.agg(ja.terms("none", other=True)).to_numpy().tolist() == [["other", 2]]
    with pytest.raises(ja.JitaggError, match="explode"):
        frame.jitagg.agg(ja.terms("tags", size=1, other=True))
