import datetime as dt
import enum
import ipaddress
import json
import pickle
import uuid
from decimal import Decimal
from types import MappingProxyType
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import jitagg as ja
from jitagg.segments.shard import make_shards

DAY = 86_400_000


def answer(index, aggregation, **request):
    return index.search({"aggs": {"a": aggregation}, **request}).to_dict()["aggregations"]["a"]


def counts(data, field="x", **layout):
    index = data if isinstance(data, ja.Index) else ja.Index(data, **layout)
    return {b["key"]: b["doc_count"] for b in answer(index, {"terms": {"field": field, "size": 99}})["buckets"]}


def objects(*values):
    return pd.Series(list(values), dtype=object)


def arrow(values, type=None):
    return pd.arrays.ArrowExtensionArray(pa.array(values, type))


def stamps(unit):
    return pd.Series(np.array(["1970-01-03", "NaT", "1970-01-02", "1970-01-03"], f"M8[{unit}]"))


Letter = enum.Enum("Letter", {"A": "a", "B": "b"})
NUMBERS, WORDS, DAYS = [2, None, 1, 2], ["b", None, "a", "b"], (DAY, 2 * DAY)
DATES = [dt.date(1970, 1, 3), None, dt.date(1970, 1, 2), dt.date(1970, 1, 3)]
# Each column holds the second key twice, a missing value, and the first key once.
COLUMNS = {
    **{name: (pd.array(NUMBERS, name), (1, 2)) for name in ("Int8", "UInt64", "Float32", "int16[pyarrow]")},
    **{name: (np.array([2, np.nan, 1, 2], name), (1, 2)) for name in ("float16", "float32", ">f8")},
    **{name: (pd.Series(WORDS, dtype=name), "ab") for name in ("object", "string[python]", "string[pyarrow]")},
    **{f"datetime[{unit}]": (stamps(unit), DAYS) for unit in ("s", "ms", "us", "ns")},
    **{f"timedelta[{unit}]": (stamps(unit) - np.datetime64(0, unit), DAYS) for unit in ("s", "ns")},
    "zoned": (stamps("s").dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata"), DAYS),
    "zoned objects": (stamps("s").dt.tz_localize("UTC").dt.tz_convert("Asia/Kolkata").astype(object), DAYS),
    "periods": (stamps("ns").dt.to_period("D"), DAYS),
    "dates": (objects(*DATES), DAYS),
    "arrow dates": (arrow(DATES), DAYS),
    "date categories": (stamps("s").astype("category"), DAYS),
    "booleans": (pd.array([True, None, False, True], "boolean"), (0, 1)),
    "boolean objects": (objects(True, np.nan, False, np.True_), (0, 1)),
    "arrow booleans": (arrow([True, None, False, True]), (0, 1)),
    "integer objects": (objects(2**63, pd.NA, 1, 2**63), (1, 2**63)),
    "integers and floats": (objects(2, pd.NaT, 1.5, 2.0), (1.5, 2)),
    "strings and NaN": (objects("b", np.nan, "a", "b"), "ab"),
    "strings and NaT": (objects("b", pd.NaT, "a", "b"), "ab"),
    "decimals": (objects(Decimal("0.7"), None, Decimal("0.1"), Decimal("0.70")), (0.1, 0.7)),
    "arrow decimals": (arrow([Decimal("0.7"), None, Decimal("0.1"), Decimal("0.7")]), (0.1, 0.7)),
    "whole decimals": (arrow([2**53 + 1, None, 1, 2**53 + 1], pa.decimal128(38)), (1, 2**53 + 1)),
    "whole decimal objects": (objects(Decimal(2**53 + 1), None, Decimal(2**53), 2**53 + 1), (2**53, 2**53 + 1)),
    "enums": (objects(Letter.B, None, Letter.A, Letter.B), "ab"),
    "bare intervals": (
        pd.arrays.IntervalArray.from_tuples([(1, 2), None, (0, 1), (1, 2)]),
        ("(0.0, 1.0]", "(1.0, 2.0]"),
    ),
    "arrow times": (arrow([1000, None, 1, 1000], pa.time64("ns")), ("00:00:00.000000001", "00:00:00.000001")),
    "vectors": (objects(np.array([2]), None, np.array([1]), np.array([2, 2])), (1, 2)),
    "categories": (pd.Categorical(WORDS, ["z", "b", "a"]), "ab"),
    "number categories": (pd.Categorical(NUMBERS, [9, 2, 1]), (1, 2)),
    "intervals": (pd.cut([7, np.nan, 1, 8], [0, 5, 9]), ("(0, 5]", "(5, 9]")),
    "times": (objects(dt.time(9), None, dt.time(8), dt.time(9)), ("08:00:00", "09:00:00")),
    "sparse": (pd.arrays.SparseArray([2, np.nan, 1, 2]), (1, 2)),
    "lists": (objects(["b", "b"], [], "a", [[None, "b"]]), "ab"),
    "arrays": (objects(np.array([2]), None, (1,), {2}), (1, 2)),
    "arrow lists": (arrow([[[2]], None, [[1], None], [[None, 2]]]), (1, 2)),
}


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("name", COLUMNS)
def test_each_kind_of_column(name, shards):
    values, (once, twice) = COLUMNS[name]
    frame = pd.DataFrame({"x": values})
    assert counts(frame, shards=shards) == {once: 1, twice: 2}
    assert counts(frame.iloc[::2]) == {once: 1, twice: 1}
    assert counts(frame.iloc[1:2]) == counts(frame.iloc[:0]) == {}
    assert answer(ja.Index(frame), {"missing": {"field": "x"}})["doc_count"] == 1


@pytest.mark.parametrize("name", COLUMNS)
def test_each_kind_of_column_gives_a_frame_and_stays_as_it_was(name):
    frame = pd.DataFrame({"x": COLUMNS[name][0], "n": [1, 2, 4, 8]})
    before = repr(frame["x"].tolist())
    assert frame.jitagg.agg("x", n=ja.sum("n"))["n"].tolist() == [9, 4]
    assert len(frame.jitagg.search({"size": 4})["hits"]["hits"]) == 4
    assert repr(frame["x"].tolist()) == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values", [COLUMNS["periods"][0], COLUMNS["periods"][0].astype("category"), objects(*DATES).astype("category")]
)
def test_keys_join_back_to_their_column(values):
    keys = pd.DataFrame({"x": values}).jitagg.agg("x")["x"]
    assert keys.dtype == values.dtype
    assert keys.tolist() == [values[0], values[2]]


