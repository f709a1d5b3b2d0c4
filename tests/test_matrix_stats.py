"""`matrix_stats` against NumPy."""

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, answer, each_layout, search


def assert_describes(result, frame, centre=0.0):
    frame = frame.dropna()
    gaps = (frame - centre) - (frame - centre).mean()
    assert result["doc_count"] == len(frame)
    assert [field["name"] for field in result["fields"]] == list(frame)
    for field in result["fields"]:
        name, own = field["name"], gaps[field["name"]]
        assert field["count"] == len(frame)
        assert field["mean"] == pytest.approx(frame[name].mean(), rel=1e-12)
        assert field["variance"] == pytest.approx(own.var(), rel=1e-10)
        assert field["skewness"] == pytest.approx((own**3).mean() / (own**2).mean() ** 1.5, rel=1e-9)
        assert field["kurtosis"] == pytest.approx((own**4).mean() / (own**2).mean() ** 2, rel=1e-9)
        assert field["covariance"] == pytest.approx(gaps.cov()[name].to_dict(), rel=1e-9)
        assert field["correlation"] == pytest.approx(gaps.corr()[name].to_dict(), rel=1e-9)


@each_layout
@pytest.mark.parametrize("centre", [0.0, 1e13])
def test_moments_match_numpy_whatever_the_mean(layout, centre):
    rng = np.random.default_rng(0)
    df = pd.DataFrame(rng.exponential(1, (1500, 3)).cumsum(1) + centre, columns=["c", "a", "b"])
    df = df.mask(rng.random(df.shape) < 0.05)
    groups = np.r_[np.zeros(700, int), rng.integers(0, 3, 800)]
    stats = agg("matrix_stats", fields=list(df))
    assert_describes(answer(df, stats, layout), df, centre)
    for bucket in answer(df.assign(g=groups), agg("terms", "g", {"m": stats}), layout)["buckets"]:
        assert_describes(bucket["m"], df[groups == bucket["key"]], centre)


def test_an_outlier_that_comes_first_costs_no_digits():
    df = pd.DataFrame(np.random.default_rng(0).normal(size=(300_000, 2)), columns=["a", "b"])
    df.loc[0] = 1e7, -1e6
    assert_describes(answer(df, agg("matrix_stats", fields=["a", "b"])), df)


@each_layout
def test_empty_single_and_constant_buckets(layout):
    df = pd.DataFrame({"g": [0, 1, *[2] * 40], "a": [np.nan, 1, *[2.3] * 40], "b": np.arange(42)})
    request = agg("histogram", "g", {"m": agg("matrix_stats", fields=["a", "b", "a"])}, interval=1)
    empty, single, constant = (bucket["m"] for bucket in answer(df, request, layout)["buckets"])
    assert empty == {"doc_count": 0}
    assert (single["fields"][0]["mean"], single["fields"][0]["variance"]) == (1, "NaN")
    assert constant["fields"][0] == {
        "name": "a", "count": 40, "mean": 2.3, "variance": 0, "skewness": "NaN", "kurtosis": "NaN",
        "covariance": {"a": 0, "b": 0}, "correlation": {"a": 1, "b": "NaN"},
    }  # fmt: skip


@each_layout
def test_an_infinite_value_makes_an_infinite_mean(layout):
    df = pd.DataFrame({"a": [np.inf, *range(50)]})
    assert answer(df, agg("matrix_stats", fields=["a"]), layout)["fields"][0]["mean"] == "Infinity"


def test_figures_are_columns_and_can_order_buckets():
    df = pd.DataFrame({"g": list("xxxyyy"), "a": [1, 2, 3, 1, 2, 3], "b": [2, 4, 6, 3, 2, 1]})
    stats = {"m": agg("matrix_stats", fields=["a", "b"])}
    frame = search(df, {"g": agg("terms", "g", stats, order={"m.a.correlation.b": "asc"})}).to_frame()
    assert frame["g"].tolist() == ["y", "x"]
    assert frame["m.a.correlation.b"].tolist() == pytest.approx([-1, 1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"fields": []}, "length"), ({"fields": ["g"]}, "keyword"), ({"fields": ["a"], "missing": {"b": 1}}, r"\[b\]")],
)
def test_refusals(options, cause):
    with pytest.raises(jitagg.JitaggError, match=cause):
        answer(pd.DataFrame({"g": ["x"], "a": [1]}), agg("matrix_stats", **options))
