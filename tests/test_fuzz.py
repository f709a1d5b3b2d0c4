"""Whatever a parser is given, the outcome is an answer or a JitaggError.

JITAGG_FUZZ=100 runs a hundred times as many examples, from a fresh seed. Set NUMBA_BOUNDSCHECK=1 with it.
"""

import contextlib
import copy
import functools
import json
import os

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import jitagg as ja
from tests.conformance.corpus import areas, read_cases, read_dataset
from tests.helpers import agg

SCALE = int(os.environ.get("JITAGG_FUZZ", "1"))
LIMITS = {"memory_limit": 200_000_000, "max_buckets": 5000, "now": "2024-03-31", "allow_unmapped": True}
CASES = [case for area in areas() for case in read_cases(area)]
DOCUMENTS = [
    {"n": 3, "x": 1.5, "s": "a b", "words": "A b", "t": "2024-03-31T01:30:00Z", "ip": "::1", "ok": True, "at": [1, 2]},
    {"n": [-(2**63), 2**63 - 1], "x": -1e300, "s": ["", "é😀"], "t": "0001-01-01", "o": [{"k": 1}, {"k": None}]},
    {"n": 0, "x": 0.0, "s": "12", "t": "9999-12-31T23:59:59.999Z", "ok": False},
    {},
]
TYPES = {"t": "date", "words": "text", "ip": "ip", "at": "geo_point"}
FIELDS = st.sampled_from([*DOCUMENTS[0], "o", "o.k", "absent"])
NUMBERS = [0, 1, -1, 2, 1000, 2**31 - 1, 2**31, 2**63, -(2**63), 10**30, 10**400, 0.5, 1e-300, 1e308, -1e308]
ODD = st.sampled_from([*NUMBERS, float("nan"), float("inf"), None, True, False, "", " ", "*", ".", "\0", "\ud800", "²"])
VALUES = ODD | st.text(max_size=4) | st.lists(ODD, max_size=2) | st.dictionaries(FIELDS, ODD, max_size=1)


