import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import jitagg as ja
from jitagg.segments.analysis import words_of
from tests.test_data import answer, counts


def mapped(values, **mapping):
    return ja.Index([{"x": value} for value in values], mappings={"properties": {"x": mapping}})


@pytest.mark.parametrize(
    ("mapping", "values", "expected"),
    [
        ({"type": "long"}, [2**53 + 1, 1.9, "1", "-1.9", "", None], {2**53 + 1: 1, 1: 2, -1: 1}),
        ({"type": "unsigned_long"}, [2**64 - 1, str(2**64 - 1), 1], {2**64 - 1: 2, 1: 1}),
        ({"type": "double"}, [1, "1e0", [2.5, " 3 "], 10**30], {1: 2, 2.5: 1, 3: 1, 1e30: 1}),
        ({"type": "float"}, [0.1, "0.1"], {float(np.float32(0.1)): 2}),
        ({"type": "half_float"}, [2049, 2048], {2048: 2}),
        ({"type": "scaled_float", "scaling_factor": 4}, [0.3, 0.125], {0.25: 2}),
        ({"type": "boolean"}, [True, "true", "False", 0, None], {1: 2, 0: 2}),
        ({"type": "keyword"}, [1, "1", 1.5, True, ""], {"1": 2, "1.5": 1, "true": 1, "": 1}),
        ({"type": "wildcard"}, ["a"], {"a": 1}),
        ({"type": "constant_keyword", "value": "c"}, [None, "c"], {"c": 2}),
        ({"type": "keyword", "ignore_above": 2}, ["éé", "abc", ["😀", "😀a"]], {"éé": 1, "😀": 1}),
        ({"type": "keyword", "null_value": "-"}, [None, [], ["a", None], "a"], {"-": 2, "a": 2}),
        ({"type": "long", "ignore_malformed": True}, [1, "one", {"n": 1}, "1"], {1: 2}),
        ({"type": "ip"}, ["10.0.0.1", "::ffff:10.0.0.1", "2001:DB8:0::1", None], {"10.0.0.1": 2, "2001:db8::1": 1}),
        ({"type": "date"}, ["1970-01-02", 86_400_000, "86400000", pd.Timestamp(1970, 1, 2)], {86_400_000: 4}),
        ({"type": "date", "format": "dd/MM/yyyy||epoch_second"}, ["02/01/1970", 86_400], {86_400_000: 2}),
        ({"type": "text", "fielddata": True}, ["A b, a!", ["b", "C"], "?", None], {"a": 1, "b": 2, "c": 1}),
        ({"type": "long", "doc_values": False, "store": True, "meta": {"unit": "s"}}, [1], {1: 1}),
    ],
)
def test_values_take_the_mapped_type(mapping, values, expected):
    assert counts(mapped(values, **mapping)) == expected


@pytest.mark.parametrize(
    ("mapping", "values", "expected"),
    [
        ({"type": "keyword"}, [10001, np.nan], {"10001": 1}),
        ({"type": "byte"}, [1.0, np.nan], {1: 1}),
        ({"type": "long"}, pd.Categorical(["1", None], ["1", "unused"]), {1: 1}),
        ({"type": "long", "null_value": 7}, pd.array([1, None], "Int8"), {1: 1, 7: 1}),
        ({"type": "double"}, [True, False], {1: 1, 0: 1}),
        ({"type": "date", "format": "epoch_second"}, [1.7e9, np.nan], {1_700_000_000_000: 1}),
        ({"type": "date"}, pd.to_datetime([1_500_000, None], utc=True), {1: 1}),
        ({"type": "keyword"}, pd.to_datetime(["2024-01-02"]).date, {"2024-01-02": 1}),
    ],
)
def test_columns_take_the_mapped_type(mapping, values, expected):
    assert counts(pd.DataFrame({"x": values}), mappings={"properties": {"x": mapping}}) == expected


@pytest.mark.parametrize(
    ("type", "value"),
    [
        *[("byte", 128), ("long", 2.0**63), ("long", "inf"), ("unsigned_long", -1), ("half_float", 1e6)],
        *[("double", "1,5"), ("boolean", "yes"), ("boolean", 2), ("ip", "10.0.0"), ("date", "soon")],
        *[("date_nanos", "2300-01-01"), ("keyword", {"a": 1}), ("geo_point", "91,0"), ("geo_point", [1])],
        ("geo_point", [0, 10**400]),
    ],
)
def test_a_value_that_does_not_fit_names_its_field(type, value):
    with pytest.raises(ja.JitaggError, match=r"field \[x\]"):
        mapped([value], type=type).load()


