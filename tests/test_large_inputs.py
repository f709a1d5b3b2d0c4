"""The engines that only large inputs reach, against pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import jitagg
from tests.helpers import agg, debug, search

ROWS = 260_000
LAYOUTS = [(1, 500_000, 1), (1, 30_000, 2), (2, 40_000, 2)]


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    ids = rng.integers(-(2**62), 2**62, 120_000)
    return pd.DataFrame(
        {
            "few": np.minimum(rng.geometric(0.35, ROWS), 20),
            "shop": pd.Series(rng.zipf(1.2, ROWS) % 3000, dtype="Int64").where(rng.random(ROWS) < 0.95),
            "crowd": np.where(rng.random(ROWS) < 0.1, 0, rng.integers(0, 70_000, ROWS)),
            "user": pd.Series(ids[rng.integers(0, len(ids), ROWS)], dtype="Int64").where(rng.random(ROWS) < 0.9),
            "price": rng.integers(0, 5000, ROWS) / 4,
            "v": rng.random(ROWS),
            "at": pd.to_datetime(rng.integers(0, 300 * 86_400, ROWS), unit="s", utc=True),
        }
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("outer", ["shop", "crowd"])
@pytest.mark.parametrize("limit", [None, 60 << 20])
def test_sparse_buckets_are_counted_by_sorting(log, layout, outer, limit):
    inner = {"user": agg("terms", "user", {"m": agg("max", "v")}, size=2)}
    aggs = {outer: agg("terms", outer, inner, size=100_000, collect_mode="depth_first")}
    response = search(log, aggs, layout, profile=True, max_buckets=None, memory_limit=limit)
    assert "sorted" in str(response["profile"])
    want = log.groupby([outer, "user"]).v.agg(doc_count="size", m="max").reset_index()
    want = want.sort_values([outer, "doc_count", "user"], ascending=[True, False, True]).groupby(outer).head(2)
    got = response.to_frame().dropna().sort_values(outer, kind="stable")
    assert got[want.columns].to_dict("list") == want.to_dict("list")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sorted_counts_of_several_keys_and_of_lists(log, layout):
    keys = agg("multi_terms", terms=[{"field": "shop"}, {"field": "price"}], size=7)
    response = search(log, {"k": keys}, layout, profile=True)
    assert debug(response)["engine"].endswith("/sorted")
    want = log.groupby(["shop", "price"]).size().sort_values(ascending=False, kind="stable").head(7)
    assert response.to_frame().values.tolist() == want.reset_index().values.tolist()
    pairs = pa.ListArray.from_arrays(np.arange(0, ROWS + 1, 2), log.crowd.to_numpy())
    frame = pd.DataFrame({"shop": log.shop[::2].array, "both": pd.arrays.ArrowExtensionArray(pairs)})
    rare = {"shop": agg("terms", "shop", {"both": agg("rare_terms", "both")}, size=3000)}
    got = search(frame, rare, layout, max_buckets=None).to_frame()
    counts = frame.explode("both").reset_index().drop_duplicates().groupby(["shop", "both"]).size()
    assert set(zip(got.shop, got.both, strict=True)) == set(counts[counts == 1].index)


@pytest.mark.parametrize(("outer", "field"), [("few", "user"), ("few", "price"), ("shop", "user"), ("crowd", "user")])
def test_cardinality_is_the_same_by_every_engine(log, outer, field):
    def counts(target, **options):
        hint = options.pop("hint", None)
        metric = jitagg.cardinality(field, **({"execution_hint": hint} if hint else {}))
        return target.agg(outer, n=metric, options=options).set_index(outer).n.sort_index()

    plain, truth = counts(jitagg.Index(log), shortcuts=False, hint="direct"), log.groupby(outer)[field].nunique()
    assert plain[truth <= 3000].tolist() == truth[truth <= 3000].tolist()
    np.testing.assert_allclose(plain, truth, rtol=0.03)
    for target in log.jitagg, jitagg.Index(log, segment_size=20_000), jitagg.Index(log, shards=2):
        for options in {"threads": 1}, {"threads": 2}, {"threads": 2, "hint": "direct"}:
            assert counts(target, **options).tolist() == plain.tolist()


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("field", ["user", "word"])
def test_the_other_row_merges_distinct_counts_of_unlike_engines(log, field, exact):
    frame = log.assign(word="w" + log.user.astype("string"), shop=log.crowd.where(log.v < 0.9))
    got = jitagg.Index(frame).agg(jitagg.other_terms("shop", size=1), n=jitagg.cardinality(field, exact=exact))
    want = frame.groupby(frame.shop != 0)[field].nunique()
    np.testing.assert_allclose(got.n, want, rtol=0 if exact else 0.03)


def test_large_buckets_get_a_head_start(log):
    aggs = {"few": agg("terms", "few", {"n": agg("cardinality", "user")}, size=20)}
    response = log.jitagg.search({"aggs": aggs, "profile": True})
    assert debug(response, 0, 0)["shortcuts"] == ["held_blocks"]


@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_terms_of_a_script_with_few_results(log, layout):
    script = "doc['price'].value < 100 ? 'low' : doc['price'].value < 900 ? 'fair' : 'high'"
    aggs = {"few": agg("terms", "few", {"band": agg("terms", None, {"m": agg("sum", "v")}, script=script, size=2)})}
    got = search(log, aggs, layout).to_frame().set_index(["few", "band"])
    bands = pd.cut(log.price, [0, 100, 900, np.inf], right=False, labels=["low", "fair", "high"]).astype(str)
    want = log.groupby(["few", bands]).v.agg(["size", "sum"]).loc[got.index]
    assert len(got) == 20
    np.testing.assert_allclose(got.to_numpy(float), want.to_numpy(float), rtol=1e-12)


@pytest.mark.parametrize("zone", ["Europe/Paris", "Australia/Lord_Howe", "America/Havana"])
def test_many_dates_at_once_in_a_zone(log, zone):
    local = log["at"].dt.tz_convert(zone)
    hours = log.jitagg.agg(jitagg.date_part("at", part="hour", time_zone=zone))
    assert hours.doc_count.tolist() == local.dt.hour.value_counts().sort_index().tolist()
    days = log.jitagg.agg("few", jitagg.auto_date_histogram("at", buckets=400, time_zone=zone, name="day"))
    days = days[(days.few == 1) & (days.doc_count > 0)]
    want = local[log.few == 1].dt.date.value_counts().sort_index()
    assert dict(zip(days.day.dt.date, days.doc_count, strict=True)) == want.to_dict()


@pytest.mark.parametrize("origin", [(0, 0), (48.85, 2.35), (-90, 10), (12.5, 180)])
def test_distances_are_right_to_a_millimetre(origin):
    rng = np.random.default_rng(0)
    lat, lon = rng.integers(-(2**31), 2**31, (2, 200)) / 2**32 * [[180], [360]]  # as points are stored
    north, east = np.radians(lat - origin[0]), np.radians(lon - origin[1])
    squared = np.sin(north / 2) ** 2 + np.cos(np.radians(lat)) * np.cos(np.radians(origin[0])) * np.sin(east / 2) ** 2
    metres = np.sort(2 * 6_371_008.7714 * np.arcsin(np.sqrt(squared)))
    rings = [{"from": each - 0.001, "to": each + 0.001} for each in metres.tolist()]
    documents = [{"p": {"lat": y, "lon": x}} for y, x in zip(lat.tolist(), lon.tolist(), strict=True)]
    aggs = {"d": agg("geo_distance", "p", origin={"lat": origin[0], "lon": origin[1]}, ranges=rings)}
    got = search(documents, aggs, mappings={"properties": {"p": {"type": "geo_point"}}}).to_frame()
    assert got.doc_count.tolist() == [1] * 200