def fuzz(examples):
    return settings(
        max_examples=examples * SCALE,
        derandomize=SCALE == 1,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def texts(tokens):
    """Runs of a language's tokens, and now and then something that is not one."""
    noise = [" ", "\0", "\ud800", "²", "٣", "😀", "\\", "9" * 20, "9" * 5000]
    return st.lists(st.sampled_from(tokens.split() * 3 + noise), max_size=7).map("".join)


def places(node):
    """Every (container, key) of some JSON."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@functools.cache
def index_of(name=None):
    if name is None:
        return ja.Index(DOCUMENTS, mappings={"properties": {key: {"type": type} for key, type in TYPES.items()}})
    dataset = read_dataset(name)
    return ja.Index.from_shards([shard[:40] for shard in dataset["shards"]], mappings=dataset["mappings"])


@functools.cache
def options_seen():
    """What the recorded requests hold under each key."""
    seen = {}
    for node, key in places([case["request"] for case in CASES]):
        seen.setdefault(key if isinstance(key, str) else 0, []).append(node[key])
    return seen


def mutated(data, original):
    """A copy with a value or two dropped, spoilt, or swapped for another request's."""
    root = [copy.deepcopy(original)]
    for _ in range(data.draw(st.integers(1, 2))):
        node, key = data.draw(st.sampled_from(list(places(root))[::-1]))
        change, old = data.draw(st.sampled_from(["swap", "spoil", "splice", "drop"])), node[key]
        if change == "drop" and node is not root:
            del node[key]
        elif change == "splice" and isinstance(old, str):
            cut = data.draw(st.integers(0, len(old)))
            node[key] = old[:cut] + str(data.draw(ODD)) + old[cut + data.draw(st.integers(0, 2)) :]
        elif change == "swap" and key in options_seen():
            node[key] = copy.deepcopy(data.draw(st.sampled_from(options_seen()[key])))
        else:
            node[key] = data.draw(VALUES)
    return root[0]


def survives(request, index=None):
    with contextlib.suppress(ja.JitaggError):
        response = (index_of() if index is None else index).search(request, **LIMITS).to_dict()
        assert json.loads(json.dumps(response, allow_nan=False))["hits"]["total"]["value"] >= 0


def one(kind, field=None, **options):
    return {"aggs": {"a": agg(kind, field, **options)}}


@fuzz(300)
@given(st.data())
def test_mutated_requests(data):
    case = CASES[data.draw(st.integers(0, len(CASES) - 1))]
    survives(mutated(data, case["request"]), index_of(case["dataset"]))


ATOMS = """doc.n.value doc.x.value doc.s.value doc.t.value doc.ok.value doc.n doc.s doc.at doc.ip.value _value params.p
    params 0 1 -1 64 2147483647 9223372036854775807L 1e308 0.0 1.5f 'a' '' 'UTC' null true [] [:] ChronoUnit.DAYS"""
FORMS = """(@+@) (@-@) (@*@) (@/@) (@%@) (@<<@) (@>>>@) (@&@) (@<@) (@==@) (@&&@) (@?:@) (@?@:@) (-@) (!@) (~@) ((int)@)
    ((char)@) ((String)@) [@,@] [@:@] @[@] @.get(@) @.size() @.contains(@) @.substring(@,@) @.charAt(@) @.indexOf(@)
    @.replace(@,@) @.splitOnToken(@) @.toString() @.compareTo(@) @.year @.lat @?.length() @.plusDays(@) @.plusYears(@)
    @.truncatedTo(@) @.isBefore(@) @.withZoneSameInstant(ZoneId.of(@)) @.format(DateTimeFormatter.ofPattern(@))
    Instant.ofEpochMilli(@) ZonedDateTime.parse(@) Math.round(@) Math.pow(@,@) Math.max(@,@) Long.parseLong(@)
    Double.parseDouble(@) ChronoUnit.DAYS.between(@,@)"""
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS.split()),
    lambda inner: st.builds(
        lambda form, parts: form.replace("@", "{}").format(*parts),
        st.sampled_from(FORMS.split()),
        st.tuples(inner, inner, inner),
    ),
    max_leaves=9,
)
STATEMENTS = st.sampled_from(["{0}", "def v = {0}; v += {1}; v", "if ({0}) {{ return {1} }}", "long v = {0}; v++; {1}"])
SCRIPTS = st.builds(str.format, STATEMENTS, EXPRESSIONS, EXPRESSIONS)


@fuzz(200)
@given(SCRIPTS | texts(ATOMS + " ( ) { } ; = . ' /* // 0x if else def return"), VALUES, st.none() | FIELDS)
def test_scripts(source, parameter, field):
    script = {"source": source, "params": {"p": parameter}}
    present = {"query": {"exists": {"field": "n"}}}
    survives(present | one("terms", field, script=script))
    survives(present | one("sum", field, script=script))
    survives({"query": {"script": {"script": script}}})


SEARCH_BOX = r'a 1 n: s: t: ip: at: words: *: _exists_: * ? ( ) [ ] { } " / + - ! | ~ ^ > <= && || AND NOT TO now \u00'


@fuzz(100)
@given(texts(SEARCH_BOX), st.sampled_from(["query_string", "simple_query_string"]), st.booleans())
def test_search_boxes(text, kind, lenient):
    survives({"query": {kind: {"query": text, "lenient": lenient}}})


@fuzz(100)
@given(texts(r'a . * + ? | ( ) [ ] ^ - { } , 1 1000 {9} {1000} " < > <1-20> @ # ~ & \d'), st.booleans())
def test_patterns(pattern, fold):
    for kind in "regexp", "wildcard", "prefix":
        survives({"query": {kind: {"s": {"value": pattern, "case_insensitive": fold}}}})
    survives(one("terms", "s", include=pattern))


@fuzz(100)
@given(FIELDS, VALUES | texts("1 - . e E / : ::1 1.2.3.4 true NaN Infinity , POINT( ) km % <"))
def test_literals(field, value):
    for query in {"term": {field: value}}, {"match": {field: value}}, {"range": {field: {"gt": value}}}:
        survives({"query": query})
    survives({"query": {"geo_distance": {"distance": "1km", "at": value}}})
    survives({"query": {"geo_distance": {"distance": value, "at": [1, 2]}}})
    survives({"query": {"bool": {"should": {"match_all": {}}, "minimum_should_match": value}}})
    survives(one("terms", field, missing=value))


