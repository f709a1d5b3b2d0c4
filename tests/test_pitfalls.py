"""Kinds of fault that other engines have shipped. The right values come from reasoning."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import jitagg
from tests.helpers import agg, answer, counts, each_layout


def instants(*texts):
    return pd.DataFrame({"t": pd.to_datetime(list(texts), utc=True)})


def by_date(frame, interval, layout=(1, 100, 1), query=None, **options):
    result = answer(frame, agg("date_histogram", "t", calendar_interval=interval, **options), layout, query=query)
    return counts(result, "key_as_string")


def test_long_day_is_one_bucket_across_shards():
    frame = instants("2023-10-28T22:30Z", "2023-10-29T22:30Z")
    assert by_date(frame, "day", (2, 100, 1), time_zone="Europe/Berlin") == [("2023-10-29T00:00:00.000+02:00", 2)]


def test_repeated_hour_makes_two_empty_buckets():
    bounds = {"min": "2023-10-29T00:00Z", "max": "2023-10-29T01:00Z"}
    got = by_date(
        instants("2020-01-01"), "hour", query={"match_none": {}}, time_zone="Europe/Berlin", extended_bounds=bounds
    )
    assert got == [("2023-10-29T02:00:00.000+02:00", 0), ("2023-10-29T02:00:00.000+01:00", 0)]


def test_day_without_midnight():
    got = by_date(instants("2018-11-04T02:30Z", "2018-11-04T03:30Z"), "day", time_zone="America/Sao_Paulo")
    assert got == [("2018-11-03T00:00:00.000-03:00", 1), ("2018-11-04T01:00:00.000-02:00", 1)]


def test_zone_decides_the_month():
    assert by_date(instants("2024-03-01T03:00Z"), "month", time_zone="America/New_York", format="yyyy-MM") == [
        ("2024-02", 1)
    ]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_every_datetime_unit(unit):
    frame = pd.DataFrame({"t": np.array(["2022-06-15"], f"datetime64[{unit}]")})
    assert by_date(frame, "month") == [("2022-06-01T00:00:00.000Z", 1)]


def test_negative_values_round_down():
    assert counts(answer(pd.DataFrame({"v": [-0.5, -2.5]}), agg("histogram", "v", interval=2))) == [(-4, 1), (-2, 1)]


def test_float32_meets_its_own_edge():
    result = answer(pd.DataFrame({"v": np.float32([0.7])}), agg("range", "v", ranges=[{"to": 0.7}, {"from": 0.7}]))
    assert counts(result) == [("*-0.7", 0), ("0.7-*", 1)]


@each_layout
def test_variance_survives_a_large_mean(layout):
    assert answer(pd.DataFrame({"v": [0.1] * 3}), agg("extended_stats", "v"), layout)["variance"] == 0
    result = answer(pd.DataFrame({"v": 1e9 + np.arange(1, 4)}), agg("extended_stats", "v"), layout)
    assert result["variance"] == pytest.approx(2 / 3, rel=1e-14)


@each_layout
def test_infinity_stays_in_its_bucket(layout):
    frame = pd.DataFrame({"g": list("aaabb"), "v": [np.inf, np.inf, 2, 1, 2]})
    result = answer(frame, agg("terms", "g", {"s": agg("sum", "v"), "m": agg("min", "v")}), layout)
    assert [(bucket["s"]["value"], bucket["m"]["value"]) for bucket in result["buckets"]] == [("Infinity", 2), (3, 1)]


@pytest.mark.parametrize("value", [np.inf, np.iinfo(np.int64).max, np.iinfo(np.int64).min, np.uint64(2**64 - 1)])
@pytest.mark.parametrize("kind", ["min", "max"])
def test_the_last_number_is_still_a_value(kind, value):
    result = answer(pd.DataFrame({"g": ["a"], "v": [value]}), agg("terms", "g", {"m": agg(kind, "v")}))
    assert result["buckets"][0]["m"]["value"] == ("Infinity" if value == np.inf else int(value))


@each_layout
def test_signed_zeros_are_one_value(layout):
    frame = pd.DataFrame({"v": [0.0, -0.0, 4.0]})
    assert counts(answer(frame, agg("terms", "v"), layout)) == [(0.0, 2), (4.0, 1)]
    assert answer(frame, agg("cardinality", "v"), layout)["value"] == 2


@pytest.mark.parametrize("n", [2, 5000])
def test_all_missing_is_null(n):
    frame = pd.DataFrame({"g": ["a"] * n + ["b"] * n, "v": [None] * n + [7.0] * n})
    assert [b["m"]["value"] for b in answer(frame, agg("terms", "g", {"m": agg("avg", "v")}))["buckets"]] == [None, 7]


@each_layout
@pytest.mark.parametrize("values", [[2**53, 1], [2**62] * 3, [-(2**63), -(2**63), 5], [2**64 - 1, 2**63]])
def test_integer_sums_are_exact(values, layout):
    total = answer(pd.DataFrame({"v": values}), agg("sum", "v"), layout)["value"]
    assert (type(total), total) == (int, sum(values))


def test_narrow_codes_do_not_narrow_counts():
    frame = pd.DataFrame({"g": pd.Categorical(["x"] * 300), "v": 2.0})
    assert answer(frame, agg("terms", "g", {"m": agg("avg", "v")}))["buckets"] == [
        {"key": "x", "doc_count": 300, "m": {"value": 2.0}}
    ]


def test_null_category_is_missing():
    frame = pd.DataFrame({"g": pd.Categorical(["x", None, "x"])})
    assert counts(answer(frame, agg("terms", "g", missing="none"))) == [("x", 2), ("none", 1)]


def test_unused_category_is_no_term():
    frame = pd.DataFrame({"g": pd.Categorical(list("xxy"), categories=list("zyx"))})
    assert counts(answer(frame, agg("terms", "g", min_doc_count=0))) == [("x", 2), ("y", 1)]
    assert answer(frame, agg("cardinality", "g"))["value"] == 2


@pytest.mark.parametrize("labels", [[1, 0], [7, 7]])
def test_index_labels_do_not_matter(labels):
    frame = pd.DataFrame({"t": pd.to_datetime(["2024-02-05", "2024-01-05"]), "v": [30, 1]}, index=labels)
    result = answer(frame, agg("date_histogram", "t", {"s": agg("sum", "v")}, calendar_interval="month", format="MM"))
    assert [(bucket["key_as_string"], bucket["s"]["value"]) for bucket in result["buckets"]] == [("01", 1), ("02", 30)]


def test_strided_frame():
    frame = pd.DataFrame({"t": pd.date_range("2024-05-01", periods=6)}).iloc[::2]
    assert by_date(frame, "day", min_doc_count=1, format="dd") == [("01", 1), ("03", 1), ("05", 1)]


def test_chunks_with_their_own_dictionaries():
    chunks = [pa.array(list(letters)).dictionary_encode() for letters in ("pq", "qr")]
    assert counts(answer(pa.table({"g": pa.chunked_array(chunks)}), agg("terms", "g"))) == [
        ("q", 2),
        ("p", 1),
        ("r", 1),
    ]


def test_a_document_enters_a_bucket_once():
    assert counts(answer(pd.DataFrame({"g": [list("uuw"), ["u"]]}), agg("terms", "g"))) == [("u", 2), ("w", 1)]


@pytest.mark.parametrize("layout", [(1, 5, 1), (1, 5, 2), (2, 5, 2)])
def test_slices_and_shards_prune_no_terms(layout):
    result = answer(pd.DataFrame({"g": list("aaaccbbbcc")}), agg("terms", "g", size=1), layout)
    assert (counts(result), result["sum_other_doc_count"], result["doc_count_error_upper_bound"]) == ([("c", 4)], 6, 0)


def test_shortcut_keeps_the_query():
    frame = pd.DataFrame({"g": list("abb"), "v": [1, 2, 9]})
    result = answer(frame, agg("range", "v", ranges=[{"to": 5}, {"from": 5}]), query={"term": {"g": "a"}})
    assert [bucket["doc_count"] for bucket in result["buckets"]] == [1, 0]


def test_accessor_is_never_stale_and_index_is_a_snapshot():
    frame, request = pd.DataFrame({"v": [1.0, 2.0]}), {"aggs": {"s": agg("sum", "v")}}
    index = jitagg.Index(frame)
    assert frame.jitagg.search(request)["aggregations"]["s"]["value"] == 3
    frame.loc[0, "v"] = 10
    assert frame.jitagg.search(request)["aggregations"]["s"]["value"] == 12
    assert index.search(request)["aggregations"]["s"]["value"] == 3


@pytest.mark.parametrize("format", [{}, {"format": "yyyy-MM-dd"}])
def test_paging_in_a_zone(format):
    frame = instants(*(f"2024-05-0{day}T12:00Z" for day in (1, 2, 3)))
    sources = [{"day": agg("date_histogram", "t", calendar_interval="day", time_zone="Asia/Kolkata", **format)}]
    pages, after = [], {}
    while (page := answer(frame, agg("composite", size=1, sources=sources, **after)))["buckets"]:
        pages += [bucket["key"]["day"] for bucket in page["buckets"]]
        after = {"after": page["after_key"]}
        assert len(pages) <= 3
    days = pd.date_range("2024-05-01", periods=3, tz="Asia/Kolkata")
    assert pages == [day.strftime("%F") if format else int(day.timestamp() * 1000) for day in days]