def test_a_scaled_float_may_not_overflow():
    with pytest.raises(ja.JitaggError, match="out of range"):
        mapped([1e308], type="scaled_float", scaling_factor=10).load()


def test_date_nanos_keep_their_nanoseconds():
    index = mapped(["2024-01-01T00:00:00.000000001Z", "2024-01-01T00:00:00.000000002Z"], type="date_nanos")
    later = {"filter": {"range": {"x": {"gt": "2024-01-01T00:00:00.000000001Z"}}}}
    assert answer(index, later)["doc_count"] == 1


def test_null_value_is_not_for_absent_keys():
    assert counts([{}, {"x": None}], mappings={"properties": {"x": {"type": "long", "null_value": 0}}}) == {0: 1}


def test_aliases_sub_fields_and_copies():
    properties = {
        "name": {"type": "text", "fields": {"raw": {"type": "keyword"}}, "copy_to": "all"},
        "tag": {"type": "keyword", "copy_to": ["all"]},
        "all": {"type": "keyword"},
        "label": {"type": "alias", "path": "tag"},
    }
    index = ja.Index([{"name": "A b", "tag": "t"}, {"tag": "t"}], mappings={"properties": properties})
    assert counts(index, "name.raw") == {"A b": 1}
    assert counts(index, "label") == {"t": 2}
    assert counts(index, "all") == {"A b": 1, "t": 2}
    with pytest.raises(ja.JitaggError, match=r"unknown field \[tag.keyword\]"):
        counts(index, "tag.keyword")


@pytest.mark.parametrize("wrap", [lambda m: {"mappings": m, "settings": {}}, lambda m: {"logs": {"mappings": m}}])
def test_exported_mappings_load(wrap):
    mappings = {"_source": {"enabled": True}, "_meta": {"type": "v1"}, "properties": {"x": {"type": "keyword"}}}
    assert counts([{"x": 1}], mappings=wrap(mappings)) == {"1": 1}


@pytest.mark.parametrize("hidden", [{"dynamic": False}, {"dynamic": "strict"}, {"enabled": False}])
def test_fields_that_the_mappings_hide_are_unknown(hidden):
    index = ja.Index([{"o": {"x": 1}, "y": 1}], mappings={"properties": {"o": hidden}})
    assert counts(index, "y") == {1: 1}
    with pytest.raises(ja.JitaggError, match=r"unknown field \[o.x\]"):
        counts(index, "o.x")


@pytest.mark.parametrize(
    "mappings",
    [
        {"properties": {"x": {"type": "knn_vector", "dimension": 3}}},
        {"properties": {"x": {"type": "keyword", "normalizer": "lowercase"}}},
        {"properties": {"x": {"type": "text", "analyzer": "english"}}},
        {"derived": {"x": {"type": "long", "script": "emit(1)"}}},
        {"dynamic_templates": [{"all": {"match": "*", "mapping": {"type": "text"}}}]},
    ],
)
def test_what_is_unsupported_fails_only_its_own_requests(mappings):
    mappings = mappings | {"properties": mappings.get("properties", {}) | {"y": {"type": "long"}}}
    index = ja.Index([{"x": "a", "y": 1}], mappings=mappings)
    assert counts(index, "y") == {1: 1}
    with pytest.raises(ja.UnsupportedError, match=r"field \[x\]"):
        counts(index)


@pytest.mark.parametrize(
    ("mappings", "message"),
    [
        ([], "must be a dict"),
        ({"x": {"type": "long"}}, "belong inside"),
        ({"properties": {"x": "long"}}, "Expected `object`"),
        ({"properties": {"x": {"type": "date", "fromat": "yyyy"}}}, r"properties.x.*did you mean \[format\]"),
        ({"properties": {"x": {"type": "scaled_float"}}}, r"needs \[scaling_factor\]"),
        ({"properties": {"x": {"type": "alias", "path": "y"}}}, "must point to a mapped field"),
        ({"properties": {"x": {"type": "keyword", "ignore_above": "\ud800"}}}, "surrogates"),
        ({"a": {"mappings": {}}, "b": {"mappings": {}}}, "2 indices"),
    ],
)
def test_bad_mappings_are_refused(mappings, message):
    with pytest.raises(ja.JitaggError, match=message):
        ja.Index([], mappings=mappings)


POINTS = [
    {"lat": 45, "lon": -22.5},
    "45,-22.5",
    "45, -22.5, 100",
    [-22.5, 45],
    [[-22.5, 45, 100]],
    "g800",
    "POINT (-22.5 45)",
    {"type": "Point", "coordinates": [-22.5, 45]},
]


