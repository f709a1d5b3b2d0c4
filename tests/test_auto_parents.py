"""`reverse_nested` inside `auto_date_histogram`, whose buckets merge."""

import bisect

import numpy as np
import pytest

import jitagg as ja
from tests.helpers import agg

HOUR = 3_600_000
MAPPINGS = {"properties": {"visits": {"type": "nested", "properties": {"at": {"type": "date"}}}}}
OVER_TIME = agg("auto_date_histogram", field="visits.at", buckets=6) | {"aggs": {"people": agg("reverse_nested")}}
BY_ROOM = agg("terms", field="visits.room") | {"aggs": {"time": OVER_TIME}}
REQUEST = {"aggs": {"visits": agg("nested", path="visits") | {"aggs": {"room": BY_ROOM}}}}


def make_people():
    rng = np.random.default_rng(0)

    def visit(room):
        return {"room": room, "at": (rng.integers(0, 30 ** (room + 1), rng.integers(3)) * HOUR).tolist()}

    return [{"visits": [visit(room) for room in rng.integers(0, 3, 8).tolist()]} for _ in range(200)]


@pytest.mark.parametrize("shards", [1, 3])
def test_a_parent_counts_once_in_a_merged_bucket(shards):
    people = make_people()
    response = ja.Index(people, mappings=MAPPINGS, shards=shards, segment_size=23).search(REQUEST, threads=2)
    rooms = response["aggregations"]["visits"]["room"]["buckets"]
    assert len(rooms) == 3
    for room in rooms:
        starts = [bucket["key"] for bucket in room["time"]["buckets"]]
        met = [
            {
                bisect.bisect(starts, at) - 1
                for visit in person["visits"]
                if visit["room"] == room["key"]
                for at in visit["at"]
            }
            for person in people
        ]
        expected = [sum(place in places for places in met) for place in range(len(starts))]
        assert [bucket["people"]["doc_count"] for bucket in room["time"]["buckets"]] == expected


def test_a_partial_is_refused():
    with pytest.raises(ja.UnsupportedError, match="second pass"):
        ja.Index(make_people(), mappings=MAPPINGS).partial(REQUEST)
