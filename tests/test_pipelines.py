"""Pipelines, against pandas and plain Python."""

import numpy as np
import pandas as pd
import pytest

import jitagg
from jitagg.common.errors import ScriptError
from tests.helpers import agg, answer, each_layout, search

REVENUE = {"revenue": agg("sum", "price")}


@pytest.fixture(scope="module")
def sales():
    rng, size = np.random.default_rng(3), 900
    df = pd.DataFrame(
        {
            "shop": rng.choice(["north", "south", "a>b"], size),
            "item": [f"i{n:02}" for n in rng.integers(0, 30, size)],
            "day": rng.integers(0, 60, size),
            "price": rng.uniform(1, 50, size),
            "units": rng.integers(1, 9, size),
        }
    )
    df.loc[df.item == "i07", "price"] = np.nan
    df.loc[df.item == "i08", "item"] = None
    return df[~df.day.isin([9, 10, 31])].reset_index(drop=True)


def pipe(kind, path, **options):
    return agg(kind, buckets_path=path, **options)


def by_day(sub):
    return agg("histogram", "day", {**REVENUE, **sub}, interval=1)


def daily(sales):
    """Each shop's revenue on every day of its span; NaN on a day with no sales."""
    for shop, rows in sales.groupby("shop"):
        yield shop, rows.groupby("day").price.sum().reindex(range(rows.day.min(), rows.day.max() + 1))


def assert_daily(sales, pipeline, reference, layout=(1, 100_000, 1)):
    frame = search(sales, {"shop": agg("terms", "shop", {"day": by_day({"out": pipeline})})}, layout).to_frame()
    for shop, revenue in daily(sales):
        got = frame[frame.shop == shop].out.astype(float)
        np.testing.assert_allclose(got, reference(revenue).reindex(revenue.index), rtol=1e-9, atol=1e-9)


@each_layout
@pytest.mark.parametrize(
    ("pipeline", "reference"),
    [
        (pipe("derivative", "revenue"), lambda s: s.diff()),
        (pipe("derivative", ["revenue.value"], gap_policy="insert_zeros"), lambda s: s.fillna(0).diff()),
        (pipe("serial_diff", "revenue", lag=7), lambda s: s.diff(7)),
        (pipe("serial_diff", "revenue", lag=10**6), lambda s: s * np.nan),
        (pipe("cumulative_sum", "revenue"), lambda s: s.fillna(0).cumsum()),
        (pipe("moving_avg", "revenue", window=4), lambda s: s.dropna().rolling(4, 1).mean().shift()),
        (pipe("bucket_script", {"r": "revenue", "k": "_key"}, script="params.r * params.k"), lambda s: s * s.index),
    ],
)
def test_each_owner_has_a_series_of_its_own(sales, layout, pipeline, reference):
    assert_daily(sales, pipeline, reference, layout)


def holt(values, alpha, beta):
    level, trend = values[0], 0
    for value in values[1:]:
        level, before = alpha * value + (1 - alpha) * (level + trend), level
        trend = beta * (level - before) + (1 - beta) * trend
    return level


def additive_holt_winters(values, alpha, beta, gamma, period):
    level, trend = values[:period].mean(), 0
    seasons = list(values[:period] - level)
    for value in values[period:]:
        expected, before = level + trend, level
        level = alpha * (value - seasons[-period]) + (1 - alpha) * expected
        trend = beta * (level - before) + (1 - beta) * trend
        seasons.append(gamma * (value - expected) + (1 - gamma) * seasons[-period])
    return level + trend + seasons[-period]


def ewma(values, **decay):
    return pd.Series(values).ewm(adjust=False, **decay).mean().iloc[-1]


MOVING = {
    "M.min(values)": np.min,
    "M.max(values)": np.max,
    "M.sum(values)": np.sum,
    "M.unweightedAvg(values)": np.mean,
    "M.stdDev(values, M.unweightedAvg(values))": np.std,
    "M.stdDev(values, 0)": lambda v: np.sqrt(np.mean(v * v)),
    "M.linearWeightedAvg(values)": lambda v: np.average(v, weights=np.arange(len(v)) + 1),
    "M.ewma(values, 0.3)": lambda v: ewma(v, alpha=0.3),
    "M.ewma(values, 2.0 / (values.length + 1))": lambda v: ewma(v, span=len(v)),
    "M.holt(values, 0.4, 0.3)": lambda v: holt(v, 0.4, 0.3),
    "values[0] > 100 ? M.max(values) : values[-1]": lambda v: v.max() if v[0] > 100 else v[-1],
    "values.length < 6 ? 0 : M.holtWinters(values, 0.4, 0.2, 0.3, 3, false)": lambda v: (
        0 if len(v) < 6 else additive_holt_winters(v, 0.4, 0.2, 0.3, 3)
    ),
}


