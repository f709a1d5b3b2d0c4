"""Queries against plain Python, row by row."""

import fnmatch
import ipaddress
import math
import random
import re
from datetime import datetime, timedelta

import pandas as pd
import pytest

import jitagg as ja
from tests.helpers import agg, counts, each_layout, search

WORDS = ["red", "Red", "green", "grey", "blue", "é"]
MAPPINGS = {"properties": {"text": {"type": "text"}, "ip": {"type": "ip"}, "at": {"type": "geo_point"}}}


def make_row(rng, number):
    values = {
        "n": rng.randrange(-5, 40),
        "x": rng.choice([-0.5, 0.0, 0.1, 2.5, 1e18]),
        "ok": rng.random() < 0.5,
        "day": datetime(2024, 3, 25) + timedelta(hours=rng.randrange(240)),
        "word": rng.choice(WORDS),
        "code": "".join(rng.choices("ab1.", k=rng.randrange(7))),
        "tags": rng.sample(WORDS, rng.randrange(3)),
        "text": " ".join(rng.choices(WORDS, k=4)),
        "ip": f"10.0.{rng.randrange(4)}.{rng.randrange(256)}",
        "at": [rng.uniform(-180, 180), rng.uniform(-80, 80)],
        "parts": [{"a": rng.randrange(3), "b": rng.randrange(3)} for _ in range(rng.randrange(3))],
    }
    return {"row": number} | {name: value for name, value in values.items() if rng.random() < 0.9}


ROWS = [make_row(random.Random(number), number) for number in range(300)]
FRAME = pd.DataFrame(ROWS)
MATCHING = {"rows": agg("terms", "row", size=len(ROWS), order={"_key": "asc"})}


def has(name, test):
    return lambda row: name in row and bool(test(row[name]))


def says(test):
    return has("text", lambda text: test(text.lower().split()))


def kilometres_from_origin(point):
    return 6371.0088 * math.acos(math.cos(math.radians(point[0])) * math.cos(math.radians(point[1])))


