"""Partials reduce to the answer of one index, and bytes that are not a partial of the request are refused."""

import functools
import json
import pickle
import random
import struct
import weakref
import zlib

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import jitagg
from jitagg import JitaggError, Partial
from tests import write_sample_partial as samples
from tests.conformance.corpus import read_dataset
from tests.helpers import agg, assert_close
from tests.processes import result_of, start
from tests.test_conformance import CASES, check_case

FRAME = pd.DataFrame({"k": list("abcab") * 8, "v": np.arange(40), "t": pd.date_range("2024-01-01", periods=40)})
METRICS = {"s": agg("stats", "v"), "c": agg("cardinality", "v", precision_threshold=1), "p": agg("percentiles", "v")}
REQUEST = {"aggs": {"k": agg("terms", "k", METRICS), "c": agg("cardinality", "k")}}
PREFIX = 16


def wired(partial):
    return Partial.from_bytes(partial.to_bytes())


def partial_of(data=FRAME, request=REQUEST, **options):
    return jitagg.Index(data).partial(request, **options)


def assert_one_index(frames, request):
    got = jitagg.reduce(request, [wired(partial_of(frame, request)) for frame in frames])
    assert_close(got["aggregations"], jitagg.Index(pd.concat(frames)).search(request)["aggregations"])


@functools.cache
def shards_of(name):
    dataset = read_dataset(name)
    return [jitagg.Index(shard, mappings=dataset["mappings"]) for shard in dataset["shards"]]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_corpus_over_the_wire(case):
    def search(request, **options):
        partials = [wired(index.partial(request, **options)) for index in shards_of(case["dataset"])]
        return jitagg.reduce(request, [wired(jitagg.merge(partials[:2])), *partials[2:]], **options)

    check_case(case, search)


@pytest.mark.parametrize("dtype", ["int8", "uint64", "Int32", "float32", "float64", "int64[pyarrow]"])
def test_numeric_dtypes_may_differ(dtype):
    request = {"aggs": {"v": agg("terms", "v", size=50), "h": agg("histogram", "v", METRICS, interval=7)}}
    assert_one_index([FRAME, FRAME[5:30].astype({"v": dtype})], request)


def test_dictionaries_and_units_may_differ():
    other = FRAME.assign(k=pd.Categorical(list("zbya") * 10, list("zyxba")), t=FRAME.t.dt.as_unit("s"))
    dates = {"t": agg("terms", "t"), "d": agg("date_histogram", "t", {"m": agg("max", "t")}, calendar_interval="week")}
    assert_one_index([FRAME, other, FRAME[:0]], {"aggs": REQUEST["aggs"] | dates})


@pytest.mark.slow
def test_a_partial_from_another_process():
    code = f"""
        frame = pd.DataFrame({{"k": ["c", "d"], "v": [1.0, 2.5]}})
        print(json.dumps(jitagg.Index(frame).partial({REQUEST}).to_bytes().hex()))
    """
    got = jitagg.reduce(REQUEST, [Partial.from_bytes(bytes.fromhex(result_of(start(code)))), partial_of()])
    both = pd.concat([pd.DataFrame({"k": ["c", "d"], "v": [1.0, 2.5]}), FRAME])
    assert_close(got["aggregations"], both.jitagg.search(REQUEST)["aggregations"])


def test_the_stored_partial_of_version_1_opens_and_merges_with_a_new_one():
    request = json.loads((samples.FOLDER / "partial_v1.json").read_text())
    stored = Partial.from_bytes((samples.FOLDER / "partial_v1.bin").read_bytes())
    fresh, documents = samples.index().partial(request, now=0), samples.documents()
    assert_close(jitagg.reduce(request, [stored])["aggregations"], samples.index().search(request)["aggregations"])
    merged = jitagg.reduce(request, [stored, fresh])
    assert_close(merged["aggregations"], jitagg.reduce(request, [fresh, fresh])["aggregations"])
    assert merged["hits"]["total"]["value"] == 2 * sum(document["count"] > 0 for document in documents)


def test_only_the_terms_in_use_are_sent():
    frame = pd.DataFrame({"k": [f"term {n}" for n in range(5000)], "v": range(5000)})
    request = {"query": {"term": {"v": 17}}, "aggs": {"k": agg("terms", "k", execution_hint="global_ordinals")}}
    data = partial_of(frame, request).to_bytes()
    assert data.count(b"term ") == 1
    assert len(data) < 3000


def test_a_partial_can_be_used_again_and_pickled():
    partial = partial_of(request=REQUEST | {"profile": True})
    before = partial.to_bytes()
    response = jitagg.reduce(REQUEST | {"profile": True}, [partial, partial, pickle.loads(pickle.dumps(partial))])
    assert response["hits"]["total"]["value"] == 120
    assert response["_shards"]["total"] == len(response["profile"]["shards"]) == 3
    assert partial.to_bytes() == before


@pytest.mark.parametrize("consume", [jitagg.merge, functools.partial(jitagg.reduce, REQUEST)])
def test_an_iterator_is_consumed_in_batches(consume):
    data, seen, most = partial_of().to_bytes(), [], []

    def partials():
        for _ in range(40):
            partial = Partial.from_bytes(data)
            seen.append(weakref.ref(partial.state.slots["doc_count"]))
            most.append(sum(counts() is not None for counts in seen))
            yield partial

    consume(partials(), batched_reduce_size=4)
    assert len(most) == 40
    assert max(most) <= 6


def test_no_partials_are_refused():
    with pytest.raises(JitaggError, match="no partials"):
        jitagg.reduce(REQUEST, [])