@pytest.mark.parametrize(("window", "shift"), [(1, 0), (7, 0), (8, 4), (5, -3), (10**9, 1)])
@pytest.mark.parametrize("script", MOVING)
def test_moving_functions(sales, script, window, shift):
    def reference(revenue):
        held = revenue.dropna()
        windows = [held.to_numpy()[max(n + shift - window, 0) : max(n + shift, 0)] for n in range(len(held))]
        return pd.Series([MOVING[script](values) if len(values) else -1 for values in windows], held.index)

    source = f"values.length == 0 ? -1 : ({script.replace('M.', 'MovingFunctions.')})"
    assert_daily(sales, pipe("moving_fn", "revenue", window=window, shift=shift, script=source), reference)


def test_a_huge_value_leaves_no_trace_in_later_windows():
    df = pd.DataFrame({"day": range(8), "price": [1e30, 1e9 + 1, 1e9 + 3, 1e9 + 1, 1e9 + 3, 1e9 + 1, 1e9 + 3, 1e9 + 1]})
    scripts = {"sum": "MovingFunctions.sum(values)", "std": "MovingFunctions.stdDev(values, 1e9 + 2)"}
    sub = {name: pipe("moving_fn", "revenue", window=2, script=script) for name, script in scripts.items()}
    frame = search(df, {"day": by_day(sub)}).to_frame()[3:]
    assert (set(frame["sum"]), set(frame["std"])) == ({2e9 + 4}, {1})


def test_predictions_get_buckets_that_hold_nothing_else():
    when = pd.to_datetime(["2024-01-05", "2024-02-05", "2024-03-05", "2023-11-05"])
    df = pd.DataFrame({"shop": list("aaab"), "when": when, "units": [1, 2, 4, 9]})
    sub = {"n": agg("sum", "units"), "t": agg("terms", "shop"), "next": pipe("moving_avg", "n", window=2, predict=2)}
    months = agg("date_histogram", "when", sub, calendar_interval="month", format="yyyy-MM")
    response = search(df, {"out": agg("terms", "shop", {"months": months})})
    a, b = (shop["months"]["buckets"] for shop in response["aggregations"]["out"]["buckets"])
    assert [(month["key_as_string"], month["next"]["value"]) for month in a[3:] + b[1:]] == [
        ("2024-04", 3), ("2024-05", 3), ("2023-12", 9), ("2024-01", 9),
    ]  # fmt: skip
    assert set(a[-1]) == {"key", "key_as_string", "doc_count", "next"}
    assert response.to_frame(depth=2).n.isna().tolist() == [False] * 3 + [True] * 2 + [False] + [True] * 2
    assert len(response.to_frame()) == 4
    with pytest.raises(jitagg.TooManyBucketsError):
        search(df, {"day": agg("histogram", "units", {"m": pipe("moving_avg", "_count", predict=99)}, interval=1)},
               max_buckets=50)  # fmt: skip


@each_layout
def test_siblings_sum_up_each_owners_buckets(sales, layout):
    kinds = ("sum", "avg", "min", "max", "extended_stats", "percentiles")
    sub = {"day": by_day({})} | {kind: pipe(f"{kind}_bucket", "day>revenue") for kind in kinds}
    sub["order"] = agg("bucket_sort", sort="_key")
    buckets = answer(sales, agg("terms", "shop", sub), layout)["buckets"]
    for bucket, (_, revenue) in zip(buckets, daily(sales), strict=True):
        got = [bucket[kind]["value"] for kind in kinds[:4]] + [bucket["extended_stats"]["variance_sampling"]]
        assert got == pytest.approx(revenue.agg(["sum", "mean", "min", "max", "var"]).tolist())
        assert bucket["max"]["keys"] == [f"{revenue.idxmax()}.0"]
        assert bucket["percentiles"]["values"]["95.0"] == pytest.approx(revenue.quantile(0.95, "nearest"))


@each_layout
def test_selecting_and_sorting_keep_to_each_owner(sales, layout):
    sub = REVENUE | {
        "busy": pipe("bucket_selector", "_count", script="params._value >= 9"),
        "top": agg("bucket_sort", sort=[{"revenue": "desc"}], size=3, **{"from": 1}),
    }
    frame = search(
        sales, {"shop": agg("terms", "shop", {"item": agg("terms", "item", sub, size=99)})}, layout
    ).to_frame()
    for shop, rows in sales.groupby("shop"):
        items = rows.groupby("item").price.agg(["sum", "size"]).query("size >= 9")
        assert frame[frame.shop == shop]["item"].tolist() == items["sum"].nlargest(4).index[1:].tolist()


