"""Scripts against Java's rules, worked out by hand or in plain Python."""

import datetime as dt
import math
from collections import Counter
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import jitagg
from jitagg.common.errors import ScriptError, UnsupportedError
from jitagg.script import compile_script

DOCS = [
    {"n": 7, "x": 2.5, "k": "Hello", "t": "2024-03-10T06:30:15.120Z", "b": True, "ns": [3, 1, 2], "ks": ["b", "a"]},
    {"n": -9, "x": -0.5, "k": "straße 😀x", "t": "1969-12-31T23:59:00Z", "b": False, "ns": [5], "ks": ["c"], "e": 4},
    {"n": 0, "x": 1e20, "k": "a-b-c", "t": "2023-11-04T05:30:00Z", "b": True, "ip": "::1", "g": {"lat": 20, "lon": 10}},
]
TYPES = {"n": "long", "x": "double", "k": "keyword", "t": "date", "b": "boolean", "ns": "long", "ks": "keyword"}
TYPES |= {"e": "long", "ip": "ip", "g": "geo_point"}
MAPPINGS = {"properties": {name: {"type": type} for name, type in TYPES.items()}}
PARAMS = {"i": 3, "l": [1, 2], "m": {"Hello": 1, "z": 2.5}, "field": "n", "deep": {"Hello": {"rate": 2}}}
NEW_YORK = "doc.t.value.withZoneSameInstant(ZoneId.of('America/New_York'))"


@pytest.fixture(scope="module", params=[(1, 3), (1, 1), (3, 1)], ids=["batch", "segments", "shards"])
def index(request):
    shards, segment_size = request.param
    return jitagg.Index(DOCS, mappings=MAPPINGS, shards=shards, segment_size=segment_size)


def aggregate(index, kind, source, query=None, **options):
    aggs = {"out": {kind: {"script": {"source": source, "params": PARAMS}, **options}}}
    return index.search({"aggs": aggs, "query": query or {"match_all": {}}}).to_dict()["aggregations"]["out"]


