"""Zones, rounding and date math, against zoneinfo and pandas."""

import collections
import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import jitagg

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
CLOCK_CHANGES = [
    ("Europe/Berlin", "2023-10-29T01:00Z"),
    ("Europe/Berlin", "2040-03-25T01:00Z"),
    ("Europe/Berlin", "9023-10-26T01:00Z"),
    ("America/Sao_Paulo", "2018-11-04T03:00Z"),  # no midnight
    ("America/Havana", "2023-11-05T05:00Z"),  # two midnights
    ("America/St_Johns", "2006-10-29T02:31Z"),  # back into the day before
    ("America/Goose_Bay", "1988-10-30T02:01Z"),  # the same, by two hours
    ("Pacific/Apia", "2011-12-30T10:00Z"),  # a whole day skipped
    ("Australia/Lord_Howe", "2023-04-01T15:00Z"),  # half an hour
    ("Asia/Kathmandu", "1985-12-31T18:30Z"),
    ("America/New_York", "1883-11-18T17:00Z"),  # from local mean time
]


def millis(moment):
    moment = dt.datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return (moment - EPOCH) // dt.timedelta(milliseconds=1)


def index_of(times, unit="ms", **layout):
    return jitagg.Index(pd.DataFrame({"t": np.array(times, f"datetime64[{unit}]")}), **layout)


def buckets(index, **options):
    request = {"aggs": {"h": {"date_histogram": {"field": "t", **options}}}}
    return index.search(request).to_dict()["aggregations"]["h"]["buckets"]


def counts(index, **options):
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets(index, **options)}


def matches(index, now="2024-01-31T10:20:30Z", **bounds):
    return index.search({"query": {"range": {"t": bounds}}}, now=now).to_dict()["hits"]["total"]["value"]