CASES = [
    ({"match_all": {}}, lambda row: True),
    ({"term": {"n": "7"}}, has("n", lambda n: n == 7)),
    ({"term": {"x": 0.1}}, has("x", lambda x: x == 0.1)),
    ({"term": {"ok": False}}, has("ok", lambda ok: not ok)),
    ({"term": {"day": "2024-03-31"}}, has("day", lambda day: day.day == 31)),
    ({"term": {"code": ""}}, has("code", lambda code: not code)),
    ({"term": {"word": {"value": "RED", "case_insensitive": True}}}, has("word", lambda word: word.lower() == "red")),
    ({"term": {"ip": "10.0.2.0/23"}}, has("ip", lambda ip: int(ip.split(".")[2]) >= 2)),
    ({"terms": {"n": [-5, 1, 2, 9, 2.5, 2**70]}}, has("n", lambda n: n in (-5, 1, 2, 9))),
    ({"terms": {"tags": ["é", "grey", *map(str, range(40))]}}, has("tags", {"é", "grey"}.intersection)),
    ({"range": {"n": {"gt": 2.5, "lte": 9}}}, has("n", lambda n: 2.5 < n <= 9)),
    ({"range": {"x": {"from": 0, "to": 1e18, "include_upper": False}}}, has("x", lambda x: 0 <= x < 1e18)),
    ({"range": {"code": {"gte": "a", "lt": "b1"}}}, has("code", lambda code: "a" <= code < "b1")),
    (
        {"range": {"ip": {"lt": "10.0.1.20"}}},
        has("ip", lambda ip: ipaddress.ip_address(ip) < ipaddress.ip_address("10.0.1.20")),
    ),
    (
        {"range": {"day": {"gt": "2024-03-30||/d", "lte": "2024-03-31", "time_zone": "Europe/Paris"}}},
        has("day", lambda day: datetime(2024, 3, 30, 23) <= day < datetime(2024, 3, 31, 22)),
    ),
    ({"exists": {"field": "tags"}}, has("tags", len)),
    ({"exists": {"field": "parts"}}, has("parts", len)),
    ({"prefix": {"code": "a."}}, has("code", lambda code: code.startswith("a."))),
    ({"wildcard": {"code": "?*.b*"}}, has("code", lambda code: fnmatch.fnmatchcase(code, "?*.b*"))),
    ({"regexp": {"code": r"(a|b1?)+\..{0,2}"}}, has("code", re.compile(r"(a|b1?)+\..{0,2}").fullmatch)),
    ({"match": {"word": "Red"}}, has("word", lambda word: word == "Red")),
    ({"match": {"text": "BLUE, é!"}}, says({"blue", "é"}.intersection)),
    ({"match": {"text": {"query": "red blue", "operator": "and"}}}, says({"red", "blue"}.issubset)),
    (
        {"match": {"text": {"query": "red blue grey", "minimum_should_match": "67%"}}},
        says(lambda words: len({"red", "blue", "grey"}.intersection(words)) >= 2),
    ),
    ({"match_phrase": {"text": "red blue"}}, says(lambda words: "red blue" in " ".join(words))),
    ({"match_phrase_prefix": {"text": "red gre"}}, says(lambda words: "red gre" in " ".join(words))),
    (
        {"multi_match": {"query": "grey", "fields": ["word^2", "ta*"]}},
        lambda row: "grey" in [row.get("word"), *row.get("tags", [])],
    ),
    (
        {"query_string": {"query": "n:[0 TO 20} AND word:(gre* OR é) AND NOT _exists_:tags"}},
        lambda row: 0 <= row.get("n", -1) < 20 and row.get("word") in ("green", "grey", "é") and not row.get("tags"),
    ),
    (
        {"simple_query_string": {"query": "(blue | é) + -red", "fields": ["text"]}},
        says(lambda words: {"blue", "é"}.intersection(words) and "red" not in words),
    ),
    (
        {
            "nested": {
                "path": "parts",
                "query": {"bool": {"must": [{"term": {"parts.a": 1}}, {"term": {"parts.b": 2}}]}},
            }
        },
        has("parts", lambda parts: {"a": 1, "b": 2} in parts),
    ),
    (
        {"geo_bounding_box": {"at": {"top": 40, "bottom": -10, "left": 100, "right": -120}}},
        has("at", lambda at: -10 <= at[1] <= 40 and not -120 < at[0] < 100),
    ),
    ({"geo_distance": {"distance": "7000km", "at": "0,0"}}, has("at", lambda at: kilometres_from_origin(at) <= 7000)),
    ({"script": {"script": "!doc.n.empty && doc.n.value % 3 == 0"}}, has("n", lambda n: n % 3 == 0)),
]


def rows_in(response):
    return [row for row, _ in counts(response["aggregations"]["rows"])]


def rows_where(test):
    return [row["row"] for row in ROWS if test(row)]


@each_layout
@pytest.mark.parametrize(("query", "test"), CASES, ids=[next(iter(query)) for query, _ in CASES])
def test_each_query(query, test, layout):
    assert rows_in(search(ROWS, MATCHING, layout, query=query, mappings=MAPPINGS)) == rows_where(test) != []
    assert rows_in(FRAME.jitagg.search({"query": query, "aggs": MATCHING}, mappings=MAPPINGS)) == rows_where(test)


def random_query(rng, depth):
    if not depth or rng.random() < 0.3:
        return rng.choice(CASES)
    parts = {name: [random_query(rng, depth - 1) for _ in range(rng.randrange(most))] for name, most in CLAUSES.items()}
    body = {name: [query for query, _ in clauses] for name, clauses in parts.items()}
    needed = int(bool(parts["should"]) and not parts["must"] and not parts["filter"])
    if parts["should"] and rng.random() < 0.4:
        needed = body["minimum_should_match"] = rng.randint(1, len(parts["should"]))

    def test(row):
        met = {name: [test(row) for _, test in clauses] for name, clauses in parts.items()}
        return all(met["must"] + met["filter"]) and not any(met["must_not"]) and sum(met["should"]) >= needed

    return {"bool": body}, test


CLAUSES = {"must": 2, "filter": 2, "should": 4, "must_not": 2}


@each_layout
def test_random_trees_of_queries(layout):
    shards, segment_size, threads = layout
    index, rng = ja.Index(ROWS, mappings=MAPPINGS, shards=shards, segment_size=segment_size), random.Random(0)
    for _ in range(40):
        query, test = random_query(rng, 2)
        assert rows_in(index.search({"query": query, "aggs": MATCHING}, threads=threads)) == rows_where(test), query