@pytest.mark.parametrize("name", sorted(set(COLUMNS) - {">f8"}))
def test_each_kind_of_column_pickles_and_gives_json(name):
    values, (once, twice) = COLUMNS[name]
    index = ja.Index(pd.DataFrame({"x": values}), shards=2)
    assert counts(pickle.loads(pickle.dumps(index.load()))) == {once: 1, twice: 2}
    documents = [document for shard in index._shards for document in shard.documents(np.arange(2))]
    assert json.loads(json.dumps(documents, allow_nan=False))[1] in ({"x": None}, {"x": []})


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        (pa.array(WORDS, pa.string_view()), "ab"),
        (pa.chunked_array([pa.array(WORDS[:2]).dictionary_encode(), pa.array(WORDS[2:]).dictionary_encode()]), "ab"),
        (pa.chunked_array([[9, 2], [], NUMBERS[1:]], pa.uint8())[1:], (1, 2)),
        (pa.array(NUMBERS).dictionary_encode(), (1, 2)),
        (pa.RunEndEncodedArray.from_arrays([1, 2, 3, 4], NUMBERS), (1, 2)),
        (pa.array([[2], None, [1], [2]], pa.list_(pa.int8(), 1)), (1, 2)),
        (pa.array([["z"], ["b"], None, ["a"], ["b"]], pa.large_list(pa.string()))[1:], "ab"),
        (pa.array(NUMBERS, pa.timestamp("s", "+05:30")), (1000, 2000)),
        (pa.array(NUMBERS, pa.duration("s")), (1000, 2000)),
        (pa.array(DATES, pa.date64()), DAYS),
        (pa.array([["b"], None, ["a"], ["b"]], pa.list_(pa.string_view())), "ab"),
        (pa.DictionaryArray.from_arrays([0, 1, 2, 3], WORDS), "ab"),
        (pa.array(pd.cut([7, np.nan, 1, 8], [0, 5, 9])), ("(0, 5]", "(5, 9]")),
    ],
)
def test_arrow_columns(values, keys):
    assert counts(pa.table({"x": values}).to_reader(), shards=2) == {keys[0]: 1, keys[1]: 2}
    table = pa.table({"x": values, "n": range(4)})
    for index in ja.Index(table), ja.Index(table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert index.agg(hit=ja.top_hits(size=2, sort="n")).shape == (2, 2)
        assert index.agg("x")["doc_count"].tolist() == [2, 1]
        assert len(index.search({"size": 3})["hits"]["hits"]) == 3


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["z", "b", "a"]), pl.Object])
def test_polars(dtype):
    frame = pl.DataFrame({"x": pl.Series(WORDS, dtype=dtype), "wide": pl.Series(NUMBERS, dtype=pl.Int128)})
    assert counts(frame) == {"a": 1, "b": 2}
    assert counts(frame, "wide") == {1: 1, 2: 2}