def test_now_is_that_of_the_partials():
    request = {"aggs": {"r": agg("date_range", "t", ranges=[{"from": "now-3d"}])}}
    partials = [wired(partial_of(request=request, now="2024-02-09")) for _ in range(2)]
    [bucket] = jitagg.reduce(request, partials)["aggregations"]["r"]["buckets"]
    assert (bucket["from_as_string"], bucket["doc_count"]) == ("2024-02-06T00:00:00.000Z", 8)
    with pytest.raises(JitaggError, match="same now="):
        jitagg.merge([*partials, partial_of(request=request)])
    with pytest.raises(JitaggError, match="same now="):
        jitagg.reduce(request, partials, now="2025-01-01")


def test_partials_of_another_search_are_refused():
    other = {"aggs": {"k": agg("terms", "v", METRICS), "c": agg("cardinality", "k")}}
    with pytest.raises(JitaggError, match="another request"):
        jitagg.reduce(other, [partial_of()])
    with pytest.raises(JitaggError, match="another request"):
        jitagg.merge([partial_of(), wired(partial_of(request=other))])
    with pytest.raises(JitaggError, match="exact_terms"):
        jitagg.merge([partial_of(), partial_of(exact_terms=False)])
    with pytest.raises(JitaggError, match="from_bytes"):
        jitagg.merge([partial_of().to_bytes()])
    assert jitagg.reduce(json.dumps(REQUEST, sort_keys=True), [partial_of()])["hits"]["total"]["value"] == 40


def test_an_error_in_the_callers_iterator_stays_its_own():
    with pytest.raises(KeyError):
        jitagg.merge({0: wired(partial_of())}[n] for n in range(2))


def test_cut_altered_and_foreign_bytes_are_refused():
    data = partial_of().to_bytes()
    for at in [*range(1, 40), *range(40, len(data), 97)]:
        with pytest.raises(JitaggError, match="cut short"):
            Partial.from_bytes(data[:at])
        with pytest.raises(JitaggError, match=r"altered|version|not a jitagg partial"):
            Partial.from_bytes(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :])
    for foreign in b"", b"{}", pickle.dumps(FRAME), data[PREFIX:]:
        with pytest.raises(JitaggError, match="not a jitagg partial"):
            Partial.from_bytes(foreign)
    with pytest.raises(JitaggError, match="version 2"):
        Partial.from_bytes(data[:8] + struct.pack("<I", 2) + data[12:])
    with pytest.raises(JitaggError, match="not from str"):
        Partial.from_bytes("text")


def signed(data, stream):
    return data[: PREFIX - 4] + struct.pack("<I", zlib.crc32(stream)) + bytes(stream)


def edited(data, edit):
    """The partial with a valid checksum, after `edit(layout, columns)`. It reads the format with Arrow alone."""
    table = pa.ipc.open_stream(data[PREFIX:]).read_all()
    header, columns = json.loads(table.schema.metadata[b"jitagg"]), [column[0].values for column in table.columns]
    edit(header["state"], columns)
    lists = {
        str(number): pa.LargeListArray.from_arrays([0, len(c)], c) for number, c in enumerate(map(pa.array, columns))
    }
    table, sink = pa.table(lists, metadata={"jitagg": json.dumps(header)}), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return signed(data, sink.getvalue())


def buckets(layout):
    return layout["children"]["k"]["tables"]["buckets"]


def narrow_registers(layout, columns):
    slot = buckets(layout)["state"]["children"]["c"]["tables"]["registers"]["state"]["slots"]["registers"]
    slot["shape"], columns[slot["column"]] = [1], [1, 1, 1]


def replacing(find, values):
    return lambda layout, columns: columns.__setitem__(find(buckets(layout)), values)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (replacing(lambda rows: rows["owners"]["column"], [0, 0, 1]), "owner is out of range"),
        (replacing(lambda rows: rows["owners"]["column"], [0, -1, 0]), "owner is out of range"),
        (replacing(lambda rows: rows["owners"]["column"], [0, None, 0]), "has nulls"),
        (replacing(lambda rows: rows["keys"][0]["data"]["column"], [1, 2, 4]), "code is out of range"),
        (replacing(lambda rows: rows["keys"][0]["terms"], pa.array(list("bac"), pa.large_string())), "not in order"),
        (replacing(lambda rows: rows["state"]["slots"]["doc_count"]["column"], [1, 2]), "malformed"),
        (lambda layout, _: buckets(layout)["keys"][0]["data"].update(dtype="O"), "malformed"),
        (lambda layout, _: buckets(layout)["keys"].clear(), "does not fit"),
        (lambda layout, _: buckets(layout)["state"]["slots"].clear(), "does not fit"),
        (lambda layout, _: layout["children"].pop("c"), "other sub-aggregations"),
        (narrow_registers, "does not fit"),
        (lambda layout, _: buckets(layout)["state"]["slots"]["doc_count"].update(shape=[1]), "another width"),
    ],
)
def test_impossible_state_under_a_valid_checksum_is_refused(edit, message):
    data = edited(partial_of().to_bytes(), edit)
    with pytest.raises(JitaggError, match=message):
        jitagg.reduce(REQUEST, [Partial.from_bytes(data)] * 2)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_random_damage_under_a_valid_checksum_gives_an_answer_or_a_refusal():
    rng, sound = random.Random(0), partial_of()
    data, refused = sound.to_bytes(), 0
    for _ in range(1000):
        stream = bytearray(data[PREFIX:])
        stream[rng.randrange(len(stream))] = rng.choice([0, 1, 127, 255, ord(rng.choice("0123456789"))])
        try:
            jitagg.reduce(REQUEST, [sound, Partial.from_bytes(signed(data, stream))]).to_dict()
        except JitaggError:
            refused += 1
    assert 100 < refused < 1000
