"""A request for every aggregation, and for each kind of query and script."""


def agg(kind, field=None, sub=None, **options):
    return {kind: options if field is None else {"field": field, **options}, **({"aggs": sub} if sub else {})}


MEAN = {"m": agg("avg", "latency")}
SLOW, FAILED = {"range": {"latency": {"gt": 100}}}, {"range": {"status": {"gte": 500}}}
ONE_FIELD = [
    "avg",
    "sum",
    "min",
    "max",
    "value_count",
    "stats",
    "extended_stats",
    "percentiles",
    "median_absolute_deviation",
]

AGGREGATIONS = {
    **{kind: agg(kind, "latency") for kind in ONE_FIELD},
    "avg of dates": agg("avg", "signup"),
    "avg with missing": agg("avg", "latency", missing=0),
    "avg of a script": agg("avg", script="doc['bytes'].value * 8.0 + doc['status'].value"),
    "avg of a branching script": agg("avg", script="doc['latency'].empty ? 0 : Math.sqrt(doc['latency'].value)"),
    "weighted_avg": agg("weighted_avg", value={"field": "latency"}, weight={"field": "bytes"}),
    "cardinality of numbers": agg("cardinality", "user"),
    "cardinality of keywords": agg("cardinality", "url"),
    "cardinality, exact": agg("cardinality", "user", exact=True),
    "percentiles, exact": agg("percentiles", "latency", exact=True),
    "percentile_ranks": agg("percentile_ranks", "latency", values=[50, 500]),
    "matrix_stats": agg("matrix_stats", fields=["latency", "bytes"]),
    "top_hits": agg("top_hits", sort=[{"latency": "desc"}], _source=["url"]),
    "geo_bounds": agg("geo_bounds", "place"),
    "geo_centroid": agg("geo_centroid", "place"),
    "terms": agg("terms", "service", MEAN),
    "terms of many": agg("terms", "url", MEAN),
    "terms of numbers": agg("terms", "user", MEAN),
    "terms of lists": agg("terms", "tags", MEAN),
    "terms with missing": agg("terms", "service", MEAN, missing="none"),
    "terms of a script": agg("terms", None, MEAN, script="doc['service'].value.toUpperCase()"),
    "multi_terms": agg("multi_terms", None, MEAN, terms=[{"field": "service"}, {"field": "status"}]),
    "rare_terms": agg("rare_terms", "bytes"),
    "significant_terms": agg("significant_terms", "service", background_filter=SLOW),
    "histogram": agg("histogram", "latency", MEAN, interval=100),
    "date_histogram": agg("date_histogram", "signup", MEAN, calendar_interval="day", time_zone="Europe/Paris"),
    "date_histogram, sorted": agg("date_histogram", "ts", MEAN, calendar_interval="day"),
    "auto_date_histogram": agg("auto_date_histogram", "signup", MEAN, buckets=50),
    "date_part": agg("date_part", "signup", MEAN, part="hour", time_zone="Europe/Paris"),
    "range": agg("range", "bytes", MEAN, ranges=[{"to": 1000}, {"from": 1000, "to": 9000}, {"from": 5000}]),
    "date_range": agg("date_range", "signup", MEAN, ranges=[{"to": "2024-04-01"}, {"from": "2024-04-01"}]),
    "ip_range": agg("ip_range", "client", MEAN, ranges=[{"mask": "10.0.0.0/10"}, {"from": "10.100.0.0"}]),
    "geo_distance": agg("geo_distance", "place", MEAN, origin="48,2", unit="km", ranges=[{"to": 500}, {"from": 500}]),
    "geotile_grid": agg("geotile_grid", "place", MEAN, precision=6),
    "geohash_grid": agg("geohash_grid", "place", MEAN, precision=2),
    "filter": {"filter": SLOW, "aggs": MEAN},
    "filters": agg("filters", None, MEAN, filters={"slow": SLOW, "failed": FAILED}),
    "adjacency_matrix": agg("adjacency_matrix", None, MEAN, filters={"slow": SLOW, "failed": FAILED}),
    "missing": agg("missing", "latency"),
    "nested": agg("nested", None, {"sku": agg("terms", "items.sku", {"m": agg("avg", "items.price")})}, path="items"),
    "reverse_nested": agg(
        "nested", None, {"sku": agg("terms", "items.sku", {"up": agg("reverse_nested", None, MEAN)})}, path="items"
    ),
}
TOP_LEVEL_ONLY = {
    "global": agg("global", None, MEAN),
    "composite": agg(
        "composite", None, MEAN, size=1000, sources=[{key: agg("terms", key)} for key in ("url", "status")]
    ),
}

QUERIES = {
    "term": {"term": {"service": "svc-03"}},
    "terms": {"terms": {"country": [f"c{n:03d}" for n in range(0, 200, 7)]}},
    "term of lists": {"term": {"tags": "tag-3"}},
    "range": SLOW,
    "range of sorted dates": {"range": {"ts": {"gte": "2024-03-01", "lt": "2024-06-01"}}},
    "exists": {"exists": {"field": "latency"}},
    "bool": {"bool": {"should": [SLOW, FAILED], "must_not": {"term": {"service": "svc-03"}}}},
    "prefix": {"prefix": {"url": "/shop/items/001"}},
    "regexp": {"regexp": {"url": ".*[37]7/view"}},
    "match": {"match": {"message": "timed"}},
    "match_phrase": {"match_phrase": {"message": "timed out"}},
    "query_string": {"query_string": {"query": "status:>=500 AND NOT service:svc-0*"}},
    "nested": {"nested": {"path": "items", "query": {"range": {"items.price": {"gt": 0.9}}}}},
    "geo_distance": {"geo_distance": {"distance": "500km", "place": "48,2"}},
    "script": {"script": {"script": "doc['bytes'].value % 7 == 0"}},
}