def test_a_string_among_lists_stays_whole():
    assert counts([{"x": ["a"]}, {"x": "bc"}]) == {"a": 1, "bc": 1}


def test_every_spelling_of_a_dotted_name():
    documents = [
        {"a.b.c": 1},
        {"a": {"b.c": [1, 2]}},
        {"a.b": [{"c": 2}, None, {"d": 9}], "a": [{"b": {"c": 3}}]},
        {"a": None},
    ]
    assert counts(documents, "a.b.c", shards=2) == {1: 2, 2: 2, 3: 1}


@pytest.mark.parametrize("type", [None, pa.map_(pa.string(), pa.int64())])
def test_structs_and_maps_are_dotted_fields(type):
    values = pa.array([{"k": 1}, None, {"k": 1, "j": 5}, {"j": 2}], type)
    assert counts(pa.table({"o": values}), "o.k") == {1: 2}


def test_names_of_columns_and_index_levels():
    frame = pd.DataFrame({2024: [1, 1], ("a", "b"): [2, 3]}, index=pd.Index(["p", "q"], name="who"))
    assert counts(frame, "2024") == {1: 2}
    assert counts(frame, "a.b") == {2: 1, 3: 1}
    assert counts(frame, "who") == counts(frame, "who.keyword") == {"p": 1, "q": 1}
    grouped = pd.DataFrame({"g": ["u", "v"], "h": [7, 7], "x": [1, 2]}).groupby(["g", "h"]).agg(["sum"])
    assert counts(grouped, "x.sum") == {1: 1, 2: 1}
    assert counts(grouped, "h") == {7: 2}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (objects(1, "a"), r"\[x\].*mixes integers such as \[1\] and strings such as \[a\]"),
        (objects(True, 2), "mixes booleans"),
        (objects({"k": 1}, 2), "mixes objects and plain values"),
        (objects(2**64, 1), "do not fit 64 bits"),
        (objects(b"a", None), r"type \[bytes\]"),
        (objects("\ud800", "a"), "not valid Unicode"),
        ([1j, 2j], "complex128"),
        (objects(10**400, 0.5), "out of range"),
        (objects(dt.date(1, 1, 1), pd.Timestamp(1)), "out of range"),
        (objects(np.array(1), None), "no dimensions"),
    ],
)
def test_an_unreadable_column_fails_only_its_own_requests(values, message):
    index = ja.Index(pd.DataFrame({"x": values, "good": [1, 1]}))
    assert counts(index, "good") == {1: 2}
    assert "good" in repr(index)
    with pytest.raises(ja.JitaggError, match=r"did you mean \[good\]"):
        counts(index, "god")
    with pytest.raises(ja.JitaggError, match=message):
        counts(index)