def test_a_path_picks_a_bucket_by_name(sales):
    sub = {
        "shops": agg("terms", "shop", REVENUE),
        "one": pipe("bucket_script", "shops['a>b']>revenue", script="params._value"),
        "many": pipe("bucket_script", "shops._bucket_count", script="params._value"),
    }
    frame = search(sales, {"day": by_day(sub)}).to_frame(depth=1)
    np.testing.assert_allclose(frame.one, sales[sales.shop == "a>b"].groupby("day").price.sum().reindex(range(60)))
    np.testing.assert_allclose(frame.many, sales.groupby("day").shop.nunique().reindex(range(60)))


@pytest.mark.parametrize(
    ("script", "days"),
    [("params.d != null", [1, 2]), ("params.d == null || params.d > 0", [0, 1]), ("params.d > 0", [1])],
)
def test_a_path_that_leads_nowhere_is_null_to_a_script_that_asks(script, days):
    df = pd.DataFrame({"day": [0, 1, 2], "price": [1, 5, 2]})
    sub = {"d": pipe("derivative", "revenue"), "keep": pipe("bucket_selector", {"d": "d"}, script=script)}
    assert search(df, {"day": by_day(sub)}).to_frame().day.tolist() == days


def test_a_long_chain_runs_in_order_of_need(sales):
    chain = {f"p{n}": pipe("serial_diff", f"p{n + 1}", lag=99) for n in range(1500)}
    chain |= {"twice": pipe("cumulative_sum", "p1500"), "p1500": pipe("cumulative_sum", "_count")}
    last = answer(sales, by_day(chain))["buckets"][-1]
    assert last["twice"]["value"] == sales.groupby("day").size().cumsum().sum()


@each_layout
@pytest.mark.parametrize("mode", ["depth_first", "breadth_first"])
def test_a_share_is_of_the_true_whole(sales, layout, mode):
    sub = REVENUE | {
        "bulk": {"filter": {"range": {"units": {"gte": 5}}}, "aggs": REVENUE},
        "rows": pipe("share", "_count"),
        "part": pipe("share", "revenue"),
        "bulk_part": pipe("share", "bulk>revenue"),
    }
    items = {"items": agg("terms", "item", sub, size=3, collect_mode=mode)}
    found = search(sales, items | {"shops": agg("terms", "shop", items, size=2, collect_mode=mode)}, layout)
    found = found["aggregations"]
    assert set(found) == {"items", "shops"}
    assert set(found["shops"]["buckets"][0]) == {"key", "doc_count", "items"}
    for owner, rows in [(found, sales), *((b, sales[sales.shop == b["key"]]) for b in found["shops"]["buckets"])]:
        assert len(owner["items"]["buckets"]) == 3
        for bucket in owner["items"]["buckets"]:
            own, bulk = rows["item"] == bucket["key"], rows.price.where(rows.units >= 5)
            assert [bucket[name]["value"] for name in ("rows", "part", "bulk_part")] == pytest.approx(
                [own.mean(), rows.price[own].sum() / rows.price.sum(), bulk[own].sum() / bulk.sum()]
            )


ORDERS = {
    "ratio": lambda rows, whole: rows.price.mean() / rows.units.sum(),
    "part": lambda rows, whole: rows.price.sum() / whole.price.sum(),
    "spread.max": lambda rows, whole: rows.groupby("day").price.sum().max(),
}


@each_layout
@pytest.mark.parametrize("direction", ["asc", "desc"])
@pytest.mark.parametrize("path", ORDERS)
@pytest.mark.parametrize("size", [4, 99])
def test_terms_are_sorted_and_cut_by_a_pipeline(sales, layout, path, direction, size):
    sub = REVENUE | {
        "ratio": pipe("bucket_script", {"m": "mean", "u": "twice"}, script="2 * params.m / params.u"),
        "twice": pipe("bucket_script", "units", script="2 * params._value"),
        "mean": agg("avg", "price"),
        "units": agg("sum", "units"),
        "part": pipe("share", "revenue"),
        "days": agg("terms", "day", REVENUE, size=60, collect_mode="breadth_first"),
        "spread": pipe("stats_bucket", "days>revenue"),
    }
    items = agg("terms", "item", sub, size=size, order={path: direction}, order_by_pipeline=True)
    for shop in answer(sales, agg("terms", "shop", {"items": items}), layout)["buckets"]:
        whole = sales[sales.shop == shop["key"]]
        scores = pd.Series({item: ORDERS[path](rows, whole) for item, rows in whole.groupby("item")})
        wanted = scores.sort_values(ascending=direction == "asc", kind="stable").index[:size].tolist()
        assert [bucket["key"] for bucket in shop["items"]["buckets"]] == wanted
        assert shop["items"]["sum_other_doc_count"] == (~whole["item"].dropna().isin(wanted)).sum()


