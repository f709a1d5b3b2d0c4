"""Every recorded answer of a real OpenSearch, at two layouts."""

import functools
import json

import pytest

import jitagg
from tests.conformance.corpus import areas, differences, read_cases, read_dataset

CASES = [case for area in areas() for case in read_cases(area)]
AS_A_CLUSTER = {"exact_terms": False, "allow_unmapped": True}


@functools.cache
def index_of(name, segment_size=None):
    dataset = read_dataset(name)
    layout = {"segment_size": segment_size} if segment_size else {}
    return jitagg.Index.from_shards(dataset["shards"], mappings=dataset["mappings"], **layout)


def check_case(case, search):
    """`search(request, **options)` must give the recorded answer, or refuse as the server did."""
    options = AS_A_CLUSTER | case.get("options", {})
    if "error" not in case:
        response = json.loads(json.dumps(search(case["request"], **options).to_dict(), allow_nan=False))
        assert differences(case, response) == []
        return
    with pytest.raises(jitagg.JitaggError) as refusal:
        search(case["request"], **options).to_dict()
    assert not isinstance(refusal.value, jitagg.UnsupportedError)
    if case["error"]["type"] == "too_many_buckets_exception":
        assert isinstance(refusal.value, jitagg.TooManyBucketsError)


@pytest.mark.parametrize(("segment_size", "threads"), [(None, 1), (97, 2)], ids=["whole", "sliced"])
@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_agrees_with_opensearch(case, segment_size, threads):
    check_case(case, functools.partial(index_of(case["dataset"], segment_size).search, threads=threads))