def local_start(time, unit, zone):
    day = (EPOCH + dt.timedelta(milliseconds=time)).astimezone(zone).date()
    first = {
        "day": day,
        "week": day - dt.timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "quarter": day.replace(month=day.month - (day.month - 1) % 3, day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
    return millis(dt.datetime.combine(first, dt.time(), zone))


@pytest.mark.parametrize("unit", ["day", "week", "month", "quarter", "year"])
@pytest.mark.parametrize(("zone", "change"), CLOCK_CHANGES)
def test_calendar_buckets_start_at_the_first_local_midnight(zone, change, unit):
    times = [millis(change) + minutes * MINUTE - 30_000 for minutes in range(-3000, 3000, 10)]
    got = counts(index_of(times, segment_size=97), calendar_interval=unit, time_zone=zone)
    assert got == collections.Counter(local_start(time, unit, ZoneInfo(zone)) for time in times)


def test_months_over_ten_millennia():
    rng = np.random.default_rng(0)
    times = rng.integers(millis("0002-01-01T00:00Z"), millis("9999-01-01T00:00Z"), 2000).tolist()
    got = counts(index_of(times), calendar_interval="month", time_zone="Australia/Sydney", min_doc_count=1)
    assert got == collections.Counter(local_start(time, "month", ZoneInfo("Australia/Sydney")) for time in times)


@pytest.mark.parametrize(
    ("zone", "change", "interval", "minutes"),
    [
        ("Europe/Berlin", "2023-10-29T01:00Z", {"calendar_interval": "hour"}, [-120, -60, 0, 60, 120]),
        ("Europe/Berlin", "2023-03-26T01:00Z", {"fixed_interval": "45m"}, [-120, -75, -30, 0, 45, 90]),
        ("Europe/Berlin", "2023-03-26T01:00Z", {"fixed_interval": "2h"}, [-120, 0, 60]),
        ("America/Havana", "2023-11-05T05:00Z", {"fixed_interval": "1d"}, [-1500, -60, 0]),
        ("Australia/Lord_Howe", "2023-04-01T15:00Z", {"calendar_interval": "hour"}, [-120, -60, 30, 90]),
        ("Australia/Lord_Howe", "2023-09-30T15:30Z", {"calendar_interval": "hour"}, [-120, -60, 30, 90]),
    ],
)
def test_short_buckets_around_a_clock_change(zone, change, interval, minutes):
    change = millis(change)
    got = counts(index_of([change - 2 * HOUR, change + 2 * HOUR]), time_zone=zone, **interval)
    assert [(key - change) // MINUTE for key in got] == minutes


@pytest.mark.parametrize(
    ("zone", "minutes"), [("Z", 0), ("+05:30", 330), ("-08", -480), ("UTC+3", 180), ("+0545", 345)]
)
def test_offset_zones(zone, minutes):
    assert counts(index_of([DAY // 2]), calendar_interval="day", time_zone=zone) == {-minutes * MINUTE: 1}


def test_offset_is_elapsed_time():
    index = index_of([millis("2023-03-26T12:00Z")])
    (bucket,) = buckets(index, calendar_interval="day", time_zone="Europe/Berlin", offset="+6h")
    assert bucket["key_as_string"] == "2023-03-26T07:00:00.000+02:00"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calendar_interval": "day", "time_zone": "Europe/Berlim"}, r"did you mean \[Europe/Berlin\]"),
        ({"calendar_interval": "day", "time_zone": "Europe"}, "unknown time zone"),
        ({"calendar_interval": "day", "time_zone": ""}, "unknown time zone"),
        ({"calendar_interval": "day", "time_zone": "+19:00"}, "18 hours"),
        ({"calendar_interval": "2d"}, "fixed_interval"),
        ({"fixed_interval": "1M"}, r"\[1M\]"),
        ({"fixed_interval": "0s"}, "at least 1ms"),
        ({"fixed_interval": "9999999999999d"}, "limit"),
        ({}, "exactly one"),
    ],
)
def test_bad_intervals_and_zones_are_refused(options, message):
    with pytest.raises(jitagg.JitaggError, match=message):
        buckets(index_of([0]), **options)


@pytest.mark.parametrize(
    ("text", "zone", "first", "last"),
    [
        ("now", "UTC", "2024-01-31T10:20:30Z", "2024-01-31T10:20:30Z"),
        ("now-1d/d", "UTC", "2024-01-30T00:00Z", "2024-01-30T23:59:59.999Z"),
        ("now+1M", "UTC", "2024-02-29T10:20:30Z", "2024-02-29T10:20:30Z"),
        ("now/w", "Asia/Tokyo", "2024-01-28T15:00Z", "2024-02-04T14:59:59.999Z"),
        ("now-y/y", "-05:00", "2023-01-01T05:00Z", "2024-01-01T04:59:59.999Z"),
        ("2024-03-09T12:00||+1d", "America/New_York", "2024-03-10T16:00Z", "2024-03-10T16:00Z"),
        ("2024-03-09T12:00||+24h", "America/New_York", "2024-03-10T17:00Z", "2024-03-10T17:00Z"),
        ("2024-11-03T06:30Z||/h", "America/New_York", "2024-11-03T06:00Z", "2024-11-03T06:59:59.999Z"),
        ("2018-11-04||/d", "America/Sao_Paulo", "2018-11-04T03:00Z", "2018-11-05T01:59:59.999Z"),
        ("2024-03-10T02:30", "America/New_York", "2024-03-10T07:30Z", "2024-03-10T07:30:59.999Z"),
        ("2024-11-03T01:30", "America/New_York", "2024-11-03T05:30Z", "2024-11-03T05:30:59.999Z"),
        ("2024-07-01T12:00:00Europe/Paris", "UTC", "2024-07-01T10:00Z", "2024-07-01T10:00:00.999Z"),
        ("2024-02", "UTC", "2024-02-01T00:00Z", "2024-02-01T23:59:59.999Z"),
        (1_700_000_000_000, "+05:00", "2023-11-14T22:13:20Z", "2023-11-14T22:13:20Z"),
        (-DAY, "UTC", "1969-12-31T00:00Z", "1969-12-31T00:00Z"),
    ],
)
def test_a_bound_spans_exactly_its_instants(text, zone, first, last):
    first, last = millis(first), millis(last)
    assert matches(index_of([first, last]), gte=text, lte=text, time_zone=zone) == 2
    assert matches(index_of([first - 1, last + 1]), gte=text, lte=text, time_zone=zone) == 0


def test_bounds_follow_the_column_resolution():
    fine = index_of(["2024-01-01T23:59:59.999999999", "2024-01-02"], "ns")
    assert matches(fine, lte="2024-01-01") == matches(fine, lte="2024-01-01||/d") == 1
    assert matches(fine, lte="2024-01-01T23:59:59.999") == 0
    assert matches(fine, gte="1000-01-01", lt="9999-01-01") == 2
    coarse = index_of([0, 1])
    assert matches(coarse, gte="1970-01-01T00:00:00.0005") == matches(coarse, lt="1970-01-01T00:00:00.0005") == 1


@pytest.mark.parametrize(
    "text", ["now+1x", "now/2d", "now-", "nowish", "||+1d", "now+9999999999y/d", "now" + "+1s" * 400]
)
def test_bad_date_math_is_refused(text):
    with pytest.raises(jitagg.JitaggError, match="date"):
        matches(index_of([0]), gte=text)
