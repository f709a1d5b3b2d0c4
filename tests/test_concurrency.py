"""Threads, processes, interruption and the kernel cache."""

import gc
import multiprocessing
import pickle
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jitagg
from tests.helpers import agg
from tests.processes import TERMS_AVG, result_of, start

ROWS = 300_000
REQUEST = {
    "query": {"range": {"ts": {"gte": "2024-01-02"}}},
    "aggs": {"k": agg("terms", "k", {"u": agg("terms", "user", size=2), "m": agg("sum", "v")}, size=3)},
}
# Many seconds of work, in blocks of the usual size.
ENDLESS = {"aggs": {f"a{n}": agg("terms", "k", {"p": agg("extended_stats", "v")}, size=500) for n in range(5000)}}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "k": rng.integers(0, 50, ROWS).astype(str),
            "user": rng.integers(0, 2**50, 9000)[rng.integers(0, 9000, ROWS)],
            "v": rng.integers(0, 100, ROWS),
            "ts": pd.date_range("2024-01-01", periods=ROWS, freq="s"),
        }
    )


def ask(index):
    return index.search(REQUEST, threads=2)["aggregations"]


@pytest.fixture(scope="module")
def expected(frame):
    answer, rows = ask(frame.jitagg), frame[frame.ts >= "2024-01-02"]
    first = answer["k"]["buckets"][0]
    assert (first["doc_count"], first["m"]["value"]) == (
        rows.k.value_counts().max(),
        rows.v[rows.k == first["key"]].sum(),
    )
    return answer


def test_sixteen_threads_search_one_fresh_index(frame, expected):
    index, together = jitagg.Index(frame, shards=2), threading.Barrier(16)
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda _: (together.wait(), ask(index))[1], range(16)))
    assert answers == [expected] * 16


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_child_processes_search_an_index_that_has_run_threads(frame, expected, method):
    index = jitagg.Index(frame)
    ask(index)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(ask, [index, index]).get(120) == [expected] * 2


@pytest.mark.parametrize("searched", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"shards": 3}, {"star_tree": {"dimensions": ["k"], "metrics": ["v"]}}], ids=str
)
def test_an_index_and_its_response_pickle(frame, expected, options, searched):
    index = jitagg.Index(frame, **options)
    if searched:
        assert pickle.loads(pickle.dumps(index.search(REQUEST)))["aggregations"] == expected
    assert ask(pickle.loads(pickle.dumps(index))) == expected


def searching_threads():
    return [thread for thread in threading.enumerate() if thread.name == "jitagg"]


def test_a_timeout_stops_every_thread_and_spoils_nothing(frame, expected):
    index = jitagg.Index(frame, segment_size=ROWS // 2)
    for timeout in (0, 0.01, 0.5):
        with pytest.raises(jitagg.SearchTimeoutError):
            index.search(ENDLESS, timeout=timeout, threads=2, max_buckets=None)
        assert not searching_threads()
    assert ask(index) == expected


@pytest.mark.skipif(sys.platform == "win32", reason="it needs an interval timer")
@pytest.mark.parametrize("delay", [0.001, 0.2, 0.8])
def test_ctrl_c_stops_every_thread_and_spoils_nothing(frame, expected, delay):
    index, before = (
        jitagg.Index(frame, segment_size=ROWS // 2),
        signal.signal(signal.SIGALRM, signal.default_int_handler),
    )
    gc.collect()  # Python drops an interrupt that lands in the finalizer of an earlier test's thread
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            signal.setitimer(signal.ITIMER_REAL, delay)
            index.search(ENDLESS, threads=2, max_buckets=None)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert not searching_threads()
    assert ask(index) == expected


@pytest.mark.slow
def test_eight_processes_start_together_on_an_empty_kernel_cache(tmp_path):
    dtypes = ["int16", "int32", "int64", "float64"]  # one kernel, several signatures: Numba's own cache mixes them up
    for count in (8, 4):  # the second wave reads what the first wrote
        processes = [start(TERMS_AVG % dtypes[n % 4], NUMBA_CACHE_DIR=str(tmp_path)) for n in range(count)]
        assert [result_of(process) for process in processes] == [[3, 2]] * count
    assert list(tmp_path.rglob("*.nbc"))


@pytest.mark.slow
def test_an_install_with_nowhere_to_write_works(tmp_path):
    package = tmp_path / "jitagg"
    shutil.copytree(Path(jitagg.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    blocked = package / "kernels" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even a user whom permissions do not
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked / "below"))
    assert result_of(start(TERMS_AVG % "float64", cwd=tmp_path, **places)) == [3, 2]
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.slow
def test_a_new_request_on_used_kernels_compiles_nothing():
    code = """
        from numba.core import event
        def ask(seed, size):
            rng = np.random.default_rng(seed)
            frame = pd.DataFrame({"k": rng.choice(list("abc"), size), "v": rng.random(size)})[seed:]
            aggs = {"k": {"terms": {"field": "k", "size": 2 + seed}, "aggs": {"m": {"avg": {"field": "v"}}}}}
            frame.jitagg.search({"query": {"range": {"v": {"gt": seed / 9 + 0.1}}}, "aggs": aggs})
        ask(0, 5000)
        with event.install_recorder("numba:compile") as recorder:
            ask(1, 7000)
        print(len(recorder.buffer))
    """
    assert result_of(start(code)) == 0


@pytest.mark.slow
def test_after_warm_up_a_usual_request_compiles_nothing():
    code = """
        from numba.core import event
        jitagg.warm_up(progress=False)
        rng = np.random.default_rng(1)
        frame = pd.DataFrame({"k": rng.choice(list("abc"), 9000), "n": rng.integers(0, 99, 9000), "v": 1.5})
        frame["at"] = pd.to_datetime(rng.integers(0, 10**8, 9000), unit="s")
        with event.install_recorder("numba:compile") as recorder:
            for target in (frame.jitagg, jitagg.Index(frame)):
                metrics = {"m": jitagg.avg("v"), "top": jitagg.max("n"), "p": jitagg.percentiles("v")}
                target.agg("k", jitagg.date_histogram("at", "month"), where={"range": {"n": {"gt": 5}}}, **metrics)
        print(len(recorder.buffer))
    """
    assert result_of(start(code)) == 0
