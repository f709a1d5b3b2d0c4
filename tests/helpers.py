"""Short ways to write requests, and the layouts that every answer must survive."""

import pytest

import jitagg

LAYOUTS = [(1, 100_000, 1), (1, 7, 3), (5, 20, 2)]
each_layout = pytest.mark.parametrize("layout", LAYOUTS, ids=["whole", "sliced", "sharded"])


def agg(kind, field=None, sub=None, **options):
    body = options if field is None else {"field": field, **options}
    return {kind: body, **({"aggs": sub} if sub else {})}


def search(data, aggs, layout=LAYOUTS[0], *, query=None, mappings=None, profile=False, **options):
    shards, segment_size, threads = layout
    index = jitagg.Index(data, mappings=mappings, shards=shards, segment_size=segment_size)
    request = {"aggs": aggs, "profile": profile, **({"query": query} if query else {})}
    return index.search(request, threads=threads, **options)


def answer(data, aggregation, layout=LAYOUTS[0], **options):
    """The JSON of one aggregation."""
    return search(data, {"out": aggregation}, layout, **options)["aggregations"]["out"]


def counts(result, key="key"):
    return [(bucket[key], bucket["doc_count"]) for bucket in result["buckets"]]


def debug(response, *positions):
    """What the profile says of the aggregator at a path of positions, in the first shard."""
    node = {"children": response["profile"]["shards"][0]["aggregations"]}
    for position in positions or [0]:
        node = node["children"][position]
    return node["debug"]


def assert_close(got, want, context=None):
    """Equal JSON, but for the rounding of doubles."""
    if isinstance(want, dict | list):
        assert type(got) is type(want), context
        assert (list(got) == list(want)) if isinstance(want, dict) else (len(got) == len(want)), context
        for key in want if isinstance(want, dict) else range(len(want)):
            assert_close(got[key], want[key], context)
    else:
        assert got == want or got == pytest.approx(want, rel=1e-9), context
