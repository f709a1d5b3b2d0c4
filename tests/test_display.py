"""Responses and indexes as text and as HTML."""

import html
import tracemalloc
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.conformance.corpus import areas, read_cases
from tests.helpers import agg, search
from tests.test_conformance import AS_A_CLUSTER, index_of

HOSTILE = ["<img src=x onerror=alert(1)>", "$x^$", "_hidden", "</table>&amp;", "\x1b[2J\x07", "a\nb", "\x9b\u202e"]


@pytest.fixture(scope="module")
def sales():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "shop": rng.choice(list("abcdefgh"), 3000, p=np.arange(8, 0, -1) / 36),
            "price": rng.normal(20, 5, 3000),
            "at": pd.date_range("2024-01-01", periods=3000, freq="h", tz="Europe/Paris"),
            "serial": np.arange(3000),
        }
    )


def page(shown):
    return ElementTree.fromstring(shown._repr_html_())


def tables(shown):
    """Each table's rows, as the text of the cells that have any."""
    return [
        [[cell.text for cell in row if cell.text] for row in table.iter("tr")] for table in page(shown).iter("table")
    ]


def has_control_characters(text):
    return any(unicodedata.category(char) in ("Cc", "Cf") for char in text.replace("\n", ""))


def test_a_table_holds_what_pandas_finds(sales):
    response = search(sales, {"shops": agg("terms", "shop", {"mean": agg("avg", "price")}, size=3)})
    top = sales.groupby("shop").price.agg(["size", "mean"]).nlargest(3, "size")
    rows = [[shop, f"{size:,}", f"{mean:.1f}"] for shop, size, mean in top.itertuples()]
    assert tables(response) == [[["shops", "doc_count", "mean"], *rows]]
    assert [[*line.split()[:2], line.split()[-1]] for line in repr(response).splitlines()[4:7]] == rows
    for shown in repr(response), response._repr_html_():
        assert f"top 3 cover {top['size'].sum():,} of 3,000 rows" in shown


def test_bars_are_in_proportion():
    response = search(pd.DataFrame({"k": list("aaaabbc")}), {"k": agg("terms", "k")})
    assert [line.count("█") for line in repr(response).splitlines()[4:]] == [12, 6, 3]
    styles = [div.get("style", "") for div in page(response).iter("div")]
    assert [style.split(";")[0] for style in styles if "background" in style] == [
        "width:100%",
        "width:50%",
        "width:25%",
    ]


def test_each_top_level_aggregation_has_a_table(sales):
    aggs = {"shops": agg("terms", "shop"), "prices": agg("histogram", "price", interval=10), "n": agg("sum", "serial")}
    metrics, shops, prices = tables(search(sales, aggs))
    assert metrics == [["metric", "value"], ["n", "4,498,500"]]
    assert (shops[0][0], prices[0][0]) == ("shops", "prices")


def test_dates_are_local_and_name_their_zone(sales):
    months = agg("date_histogram", "at", calendar_interval="month", time_zone="Europe/Paris")
    response = search(sales, {"month": months})
    assert [row[0] for row in tables(response)[0][1:]] == list(sales["at"].dt.strftime("%Y-%m").unique())
    assert "Europe/Paris" in repr(response)


def test_a_repeated_hour_shows_its_offset():
    data = pd.DataFrame({"at": pd.date_range("2024-10-27 00:00", periods=2, freq="h", tz="UTC")})
    response = search(data, {"h": agg("date_histogram", "at", calendar_interval="hour", time_zone="Europe/Paris")})
    assert [row[0] for row in tables(response)[0][1:]] == ["2024-10-27 02:00 +02:00", "2024-10-27 02:00 +01:00"]


def test_small_and_large_figures_keep_their_digits():
    data = pd.DataFrame({"k": list("abcd"), "x": [1e-9, 12.5, 99.25, np.nan], "n": [2**62, 1, 2, 3]})
    response = search(data, {"k": agg("terms", "k", {"x": agg("avg", "x"), "n": agg("sum", "n")})})
    assert [row[2] for row in tables(response)[0][1:]] == ["1e-09", "12.5", "99.2", "–"]
    assert f"{2**62:,}" in repr(response)


