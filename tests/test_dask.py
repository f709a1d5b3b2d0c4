"""Dask frames give the answers of one local index, on the local scheduler and on worker processes."""

import functools
import os
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client, LocalCluster

import jitagg
import jitagg.dask
from jitagg.dask import lanes
from jitagg.dask.job import Job
from tests import test_auto_parents as auto_parents
from tests.conformance.corpus import read_dataset
from tests.helpers import agg, assert_close
from tests.processes import result_of, start
from tests.test_conformance import CASES, check_case

AVG = {"avg": agg("avg", "price")}
REQUESTS = {
    "nothing": {},
    "terms": {"t": agg("terms", "shop", AVG | {"n": agg("cardinality", "user")}, size=3)},
    "categories": {"t": agg("terms", "kind", AVG, order={"avg": "desc"})},
    "zero counts": {"f": {"filter": {"term": {"shop": "s1"}}, "aggs": {"t": agg("terms", "user", min_doc_count=0)}}},
    "dates": {"d": agg("date_histogram", "when", {"p": agg("percentiles", "price")}, calendar_interval="month")},
    "auto": {"d": agg("auto_date_histogram", "when", AVG, buckets=7)},
    "significant": {"t": agg("terms", "shop", {"s": agg("significant_terms", "kind", min_doc_count=1)})},
    "rare": {"t": agg("rare_terms", "user")},
    "hits": {"t": agg("terms", "shop", {"h": agg("top_hits", size=2, sort=[{"count": "desc"}])})},
    "script": {"s": agg("sum", script="doc['count'].value * 2")},
    "missing": {"t": agg("terms", "price", missing=0, size=2)},
}


@functools.cache
def parts():
    """Their categories differ, two are empty, and one has no prices."""
    rng, frames, first = np.random.default_rng(0), [], 0
    for number, size in enumerate([0, 300, 200, 0, 5, 400, 100]):
        columns = {
            "shop": pd.array(rng.choice([f"s{n}" for n in range(6)], size), "string[pyarrow]"),
            "kind": pd.Categorical(rng.choice(list("abcdefghij")[number : number + 3], size)),
            "user": rng.integers(0, 400, size),
            "count": rng.integers(0, 5, size),
            "price": rng.normal(20, 5, size) if number != 4 else np.full(size, np.nan),
            "when": pd.to_datetime(rng.integers(0, 60, size) + 60 * number, unit="D", utc=True).as_unit("ms"),
        }
        frames.append(pd.DataFrame(columns, index=range(first, first := first + size)))
    return frames


def whole():
    return pd.concat(parts()).astype({"kind": "category"})


def as_dask(frames):
    blank = dd.utils.clear_known_categories(frames[0].iloc[:0])
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed([dask.delayed(frame) for frame in frames], meta=blank, verify_meta=False)


def assert_same(got, want):
    assert got["hits"] == want["hits"]
    assert_close(got.get("aggregations"), want.get("aggregations"))


