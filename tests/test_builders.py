"""Builders, and the DSL that they stand for."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest

import jitagg as ja
from jitagg.builders import builder_names
from jitagg.builders.stubs import STUB, stub_text
from jitagg.tree.aggregation import AGGREGATIONS, register
from jitagg.tree.metric.avg import Avg
from jitagg.tree.values_options import ValuesOptions

FRAME = pd.DataFrame({"k": list("aab"), "x": [1, 2, 6]})


def test_the_stub_is_current():
    assert STUB.read_text() == stub_text(), "run python -m jitagg.builders.stubs"


@pytest.mark.parametrize("name", builder_names())
def test_every_option_is_a_parameter(name):
    builder, options = getattr(ja, name), AGGREGATIONS.classes[name.rstrip("_")].options_type
    assert name in dir(ja)
    assert builder.__doc__
    parameters = {parameter.rstrip("_") for parameter in inspect.signature(builder).parameters}
    assert {option.rstrip("_") for option in options.__struct_fields__} <= parameters


def test_a_plugin_gets_a_builder():
    class Options(ValuesOptions):
        lambda_: int = 0

    try:
        register("own_mean", Options)(type("OwnMean", (Avg,), {"__doc__": "A plugin's mean."}))
        assert ja.own_mean.__doc__.startswith("A plugin's mean.")
        assert FRAME.jitagg.agg(m=ja.own_mean("x", lambda_=1, where=FRAME.k == "a")).m.tolist() == [1.5]
    finally:
        del AGGREGATIONS.classes["own_mean"]


@pytest.mark.parametrize(
    ("spec", "body"),
    [
        (ja.terms("x", size=np.int64(3), order="-doc_count"), {"size": 3, "order": {"_count": "desc"}}),
        (ja.terms("x"), {"size": 2**31 - 1}),
        (ja.date_histogram("x", "month"), {"calendar_interval": "month"}),
        (ja.date_histogram("x", "6h"), {"fixed_interval": "6h"}),
        (ja.date_histogram("x", pd.Timedelta("2s")), {"fixed_interval": "2000ms"}),
        (ja.date_histogram("x", "15min"), {"fixed_interval": "15m"}),
        (ja.histogram("x", 10), {"interval": 10}),
        (ja.range("x", [-np.inf, 0, 10, None]), {"ranges": [{"to": 0}, {"from": 0, "to": 10}, {"from": 10}]}),
        (ja.range("x", [(0, 5), (2, None)]), {"ranges": [{"from": 0, "to": 5}, {"from": 2}]}),
        (ja.range("x", [{"key": "low", "to": 5}]), {"ranges": [{"key": "low", "to": 5}]}),
        (ja.percentiles("x", np.array([50, 99]), name="x"), {"percents": [50, 99]}),
    ],
    ids=repr,
)
def test_shorthands(spec, body):
    with warnings.catch_warnings(action="error"):
        assert ja.request(spec) == {"size": 0, "aggs": {"x": {spec.kind: {"field": "x", **body}}}}


def test_scripts_and_sorts_read_columns_by_name():
    got = FRAME.jitagg.agg(
        "k",
        ja.bucket_sort("-mean", size=1),
        total=ja.sum("x"),
        mean=ja.bucket_script("params.total / params.n", n="doc_count"),
        twice=ja.bucket_script({"source": "params['mean'] * params.by", "params": {"by": 2}}),
    )
    assert got.to_numpy().tolist() == [["b", 1, 6, 6, 12]]


def test_the_request_gives_the_same_frame_anywhere():
    buckets = ja.terms("k", order="-big"), "x"
    metrics = {"big": ja.sum("x", where={"range": {"x": {"gt": 1}}}), "n": ja.value_count("x")}
    request, want = ja.request(*buckets, **metrics), FRAME.jitagg.agg(*buckets, **metrics)
    response = FRAME.jitagg.search(request)
    pd.testing.assert_frame_equal(response.to_frame(), want)
    pd.testing.assert_frame_equal(ja.to_frame(response.to_dict(), request), want)


@pytest.mark.parametrize(
    ("buckets", "metrics", "name"),
    [
        ([ja.date_part("t", "hour")], {}, "date_part"),
        (["k"], {"s": ja.share("_count")}, "share"),
        ([], {"c": ja.cardinality("k", exact=True)}, "exact"),
        ([ja.terms("k", order="r")], {"r": ja.bucket_script("params._count")}, "order_by_pipeline"),
    ],
)
def test_request_says_what_a_cluster_would_refuse(buckets, metrics, name):
    with pytest.warns(UserWarning, match=rf"a cluster would refuse \[{name}\]"):
        ja.request(*buckets, **metrics)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ja.terms("k", sizes=3), r"did you mean \[size\]"),
        (lambda: ja.terms("k", 3), "by position"),
        (lambda: ja.terms("k", field="x"), "only once"),
        (lambda: ja.request(where=FRAME.x > 1), "cannot hold a mask"),
        (lambda: ja.request(ja.date_histogram("t", "mnth")), r"did you mean \[month\]"),
        (lambda: ja.request(ja.range("x", 5)), "ranges"),
        (lambda: ja.request(m=ja.max_bucket("n")), "needs buckets"),
        (lambda: FRAME.jitagg.agg(FRAME.k), "name of a column"),
        (lambda: FRAME.jitagg.agg("k", m=("x", "mean")), "builder"),
        (lambda: FRAME.jitagg.agg("k", m=ja.avg), "builder"),
        (lambda: FRAME.jitagg.agg("k", k=ja.sum("x")), "two columns"),
        (lambda: FRAME.jitagg.agg("k", ja.sum("x"), sum_x=ja.sum("x")), "two columns"),
        (lambda: FRAME.jitagg.agg("kk"), r"did you mean \[k\]"),
        (lambda: FRAME.jitagg.agg(ja.terms("k", order="-totl"), total=ja.sum("x")), r"did you mean \[total\]"),
        (lambda: FRAME.jitagg.agg("k", a=ja.bucket_script("params.a")), "cycle"),
        (lambda: FRAME.jitagg.agg("k", options=3), "options"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ja.JitaggError, match=cause):
        call()


def test_an_unknown_builder_is_no_attribute():
    with pytest.raises(AttributeError, match=r"did you mean \[terms\]"):
        ja.term  # noqa: B018