def test_booleans_and_durations_read_as_such():
    data = pd.DataFrame({"b": [True, False], "d": pd.to_timedelta([90_061, 1.5], unit="s")})
    response = search(data, {"b": agg("terms", "b", {"n": agg("sum", "b"), "d": agg("max", "d")})})
    assert tables(response)[0][1:] == [["false", "1", "0", "1.5 s"], ["true", "1", "1", "1 day, 1:01:01"]]


@pytest.mark.parametrize("is_aggregation", [True, False])
def test_hits_at_the_top_have_a_table(sales, is_aggregation):
    hits = {"size": 2, "sort": [{"at": "desc"}], "_source": ["shop"]}
    response = sales.jitagg.search({"aggs": {"hits": {"top_hits": hits}}} if is_aggregation else hits)
    assert tables(response) == [[["hits", "shop"], *([f"row {n}", sales.shop[n]] for n in (2999, 2998))]]
    assert repr(response).endswith(sales.shop[2998])


def test_a_metric_with_its_own_where_is_a_column_as_in_a_frame(sales):
    request = jitagg.request("shop", n=jitagg.value_count("price", where={"range": {"price": {"gt": 20}}}))
    [[head, first, *_]] = tables(sales.jitagg.search(request))
    assert (head, first[2]) == (["shop", "doc_count", "n"], str((sales.price[sales.shop == first[0]] > 20).sum()))


def test_top_hits_are_source_rows():
    data = pd.DataFrame({"k": list("aab"), "x": [1, 2, 3], "ok": [True, False, None]}, index=list("pqr"))
    response = search(data, {"k": agg("terms", "k", {"best": agg("top_hits", size=1, sort=[{"x": "desc"}])})})
    assert tables(response)[0] == [
        ["k › best", "doc_count", "k", "x", "ok"],
        ["a", "2"],
        ["row q", "a", "2", "False"],
        ["b", "1"],
        ["row r", "b", "3", "–"],
    ]


def test_the_other_row_has_its_label():
    response = search(pd.DataFrame({"n": [1, 1, 2]}), {"n": agg("other_terms", "n", size=1)})
    assert tables(response)[0][1:] == [["1", "2"], ["other", "1"]]


def test_only_estimates_are_called_approximate():
    data = pd.DataFrame({"x": np.random.default_rng(0).random(50_000)})
    response = search(data, {"many": agg("cardinality", "x", precision_threshold=10), "top": agg("max", "x")})
    assert "many: approximate" in repr(response)
    assert "top: approximate" not in repr(response)


def test_the_error_of_cut_shards_is_stated(sales):
    response = search(sales, {"shops": agg("terms", "shop", size=1, shard_size=1)}, (5, 1000, 1))
    bound = response["aggregations"]["shops"]["doc_count_error_upper_bound"]
    assert f"short by up to {bound:,}" in repr(response)


def test_a_post_filter_does_not_change_what_the_buckets_cover(sales):
    request = {"aggs": {"shops": agg("terms", "shop", size=1)}, "post_filter": {"term": {"shop": "h"}}}
    text = repr(jitagg.Index(sales).search(request))
    assert text.startswith(f"{(sales.shop == 'h').sum()} rows matched")
    assert "of 3,000 rows" in text
    assert "[" not in text


@pytest.mark.parametrize(
    "aggregation",
    [
        agg("terms", "id", size=60_000),
        agg("histogram", "id", interval=1),
        agg("terms", "group", {"id": agg("terms", "id", size=1000)}, size=100),
        agg("terms", "id", {"a": agg("missing", "id"), "b": agg("terms", "group")}, size=30_000),
    ],
)
def test_many_buckets_are_cut_before_they_become_objects(aggregation):
    data = pd.DataFrame({"id": np.arange(60_000) + 1000, "group": np.arange(60_000) % 100})
    response = search(data, {"out": aggregation}, max_buckets=None)
    assert 20 < len(repr(response).splitlines()) < 50
    assert "buckets shown" in repr(response)
    tracemalloc.start()
    shown = response._repr_html_()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shown.count("<tr") <= 41
    assert peak < 1_500_000  # a few arrays; a list of the keys alone would take more


