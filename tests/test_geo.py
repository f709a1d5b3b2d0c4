import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import jitagg as ja
from tests.helpers import agg, answer, counts, each_layout, search

MAPPINGS = {"properties": {"at": {"type": "geo_point"}}}
_rng = np.random.default_rng(2)
POINTS = pd.DataFrame(
    {"lat": _rng.uniform(-89, 89, 300), "lon": _rng.uniform(-180, 180, 300), "doc": _rng.integers(0, 200, 300)}
)
SINGLE = [{"at": [lon, lat], "group": int(doc % 3)} for lat, lon, doc in POINTS.to_numpy()] + [{"group": 9}]
LISTS = [{"at": points[["lat", "lon"]].to_dict("records")} for _, points in POINTS.groupby("doc")] + [{}]


def tile(lat, lon, zoom):
    y = (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    return int((lon + 180) / 360 * 2**zoom), min(max(int(y * 2**zoom), 0), 2**zoom - 1)


def geohash(lat, lon, digits):
    spans, bits = [[-180, 180], [-90, 90]], ""
    for step in range(5 * digits):
        span = spans[step % 2]
        above = (lon, lat)[step % 2] >= sum(span) / 2
        span[not above], bits = sum(span) / 2, bits + str(int(above))
    return "".join("0123456789bcdefghjkmnpqrstuvwxyz"[int(bits[i : i + 5], 2)] for i in range(0, len(bits), 5))


@each_layout
@pytest.mark.parametrize(("kind", "precision"), [("tile", 0), ("tile", 3), ("tile", 18), ("hash", 1), ("hash", 9)])
def test_grids_count_a_document_once_per_cell(layout, kind, precision):
    cell = tile if kind == "tile" else geohash
    for data, docs in (SINGLE, POINTS.index), (LISTS, POINTS.doc):
        pairs = {(doc, cell(lat, lon, precision)) for doc, lat, lon in zip(docs, POINTS.lat, POINTS.lon, strict=True)}
        want = sorted(Counter(key for _, key in pairs).items(), key=lambda pair: pair[::-1], reverse=True)[:40]
        want = [(key if kind == "hash" else f"{precision}/{key[0]}/{key[1]}", count) for key, count in want]
        grid = agg(f"geo{kind}_grid", "at", precision=precision, size=40)
        assert counts(answer(data, grid, layout, mappings=MAPPINGS)) == want


def test_corners_of_the_globe_have_cells():
    data = [{"at": [180, 90]}, {"at": [-180, -90]}]
    assert counts(answer(data, agg("geotile_grid", "at", precision=2), mappings=MAPPINGS)) == [
        ("2/3/0", 1),
        ("2/0/3", 1),
    ]
    assert counts(answer(data, agg("geohash_grid", "at", precision="1300km"), mappings=MAPPINGS)) == [
        ("zzz", 1),
        ("000", 1),
    ]


@pytest.mark.parametrize("precision", [1, 20])
@pytest.mark.parametrize(("left", "right"), [(-20, 100), (100, -20), (-180, 180)])
def test_bounds_leave_points_out(precision, left, right):
    grid = agg("geotile_grid", "at", precision=precision, bounds={"top": 50, "bottom": 0, "left": left, "right": right})
    across = POINTS.lon.between(left, right) if left < right else ~POINTS.lon.between(right, left)
    assert (
        search(SINGLE, {"g": grid}, mappings=MAPPINGS).to_frame().doc_count.sum()
        == (across & POINTS.lat.between(0, 50)).sum()
    )


@each_layout
@pytest.mark.parametrize("zoom", [3, 15])
def test_composite_pages_through_tiles(layout, zoom):
    page = agg("composite", sources=[{"t": agg("geotile_grid", "at", precision=zoom, missing_bucket=True)}], size=50)
    index = ja.Index(SINGLE, mappings=MAPPINGS, shards=layout[0], segment_size=layout[1])
    frame = pd.concat(index.scan({"aggs": {"page": page}}))
    want = sorted(Counter(tile(lat, lon, zoom) for lat, lon in zip(POINTS.lat, POINTS.lon, strict=True)).items())
    assert frame.fillna("none").to_numpy().tolist() == [["none", 1], *([f"{zoom}/{x}/{y}", n] for (x, y), n in want)]


@each_layout
def test_rings_match_the_law_of_cosines(layout):
    lat, lon = np.radians(POINTS.lat), np.radians(POINTS.lon - 16)
    km = 6371.0087714 * np.arccos(
        np.sin(lat) * math.sin(math.pi / 4) + np.cos(lat) * math.cos(math.pi / 4) * np.cos(lon)
    )
    ranges = [{"to": 4000}, {"from": 3000, "to": 9000}, {"from": 9000}]
    rings = agg("geo_distance", "at", origin="45,16", unit="km", ranges=ranges)
    masks = {"*-4000.0": km < 4000, "3000.0-9000.0": km.between(3000, 9000), "9000.0-*": km >= 9000}
    for data, docs in (SINGLE, POINTS.index), (LISTS, POINTS.doc):
        want = [(key, docs[mask].nunique()) for key, mask in masks.items()]
        assert counts(answer(data, rings, layout, mappings=MAPPINGS)) == want


@each_layout
def test_bounds_and_centroid_match_pandas(layout):
    metrics = {"box": agg("geo_bounds", "at", wrap_longitude=False), "mid": agg("geo_centroid", "at")}
    frame = search(
        SINGLE, {"g": agg("terms", "group", metrics, order={"_key": "asc"})}, layout, mappings=MAPPINGS
    ).to_frame()
    lat, lon = POINTS.groupby(POINTS.doc % 3).lat, POINTS.groupby(POINTS.doc % 3).lon
    want = np.array([lat.max(), lon.min(), lat.min(), lon.max(), lat.mean(), lon.mean(), lat.size()]).T
    np.testing.assert_allclose(frame.iloc[:, 2:], [*want, [np.nan] * 6 + [0]], atol=1e-6)


def test_box_crosses_the_date_line_where_that_is_narrower():
    box = answer([{"at": "1,170"}, {"at": "2,-175"}, {}], agg("geo_bounds", "at", missing="0,160"), mappings=MAPPINGS)
    assert box["bounds"]["top_left"] == pytest.approx({"lat": 2, "lon": 160}, abs=1e-6)
    assert box["bounds"]["bottom_right"] == pytest.approx({"lat": 0, "lon": -175}, abs=1e-6)
