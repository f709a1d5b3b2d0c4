"""Percentiles of large buckets, which are selected from held blocks, against pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import jitagg
from tests.helpers import agg, debug, search

ROWS = 240_000
PERCENTS = [0.0, 0.1, 33.3, 50.0, 99.0, 100.0]
COLUMNS = {
    "normal": lambda rng, g: rng.normal(size=ROWS),
    "long tail": lambda rng, g: rng.pareto(0.3, ROWS),
    "long left tail": lambda rng, g: -rng.lognormal(0, 9, ROWS),
    "ascending": lambda rng, g: np.arange(ROWS) + 1.7e12,
    "a scale for each group": lambda rng, g: rng.random(ROWS) * 1000.0**g,
    "mostly zero": lambda rng, g: rng.random(ROWS) * (rng.random(ROWS) < 0.1),
    "constant": lambda rng, g: np.full(ROWS, 7.5),
    "huge": lambda rng, g: rng.uniform(-1, 1, ROWS) * 8e307,
    "tiny": lambda rng, g: rng.integers(-500, 500, ROWS) * 5e-324,
    "half missing": lambda rng, g: np.where((rng.random(ROWS) < 0.5) | (g == 2), np.nan, rng.random(ROWS)),
    "all missing": lambda rng, g: np.full(ROWS, np.nan),
    "nullable integers": lambda rng, g: pd.Series(rng.integers(-900, 900, ROWS), dtype="Int16").where(g != 3),
}


def drawn(name):
    rng = np.random.default_rng(0)
    groups = np.minimum(rng.geometric(0.5, ROWS), 14)
    return pd.DataFrame({"g": groups, "v": COLUMNS[name](rng, groups), "keep": rng.random(ROWS) < 0.7})


def figures(field="v", **options):
    return {
        "p": agg("percentiles", field, percents=PERCENTS, **options),
        "mad": agg("median_absolute_deviation", field, **options),
    }


def assert_equals_pandas(got, groups, keys):
    for percent in PERCENTS:
        np.testing.assert_allclose(got[f"p.{percent}"], groups.quantile(percent / 100)[keys], rtol=1e-9, atol=1e-323)
    deviations = groups.apply(lambda v: (v - v.quantile()).abs().quantile())
    np.testing.assert_allclose(got.mad, deviations[keys], rtol=1e-9, atol=1e-323)


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("layout", [(1, 500_000, 1), (2, 17_000, 2)])
@pytest.mark.parametrize("query", [None, {"term": {"keep": True}}])
def test_exact_figures_of_any_distribution(name, layout, query):
    frame = drawn(name)
    aggs = {"g": agg("terms", "g", figures(exact=True), size=12, collect_mode="depth_first")}
    response = search(frame, aggs, layout, query=query, profile=True)
    assert debug(response, 0, 0)["shortcuts"] == debug(response, 0, 1)["shortcuts"] == ["held_blocks"]
    got, rows = response.to_frame(), frame[frame.keep] if query else frame
    assert_equals_pandas(got, rows.v.astype(float).groupby(rows.g), got.g)


def test_the_default_is_exact_where_selection_applies_and_says_so_where_it_is_not():
    frame = drawn("normal")
    aggs = {"g": agg("terms", "g", figures(), size=20)}
    response = search(frame, aggs)
    assert "approximate" not in repr(response)
    assert_equals_pandas(response.to_frame(), frame.groupby("g").v, response.to_frame().g)
    assert "approximate" in repr(search(frame, aggs, shortcuts=False))


def test_infinities_take_their_ranks():
    values = np.random.default_rng(1).random(ROWS)
    values[::5], values[1::10] = np.inf, -np.inf
    aggs = {"p": agg("percentiles", "v", percents=[5, 50, 90], exact=True)}
    got = search(pd.DataFrame({"v": values}), aggs).to_frame().iloc[0]
    assert got.tolist() == [-np.inf, pytest.approx(np.median(values), rel=1e-12), np.inf]


def test_buckets_ordered_by_a_percentile():
    frame = drawn("a scale for each group")
    got = search(frame, {"g": agg("terms", "g", figures(exact=True), size=9, order={"p.50": "desc"})}).to_frame()
    assert got.g.tolist() == frame.groupby("g").v.median().nlargest(9).index.tolist()
    assert_equals_pandas(got, frame.groupby("g").v, got.g)


def test_many_small_buckets_and_shards_of_unlike_sizes():
    frame = drawn("normal").assign(g=np.arange(ROWS) % 3000)
    index = jitagg.Index.from_shards([frame[:100], frame[100:]])
    for size in (3, 3000):
        got = index.search({"aggs": {"g": agg("terms", "g", figures(), size=size)}}).to_frame()
        assert_equals_pandas(got[:50], frame[frame.g < 50].groupby("g").v, got.g[:50])


def test_lists_scripts_and_dates():
    frame = drawn("normal")
    halves = frame[::2].assign(v=pd.arrays.ArrowExtensionArray(pa.array(list(frame.v.to_numpy().reshape(-1, 2)))))
    got = search(halves, {"g": agg("terms", "g", figures(exact=True))}).to_frame()
    assert_equals_pandas(got, frame.v.groupby(halves.g.to_numpy().repeat(2)), got.g)
    got = search(frame, {"g": agg("terms", "g", figures(None, script="doc['v'].value * 3", exact=True))}).to_frame()
    assert_equals_pandas(got, (frame.v * 3).groupby(frame.g), got.g)
    times = pd.DataFrame({"t": pd.Timestamp("2024-01-01") + pd.to_timedelta((frame.v * 1e5).round() * 2, "s")})
    assert search(times, {"p": agg("percentiles", "t", percents=[50])}).to_frame().iloc[0, 0] == times.t.median()


def test_a_scan_and_a_partial_hold_no_blocks():
    frame = drawn("normal")
    request = {"aggs": {"c": agg("composite", None, figures(exact=True), sources=[{"g": agg("terms", "g")}], size=4)}}
    index = jitagg.Index(frame)
    stored = jitagg.Partial.from_bytes(index.partial(request).to_bytes())
    for got in (
        pd.concat(index.scan(request)),
        index.search(request).to_frame(),
        jitagg.reduce(request, [stored]).to_frame(),
    ):
        assert_equals_pandas(got, frame.groupby("g").v, got.g)