@pytest.mark.parametrize("mappings", [None, {"properties": {"": {"type": "long"}}}])
def test_a_column_with_an_empty_label(mappings):
    assert counts(pd.DataFrame({"": [1, 1, 2]}), "", mappings=mappings) == {1: 2, 2: 1}
    with pytest.raises(ja.JitaggError, match=r"unknown field \[\]"):
        counts(pd.DataFrame({"x": [1]}), "")


def test_documents_may_be_any_mappings():
    assert counts([{"o": MappingProxyType({"x": 1})}, {"o": {"x": 1}}], "o.x") == {1: 2}


def test_duplicate_names_are_ambiguous():
    index = ja.Index(pd.DataFrame([[1, 2, 3]], columns=["x", "x", "y"]))
    assert counts(index, "y") == {3: 1}
    with pytest.raises(ja.JitaggError, match=r"2 columns are named \[x\]"):
        counts(index)


@pytest.mark.parametrize("data", [{"x": [1]}, [1], "x.csv", pd.Series([1]), None])
def test_other_inputs_are_refused(data):
    with pytest.raises(ja.JitaggError):
        ja.Index(data)


def test_too_many_rows_are_refused():
    with pytest.raises(ja.JitaggError, match="at most 2,147,483,648 rows"):
        ja.Index(pd.DataFrame(index=range(2**31 + 1)))


def test_labels_are_keywords():
    values = [uuid.UUID(int=1), ipaddress.ip_address("10.0.0.1")]
    assert counts([{"x": value} for value in values]) == dict.fromkeys(map(str, values), 1)


def test_aware_datetimes_keep_their_instants():
    times = [dt.datetime(1970, 1, 2, 9, tzinfo=ZoneInfo("Asia/Tokyo")), dt.datetime(1970, 1, 2)]
    assert counts([{"x": time} for time in times]) == {DAY: 2}


def days(values, **layout):
    histogram = {"date_histogram": {"field": "x", "calendar_interval": "day", "min_doc_count": 1}}
    buckets = answer(ja.Index(pd.DataFrame({"x": values}), **layout), histogram)["buckets"]
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


@pytest.mark.parametrize("repeats", [1, 9])
@pytest.mark.parametrize("dtype", [object, "category"])
def test_iso_strings_are_dates_where_dates_are_needed(dtype, repeats):
    texts = ["", None, " 1970-01-02 ", "1970-01-02 23:59:59.999999999", "1970-01-02T23:00:00-05:00", "1970-01-03 00:00"]
    assert days(pd.Series(texts * repeats, dtype=dtype), shards=3) == {DAY: 2 * repeats, 2 * DAY: 2 * repeats}


@pytest.mark.parametrize(
    "text", ["1970/01/02", "1970/01/02 10:00", "1970-01-02 10:00:00.5 UTC", "1970-01-01 23:00:00 -0500"]
)
def test_unambiguous_spellings_of_iso_dates(text):
    assert days([text, "1970-01-02"]) == {DAY: 2}


@pytest.mark.parametrize(
    ("texts", "bound", "message"), [(["02.01.2024"], "2024-01-01", "not hold ISO dates"), (["9"], 10, "holds strings")]
)
def test_a_range_of_dates_or_numbers_never_compares_unmapped_text(texts, bound, message):
    frame, request = pd.DataFrame({"x": texts}), {"query": {"range": {"x": {"gte": bound}}}}
    with pytest.raises(ja.JitaggError, match=message):
        frame.jitagg.search(request)
    response = frame.jitagg.search(request, mappings={"properties": {"x": {"type": "keyword"}}})
    assert response["hits"]["total"]["value"] == (texts[0] >= str(bound))


