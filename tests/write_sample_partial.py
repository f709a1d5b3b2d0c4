"""Write the stored partial of this format version: `python -m tests.write_sample_partial`.

Run it once for each version. A change that makes the stored one unreadable needs a new version, not a new sample.
"""

import json
from pathlib import Path

import jitagg
from jitagg.search.envelope import VERSION
from tests.helpers import agg

FOLDER = Path(__file__).parent / "samples"
MAPPINGS = {
    "properties": {
        "when": {"type": "date"},
        "host": {"type": "ip"},
        "place": {"type": "geo_point"},
        "lines": {"type": "nested"},
    }
}


def documents():
    """Stored partials were made of these, so they must never change."""
    return [
        {
            "shop": ["north", "süd", "west"][n % 7 % 3],
            "tags": [f"tag {n % 5}", f"tag {n % 3}"][: n % 4],
            "id": 2**53 + n,
            "count": n * n % 11,
            "price": None if n % 9 == 0 else n * 37 % 101 / 4,
            "paid": n % 3 == 0,
            "when": 1_700_000_000_000 + n * 40_000_000,
            "host": f"10.0.{n % 2}.{n % 5}",
            "place": {"lat": 40 + n % 6, "lon": n % 8 - 3},
            "lines": [{"units": n % 4 + line} for line in range(n % 3)],
        }
        for n in range(60)
    ]


def request():
    figures = "avg sum min max stats extended_stats value_count percentiles median_absolute_deviation cardinality"
    mean = {"mean": agg("avg", "price")}
    metrics = {kind: agg(kind, "price") for kind in figures.split()} | {
        "whole_sum": agg("sum", "id"),
        "latest": agg("max", "when"),
        "registers": agg("cardinality", "id", precision_threshold=4),
        "hashed": agg("cardinality", "tags"),
        "exact": agg("cardinality", "tags", exact=True),
        "ranks": agg("percentile_ranks", "price", values=[5, 15]),
        "weighted": agg("weighted_avg", value={"field": "price"}, weight={"field": "count"}),
        "matrix": agg("matrix_stats", fields=["price", "count"]),
        "bounds": agg("geo_bounds", "place"),
        "centroid": agg("geo_centroid", "place"),
        "hits": agg("top_hits", size=2, sort=[{"price": "desc"}, {"id": "asc"}]),
        "significant": agg("significant_terms", "tags", min_doc_count=1),
    }
    running = {"running": agg("cumulative_sum", buckets_path="_count")}
    pages = [{"shop": agg("terms", "shop")}, {"price": agg("histogram", "price", interval=10, missing_bucket=True)}]
    aggs = {
        "shops": agg("terms", "shop", metrics),
        **{field: agg("terms", field, size=3) for field in ("id", "price", "paid", "when", "host")},
        "every_tag": agg("terms", "tags", min_doc_count=0),
        "rare": agg("rare_terms", "count", max_doc_count=10),
        "pairs": agg("multi_terms", terms=[{"field": "shop"}, {"field": "count"}]),
        "pages": agg("composite", sub=mean, sources=pages),
        "histogram": agg("histogram", "price", mean, interval=5),
        "weeks": agg("date_histogram", "when", running, calendar_interval="week", time_zone="Europe/Paris"),
        "auto": agg("auto_date_histogram", "when", mean, buckets=5),
        "range": agg("range", "price", mean, ranges=[{"to": 10}, {"from": 5}]),
        "dates": agg("date_range", "when", ranges=[{"from": "2023-11-25"}]),
        "networks": agg("ip_range", "host", ranges=[{"mask": "10.0.1.0/24"}]),
        "filters": agg("filters", sub=mean, filters={"paid": {"term": {"paid": True}}}, other_bucket=True),
        "overlaps": agg("adjacency_matrix", filters={"a": {"term": {"paid": True}}, "b": {"term": {"count": 1}}}),
        "missing": agg("missing", "price"),
        "global": agg("global", sub=mean),
        "lines": agg("nested", sub={"units": agg("terms", "lines.units", {"up": agg("reverse_nested")})}, path="lines"),
        "tiles": agg("geotile_grid", "place", precision=5),
    }
    return {"query": {"range": {"count": {"gt": 0}}}, "aggs": aggs}


def index():
    return jitagg.Index(documents(), mappings=MAPPINGS)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"partial_v{VERSION}.bin").write_bytes(index().partial(request(), now=0).to_bytes())
    (FOLDER / f"partial_v{VERSION}.json").write_text(json.dumps(request()) + "\n")