def stored_points(data):
    index = ja.Index(data, mappings={"properties": {"x": {"type": "geo_point"}}}).load("x")
    points = index._shards[0].field("x").encoded.values.data
    return points[~np.isnan(points)].tolist()


@pytest.mark.parametrize("point", POINTS)
def test_each_spelling_of_a_point(point):
    documents = [{"x": None}, {"x": point}, {"x": point}]
    assert stored_points(documents) == stored_points(pa.Table.from_pylist(documents)) == [45 - 22.5j] * 2


def test_mixed_and_split_points():
    assert stored_points([{"x": point} for point in POINTS] + [{"x": POINTS}]) == [45 - 22.5j] * 16
    assert stored_points(pd.DataFrame({"x.lat": [45, np.nan], "x.lon": [-22.5, 1]})) == [45 - 22.5j]


def test_a_column_of_geohashes():
    geohashes = ["u4pruydqqvj", "ezs42", None, "", "z", "0123456789bc"]
    points = stored_points(pd.DataFrame({"x": geohashes}))
    assert points[:3] == pytest.approx([57.64911 + 10.40744j, 42.583008 - 5.625j, 45 + 135j], abs=1e-5)
    assert points == stored_points([{"x": point} for point in [*geohashes, [0, 0]]])[:-1]


def test_malformed_values_are_dropped_one_by_one():
    values = [f"#{n}" if n % 7 == 0 else str(n) for n in range(300)] + [10**400, True]
    index = mapped(values, type="byte", ignore_malformed=True)
    assert answer(index, {"sum": {"field": "x"}})["value"] == 1 + sum(n for n in range(128) if n % 7)
    points = mapped(["1,2", "91,0", "1.2.3,4"], type="geo_point", ignore_malformed=True)
    assert answer(points, {"value_count": {"field": "x"}})["value"] == 1


def test_words_are_those_of_the_standard_analyzer():
    assert words_of("Don't e-mail U.S.A. a_b 1,000.5!") == ["don't", "e", "mail", "u.s.a", "a_b", "1,000.5"]
    assert words_of("Über 日本 カタカナ") == ["über", "日", "本", "カタカナ"]
    assert words_of("?!") == []


def test_a_phrase_stays_within_one_value():
    index = mapped(["red box", ["red", "box"]], type="text")
    assert answer(index, {"filter": {"match_phrase": {"x": "red box"}}})["doc_count"] == 1


def test_mapped_nested_fields_are_hidden_from_the_root_unless_included():
    documents = [{"x": [{"n": 1}, {"n": 1}]}]
    with pytest.raises(ja.JitaggError, match=r"inside the nested path \[x\]"):
        counts(documents, "x.n", mappings={"properties": {"x": {"type": "nested"}}})
    assert counts(documents, "x.n", mappings={"properties": {"x": {"type": "nested", "include_in_root": True}}}) == {
        1: 1
    }


@pytest.mark.parametrize("shards", [1, 2])
def test_every_document_has_the_name_of_its_index(shards):
    documents = [{"o": [{"n": 1}, {"n": 2}]}, {"o": [{"n": 3}]}]
    assert counts(documents, "_index", shards=shards) == {"jitagg": 2}
    assert counts([{"_index": "a"}, {"_index": "b"}], "_index", shards=shards) == {"a": 1, "b": 1}
    index = ja.Index(documents, mappings={"logs": {"mappings": {}}}, shards=shards)
    assert answer(index, {"filter": {"term": {"_index": "logs"}}})["doc_count"] == 2
    assert answer(index, {"filter": {"query_string": {"query": "logs"}}})["doc_count"] == 0
    objects = {"nested": {"path": "o"}, "aggs": {"n": {"value_count": {"field": "_index"}}}}
    assert answer(index, objects)["n"] == {"value": 3}


@pytest.mark.parametrize("name", ["_id", "_routing", "_seq_no"])
def test_other_metadata_fields_are_refused_unless_the_data_has_them(name):
    for request in (
        {"aggs": {"a": {"value_count": {"field": name}}}},
        {"aggs": {"a": {"terms": {"script": f"doc['{name}'].value"}}}},
        {"query": {"exists": {"field": name}}},
        {"query": {"query_string": {"query": f"{name}:1"}}},
    ):
        with pytest.raises(ja.UnsupportedError, match=rf"metadata field \[{name}\]"):
            ja.Index([{"x": 1}]).search(request, allow_unmapped=True)
        assert ja.Index([{name: "1"}]).search(request)["hits"]["total"]["value"] == 1