@pytest.mark.parametrize(
    ("texts", "message"), [(["2024-01-01", "soon"], r"\[x\].*\[soon\]"), (["01/02/2024"], r"\[x\].*keyword")]
)
def test_other_strings_are_no_dates(texts, message):
    with pytest.raises(ja.JitaggError, match=message):
        days(texts)


def test_an_empty_column_in_one_part_takes_no_type():
    parts = [pd.DataFrame({"x": values}) for values in ([np.nan], ["a"], [None], [])]
    assert counts(ja.Index.from_shards(parts)) == {"a": 1}


def test_an_index_is_a_snapshot():
    frame = pd.DataFrame({"x": [1, 1], "s": ["a", "a"], "c": pd.Categorical(["a", "a"], ["a", "b"])})
    documents = [{"x": 1}, {"x": 1}]
    of_frame, of_documents = ja.Index(frame), ja.Index(documents)
    frame.loc[0] = [5, "b", "b"]
    documents[0]["x"] = 5
    documents.pop()
    assert counts(of_frame) == counts(of_documents) == {1: 2}
    assert counts(of_frame, "s") == counts(of_frame, "c") == {"a": 2}


def test_one_shot_shards_copy_nothing():
    frame = pd.DataFrame({"n": np.arange(9), "s": pd.array(list("abcdefghi"), "string[pyarrow]")})
    [shard] = make_shards([frame], None, 100, reused=False)
    assert np.shares_memory(shard.field("n").stored().values, frame["n"].to_numpy())
    assert shard.field("s").stored().values.chunk(0).buffers()[2].address == pa.array(frame["s"]).buffers()[2].address


ORDERS = [
    {"id": 0, "items": [{"sku": "a", "parts": [{"n": 1}, {"n": 2}]}, {"sku": "a", "parts": []}]},
    {"id": 1, "items": None},
    {"id": 2, "items": [None, {"sku": "b", "parts": [{"n": 4}]}]},
]


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("form", [list, pd.DataFrame, pa.Table.from_pylist, pl.DataFrame])
def test_lists_of_objects_are_both_flat_and_nested(form, shards):
    index = ja.Index(form(ORDERS), shards=shards)
    assert counts(index, "items.sku") == {"a": 1, "b": 1}
    total = {"total": {"sum": {"field": "items.parts.n"}}}
    parts = {"parts": {"nested": {"path": "items.parts"}, "aggs": total}}
    skus = {"skus": {"terms": {"field": "items.sku"}, "aggs": total | parts}}
    buckets = answer(index, {"nested": {"path": "items"}, "aggs": skus})["skus"]["buckets"]
    assert [(b["key"], b["doc_count"], b["total"]["value"], b["parts"]) for b in buckets] == [
        ("a", 2, 3, {"doc_count": 2, "total": {"value": 3}}),
        ("b", 1, 4, {"doc_count": 1, "total": {"value": 4}}),
    ]
    with pytest.raises(ja.JitaggError, match=r"\[id\] is not nested"):
        answer(index, {"nested": {"path": "id"}})


@pytest.mark.parametrize("form", [list, pd.DataFrame, pa.Table.from_pylist, pl.DataFrame])
def test_documents_and_labels_of_a_later_shard(form):
    shard = make_shards([form(ORDERS)], None, 100, split=3, reused=True)[2]
    first = np.array([0])
    assert shard.documents(first) == [ORDERS[2]]
    assert shard.documents(first, shard.space("items.parts")) == [{"n": 4}]
    assert list(shard.labels(first)) == [2]


def test_a_hit_that_python_cannot_hold_is_refused():
    far = pl.DataFrame({"day": pl.Series([4_000_000], dtype=pl.Int32).cast(pl.Date)})
    with pytest.raises(ja.JitaggError, match="year 12921 is out of range"):
        ja.Index(far).search({"size": 1}).to_dict()