def keys(index, source, **options):
    buckets = aggregate(index, "terms", source, size=10_000, **options)["buckets"]
    return Counter({bucket["key"]: bucket["doc_count"] for bucket in buckets})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("doc.n.value / 2 + ':' + doc.n.value % 4", "3:3|-4:-1|0:0"),
        ("doc.x.value % 2", "0.5|-0.5|0.0"),
        ("2147483647 + doc.ns.size()", "-2147483646|-2147483648|2147483647"),
        ("2147483647L + doc.ns.size()", "2147483650|2147483648|2147483647"),
        ("(int) doc.x.value", "2|0|2147483647"),
        ("(long) -doc.x.value + ' ' + (int) (0.0 / 0)", "-2 0|0 0|-9223372036854775808 0"),
        ("(int) doc.n.value >>> 28", "0|15|0"),
        ("1 << doc.n.value", "128|8388608|1"),
        ("'' + 1.1f * 2 + ' ' + 010 + ' ' + 0xFF + ' ' + doc.x.value", "2.2 8 255 2.5|2.2 8 255 -0.5|2.2 8 255 1.0E20"),
        ("Math.round(doc.x.value) + ' ' + Math.abs(doc.n.value)", "3 7.0|0 9.0|9223372036854775807 0.0"),
        ("(doc.b.value ? 1 : 2.5) / 2", "0.5|1.25|0.5"),
        ("'' + (doc.b.value ? doc.n.value : 2.5) / 2", "3|1.25|0"),
        ("def a = 1; a += doc.x.value; a", "3|0|2147483647"),
        ("double a = doc.n.value * 2.0; double b = a + 1; a", "14.0|-18.0|0.0"),
        ("int a = 1, b; if (doc.n.value > 0) { a = 5; b++ } else if (doc.n.value < 0) return 99; a + b", "6|99|1"),
        ("def r = 'x'; if (doc.n.value > 0) r = 1; else if (doc.n.value == 0) { r = 2.5; } r", "1|x|2.5"),
        ("def p = [doc.n.value, 1]; int i = 0; if (doc.b.value) { i = 1 } p[i]", "1|-9|1"),
        ("def v = doc.e.empty ? null : doc.e.value; v == null ? -1 : v * 2", "-1|8|-1"),
        ("def v = doc.b.value ? null : doc.k.value; v?.length() ?: 'none'", "none|10|none"),
        ("if (!doc.b.value) { return 1 } // and nothing otherwise", "1"),
        ("doc.n.value != 0 && 7 / doc.n.value > 0", "true|false|false"),
        ("doc.n.value == 0 || 7 / doc.n.value > 0", "true|false|true"),
        ("doc.containsKey('nope') ? doc.nope.value : doc[params.field].value", "7|-9|0"),
        ("doc.ks", "a|b|c"),
        ("doc.b.value ? doc.ks : ['q', doc.n.value]", "a|b|q|-9"),
        ("doc.ns.size() > 1 ? doc.ns[1] * 10 + doc.ns[-1] : doc.ns.length", "23|1|0"),
        ("doc.ns.contains(1L) + ' ' + doc.ks.contains('c')", "true false|false true|false false"),
        ("params.m[doc.k.value]", "1"),
        ("params.m.getOrDefault(doc.k.value, 'other')", "1|other|other"),
        ("params.deep[doc.k.value]?.rate", "2"),
        (
            "params.l.contains((int) doc.n.value + 1) + ' ' + params.l.contains(1L)",
            "false false|false false|true false",
        ),
        ("doc.k.value.toUpperCase() + doc.k.value.indexOf('x')", "HELLO-1|STRASSE 😀X9|A-B-C-1"),
        ("doc.k.value.length() > 6 ? doc.k.value.substring(7, 9) : doc.k.value.charAt(0)", "H|😀|a"),
        ("doc.k.value.splitOnToken('-')[-1].replace('l', 'LL')", "HeLLLLo|straße 😀x|c"),
        ("1 + 2 + 'it\\'s' + 1 + null + doc.b.value", "3it's1nulltrue|3it's1nullfalse|3it's1nulltrue"),
        ("Long.parseLong('1' + Math.round(Math.abs(doc.n.value))) + 1", "18|20|11"),
        ("doc.ip.empty ? null : doc.ip.value + ' ' + Math.round(doc.g.lat) + Math.round(doc.g.value.lon)", "::1 2010"),
        ("'' + doc.t.value", "2024-03-10T06:30:15.120Z|1969-12-31T23:59Z|2023-11-04T05:30Z"),
        ("doc.t.value.dayOfWeek", "SUNDAY|WEDNESDAY|SATURDAY"),
        (f"{NEW_YORK}.plusDays(1).hour + ' ' + {NEW_YORK}.plusHours(24).hour", "1 2|18 18|1 1"),
        (f"{NEW_YORK}.format(DateTimeFormatter.ofPattern('dd/MM HH'))", "10/03 01|31/12 18|04/11 01"),
        ("doc.t.value.plusMonths(2).toLocalDate()", "2024-05-10|1970-02-28|2024-01-04"),
        ("ChronoUnit.DAYS.between(doc.t.value, ZonedDateTime.parse('2024-01-01T00:00:00Z'))", "-69|19723|57"),
    ],
)
def test_results_follow_java(index, source, expected):
    assert keys(index, source) == Counter(expected.split("|"))


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ("1 +* 2", ScriptError, "syntax error, at position 3"),
        ("1 + total", ScriptError, r"unknown variable \[total\].* position 4"),
        ("doc.k.value.lenght()", ScriptError, r"did you mean \[length\].* position 12"),
        ("doc.k.value.__class__", ScriptError, "unknown property"),
        ("doc.nn.value", ScriptError, r"unknown field \[nn\]"),
        ("doc.e.value", ScriptError, r"no value for \[e\]"),
        ("7 / doc.n.value", ScriptError, "division by zero, at position 2"),
        ("int a = doc.n.value; a", ScriptError, r"cannot convert \[long\] to \[int\]"),
        ("doc.k.value.substring(6)", ScriptError, r"\[substring\] fails on \['Hello', 6\]"),
        ("doc.k.value * 2", ScriptError, "cannot apply"),
        ("params.l[doc.ns.size()]", ScriptError, "out of bounds"),
        ("2147483648", ScriptError, "invalid int"),
        ("", ScriptError, "empty"),
        ("1" + " " * 70_000, ScriptError, "65535 characters"),
        ("!" * 5000 + "true", ScriptError, "128 levels"),
        ("String s = doc.k.value;" + "s += s;" * 40, ScriptError, "1048576 bytes"),
        ("String s = 'aaaa';" + "s = s.replace('a', s);" * 9, ScriptError, "1048576 bytes"),
        ("int s; for (int i = 0; i < 2; i++) { s += i } s", UnsupportedError, "loops, at position 7"),
        ("def l = new ArrayList(); 1", UnsupportedError, "position 8"),
        ("doc.k.value =~ /a/", UnsupportedError, "regular expressions"),
        ("int f(int x) { x } f(1)", UnsupportedError, "functions"),
        ("Math.random()", UnsupportedError, "random"),
        ("params._source.k", UnsupportedError, "_source"),
        ("doc[doc.k.value].value", UnsupportedError, "same for every document"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_refusals_say_why_and_where(index, source, error, message):
    with pytest.raises(error, match=message):
        keys(index, source)


@pytest.mark.parametrize("script", [{"id": "stored"}, {"source": "1", "lang": "expression"}])
def test_other_kinds_of_script_are_unsupported(index, script):
    with pytest.raises(UnsupportedError):
        index.search({"aggs": {"out": {"sum": {"script": script}}}})


def test_a_term_that_no_document_reaches_cannot_fail(index):
    assert keys(index, "doc.k.value.substring(9)", query={"term": {"n": -9}}) == {"x": 1}


def test_the_deepest_scripts_run(index):
    assert aggregate(index, "sum", "doc.n.value" + " + 1" * 120)["value"] == 358
    chain = "".join(f"if (doc.n.value == {n}) {{ return {n} }} else " for n in range(-100, 15))
    assert aggregate(index, "sum", chain + "return 0")["value"] == -2


def test_value_scripts_run_once_per_value(index):
    assert aggregate(index, "sum", "_value / 2 + doc.n.value", field="ns")["value"] == 5.5 + 3 * 7 - 9
    assert keys(index, "_value + params.i", field="ks") == {"a3": 1, "b3": 1, "c3": 1}


def test_a_script_query_needs_booleans(index):
    def total(source):
        return index.search({"query": {"script": {"script": source}}}).to_dict()["hits"]["total"]["value"]

    assert total("doc.e.empty && doc.x.value < 3") == 1
    with pytest.raises(ScriptError, match="boolean"):
        total("doc.n.value")


def test_dates_as_text_need_no_mapping():
    index = jitagg.Index(pd.DataFrame({"day": ["2023-05-01", "2024-01-31T23:00:00-02:00", "unknown"]}))
    assert keys(index, "doc.day.value == 'unknown' ? 0 : doc.day.value.monthValue") == {"5": 1, "2": 1, "0": 1}


@pytest.mark.parametrize(("shards", "segment_size"), [(1, 2000), (3, 97)])
def test_random_rows_match_python(shards, segment_size):
    rng = np.random.default_rng(0)
    df = pd.DataFrame(
        {
            "a": rng.integers(-300, 300, 2000),
            "b": rng.integers(-3, 4, 2000),
            "x": np.where(rng.random(2000) < 0.2, np.nan, rng.normal(size=2000)),
            "k": [f"k{number}" for number in rng.integers(0, 400, 2000)],
            "j": [f"j{number}" for number in rng.integers(0, 30, 2000)],
            "t": pd.to_datetime(rng.integers(-(10**9), 2 * 10**9, 2000), unit="s").as_unit("ns"),
        }
    )
    before = df.copy()
    index = jitagg.Index(df, shards=shards, segment_size=segment_size)
    source = """
        if (doc.b.value == 0) { return doc.k.value + doc.j.value.toUpperCase() }
        long q = doc.a.value * doc.a.value * doc.a.value / doc.b.value;
        def when = doc.t.value.withZoneSameInstant(ZoneId.of('Australia/Lord_Howe'));
        if (doc.x.empty) { q -= when.dayOfYear + when.minute } else if (doc.x.value * 2 + 1 > 0) { return null }
        return when.year + '/' + q % 7
    """

    def reference(row):
        if row.b == 0:
            return row.k + row.j.upper()
        q = math.trunc(row.a**3 / row.b)
        when = row.t.to_pydatetime().replace(tzinfo=dt.UTC).astimezone(ZoneInfo("Australia/Lord_Howe"))
        if math.isnan(row.x):
            q -= when.timetuple().tm_yday + when.minute
        elif row.x * 2 + 1 > 0:
            return None
        return f"{when.year}/{int(math.fmod(q, 7))}"

    assert keys(index, source) == Counter(filter(None, map(reference, df.itertuples())))
    pd.testing.assert_frame_equal(df, before)


def test_fields_are_named_unless_computed():
    assert compile_script("doc['a.b'].value + doc.c.size() + doc.get('d').value").fields() == {"a.b", "c", "d"}
    assert compile_script("doc[params.f].value").fields() is None


class Windows:
    def __init__(self, lists):
        self.lists = lists
        self.length = np.array([len(each) for each in lists])

    def take(self, rows):
        return Windows([self.lists[row] for row in rows])

    def item(self, indices):
        return np.array([each[index] for each, index in zip(self.lists, indices, strict=True)])


def test_null_differs_from_nan_over_buckets():
    values = compile_script("params.x > 1 ? null : params.x * 2").over({"x": np.array([1.0, 2.0, np.nan])}, 3)
    np.testing.assert_array_equal(values.data, [2, np.nan, np.nan])
    assert values.valid.tolist() == [True, False, True]


def test_supplied_functions_see_only_the_rows_that_reach_them():
    def second(windows, factor):
        return np.array([each[1] * factor for each in windows.lists])

    script = compile_script("if (values.length > 1) { return Window.second(values, 10) + values[-1] } return 0")
    names = {"values": Windows([[], [1.0], [1.0, 2.0, 3.0]])}
    assert script.over({}, 3, classes={"Window": {"second": second}}, names=names).data.tolist() == [0, 0, 23]


@pytest.mark.parametrize("odd", [[], ["+7-é-1.5e1"]], ids=["plain", "odd"])
def test_strings_are_cut_and_parsed_as_in_python(odd):
    texts = ["007-a-1.25", "12--x-3", "99-0.1", *odd]
    first, last = "doc.s.value.splitOnToken('-')[0]", "doc.s.value.splitOnToken('-')[-1]"
    source = f"Long.parseLong({first}) + ' ' + Double.parseDouble({last}) + ' ' + doc.s.value.indexOf('-')"
    index = jitagg.Index([{"s": text} for text in texts])
    expected = [f"{int(text.split('-')[0])} {float(text.split('-')[-1])} {text.find('-')}" for text in texts]
    assert keys(index, source) == Counter(expected)
    for position in 2, -3:
        with pytest.raises(ScriptError, match="99-0"):
            keys(index, f"doc.s.value.splitOnToken('-')[{position}]")


@pytest.mark.parametrize("operator", "+-*/")
def test_arithmetic_on_long_columns_equals_numpy(operator):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.integers(1, 99, 60_000), "b": rng.integers(1, 2**40, 60_000)})
    apply = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}[operator]
    script = "((2.5 # doc.a.value) # doc.b.value) + (doc.a.value # 3.0) - ((float) doc.a.value # 0.5)"
    script = script.replace("#", operator)
    expected = apply(apply(2.5, frame.a), frame.b) + apply(frame.a, 3.0) - apply(frame.a, 0.5)
    found = jitagg.Index(frame).agg(s=jitagg.stats(script=script)).iloc[0]
    assert [found["s.min"], found["s.max"]] == [expected.min(), expected.max()]
    assert found["s.sum"] == pytest.approx(expected.sum(), rel=1e-12)