@pytest.fixture(scope="module")
def client():
    layout = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
    with (
        LocalCluster(
            host="127.0.0.1", dashboard_address=None, scheduler_kwargs={"dashboard": False}, **layout
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_workers(client):
    with dask.config.set(scheduler=client), client.as_current():
        yield client


@pytest.fixture(params=["threads", pytest.param("workers", marks=pytest.mark.slow)])
def anywhere(request):
    if request.param == "workers":
        request.getfixturevalue("on_workers")


@pytest.mark.parametrize("name", REQUESTS)
def test_answers_equal_those_of_one_index(name, anywhere):
    request, frame = {"aggs": REQUESTS[name]}, as_dask(parts())
    want = whole().jitagg.search(request)
    assert_same(frame.jitagg.search(request, batched_reduce_size=2), want)
    assert_same(jitagg.dask.Index(frame).search(request), want)


@functools.cache
def corpus_frame(name):
    dataset = read_dataset(name)
    columns = list(dict.fromkeys(key for shard in dataset["shards"] for document in shard for key in document))
    frames = [
        pd.DataFrame(
            {key: pd.Series([row.get(key) for row in shard], dtype=object) for key in columns}, range(len(shard))
        )
        for shard in dataset["shards"]
    ]
    return as_dask(frames), dataset["mappings"]


def shows_sources(case):
    """A frame cannot tell an absent key from a null, so its rows are not quite the recorded documents."""
    return "top_hits" in str(case["request"])


@pytest.mark.parametrize("case", [case for case in CASES if not shows_sources(case)], ids=lambda case: case["id"])
def test_the_corpus_with_projected_columns(case):
    frame, mappings = corpus_frame(case["dataset"])
    with dask.config.set(scheduler="sync"):
        check_case(case, functools.partial(frame.jitagg.search, mappings=mappings))


@pytest.mark.slow
def test_the_corpus_on_workers(on_workers):
    indexes = {}
    for case in [case for case in CASES if not shows_sources(case)][::12]:
        if (name := case["dataset"]) not in indexes:
            frame, mappings = corpus_frame(name)
            indexes[name] = jitagg.dask.Index(frame, mappings=mappings)
        check_case(case, indexes[name].search)


@pytest.mark.parametrize(
    "terms",
    [
        agg("terms", "user", AVG, size=7),
        agg("terms", "user", AVG, order={"avg": "asc"}, min_doc_count=3),
        agg(
            "terms", "user", {"t": agg("terms", "kind", size=1), "s": agg("significant_terms", "shop", min_doc_count=1)}
        ),
        agg("terms", "user", min_doc_count=0, order={"_count": "asc"}),
        agg("terms", "when", order={"_key": "desc"}),
        agg("terms", "shop", size=2, shard_size=2, show_term_doc_count_error=True),
        agg("multi_terms", terms=[{"field": "shop"}, {"field": "user"}]),
    ],
)
def test_keys_dealt_into_lanes_give_the_same_top_terms(terms, monkeypatch):
    frames = [part.astype({"user": float}) if number == 2 else part for number, part in enumerate(parts())]
    request = {"query": {"range": {"count": {"gt": 0}}}, "aggs": {"t": terms, **AVG}}
    ends, end_lane = [], Job.end_lane
    monkeypatch.setattr(lanes, "lanes_needed", lambda *_: 3)
    monkeypatch.setattr(Job, "end_lane", lambda *arguments: ends.append(1) or end_lane(*arguments))
    got = as_dask(frames).jitagg.search(request, batched_reduce_size=3)
    assert len(ends) == 3
    assert_same(got, jitagg.Index.from_shards(frames).search(request))


def test_top_terms_fit_where_all_the_keys_would_not(monkeypatch):
    frames = [pd.DataFrame({"key": np.r_[np.arange(20_000) + 20_000 * n, [7] * n]}) for n in range(16)]
    request, limit = {"aggs": {"t": agg("terms", "key", size=2)}}, 12 << 20
    with pytest.raises(jitagg.CircuitBreakingError):
        as_dask(frames).jitagg.search(request, memory_limit=limit)
    monkeypatch.setattr(lanes, "LANE_BYTES", 1 << 20)
    result = as_dask(frames).jitagg.search(request, memory_limit=limit)["aggregations"]["t"]
    assert result["buckets"] == [{"key": 7, "doc_count": 121}, {"key": 0, "doc_count": 1}]
    assert result["sum_other_doc_count"] == 16 * 20_000 - 2


MAPPINGS = {
    "properties": {
        "a": {"type": "keyword", "copy_to": "both", "fields": {"raw": {"type": "keyword"}}},
        "b": {"type": "keyword", "copy_to": "both"},
        "both": {"type": "keyword"},
        "nick": {"type": "alias", "path": "b"},
    }
}


@pytest.mark.parametrize(
    ("field", "columns"),
    [("c.keyword", "c"), ("a.raw", "a"), ("nick", "b"), ("both", "a b"), ("d.x", "d.x"), ("e.x", "e"), (None, "")],
)
def test_only_the_columns_in_use_are_read_from_parquet(field, columns, tmp_path, monkeypatch):
    frame = pd.DataFrame({name: list("xyzx") for name in ["a", "b", "c", "d.x", "d.y"]})
    frame["e"] = pd.array([{"x": n} for n in range(4)], pd.ArrowDtype(pa.struct({"x": pa.int64()})))
    for number in range(2):
        pa.parquet.write_table(pa.table(frame).replace_schema_metadata(), tmp_path / f"{number}.parquet")
    read, source = set(), dd.read_parquet(tmp_path)
    to_pandas = dd.io.parquet.arrow.ArrowDatasetEngine._arrow_table_to_pandas
    monkeypatch.setattr(
        dd.io.parquet.arrow.ArrowDatasetEngine,
        "_arrow_table_to_pandas",
        lambda table, *rest, **named: read.update(table.column_names * len(table)) or to_pandas(table, *rest, **named),
    )
    request = {"aggs": {"t": agg("terms", field)} if field else {}}
    got = source.jitagg.search(request, mappings=MAPPINGS)
    assert read == set(columns.split())
    assert_same(got, pd.concat([frame] * 2).jitagg.search(request, mappings=MAPPINGS))


def write_parquet(folder, kind):
    """Forty files. Shops repeat, so Parquet stores them as codes, but for one file; one has no prices."""
    rng, frames = np.random.default_rng(5), []
    for number in range(40):
        size = 0 if number == 9 else 300
        shops = rng.integers(0, 10**9 if number == 3 else 4, size).astype(str)
        columns = {
            "shop": pd.Series(np.char.add("s", shops), dtype="string[pyarrow]").where(rng.random(size) < 0.9),
            "day": pd.Series(rng.choice(["2024-01-05", "2024-03-01"], size), dtype="string[pyarrow]"),
            "region": pd.Series(rng.choice(["north", "south"], size), dtype="string[pyarrow]"),
            "kind": pd.Categorical(rng.choice(list("abcdefgh")[number % 5 :], size)),
            "user": rng.integers(0, 2000, size) * 10**9,
            "price": rng.normal(20, 5, size) * (np.nan if number == 4 else 1),
        }
        frames.append(frame := pd.DataFrame(columns))
        options = {"row_group_size": 100} if kind == "row groups" else {}
        if kind == "hive":
            frame.to_parquet(folder, partition_cols=["region"], basename_template=f"{number:02}-{{i}}.parquet")
        else:
            (frame.set_index("region") if kind == "indexed" else frame).to_parquet(
                folder / f"{number:02}.parquet", **options
            )
    return pd.concat(frames, ignore_index=True).astype({"kind": str})


READS = {
    "plain": {},
    "indexed": {},
    "hive": {},
    "row groups": {"split_row_groups": 2},
    "joined by Dask": {"split_row_groups": 3, "aggregate_files": True},
    "Arrow dtypes": {"dtype_backend": "pyarrow"},
    "Arrow's reader": {"filesystem": "arrow"},
    "filtered": {"filters": [("user", ">=", 0)]},
}


@pytest.mark.parametrize("kind", READS)
def test_parquet_gives_the_answers_of_its_rows(kind, tmp_path, anywhere):
    rows = write_parquet(tmp_path, kind)
    source = dd.read_parquet(tmp_path, **READS[kind])
    rows = rows.astype({"day": source.day.dtype})  # keys come back in the frame's dtype, which depends on the reader
    by_day = agg("date_histogram", "day", {"n": agg("cardinality", "shop")}, calendar_interval="month")
    aggs = {
        "shops": agg("terms", "shop", AVG | {"r": agg("terms", "region")}, size=5, missing="none"),
        "kinds": agg("terms", "kind", {"days": by_day}),
        "users": agg("terms", "user", size=3),
    }
    request = {"query": {"bool": {"must_not": {"prefix": {"shop": "s2"}}}}, "aggs": aggs}
    assert_same(source.jitagg.search(request), rows.jitagg.search(request))
    pd.testing.assert_frame_equal(source.jitagg.agg("day"), rows.jitagg.agg("day"))
    question = {"n": jitagg.cardinality("shop"), "mean": jitagg.avg("price")}
    pd.testing.assert_frame_equal(
        source.jitagg.agg("day", **question, where=source.shop == "s1"),
        rows.jitagg.agg("day", **question, where=rows.shop == "s1"),
    )


def test_files_that_share_a_task_still_count_and_cut_as_shards(tmp_path):
    write_parquet(tmp_path, "plain")
    source = dd.read_parquet(tmp_path)
    local = jitagg.Index.from_shards(map(pd.read_parquet, sorted(tmp_path.iterdir())))
    request = {"aggs": {"t": agg("terms", "user", size=2, shard_size=3, show_term_doc_count_error=True)}}
    assert_same(response := source.jitagg.search(request), local.search(request))
    assert response["_shards"]["total"] == 40
    assert len(source.jitagg.search(request | {"profile": True})["profile"]["shards"]) == 40
    hits = {"size": 400, "query": {"term": {"shop": "s1"}}}
    assert isinstance(source.jitagg.search(hits).to_frame().shop.dtype, pd.StringDtype)
    assert source.partitions[[5, 1]].jitagg.search({})["hits"]["total"]["value"] == 600


def test_grouped_files_deal_their_keys_into_lanes(tmp_path, monkeypatch):
    rows = write_parquet(tmp_path, "plain")
    monkeypatch.setattr(lanes, "LANE_BYTES", 40_000)
    request = {"aggs": {"t": agg("terms", "user", AVG, order={"avg": "desc"})}}
    assert_same(dd.read_parquet(tmp_path).jitagg.search(request), rows.jitagg.search(request))


@pytest.mark.parametrize("inner", [auto_parents.OVER_TIME["aggs"], {"again": auto_parents.OVER_TIME}])
def test_parents_in_merged_buckets_take_further_rounds(inner, anywhere):
    people = pd.DataFrame(auto_parents.make_people()).assign(age=np.arange(200) % 70)
    below = {"people": agg("reverse_nested", None, {"age": agg("avg", "age"), "eldest": agg("top_hits", size=1)})}
    time = auto_parents.OVER_TIME | {"aggs": inner | below | {"last": agg("max", "visits.at")}}
    rooms = agg("terms", "visits.room", {"time": time, "first": agg("min", "visits.at")}, size=2)
    request = {"aggs": {"visits": agg("nested", None, {"room": rooms}, path="visits"), "ages": agg("terms", "age")}}
    frames = [people[start : start + 25] for start in range(0, 250, 25)]
    got = as_dask(frames).jitagg.search(request, mappings=auto_parents.MAPPINGS)
    assert_same(got, people.jitagg.search(request, mappings=auto_parents.MAPPINGS))
    assert got["_shards"]["total"] == 10


def test_a_key_that_only_some_partitions_hold_is_known_and_a_typo_is_not():
    frame = as_dask([pd.DataFrame({"o": pd.Series(rows, dtype=object)}) for rows in ([], [{"x": 1}], [{"size": 2}])])
    assert frame.jitagg.search({"aggs": {"s": agg("sum", "o.size")}})["aggregations"]["s"]["value"] == 2
    with pytest.raises(jitagg.JitaggError, match=r"did you mean \[o.size\]"):
        frame.jitagg.search({"aggs": {"s": agg("sum", "o.sise")}})


@pytest.mark.parametrize(
    ("aggs", "options"),
    [
        ({"a": agg("avg", "prise")}, {}),
        ({"a": agg("avg", "shop")}, {}),
        ({"a": agg("sum", script="1 / doc['count'].value")}, {}),
        ({"a": agg("terms", "user", size=400)}, {"max_buckets": 5}),
        ({"a": agg("terms", "user")}, {"memory_limit": 10}),
        (AVG, {"timeout": 0}),
    ],
)
def test_a_refusal_arrives_as_it_would_locally(aggs, options, anywhere):
    with pytest.raises(jitagg.JitaggError) as local:
        whole().jitagg.search({"aggs": aggs}, **options)
    with pytest.raises(jitagg.JitaggError) as remote:
        as_dask(parts()).jitagg.search({"aggs": aggs}, **options)
    assert type(remote.value) is type(local.value)
    assert options or str(remote.value) == str(local.value)


def test_agg_takes_dask_masks(anywhere):
    def ask(target, frame):
        cheap = jitagg.avg("price", where=frame.price < 20)
        return target.agg("shop", where=frame["count"] > 1, mean=jitagg.avg("price"), cheap=cheap)

    frame, local = as_dask(parts()), whole()
    pd.testing.assert_frame_equal(ask(frame.jitagg, frame), ask(local.jitagg, local))
    pd.testing.assert_frame_equal(ask(jitagg.dask.Index(frame), frame), ask(local.jitagg, local))
    with pytest.raises(jitagg.JitaggError, match="boolean Dask Series"):
        frame.jitagg.agg("shop", where=local.price > 1)


def test_agg_keeps_the_keys_of_every_partition():
    got = as_dask(parts()).jitagg.agg("kind")
    assert dict(zip(got.kind, got.doc_count, strict=True)) == whole().kind.value_counts().to_dict()


@pytest.mark.parametrize("in_index", [False, True])
@pytest.mark.parametrize("rows", [40, 0])
def test_unknown_categories_leave_no_trace(in_index, rows):
    def typed(frame):
        frame = frame.astype({"word": "category", "number": "category"})
        return frame.set_index("word") if in_index else frame

    local = pd.DataFrame({"word": list("abbccccd") * 5, "number": np.arange(40) % 3})
    frame = dd.from_pandas(local, 2).astype("category")
    frame = frame.map_partitions(lambda part: part.set_index("word")) if in_index else frame
    assert "UNKNOWN" in repr(frame._meta.reset_index().word.dtype)
    partitions = [dask.delayed(frame._meta), *(frame.to_delayed() if rows else [])]  # as a shuffle leaves an empty one
    frame, local = dd.from_delayed(partitions, meta=frame._meta), typed(local[:rows])
    for bucket in [
        jitagg.terms("word", min_doc_count=0),
        jitagg.terms("word", size=1, other=True),
        jitagg.terms("number"),
        jitagg.histogram("number", 2),
        jitagg.composite(["word", "number"]),
    ]:
        want = local.jitagg.agg(bucket).to_numpy().tolist() if rows else []
        for target in frame.jitagg, jitagg.dask.Index(frame):
            got = target.agg(bucket)
            assert got.to_numpy().tolist() == want
            assert "UNKNOWN" not in repr(got.dtypes.tolist())


def test_an_index_reads_its_frame_once():
    reads = []
    frame = as_dask(parts())
    index = jitagg.dask.Index(frame.map_partitions(lambda part: reads.append(1) or part, meta=frame._meta))
    for name in "terms", "dates":
        assert index.search({"aggs": REQUESTS[name], "profile": True})["profile"]["shards"][6]["id"] == "6"
    assert len(reads) == len(parts())


def die_once(part, marker):
    if len(part) == 400 and not Path(marker).exists():
        Path(marker).touch()
        os._exit(1)
    return part


@pytest.mark.slow
def test_a_worker_that_dies_changes_no_answer(on_workers, tmp_path):
    frame, request = as_dask(parts()), {"aggs": REQUESTS["terms"]}
    want, index = whole().jitagg.search(request), jitagg.dask.Index(frame)
    assert_same(index.search(request), want)
    fatal = frame.map_partitions(die_once, str(tmp_path / "died"), meta=frame._meta)
    assert_same(fatal.jitagg.search(request), want)
    assert (tmp_path / "died").exists()
    assert_same(index.search(request), want)


PLUGIN = """
from distributed import Client
import dask.dataframe as dd, jitagg.dask
from jitagg.plugin import Metric, Slot, ValuesOptions, register, scatter

class Options(ValuesOptions):
    power: int = 1

    def __post_init__(self):
        super().__post_init__()
        self.power = abs(self.power)

@scatter
def add(bucket, value, total):
    total[bucket] += value

@register("powers", Options)
class Powers(Metric):
    state = {"total": Slot(np.float64)}

    def collect(self, state, ords, values):
        add(ords, values**self.options.power, state.total)

    def result(self, state, type):
        return {"value": state.total}

with Client(%r):
    frame = dd.from_pandas(pd.DataFrame({"v": [3, 7, 1, 9]}), 3)
    print(frame.jitagg.search({"aggs": {"p": {"powers": {"field": "v", "power": -2}}}}).to_frame().p.tolist())
"""


@pytest.mark.slow
def test_a_plugin_that_only_the_client_registered_runs_on_the_workers(client):
    assert result_of(start(PLUGIN % client.scheduler.address)) == [140]