DATES = texts("now 2024 2024-03-31 -02 -30 T02 :30 .123 Z +05:30 || + - / 1 0 999999999 y M w d h m s")
ZONES = st.sampled_from(["UTC", "Europe/Berlin", "-18:00"]) | texts("+ - : 01 19 60 UTC GMT Asia / Tokyo .")
DATE_FORMATS = texts("yyyy uuuu y YYYY M MM MMMM dd D E e w HH h a mm ss S n X XXX Z VV z ' [ ] - || date epoch_second")


@fuzz(100)
@given(DATES, ZONES, st.none() | DATE_FORMATS)
def test_dates(text, zone, format):
    options = {"time_zone": zone} | ({} if format is None else {"format": format})
    survives({"query": {"range": {"t": {"lte": text, **options}}}})
    survives(one("date_range", "t", ranges=[{"from": text}], **options))
    survives(one("date_histogram", "t", fixed_interval=text, min_doc_count=1, **options))
    survives(one("date_histogram", "t", calendar_interval="month", min_doc_count=1, **options))


@fuzz(100)
@given(FIELDS, DATE_FORMATS | texts("0 # . , ; E % ‰ ¤ ' - $"))
def test_formats(field, format):
    survives(one("terms", field, format=format))
    survives(one("stats", field, format=format))


@fuzz(100)
@given(texts("h m p > . [ ] ' _count _key _bucket_count avg 50 value"))
def test_buckets_paths(path):
    metrics = {"m": agg("stats", "x"), "p": agg("percentiles", "x")}
    survives({"aggs": {"h": agg("terms", "s", metrics), "a": agg("max_bucket", buckets_path=path)}})
    survives(one("terms", "s", sub=metrics, order={path: "asc"}))
    survives(one("range", "x", ranges=[{"to": 1}], sub=metrics | {"a": agg("bucket_sort", sort=[path])}))


KINDS = "byte long unsigned_long half_float scaled_float keyword constant_keyword text date date_nanos boolean ip"
PROPERTIES = st.fixed_dictionaries(
    {"type": st.sampled_from([*KINDS.split(), "geo_point", "object", "nested", "alias"])},
    optional={
        "null_value": st.just(1),
        "ignore_malformed": st.booleans(),
        "scaling_factor": st.just(10),
        "ignore_above": st.just(1),
        "path": FIELDS,
        "copy_to": FIELDS,
        "fields": st.just({"raw": {"type": "keyword"}}),
    },
)


@fuzz(150)
@given(st.data(), st.none() | PROPERTIES, st.lists(VALUES, max_size=3), st.sampled_from([list, pd.DataFrame]))
def test_mappings_and_values(data, mapping, values, form):
    mappings = mapping and {"properties": {"x": mapping}}
    if mappings and data.draw(st.booleans()):
        mappings = mutated(data, mappings)
    rows = [{"x": value} for value in values]
    with contextlib.suppress(ja.JitaggError):
        index = ja.Index(
            rows if form is list else pd.DataFrame({"x": pd.Series(values, dtype=object)}), mappings=mappings
        )
        survives(one("terms", "x"), index)
        survives({"size": 3, "query": {"exists": {"field": "x"}}}, index)


@pytest.mark.parametrize("kind", ["stats", "cardinality", "percentiles", "terms"])
@fuzz(25)
@given(st.data())
def test_damaged_partials(kind, data):
    request = one("terms", "s", sub={"b": agg(kind, "x")})
    wire = bytearray(index_of().partial(request).to_bytes())
    start = data.draw(st.integers(0, len(wire) - 1))
    wire[start : start + data.draw(st.sampled_from([1, 0, len(wire)]))] = data.draw(st.binary(max_size=1))
    with contextlib.suppress(ja.JitaggError):
        assert ja.reduce(request, [ja.Partial.from_bytes(bytes(wire))]).to_dict()["hits"]["total"]["value"] >= 0