def test_a_cut_histogram_shows_both_ends(sales):
    rows = tables(search(sales, {"serial": agg("histogram", "serial", interval=1)}))[0]
    assert (rows[1][0], rows[21], rows[-1][0]) == ("0", ["… 2,961 more"], "2999")


def test_many_columns_and_tables_are_cut(sales):
    metrics = {f"m{n}": agg("avg", "price") for n in range(30)}
    response = search(sales, {f"t{n}": agg("terms", "shop", metrics) for n in range(20)})
    assert len(tables(response)) == 6
    assert "6 of 20" in repr(response)
    assert "19 more columns" in response._repr_html_()


@pytest.mark.parametrize("key", HOSTILE)
def test_keys_and_names_stay_text(key):
    name = key.replace(">", "").replace("[", "")
    index = jitagg.Index(pd.DataFrame({key: [key, "other"]}))
    response = index.search(
        {"aggs": {name: agg("terms", key, {name: agg("value_count", key)}, size=1)}, "profile": True}
    )
    for shown in index, response:
        assert {element.tag for element in page(shown).iter()} <= {"div", "table", "thead", "tbody", "tr", "th", "td"}
        assert "mathjax_ignore" in page(shown).get("class")
        assert not has_control_characters(repr(shown) + shown._repr_html_())
    if key.isprintable():
        assert key in repr(response)
        assert html.escape(key) in response._repr_html_()


def test_wide_characters_keep_the_columns_aligned():
    lines = repr(search(pd.DataFrame({"k": ["東京", "abcd"]}), {"k": agg("terms", "k")})).splitlines()
    assert lines[4].replace("abcd", "東京") == lines[5]


def test_a_profile_is_a_tree(sales):
    aggs = {"shops": agg("terms", "shop", {"mean": agg("avg", "price")})}
    response = search(sales, aggs, (3, 500, 1), profile=True)
    assert [(row[0], row[3]) for row in tables(response)[-1]] == [
        ("profile", "type"),
        ("shops", "terms"),
        ("mean", "avg"),
    ]
    assert "\n  mean " in repr(response)


def test_an_index_shows_its_fields_and_encodes_none(sales):
    index = jitagg.Index(sales.assign(odd=[{"a": 1}, 2, 3j] * 1000, waves=1j), shards=2)
    types = {"shop": "keyword", "price": "double", "at": "date", "serial": "long"}
    assert tables(index)[0][1:5] == [[name, type, "–"] for name, type in types.items()]
    assert "3,000 rows, 2 shards" in repr(index)
    assert not any(shard.built_fields() for shard in index._shards)
    assert tables(index.load("price"))[0][2] == ["price", "double", "24.0 kB"]


def test_an_index_shows_mapped_types():
    index = jitagg.Index([{"a": {"b": "::1"}, "c": 1}], mappings={"properties": {"a.b": {"type": "ip"}}})
    assert [row[:2] for row in tables(index)[0][1:]] == [["a.b", "ip"], ["c", "long"]]


def test_nothing_still_shows():
    assert "0 rows" in repr(jitagg.Index([]))
    assert "no buckets" in repr(search([], {"k": agg("terms", "k")}, allow_unmapped=True))


def answered(area):
    """The responses to an area's valid requests."""
    for case in read_cases(area):
        if "error" not in case:
            yield (
                case["id"],
                index_of(case["dataset"]).search(case["request"], **AS_A_CLUSTER | case.get("options", {})),
            )


@pytest.mark.parametrize("area", areas())
def test_every_recorded_request_shows(area):
    for case, response in answered(area):
        assert all(len(rows) <= 42 for rows in tables(response)), case
        assert not has_control_characters(repr(response)), case
    for dataset in {case["dataset"] for case in read_cases(area)}:
        assert tables(index_of(dataset)), dataset