def total(strings, query):
    return ja.Index(pd.DataFrame({"s": strings})).search({"query": query})["hits"]["total"]["value"]


def random_regexp(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "1", ".", r"\.", "[ab]", "[^a]", r"\d", "[0-9a]"])
    form = rng.choice(["@@", "@@@", "(@|@)", "(@)*", "(@)+", "(@)?", "(@){2}", "(@){1,3}"])
    return re.sub("@", lambda _: random_regexp(rng, depth - 1), form)


def test_random_patterns_match_as_in_python():
    rng, codes = random.Random(0), FRAME["code"].dropna().tolist()
    for _ in range(100):
        regexp, wildcard = random_regexp(rng, 3), "".join(rng.choices("ab.*?", k=4))
        assert total(codes, {"regexp": {"s": regexp}}) == sum(bool(re.fullmatch(regexp, code)) for code in codes)
        assert total(codes, {"wildcard": {"s": wildcard}}) == sum(fnmatch.fnmatchcase(code, wildcard) for code in codes)


@pytest.mark.parametrize(
    ("regexp", "expected"), [("<7-120>", 114), ("<007-120>", 21), ('"1"@', 111), ("#", 0), ("^1$", 0)]
)
def test_the_operators_of_lucene(regexp, expected):
    assert total(list(map(str, range(200))), {"regexp": {"s": regexp}}) == expected


@pytest.mark.parametrize(
    "query",
    [
        *({"regexp": {"s": regexp}} for regexp in ("(a+)+b", "(a|aa)*b", "(.*a){30}b", "(a|b)*a(a|b){40}b")),
        {"wildcard": {"s": "*a" * 50 + "b"}},
        {"query_string": {"query": "s:" + "*a" * 50 + "b"}},
    ],
)
def test_patterns_that_would_backtrack_for_ever(query):
    assert total(["a" * 20_000, "a" * 20_000 + "b", "a" * 20_000 + "bc"], query) == 1


def negations(depth):
    return {"bool": {"must_not": negations(depth - 1)}} if depth > 1 else {"match_none": {}}


def alternatives(count):
    return {"bool": {"should": [{"term": {"s": "a"}}] * (count - 1)}}


@pytest.mark.parametrize(
    ("make", "limit", "message"),
    [
        (negations, 50, "nested 50 deep"),
        (alternatives, 10_000, "10,000 clauses"),
        (lambda n: {"query_string": {"query": "(" * (n - 1) + "a" + ")" * (n - 1)}}, 50, "nested 50 deep"),
        (lambda n: {"wildcard": {"s": "*" * n}}, 10_000, "10,000 characters"),
        (lambda n: {"regexp": {"s": "(" * n + "a" + ")" * n}}, 100, "nest 100 deep"),
        (lambda n: {"regexp": {"s": f"a{{1,{n}}}"}}, 1000, "1,000 times"),
    ],
)
def test_a_limit_is_reached_but_not_passed(make, limit, message):
    assert total(["a"], make(limit)) == 1
    with pytest.raises(ja.JitaggError, match=message):
        total(["a"], make(limit + 1))


@pytest.mark.parametrize(
    ("query", "error", "message"),
    [
        ({"trem": {"n": 1}}, ja.JitaggError, r"did you mean \[term\]"),
        ({"bool": {"must": [{"term": {"wrod": 1}}]}}, ja.JitaggError, r"must\[0\].term.wrod.*did you mean \[word\]"),
        ({"term": {"n": "many"}}, ja.JitaggError, r"cannot read \[many\]"),
        ({"prefix": {"n": "1"}}, ja.JitaggError, "needs a keyword or text field"),
        ({"regexp": {"word": "(a"}}, ja.JitaggError, "position 2"),
        ({"regexp": {"word": "(a{1000}){1000}"}}, ja.JitaggError, "too complex"),
        ({"query_string": {"query": "n:[1 TO"}}, ja.JitaggError, "ends too soon"),
        ({"regexp": {"word": "a&b"}}, ja.UnsupportedError, r"\[&\]"),
        ({"query_string": {"query": "red~1"}}, ja.UnsupportedError, "fuzzy"),
        ({"ids": {"values": ["1"]}}, ja.UnsupportedError, "no _id"),
    ],
)
def test_a_refusal_names_its_cause(query, error, message):
    with pytest.raises(error, match=message):
        search(ROWS, {}, query=query)