@each_layout
def test_shares_add_up_beside_an_other_row(sales, layout):
    sub = REVENUE | {"part": pipe("share", "revenue")}
    items = agg("other_terms", "item", sub, size=3, order={"part": "desc"}, order_by_pipeline=True)
    frame = search(sales, {"item": items}, layout).to_frame()
    best = sales.groupby("item").price.sum().nlargest(3) / sales.price.sum()
    assert frame.part.tolist() == pytest.approx([*best, 1 - best.sum()])


def test_buckets_that_an_order_only_looked_at_do_not_count_as_shown(sales):
    sub = {"day": by_day({}), "best": pipe("max_bucket", "day>revenue")}
    items = agg("terms", "item", sub, size=1, order={"best": "desc"}, order_by_pipeline=True)
    (best,) = answer(sales, items, max_buckets=70)["buckets"]
    assert best["key"] == sales.groupby(["item", "day"]).price.sum().idxmax()[0]


@pytest.mark.parametrize(
    ("sub", "message"),
    [
        ({"d": pipe("derivative", "revenu")}, r"did you mean \[revenue\]"),
        ({"d": pipe("derivative", "revenue.max")}, r"no figure \[max\]"),
        ({"d": pipe("derivative", "d")}, "cycle: d > d"),
        ({"a": pipe("derivative", "b"), "b": pipe("cumulative_sum", "a")}, "cycle: a > b > a"),
        ({"t": agg("terms", "shop", REVENUE), "d": pipe("derivative", "t>revenue")}, "has many buckets"),
        ({"t": agg("terms", "shop"), "d": pipe("derivative", "t['north']")}, "go on to a metric"),
        ({"k": agg("bucket_sort", size=1), "d": pipe("derivative", "k")}, "has no number"),
        ({"m": pipe("max_bucket", "revenue")}, "must start at a multi-bucket"),
        ({"d": pipe("derivative", "revenue"), "s": pipe("share", "d")}, "or to a metric"),
        ({"d": pipe("derivative", "revenue", unit="0s")}, "a millisecond or longer"),
        ({"m": pipe("moving_avg", "revenue", settings={"alpha": 0.5})}, r"unknown option \[alpha\]"),
        ({"m": pipe("moving_avg", "revenue", model="ewma", minimize=True)}, "does not fit"),
        ({"t": agg("terms", "shop", {"s": pipe("share", "_count")}, order={"s": "asc"})}, "order_by_pipeline"),
    ],
)
def test_bad_requests_are_refused_before_any_field_is_looked_up(sub, message):
    with pytest.raises(jitagg.JitaggError, match=message) as refusal:
        search(pd.DataFrame({"other": [1]}), {"day": by_day(sub)})
    assert refusal.value.path.startswith("aggs.day.aggs.")


@pytest.mark.parametrize(
    "pipeline",
    [
        pipe("bucket_script", "revenue", script="'text'"),
        pipe("bucket_selector", "revenue", script="params._value"),
        pipe("moving_fn", "revenue", window=3, script="MovingFunctions.ewma(values)"),
        pipe("moving_fn", "revenue", window=3, script="MovingFunctions.ewma(1, values)"),
        pipe("moving_fn", "revenue", window=3, script="MovingFunctions.holtWinters(values, 0.1, 0.1, 0.1, 2, true)"),
    ],
)
def test_scripts_that_cannot_work_are_refused(sales, pipeline):
    with pytest.raises(ScriptError):
        search(sales, {"day": by_day({"out": pipeline})})


def test_every_pipeline_takes_a_parent_with_no_buckets(sales):
    sub = {kind: pipe(kind, "revenue") for kind in ("derivative", "serial_diff", "cumulative_sum", "share")} | {
        "avg": pipe("moving_avg", "revenue", model="holt_winters", minimize=False, predict=2),
        "fn": pipe("moving_fn", "revenue", window=2, script="MovingFunctions.max(values)"),
        "script": pipe("bucket_script", "revenue", script="params._value"),
        "sort": agg("bucket_sort", sort="revenue"),
    }
    siblings = {kind: pipe(f"{kind}_bucket", "day>avg") for kind in ("max", "percentiles", "extended_stats")}
    aggs = {"day": by_day(sub), **siblings}
    found = search(sales, aggs | {"shop": agg("terms", "shop", aggs)}, query={"match_none": {}})["aggregations"]
    assert (found["day"], found["max"]) == ({"buckets": []}, {"value": None, "keys": []})
    assert found["shop"]["buckets"] == []
