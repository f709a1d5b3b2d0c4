"""Every bundled aggregation passes the check that plugin authors get."""

import json

import numpy as np
import pytest

from jitagg.testing import check_aggregation, sample_data
from jitagg.tree.aggregation import AGGREGATIONS
from tests.helpers import agg

TYPES = {"address": "ip", "date": "date", "parts": "nested", "place": "geo_point"}
MAPPINGS = {"properties": {name: {"type": type} for name, type in TYPES.items()}}
SUB = {"m": agg("avg", "number")}
RANGES = [{"to": 10}, {"from": 5, "to": 20}, {"from": 20}]
LOW, EARLY = {"range": {"integer": {"lt": 30}}}, {"range": {"keyword": {"lt": "d"}}}


def within(kind, **options):
    return agg("histogram", "integer", SUB | {"p": agg(kind, **options)}, interval=10)


def beside(kind, **options):
    buckets = agg("terms", "keyword", SUB)
    return agg("filter", sub={"b": buckets, "p": agg(kind, buckets_path="b>m", **options)}, match_all={})


ENTRIES = {
    **{kind: agg(kind, "numbers") for kind in ("avg", "cardinality", "extended_stats", "percentiles", "value_count")},
    **{kind: agg(kind, "number") for kind in ("max", "median_absolute_deviation", "stats")},
    **{kind: agg(kind, "integer") for kind in ("min", "sum")},
    **{kind: agg(kind, "place") for kind in ("geo_bounds", "geo_centroid")},
    "matrix_stats": agg("matrix_stats", fields=["number", "integer", "numbers"]),
    "percentile_ranks": agg("percentile_ranks", "number", values=[0, 20]),
    "top_hits": agg("top_hits", size=2, sort=[{"row": "desc"}], _source=["row"]),
    "weighted_avg": agg("weighted_avg", value={"field": "number"}, weight={"field": "row"}),
    "adjacency_matrix": agg("adjacency_matrix", sub=SUB, filters={"low": LOW, "early": EARLY}),
    "auto_date_histogram": agg("auto_date_histogram", "date", SUB, buckets=8),
    "composite": agg("composite", sub=SUB, sources=[{f: agg("terms", f)} for f in ("keyword", "numbers")]),
    "date_histogram": agg("date_histogram", "date", SUB, calendar_interval="week", time_zone="Europe/Paris"),
    "date_part": agg("date_part", "date", SUB, part="weekday", time_zone="Asia/Tokyo"),
    "date_range": agg("date_range", "date", SUB, ranges=[{"to": "2024-02-01"}, {"from": "now-11M"}]),
    "filter": agg("filter", sub=SUB, **LOW),
    "filters": agg("filters", sub=SUB, filters={"low": LOW, "early": EARLY}, other_bucket=True),
    "geo_distance": agg("geo_distance", "place", SUB, origin="0,0", unit="km", ranges=[{"to": 3000}, {"from": 2000}]),
    **{kind: agg(kind, "place", SUB, precision=2) for kind in ("geohash_grid", "geotile_grid")},
    "global": agg("global", sub=SUB),
    "histogram": agg("histogram", "numbers", SUB, interval=7),
    "ip_range": agg("ip_range", "address", SUB, ranges=[{"mask": "10.0.0.0/28"}, {"from": "10.0.0.9"}]),
    "missing": agg("missing", "keyword", SUB),
    "multi_terms": agg("multi_terms", sub=SUB, terms=[{"field": "keyword"}, {"field": "numbers"}]),
    "nested": agg("nested", sub={"m": agg("sum", "parts.size")}, path="parts"),
    "other_terms": agg("other_terms", "keyword", SUB, size=3),
    "range": agg("range", "numbers", SUB, ranges=RANGES),
    "rare_terms": agg("rare_terms", "integer", SUB, max_doc_count=2),
    "reverse_nested": agg(
        "nested", sub={"sizes": agg("terms", "parts.size", {"r": agg("reverse_nested", sub=SUB)})}, path="parts"
    ),
    "significant_terms": agg("filter", sub={"s": agg("significant_terms", "numbers", SUB, min_doc_count=1)}, **LOW),
    "terms": agg("terms", "numbers", SUB, size=4, order={"m": "desc"}),
    **{
        kind: within(kind, buckets_path="m")
        for kind in ("cumulative_sum", "derivative", "moving_avg", "serial_diff", "share")
    },
    "moving_fn": within("moving_fn", buckets_path="m", window=3, script="MovingFunctions.max(values)"),
    "bucket_script": within("bucket_script", buckets_path={"m": "m"}, script="params.m * 2"),
    "bucket_selector": within("bucket_selector", buckets_path={"m": "m"}, script="params.m > 10"),
    "bucket_sort": within("bucket_sort", sort=[{"m": "desc"}], size=3),
    **{
        f"{name}_bucket": beside(f"{name}_bucket")
        for name in ("avg", "extended_stats", "max", "min", "percentiles", "stats", "sum")
    },
}
TOP_ONLY = {"composite", "global"}


@pytest.fixture(scope="module")
def documents():
    rng, frame = np.random.default_rng(1), sample_data(150)
    return [
        row | {
            "row": number,
            "place": {"lat": rng.uniform(-40, 40), "lon": rng.uniform(-40, 40)},
            "address": f"10.0.0.{rng.integers(40)}",
            "parts": [{"size": int(size)} for size in rng.integers(0, 5, rng.integers(4))],
        }
        for number, row in enumerate(json.loads(frame.to_json(orient="records", date_format="iso")))
    ]  # fmt: skip


BUNDLED = sorted(kind for kind, cls in AGGREGATIONS.classes.items() if cls.__module__.startswith("jitagg."))


@pytest.mark.parametrize("kind", BUNDLED)
def test_a_bundled_aggregation_passes(kind, documents):
    assert f'"{kind}"' in json.dumps(ENTRIES.get(kind)), "every aggregation needs an entry above"
    check_aggregation(ENTRIES[kind], documents, mappings=MAPPINGS, nested=kind not in TOP_ONLY, rounds=1)
