"""Printing values and reading literals, against datetime, NumPy and Python's own formatting."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import jitagg

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
TIMES = np.unique(np.random.default_rng(0).integers(10**11, 4 * 10**12, 300))
PATTERNS = {
    "yyyy-MM-dd HH:mm:ss.SSSSSS": "%Y-%m-%d %H:%M:%S.%f",
    "yyyyMMddHHmmss": "%Y%m%d%H%M%S",
    "EEE, dd MMM yyyy hh:mm a Z": "%a, %d %b %Y %I:%M %p %z",
    "yyyy-DDD 'at' HH 'o''clock'": "%Y-%j at %H o'clock",
    "yyyy/MM/dd[ HH:mm]": "%Y/%m/%d %H:%M",
    "strict_week_date": "%G-W%V-%u",
    "date_hour_minute||epoch_millis": "%Y-%m-%dT%H:%M",
}


def answer(index, **aggregation):
    return index.search({"aggs": {"a": aggregation}}).to_dict()["aggregations"]["a"]


def index_of(values, **mapping):
    return jitagg.Index(pd.DataFrame({"x": values}), mappings={"properties": {"x": mapping}} if mapping else None)


def printed(times, **options):
    index = index_of(np.array(times, "datetime64[ms]"))
    found = answer(index, date_histogram={"field": "x", "fixed_interval": "1ms", "min_doc_count": 1, **options})
    return [bucket["key_as_string"] for bucket in found["buckets"]]


def read(texts, **mapping):
    found = answer(index_of(texts, type="date", **mapping), terms={"field": "x", "size": 1000})
    return sorted(bucket["key"] for bucket in found["buckets"])


def matches(index, query):
    return index.search({"query": query}).to_dict()["hits"]["total"]["value"]


def moments(zone):
    return [(EPOCH + dt.timedelta(milliseconds=time)).astimezone(zone) for time in TIMES.tolist()]


@pytest.mark.parametrize(("java", "python"), PATTERNS.items())
def test_dates_print_as_strftime_does(java, python):
    expected = [moment.strftime(python) for moment in moments(ZoneInfo("America/St_Johns"))]
    assert printed(TIMES, format=java, time_zone="America/St_Johns") == expected


@pytest.mark.parametrize(("java", "python"), PATTERNS.items())
def test_dates_read_as_strptime_does(java, python):
    texts = [moment.strftime(python) for moment in moments(dt.UTC)]
    parsed = {dt.datetime.strptime(text, python).replace(tzinfo=dt.UTC) for text in texts}
    assert read(texts, format=java) == sorted((moment - EPOCH) // dt.timedelta(milliseconds=1) for moment in parsed)


@pytest.mark.parametrize("separator", ["T", " "])
@pytest.mark.parametrize("zone", [dt.UTC, ZoneInfo("Asia/Kathmandu"), ZoneInfo("America/Chicago")])
def test_the_default_format_reads_what_python_writes(separator, zone):
    assert read([None, *(moment.isoformat(separator) for moment in moments(zone))]) == TIMES.tolist()


def test_far_years_print_with_a_sign_and_read_back():
    texts = ["-0044-03-15T12:00:00.000Z", "0000-02-29T00:00:00.000Z", "+31315-08-28T01:02:03.004Z"]
    times = np.array([text[:-1] for text in texts], "datetime64[ms]").astype(np.int64).tolist()
    assert printed(times) == texts
    assert read(texts) == times


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("epoch_second", "-1.5", -1500),
        ("epoch_millis", "2024", 2024),
        ("strict_date||epoch_second", "86400", 86_400_000),
        ("date", "1970-1-2", 86_400_000),
        ("MMMM d, yyyy", "February 1, 1970", 31 * 86_400_000),
        ("dMMyyyy", "2011970", 86_400_000),
        ("strict_date_optional_time", "1970-01-01T01:00:00,5+0100", 500),
    ],
)
def test_other_spellings(format, text, expected):
    assert read([text], format=format) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "2023-02-29",
        "2100-02-29T00:00:00",
        "2024-04-31 00:00:00",
        "2024-01-01T24:00:00",
        "2024-01-01T00:00:00.",
        "1/2/24",
    ],
)
def test_an_unreadable_date_is_named(text):
    with pytest.raises(jitagg.JitaggError, match=text):
        read(["2024-01-01", text])


def test_a_date_beyond_nanoseconds_is_refused():
    with pytest.raises(jitagg.JitaggError, match="2300-01-01"):
        answer(index_of(["2300-01-01"], type="date_nanos"), max={"field": "x"})


def test_the_average_of_one_nanosecond_date_is_that_date():
    times = TIMES.astype("datetime64[ms]")
    index = jitagg.Index(pd.DataFrame({"id": range(len(times)), "x": times.astype("datetime64[ns]")}))
    found = answer(index, terms={"field": "id", "size": 1000}, aggs={"mean": {"avg": {"field": "x"}}})
    assert [bucket["mean"]["value_as_string"] for bucket in found["buckets"]] == [f"{time}Z" for time in times]


def test_numbers_round_as_python_does():
    numbers = np.unique(np.random.default_rng(0).integers(-(10**8), 10**8, 300) * 5 / 1000)
    found = answer(index_of(numbers), terms={"field": "x", "size": 1000, "format": "#,##0.00"})
    assert [bucket["key_as_string"] for bucket in found["buckets"]] == [f"{number:,.2f}" for number in numbers]


@pytest.mark.parametrize(
    ("format", "number", "expected"),
    [
        ("0", 2.5, "2"),
        ("000", 7, "007"),
        ("#.##", 0.125, "0.12"),
        ("#.0", 0.5, ".5"),
        ("0.0%", 0.1234, "12.3%"),
        ("$#,##0.00;(#)", -1234.5, "(1,234.50)"),
        ("0 'of #'", -3, "-3 of #"),
        ("0.00E0", 0.00099999, "1.00E-3"),
        ("##0.##E0", 12345.0, "12.345E3"),
        ("#,###", 2**53 + 1, "9,007,199,254,740,993"),
    ],
)
def test_number_patterns(format, number, expected):
    (bucket,) = answer(index_of([number]), terms={"field": "x", "format": format})["buckets"]
    assert bucket["key_as_string"] == expected


def test_doubles_print_as_in_java():
    texts = ["-1.5E10", "0.0", "1.0E-4", "0.001", "5.0", "9999999.0", "1.0E7", "1.2345678E7"]
    found = answer(index_of([1.0]), range={"field": "x", "ranges": [{"from": float(text)} for text in texts]})
    assert [bucket["key"] for bucket in found["buckets"]] == [f"{text}-*" for text in texts]


@pytest.mark.parametrize(
    ("values", "format", "message"),
    [
        (pd.to_datetime(["2024"]), "strict_date_tme", r"did you mean \[strict_date_time\]"),
        (pd.to_datetime(["2024"]), "yyyy-MM-ddTHH", r"unexpected \[T\]"),
        (pd.to_datetime(["2024"]), "yyyy'", "unexpected"),
        (pd.to_datetime(["2024"]), "yyyy||", "empty"),
        (pd.to_datetime(["2024"]), "y-" * 600, "1000 characters"),
        ([1.0], "0.0.0", "invalid number format"),
        (["a"], "0.0", "takes no"),
        ([True], "0.0", "takes no"),
    ],
)
def test_bad_formats_are_refused(values, format, message):
    with pytest.raises(jitagg.JitaggError, match=message):
        answer(index_of(values), terms={"field": "x", "format": format})


@pytest.mark.parametrize(
    ("values", "mapping", "literal"),
    [
        ([2**53, 2**53 + 1], {}, "9007199254740993"),
        ([2, 3], {}, "2.0"),
        ([True, False], {}, "false"),
        (["true", "True"], {}, True),
        (["1.0E7", "10000000.0"], {}, 1e7),
        (np.array([0.7, 0.8], np.float32), {}, 0.7),
        ([0.1, 0.2], {"type": "half_float"}, 0.1),
        ([0.57, 0.58], {"type": "scaled_float", "scaling_factor": 100}, 0.574),
        (["::1", "::2"], {"type": "ip"}, "0:0:0:0:0:0:0:1"),
        *[(pd.to_timedelta(["90min", "1h"]), {}, literal) for literal in ("90m", "PT1H30M", "P0DT5400S", 5_400_000)],
    ],
)
def test_a_literal_finds_its_value(values, mapping, literal):
    assert matches(index_of(values, **mapping), {"term": {"x": literal}}) == 1


@pytest.mark.parametrize(
    ("values", "literal"), [([1], "1_000"), ([1.0], "NaN"), ([1], True), ([True], "yes"), (pd.to_timedelta([1]), "P")]
)
def test_an_ill_typed_literal_is_named(values, literal):
    with pytest.raises(jitagg.JitaggError, match=rf"\[{literal}\]"):
        matches(index_of(values), {"term": {"x": literal}})
