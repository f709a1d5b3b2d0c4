"""The rarer bucket aggregations, against pandas and plain Python."""

import collections
import ipaddress
import itertools

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, answer, counts, each_layout, search

SIZE = 300
TOTAL = {"total": agg("sum", "n")}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(5)
    group = rng.integers(0, 7, SIZE)
    seconds = (rng.random(SIZE) * 20.0 ** (group + 1)).astype(np.int64)
    times = pd.Series(pd.Timestamp("2021-03-27 23:59:50", tz="UTC") + pd.to_timedelta(seconds, "s"))
    return pd.DataFrame({
        "group": group,
        "word": np.where((group == 2) & (rng.random(SIZE) < 0.5), "w1", [f"w{i}" for i in rng.zipf(1.4, SIZE) % 60]),
        "n": rng.integers(0, 9, SIZE),
        "ts": times.mask(rng.random(SIZE) < 0.1),
        "ip": [f"10.0.{i % 4}.{i}" if i % 5 else f"2001:db8::{i:x}" for i in rng.integers(0, 256, SIZE)],
    })  # fmt: skip


@each_layout
def test_multi_terms_is_a_group_by(frame, layout):
    terms = [{"field": "word"}, {"field": "group"}]
    got = search(frame, {"out": agg("multi_terms", sub=TOTAL, terms=terms, size=25)}, layout).to_frame()
    want = frame.groupby(["word", "group"]).n.agg(doc_count="size", total="sum").reset_index()
    want = want.sort_values("doc_count", ascending=False, kind="stable", ignore_index=True).head(25)
    pd.testing.assert_frame_equal(got, want, check_dtype=False)


@each_layout
@pytest.mark.parametrize("fields", [("nope", "word"), ("word", "nope")])
def test_multi_terms_with_an_unmapped_field_is_empty(frame, layout, fields):
    request = agg("multi_terms", sub=TOTAL, terms=[{"field": field} for field in fields])
    assert answer(frame, request, layout, allow_unmapped=True)["buckets"] == []


@each_layout
def test_rare_terms_are_rare_over_all_shards(frame, layout):
    request = agg("rare_terms", "word", {"groups": agg("terms", "group")}, max_doc_count=2)
    got, sizes = answer(frame, request, layout), frame.groupby("word").size()
    assert counts(got) == list(sizes[sizes <= 2].sort_values(kind="stable").items())
    for bucket in got["buckets"]:
        assert dict(counts(bucket["groups"])) == frame.group[frame.word == bucket["key"]].value_counts().to_dict()


@each_layout
@pytest.mark.parametrize("sub", [None, {"groups": agg("terms", "group")}])
def test_significant_terms_scores_against_all_shards(frame, layout, sub):
    inner = {"words": agg("significant_terms", "word", sub, size=3, min_doc_count=2)}
    for bucket in answer(frame, agg("histogram", "group", inner, interval=0.5), layout)["buckets"]:
        words, got = frame.word[frame.group == bucket["key"]], bucket["words"]
        share, usual = words.value_counts(normalize=True), frame.word.value_counts(normalize=True)
        scores = ((share - usual) * share / usual)[words.value_counts().loc[lambda n: n >= 2].index]
        assert (got["doc_count"], got["bg_count"]) == (len(words), SIZE)
        assert [each["score"] for each in got["buckets"]] == pytest.approx(scores[scores > 0].nlargest(3).tolist())
        assert all(each["bg_count"] == (frame.word == each["key"]).sum() for each in got["buckets"])


