"""How the tree runs a request, as its profile and its guards show."""

import collections

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg, answer, counts, debug, search

ROWS = 300_000


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    urls = np.array([f"/items/{n}/view" for n in range(60_000)], object)
    return pd.DataFrame(
        {
            "few": np.array(list("abcd"), object)[rng.integers(0, 4, ROWS)],
            "url": urls[rng.integers(0, len(urls), ROWS) // rng.integers(1, 4, ROWS)],
            "user": rng.integers(0, 2**60, 90_000)[rng.integers(0, 90_000, ROWS)],
            "row": np.arange(ROWS),
            "v": rng.random(ROWS),
        }
    )


def top(series, size):
    return list(series.value_counts().sort_index().sort_values(ascending=False, kind="stable").head(size).items())


def test_the_upper_bound_sizes_state_and_picks_the_ordinals(log):
    inner = {"url": agg("terms", "url", {"m": agg("avg", "v")}, collect_mode="depth_first")}

    def profile_under(parent, **options):
        response = search(log, {"out": agg(*parent, inner, **options)}, profile=True)
        return debug(response, 0, 0), debug(response, 0, 0, 0)

    width = log.url.nunique()
    (alone, alone_avg), (fourfold, fourfold_avg) = profile_under(("missing", "v")), profile_under(("terms", "few"))
    many, many_avg = profile_under(("terms", "user"), execution_hint="map", collect_mode="depth_first")
    assert [entry["upper_bound"] for entry in (alone, fourfold, many)] == ["ONE", "4", "MANY"]
    assert [entry["engine"] for entry in (alone, fourfold, many)] == ["global_ordinals/dense"] * 2 + [
        "global_ordinals/hashed"
    ]
    assert [entry["upper_bound"] for entry in (alone_avg, fourfold_avg, many_avg)] == [
        str(width),
        str(4 * width),
        "MANY",
    ]
    assert fourfold_avg["bytes"] == pytest.approx(4 * alone_avg["bytes"], rel=0.01)


@pytest.mark.parametrize("field", ["url", "user"])
def test_a_tight_filter_on_many_keys_builds_no_ordinals(log, field):
    index, request = jitagg.Index(log), {"profile": True, "aggs": {"out": agg("terms", field)}}
    for query, rows, engine in [
        ({"range": {"v": {"lt": 0.01}}}, log.v < 0.01, "map"),
        ({"match_all": {}}, log.v < 2, "global_ordinals"),
    ]:
        response = index.search(request | {"query": query})
        assert debug(response)["engine"].startswith(engine)
        assert counts(response["aggregations"]["out"]) == top(log[field][rows], 10)


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("outer", ["url", "user"])
def test_costly_children_wait_for_the_chosen_buckets(log, outer, shards):
    sub = {"few": agg("terms", "few", {"m": agg("sum", "v")}, size=1)}
    response = search(log, {"out": agg("terms", outer, sub, size=3)}, (shards, 50_000, 2), profile=True)
    assert (debug(response)["collect_mode"], debug(response, 0, 0)["upper_bound"]) == ("breadth_first", "3")
    assert counts(response["aggregations"]["out"]) == top(log[outer], 3)
    for row in response.to_frame().itertuples():
        members = log[log[outer] == row.out]
        assert [(row.few, row.doc_count)] == top(members.few, 1)
        assert row.m == pytest.approx(members.v[members.few == row.few].sum())


@pytest.mark.parametrize("threads", [1, 2])
def test_one_shot_strings_equal_pandas_with_and_without_a_filter(log, threads):
    frame = pd.concat([log[:100_001], log[100_001:]]).assign(url=lambda df: df.url.where(df.v > 0.1))
    for query, rows in [({"match_all": {}}, frame.v < 2), ({"range": {"v": {"lt": 0.5}}}, frame.v < 0.5)]:
        request = {"query": query, "aggs": {"url": agg("terms", "url", size=10**6, order={"_key": "asc"})}}
        got = frame.jitagg.search(request, threads=threads).to_frame()
        assert list(zip(got.url, got.doc_count, strict=True)) == sorted(frame.url[rows].value_counts().items())


def test_max_buckets_trips_before_the_gaps_are_made():
    frame = pd.DataFrame({"v": [0, 1e15]})
    with pytest.raises(jitagg.TooManyBucketsError, match="max_buckets"):
        answer(frame, agg("histogram", "v", interval=1))
    with pytest.raises(jitagg.CircuitBreakingError):
        answer(frame, agg("histogram", "v", interval=1), max_buckets=None)
    assert counts(answer(frame, agg("histogram", "v", interval=1, min_doc_count=1))) == [(0, 1), (1e15, 1)]


def test_the_breaker_refuses_and_the_index_still_works(log):
    index, request = jitagg.Index(log), {"aggs": {"out": agg("terms", "user")}}
    with pytest.raises(jitagg.CircuitBreakingError, match="memory_limit") as refusal:
        index.search(request, memory_limit=100_000)
    assert refusal.value.type == "circuit_breaking_exception"
    assert counts(index.search(request)["aggregations"]["out"]) == top(log.user, 10)


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_a_page_of_millions_of_groups_needs_little_memory(order):
    rows = 5_000_000
    frame = pd.DataFrame({"a": np.arange(rows) // 2 * 1000, "b": np.arange(rows) % 2})
    sources = [{"a": agg("terms", "a", order=order)}, {"b": agg("terms", "b")}]
    request = {"aggs": {"page": agg("composite", sub={"s": agg("sum", "a")}, size=1000, sources=sources)}}
    got = frame.jitagg.search(request, memory_limit=16 << 20).to_frame()
    want = (frame[:1000] if order == "asc" else frame[-1000:]).sort_values(["a", "b"], ascending=[order == "asc", True])
    assert got[["a", "b", "s"]].to_numpy().tolist() == want[["a", "b", "a"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("aggs", "message"),
    [
        ({"a": {"trems": {"field": "g"}}}, r"aggs\.a: unknown aggregation \[trems\]; did you mean \[terms\]"),
        ({"a": agg("terms", "g", sise=3)}, r"aggs\.a\.terms: unknown option \[sise\]; did you mean \[size\]"),
        (
            {"a": agg("terms", "g", {"b": agg("avg", "prize")})},
            r"aggs\.a\.aggs\.b\.avg: unknown field \[prize\].*\[price\]",
        ),
        ({"a": agg("terms", "g", size=0)}, r"aggs\.a\.terms\.size: Expected `int` >= 1"),
        ({"a": agg("avg", "g")}, r"field \[g\] is of type \[keyword\]"),
    ],
)
def test_a_refusal_gives_the_path_the_cause_and_the_nearest_name(aggs, message):
    with pytest.raises(jitagg.JitaggError, match=message):
        search(pd.DataFrame({"g": ["x"], "price": [1]}), aggs)


NUMBERS = {
    "sparse": lambda rng: rng.integers(-(2**63), 2**63 - 1, 200_000)[rng.integers(0, 200_000, 600_000)],
    "clustered": lambda rng: rng.integers(0, 10**6, 600_000) + 2**60 * (rng.random(600_000) < 0.3),
    "unsigned": lambda rng: rng.integers(0, 2**64 - 1, 60_000, np.uint64),
    "doubles": lambda rng: np.append(rng.normal(size=90_000).round(4), [np.nan, np.inf, -np.inf, -0.0] * 3),
    "nullable": lambda rng: pd.Series(rng.integers(0, 10**12, 70_000), dtype="Int64").where(rng.random(70_000) < 0.9),
    "nothing": lambda rng: np.full(60_000, np.nan),
}


@pytest.mark.parametrize("name", NUMBERS)
@pytest.mark.parametrize("sub", [None, {"m": agg("sum", "row")}], ids=["counts", "sums"])
def test_many_distinct_numbers_equal_pandas(name, sub):
    frame = pd.DataFrame({"k": NUMBERS[name](np.random.default_rng(0))}).rename_axis("row").reset_index()
    want = frame.groupby("k").row.agg(["size", "sum"])
    request = {"aggs": {"k": agg("terms", "k", sub, size=10**6, order={"_key": "asc"})}}
    for target in (frame.jitagg, jitagg.Index(frame)):
        got = target.search(request, max_buckets=None, threads=2).to_frame()
        assert (got.k.tolist(), got.doc_count.tolist()) == (want.index.tolist(), want["size"].tolist())
        assert sub is None or got.m.tolist() == want["sum"].tolist()


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("rows", [63, 1000, 70_001])
def test_sparse_and_dense_selections_read_every_width_of_column(rows, share):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame({f"v{bits}": rng.integers(0, 2 ** (bits - 1), rows) for bits in (16, 32, 40)})
    frame = frame.assign(key=rng.choice(list("abc"), rows), chosen=rng.random(rows) < share)
    sums = {name: jitagg.sum(name) for name in ("v16", "v32", "v40")}
    found = jitagg.Index(frame).agg("key", where={"term": {"chosen": True}}, **sums).set_index("key")
    assert found[list(sums)].to_dict() == frame[frame.chosen].groupby("key")[list(sums)].sum().to_dict()


@pytest.mark.parametrize("distinct", [50, 40_000])
def test_strings_that_differ_in_one_byte_or_in_length_stay_apart(distinct):
    rng = np.random.default_rng(distinct)
    lengths = rng.choice([*range(1, 42), 254, 255, 256, 511], distinct)
    words = ["a" * (at := n % size) + chr(n % 120) + "a" * (size - at - 1) for n, size in enumerate(lengths)]
    words += ["a" * size for size in range(600)] + [f"{n}/and/a/long/tail" for n in range(distinct)]
    frame = pd.DataFrame({"word": np.array(words, object)[rng.integers(0, len(words), ROWS)]})
    found = frame.jitagg.agg("word", options={"threads": 2})
    assert dict(zip(found.word, found.doc_count, strict=True)) == collections.Counter(frame.word)


@pytest.mark.parametrize("kind", ["longs", "doubles", "words"])
@pytest.mark.parametrize("outer", [[], ["group"]])
def test_shards_of_many_keys_merge_to_the_sums_of_pandas(kind, outer):
    rng = np.random.default_rng(0)
    keys = rng.integers(-(2**63), 2**63 - 1, 30_000)[rng.integers(0, 30_000, 300_000)]
    column = {"longs": keys, "doubles": keys / 7, "words": keys.astype(str)}[kind]
    frame = pd.DataFrame(
        {"group": rng.choice(["a", "b"], len(keys)), "key": column, "n": rng.integers(0, 9, len(keys))}
    )
    index = jitagg.Index.from_shards([frame[:60_000], frame[:0], frame[60_000:120_000], frame[120_000:]])
    got = index.agg(*outer, "key", total=jitagg.sum("n")).set_index([*outer, "key"]).total
    assert got.to_dict() == frame.groupby([*outer, "key"]).n.sum().to_dict()


def test_an_index_reports_the_bytes_that_it_has_encoded(log):
    index = jitagg.Index(log)
    assert index.nbytes == 0
    assert ROWS <= index.load("few").nbytes < 1.01 * ROWS


@pytest.mark.parametrize("rows", [500, ROWS])
@pytest.mark.parametrize("query", [{"match_all": {}}, {"range": {"v": {"lt": 0.5}}}])
def test_the_accessor_hashes_strings_to_the_counts_of_an_index(log, rows, query):
    frame = log[:rows].assign(url=lambda frame: frame.url.mask(frame.row % 7 == 0).astype("string[pyarrow]"))
    frame = pd.concat([frame[:99], frame[99:]])  # in two chunks
    request = {"profile": True, "query": query, "aggs": {"few": agg("terms", "few", {"n": agg("cardinality", "url")})}}
    once, indexed = frame.jitagg.search(request), jitagg.Index(frame).search(request)
    assert (debug(once, 0, 0)["engine"], debug(indexed, 0, 0)["engine"]) == ("direct", "ordinals")
    assert once["aggregations"] == indexed["aggregations"]
    truth = frame[frame.v < (0.5 if "range" in query else 2)].groupby("few").url.nunique()
    assert once.to_frame().set_index("few").n.to_dict() == pytest.approx(truth.to_dict(), rel=0.03)
