"""The accuracy of cardinality and of the percentile family."""

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, answer, each_layout, search


@pytest.mark.parametrize(("threshold", "p"), [(100, 10), (3000, 14)])
@pytest.mark.parametrize("distinct", [1, 10, 100, 1000, 3500, 10_000, 50_000, 100_000, 1_000_000])
def test_cardinality_error_is_near_its_theory(distinct, threshold, p):
    def error(seed):
        values = np.random.default_rng(seed).integers(2**62) + np.arange(distinct)
        request = {"aggs": {"n": agg("cardinality", "v", precision_threshold=threshold)}}
        return pd.DataFrame({"v": values}).jitagg.search(request)["aggregations"]["n"]["value"] / distinct - 1

    rms = np.sqrt(np.mean([error(seed) ** 2 for seed in range(50)]))
    assert rms <= (0 if distinct <= threshold else 1.3 * 1.04 / np.sqrt(2**p))


@pytest.mark.parametrize("field", ["word", "number"])
def test_cardinality_is_the_same_in_every_layout_and_engine(field):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"g": rng.zipf(1.5, 20_000) % 30, "number": rng.integers(0, 3000, 20_000)})
    frame["word"] = "w" + frame.number.astype(str)
    results = [
        answer(
            frame,
            agg("terms", "g", {"n": agg("cardinality", field, precision_threshold=100, execution_hint=hint)}, size=30),
            layout,
        )
        for layout in [(1, 100_000, 1), (1, 700, 3), (7, 900, 2)]
        for hint in ["direct", "ordinals"]
    ]
    assert all(result == results[0] for result in results)
    truth = frame.groupby("g")[field].nunique()
    for bucket in results[0]["buckets"]:
        assert bucket["n"]["value"] == pytest.approx(
            truth[bucket["key"]], rel=0.12 if truth[bucket["key"]] > 192 else 0
        )


def test_integers_and_doubles_in_different_shards_count_once():
    index = jitagg.Index.from_shards([pd.DataFrame({"v": [1, 2]}), pd.DataFrame({"v": [2.0, 2.5]})])
    aggs = {"sketch": agg("cardinality", "v"), "exact": agg("cardinality", "v", exact=True)}
    assert index.search({"aggs": aggs}).to_frame().iloc[0].tolist() == [3, 3]


@pytest.mark.parametrize("layout", [(1, 100_000, 1), (3, 5000, 2)])
def test_exact_figures_equal_pandas(layout):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"g": rng.zipf(1.7, 60_000) % 50, "v": rng.normal(size=60_000).round(4)})
    frame.loc[::9, "v"] = np.nan
    sub = {
        "n": agg("cardinality", "v", exact=True),
        "p": agg("percentiles", "v", percents=[0, 33.3, 100], exact=True),
        "r": agg("percentile_ranks", "v", values=[0.25], exact=True),
        "mad": agg("median_absolute_deviation", "v", exact=True),
    }
    got = search(frame, {"g": agg("terms", "g", sub, size=50, order={"_key": "asc"})}, layout).to_frame()
    groups = frame.groupby("g").v
    assert got.n.tolist() == groups.nunique().tolist()
    for percent in (0.0, 33.3, 100.0):
        np.testing.assert_allclose(got[f"p.{percent}"], groups.quantile(percent / 100), rtol=1e-10)
    np.testing.assert_allclose(got["r.0.25"], groups.apply(lambda v: 100 * (v.dropna() <= 0.25).mean()), rtol=1e-12)
    np.testing.assert_allclose(got.mad, groups.apply(lambda v: (v - v.median()).abs().median()), rtol=1e-12)


@each_layout
def test_small_buckets_are_exact_by_default(layout):
    values = np.random.default_rng(2).lognormal(size=1500)
    result = answer(pd.DataFrame({"v": values}), agg("percentiles", "v"), layout)["values"]
    assert list(result.values()) == pytest.approx(np.percentile(values, list(map(float, result))), rel=1e-12)


DISTRIBUTIONS = {
    "long tail": lambda rng, n: rng.pareto(0.5, n),
    "timestamps": lambda rng, n: np.sort(1.7e12 + rng.integers(0, 10**9, n)),
    "descending": lambda rng, n: -np.arange(n, dtype=float),
    "sawtooth": lambda rng, n: np.arange(n) % 3968 + np.arange(n) / n,
    "few values": lambda rng, n: rng.poisson(2, n),
    "two far humps": lambda rng, n: rng.normal(size=n) + 1e9 * (rng.random(n) < 0.3),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
@pytest.mark.parametrize(("n", "shards"), [(4100, 1), (33_000, 1), (131_000, 1), (600_000, 1), (600_000, 150)])
@pytest.mark.parametrize("shortcuts", [True, False])
def test_percentiles_are_within_a_fifth_of_a_percent_in_rank(name, n, shards, shortcuts):
    values = DISTRIBUTIONS[name](np.random.default_rng(n), n)
    percents = np.arange(0, 100.1, 0.5)
    request, layout = agg("percentiles", "v", percents=percents), (shards, 100_000, 2)
    result = answer(pd.DataFrame({"v": values}), request, layout, shortcuts=shortcuts)
    found, ordered = np.array(list(result["values"].values())), np.sort(values)
    lowest, highest = (100 * ordered.searchsorted(found, side) / n for side in ("left", "right"))
    assert np.maximum(lowest - percents, percents - highest).max() <= 0.2
    assert (found[0], found[-1]) == (ordered[0], ordered[-1])


def test_sketch_memory_is_bounded_and_exact_is_under_the_breaker():
    frame = pd.DataFrame({"v": np.random.default_rng(3).random(2_000_000)})
    assert answer(frame, agg("percentiles", "v"), memory_limit=8_000_000)["values"]["50.0"] == pytest.approx(
        0.5, abs=0.003
    )
    for kind in ("percentiles", "cardinality"):
        with pytest.raises(jitagg.CircuitBreakingError):
            answer(frame, agg(kind, "v", exact=True), memory_limit=8_000_000)