def auto_buckets(documents, target, zone="UTC"):
    """The interval, and each bucket's count, for documents that are lists of times."""
    multiples = {
        "s": (1, 5, 10, 30),
        "m": (1, 5, 10, 30),
        "h": (1, 3, 12),
        "d": (1, 7),
        "M": (1, 3),
        "y": (1, 5, 10, 20, 50, 100),
    }

    def number(time, unit):
        local = time.tz_convert(zone)
        dates = {"d": local.toordinal(), "M": 12 * local.year + local.month, "y": local.year}
        return dates[unit] if unit in dates else int(time.timestamp()) // {"s": 1, "m": 60, "h": 3600}[unit]

    times = list(itertools.chain.from_iterable(documents))
    for unit, steps in multiples.items():
        first, last = number(min(times), unit), number(max(times), unit)
        for step in steps:
            if (length := (last - first) // step + 1) <= target:
                held = [{(number(time, unit) - first) // step for time in document} for document in documents]
                return f"{step}{unit}", [sum(place in places for places in held) for place in range(length)]


def interval_and_counts(result):
    return result["interval"], [bucket["doc_count"] for bucket in result["buckets"]]


@each_layout
@pytest.mark.parametrize(("target", "zone"), [(1, "UTC"), (4, "Europe/Oslo"), (25, "America/New_York")])
def test_auto_date_histogram_suits_each_owner(frame, layout, target, zone):
    auto = agg("auto_date_histogram", "ts", {"top": agg("terms", "n", size=1)}, buckets=target, time_zone=zone)
    for bucket in answer(frame, agg("terms", "group", {"auto": auto}), layout)["buckets"]:
        times = frame.ts[frame.group == bucket["key"]].dropna()
        assert interval_and_counts(bucket["auto"]) == auto_buckets([[time] for time in times], target, zone)
        assert answer(frame, auto, layout, query={"term": {"group": bucket["key"]}}) == bucket["auto"]


@each_layout
@pytest.mark.parametrize("stop", [1, 3, 5, 7])
def test_auto_date_histogram_counts_a_document_once_in_a_bucket(frame, layout, stop):
    times = frame[frame.group < stop].sort_values("group").ts.dropna().tolist()
    documents = [times[start : start + 3] for start in range(0, len(times), 3)]
    data = [{"ts": [time.isoformat() for time in document]} for document in documents]
    got = answer(data, agg("auto_date_histogram", "ts"), layout, mappings={"properties": {"ts": {"type": "date"}}})
    assert interval_and_counts(got) == auto_buckets(documents, 10)


@pytest.mark.parametrize("nested", [False, True])
def test_auto_date_histogram_keeps_little_state(nested):
    data = pd.DataFrame({"ts": pd.date_range("2015-01-01", "2024-12-31", periods=50_000)})
    auto = agg("auto_date_histogram", "ts")
    request = {"aggs": {"out": {"filter": {"match_all": {}}, "aggs": {"auto": auto}} if nested else auto}}
    partials = [jitagg.Index(data[start : start + 500]).partial(request) for start in range(0, len(data), 500)]
    merged = jitagg.merge(partials)
    assert len(merged.to_bytes()) < 40_000
    got = jitagg.reduce(request, [jitagg.Partial.from_bytes(merged.to_bytes())]).to_frame()
    assert got.doc_count.tolist() == data.groupby(data.ts.dt.year).size().tolist()


@each_layout
def test_adjacency_matrix(frame, layout):
    masks = {"a": frame.n < 4, "b": frame.group == 2, "c": frame.n >= 4}
    filters = {"c": {"range": {"n": {"gte": 4}}}, "a": {"range": {"n": {"lt": 4}}}, "b": {"term": {"group": 2}}}
    got = answer(frame, agg("adjacency_matrix", sub=TOTAL, filters=filters), layout)["buckets"]
    want = [(key, frame.n[masks[key[0]] & masks[key[-1]]]) for key in ("a", "a&b", "b", "b&c", "c")]
    assert got == [{"key": key, "doc_count": len(n), "total": {"value": n.sum()}} for key, n in want]


@each_layout
def test_ip_range(frame, layout):
    blocks = ["10.0.0.0/22", "10.0.1.0/25", "11.0.0.0/8", "2001:db8::/121"]
    request = agg("ip_range", "ip", ranges=[{"mask": block} for block in blocks])
    got = answer(frame, request, layout, mappings={"properties": {"ip": {"type": "ip"}}})
    addresses = list(map(ipaddress.ip_address, frame.ip))
    assert counts(got) == [(block, sum(ip in ipaddress.ip_network(block) for ip in addresses)) for block in blocks]


@each_layout
@pytest.mark.parametrize("zone", ["UTC", "-03:30", "Europe/Berlin"])
@pytest.mark.parametrize(
    "part", ["minute", "hour", "weekday", "day", "day_of_year", "week", "month", "quarter", "year"]
)
def test_date_part(layout, zone, part):
    times = pd.Series(pd.date_range("1960-12-20", "2033-01-09", periods=SIZE, tz="UTC")).mask(np.arange(SIZE) % 9 == 4)
    local = times.dropna().dt.tz_convert(zone).dt
    parts = local.isocalendar().week if part == "week" else getattr(local, part.replace("weekday", "day_of_week"))
    got = answer(pd.DataFrame({"ts": times}), agg("date_part", "ts", part=part, time_zone=zone), layout)
    assert counts(got) == sorted(collections.Counter(parts).items())


def test_a_script_heuristic_is_refused_by_name(frame):
    with pytest.raises(jitagg.UnsupportedError, match="script_heuristic"):
        answer(frame, agg("significant_terms", "word", script_heuristic={"script": "1"}))
