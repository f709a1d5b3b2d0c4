"""`jitagg.to_frame` on a cluster's JSON, and the official clients' objects."""

import functools
import json
import re

import elasticsearch.dsl
import opensearchpy
import pandas as pd
import pytest
from opensearchpy.helpers.response import Response as OpenSearchResponse

import jitagg as ja
from tests.conformance.corpus import read_dataset
from tests.test_conformance import AS_A_CLUSTER, CASES, index_of

ANSWERED = [case for case in CASES if "expect" in case]
UNMARKED_DATES = {
    "composite/terms-due",
    "more-buckets/multi-terms-date",
    "metrics/stats-no-match",
    "metrics/extended-stats-no-match",
}
"""Only the mappings can tell that these keys and figures are dates."""


@functools.cache
def mappings_of(dataset):
    return read_dataset(dataset)["mappings"]


def paths_in(holder):
    """The path of every aggregation."""
    for name, definition in (holder.get("aggs") or holder.get("aggregations") or {}).items():
        yield name
        yield from (f"{name}>{path}" for path in paths_in(definition))


def frames_of(response, request):
    for path in (None, *paths_in(request)):
        try:
            yield path, response.to_frame(path)
        except ja.JitaggError as error:
            if not any(cause in str(error) for cause in ("sibling", "names no bucket", "two columns")):
                raise


def as_objects(frame):
    return frame.astype(object).where(frame.notna(), None)


@pytest.mark.parametrize("case", ANSWERED, ids=[case["id"] for case in ANSWERED])
def test_recorded_response_gives_our_frame(case):
    request, mappings = case["request"], mappings_of(case["dataset"])
    response = index_of(case["dataset"]).search(request, **AS_A_CLUSTER | case.get("options", {}))
    recorded = response.to_dict() if "tolerance" in case else case["expect"]  # estimates differ from the cluster's
    is_mapped = not re.search("unmapped|nope|ghost|without-nested", str(case))  # else there is no type to agree on
    rules = {"rtol": 1e-9, "atol": 1e-9, "check_like": "top_hits" in str(request)}  # a cluster shuffles a hit's members
    for path, ours in frames_of(response, request):
        theirs = ja.to_frame(recorded, request, path, mappings=mappings)
        if not is_mapped:
            theirs, ours = as_objects(theirs), as_objects(ours)
        pd.testing.assert_frame_equal(theirs, ours, **rules)
        if case["id"] not in UNMARKED_DATES:
            guessed = ja.to_frame(recorded, request, path)
            pd.testing.assert_frame_equal(as_objects(guessed), as_objects(ours), **rules)


SALES = pd.DataFrame(
    {"shop": list("aab"), "price": [1.0, 3.0, 8.0], "day": pd.to_datetime(["2024-01-05", "2024-02-01", "2024-02-09"])}
)


@pytest.mark.parametrize("typed_keys", [False, True])
@pytest.mark.parametrize(
    ("search", "wrapper"),
    [(opensearchpy.Search, OpenSearchResponse), (elasticsearch.dsl.Search, elasticsearch.dsl.response.Response)],
    ids=["opensearch", "elasticsearch"],
)
def test_the_clients_objects(search, wrapper, typed_keys):
    request = search().filter("range", price={"gt": 0}).extra(size=0)
    months = request.aggs.bucket("shops", "terms", field="shop").bucket(
        "months", "date_histogram", field="day", calendar_interval="month"
    )
    months.metric("mean", "avg", field="price").pipeline("change", "derivative", buckets_path="mean")
    response = SALES.jitagg.search(request)
    wrapped = wrapper(request, response.to_dict())
    assert wrapped.success()
    assert wrapped.hits.total.value == 3
    first = wrapped.aggregations.shops.buckets[0]
    assert (first.key, first.months.buckets[1].change.value) == ("a", 2)
    text = json.dumps(SALES.jitagg.search(request, typed_keys=typed_keys).to_dict())
    for given in (wrapped, text):
        pd.testing.assert_frame_equal(ja.to_frame(given, request), response.to_frame(), check_dtype=False)


@pytest.mark.parametrize("make", [opensearchpy.Q, elasticsearch.dsl.Q])
def test_the_clients_queries_as_where(make):
    assert SALES.jitagg.agg(total=ja.sum("price"), where=~make("term", shop="b")).total.tolist() == [4]


@pytest.mark.parametrize("response", [{}, {"aggregations": {"shop": {"value": 1}}}, {"aggregations": 3}, "[]"])
def test_a_response_to_another_request_is_refused(response):
    with pytest.raises(ja.JitaggError, match="the response"):
        ja.to_frame(response, ja.request("shop"))
