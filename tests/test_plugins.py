"""Plugins, as their authors write them, and the faults that `jitagg.testing` finds in them."""

import ast
import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import jitagg
from jitagg import plugin
from jitagg.plugin import Metric, Slot, kernel, register, scatter
from jitagg.query import QUERIES
from jitagg.testing import check_aggregation, sample_data
from jitagg.tree.aggregation import AGGREGATIONS
from tests.helpers import agg, answer, search

ROOT = Path(__file__).parent.parent
EXAMPLE = (ROOT / "examples/stats_lite/jitagg_stats_lite.py").read_text("utf-8")
SIX = pd.DataFrame({"x": [3, 7, 1, 9, 4, 2, None], "g": list("aaaaaab")})
FIGURES, NO_FIGURES = {"count": 6, "sum": 26, "min": 1, "max": 9}, {"count": 0, "sum": 0, "min": None, "max": None}


@pytest.fixture(autouse=True)
def _own_registries(monkeypatch):
    jitagg.common.registry.load_plugins()  # they load only once, so into the lasting registries
    for registry in (AGGREGATIONS, QUERIES):
        monkeypatch.setattr(registry, "classes", {k: v for k, v in registry.classes.items() if k != "stats_lite"})


def run_cell(source):
    exec(compile(source, "<cell>", "exec"), {"__name__": "__main__"})


class Total(Metric):
    state = {"total": Slot()}

    def collect(self, state, ords, values):
        state.total += np.bincount(ords, values, len(state.total))

    def result(self, state, type):
        return {"value": state.total}


def test_the_example_is_short_and_right():
    assert len(EXAMPLE.splitlines()) < 60
    run_cell(EXAMPLE)
    for shards in (1, 3):
        assert answer(SIX, agg("stats_lite", "x"), (shards, 100, 1)) == FIGURES
        terms = agg("terms", "g", {"s": agg("stats_lite", "x")}, order={"s.count": "asc"})
        assert [bucket["s"] for bucket in answer(SIX, terms, (shards, 100, 1))["buckets"]] == [NO_FIGURES, FIGURES]
    assert search(SIX, {"s": agg("stats_lite", "x")}).to_frame()["s.sum"].tolist() == [26]
    check_aggregation(agg("stats_lite", "numbers"))


@pytest.mark.skipif(not importlib.util.find_spec("jitagg_stats_lite"), reason="examples/stats_lite is not installed")
def test_an_installed_plugin_is_found_by_its_entry_point():
    request = {"aggs": {"s": agg("stats_lite", "x")}}
    code = f"import jitagg; print(jitagg.Index([{{'x': [3, 7, 1, 9, 4, 2]}}]).search({request})['aggregations']['s'])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert ast.literal_eval(printed) == FIGURES


def test_a_cell_that_is_run_again_replaces_its_plugin():
    run_cell(EXAMPLE)
    assert answer(SIX, agg("stats_lite", "x"))["sum"] == 26
    run_cell(EXAMPLE.replace("+= value", "+= 2 * value"))
    assert answer(SIX, agg("stats_lite", "x"))["sum"] == 52


def test_a_name_clash_is_an_error():
    run_cell(EXAMPLE)
    for name, cls in [("stats_lite", Total), ("avg", Total), ("term", plugin.FieldQuery)]:
        with pytest.raises(jitagg.JitaggError, match="is taken by"):
            register(name)(cls)


def test_a_query_plugin():
    class IsOdd(plugin.ValueMatcher):
        def test(self, data):
            return data % 2 == 1

    @register("odd")
    class Odd(plugin.FieldQuery):
        def field_matcher(self, field, reader):
            return IsOdd(reader.column(field), reader)

    assert answer(SIX, agg("sum", "x"), query={"odd": {"x": {}}}) == {"value": 20}


def test_matrix_stats_uses_the_public_names_alone():
    source = ast.parse((ROOT / "jitagg/tree/metric/matrix_stats.py").read_text("utf-8"))
    ours = [node for node in ast.walk(source) if isinstance(node, ast.ImportFrom) and "jitagg" in node.module]
    assert [node.module for node in ours] == ["jitagg.tree.toolkit"]
    assert all(hasattr(plugin, alias.name) for alias in ours[0].names)


def test_a_wrong_index_raises():
    @scatter
    def one_too_far(bucket, value, total):
        total[bucket + 1] += value

    @kernel
    def past_the_end(total):
        total[len(total)] = 1

    ords, total = np.arange(9, dtype=np.uint32), np.zeros(9)
    for call in (
        lambda: one_too_far(ords, np.ones(9), total),
        lambda: one_too_far(ords[:3], np.ones(2), total),
        lambda: past_the_end(total),
    ):
        with pytest.raises(IndexError):
            call()


def test_kernels_that_differ_only_in_a_closure_stay_apart():
    def constant(number):
        return kernel(lambda: number)

    assert [constant(1)(), constant(2)()] == [1, 2]


def test_a_plugin_cannot_change_the_data():
    @register("scribbling")
    class Scribbling(Total):
        def collect(self, state, ords, values):
            values[:], ords[:] = -1, 0

    df = pd.DataFrame({"x": [1.0, 2.0], "g": ["a", "b"]})
    result = answer(df, agg("terms", "g", {"first": agg("scribbling", "x"), "then": agg("max", "x")}))
    assert [bucket["then"]["value"] for bucket in result["buckets"]] == df["x"].tolist() == [1, 2]


def test_replacing_a_slot_is_refused():
    @register("replacing")
    class Replacing(Total):
        def collect(self, state, ords, values):
            state.total = state.total + 1

    with pytest.raises(AttributeError, match="in place"):
        answer(SIX, agg("replacing", "x"))


def test_a_sound_plugin_passes_the_check_and_its_answer_is_returned():
    register("total")(Total)
    assert check_aggregation(agg("total", "number"))["value"] == pytest.approx(sample_data()["number"].sum())


class LastValue(Total):
    state = {"count": Slot(), "total": Slot()}

    def collect(self, state, ords, values):
        state.count[ords], state.total[ords] = 1, values

    def combine(self, a, b):
        return {"count": a.count + b.count, "total": np.where(b.count > 0, b.total, a.total)}


class FirstOwnerOnly(Total):
    def collect(self, state, ords, values):
        state.total[0] += values.sum()


class MeanOfMeans(Total):
    state = {"count": Slot(), "total": Slot()}

    def collect(self, state, ords, values):
        state.count += np.bincount(ords, minlength=len(state.count))
        super().collect(state, ords, values)

    def combine(self, a, b):
        held = np.sign(a.count) + np.sign(b.count)
        return {"count": np.sign(held), "total": sum(s.total / np.maximum(s.count, 1) for s in (a, b)) / held.clip(1)}

    def result(self, state, type):
        return {"value": state.total / state.count}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("faulty", "symptom"),
    [
        (LastValue, "threads=[23]|shuffled"),
        (FirstOwnerOnly, "a bucket differs from its documents alone"),
        (MeanOfMeans, "shards=|uneven"),
    ],
)
def test_the_check_finds_a_fault(faulty, symptom, seed):
    register("faulty")(faulty)
    with pytest.raises(AssertionError, match=symptom):
        check_aggregation(agg("faulty", "number"), seed=seed)
