"""One call that checks an aggregation, for the authors of plugins."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from jitagg.common.validation import Json
from jitagg.index import Index
from jitagg.partials import Partial, merge, reduce

__all__ = ["check_aggregation", "sample_data"]

_GROUP, _GROUPS = "checked_group", "checked_groups"
_OPTIONS: dict[str, Any] = {"now": "2025-01-01", "max_buckets": None}


def sample_data(rows: int = 240, seed: int = 0) -> pd.DataFrame:
    """Columns `number`, `integer`, `keyword`, `date` and the multi-valued `numbers`, each with gaps."""
    rng = np.random.default_rng(seed)
    columns = {
        "number": rng.normal(10, 25, rows),
        "integer": pd.array(rng.integers(-20, 80, rows), "Int64"),
        "keyword": rng.choice(list("abcdefg"), rows),
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 90 * 86_400, rows), "s"),
        "numbers": [rng.integers(0, 30, length).tolist() for length in rng.integers(0, 4, rows)],
    }
    return pd.DataFrame({name: pd.Series(column).where(rng.random(rows) > 0.1) for name, column in columns.items()})


def check_aggregation(
    aggregation: Json,
    data: pd.DataFrame | list[Json] | None = None,
    *,
    mappings: Json = None,
    nested: bool = True,
    rounds: int = 3,
    seed: int = 0,
    tolerance: float = 1e-9,
) -> Json:
    """Raise `AssertionError` unless an aggregation, such as `{"avg": {"field": "number"}}`, always answers the same.

    Its answer on one shard and one thread, which is returned, must survive any segments and shards, reduces that are
    shuffled and batched, and the wire. Unless `nested` is false, so must its answer in each bucket of a parent, which
    must also be its answer at the top on that bucket's documents. `data` defaults to `sample_data()`.
    """
    rng = np.random.default_rng(seed)
    rows = _with_groups(sample_data() if data is None else data, rng)
    whole = Index(rows, mappings=mappings)
    alone = {"checked": aggregation}
    requests = {"at the top": alone} | (_parents(alone) if nested else {})
    answers = {place: _search(whole, aggs) for place, aggs in requests.items()}

    def compare(got: Json, want: Json, where: str) -> None:
        if difference := _difference(got, want, tolerance, "result"):
            raise AssertionError(f"{where} (seed {seed}), {difference}")

    for place in list(requests)[1:]:
        field = requests[place]["parent"]["terms"]["field"]
        for bucket in answers[place]["parent"]["buckets"]:
            want = _search(whole, alone, {"term": {field: bucket["key"]}})["checked"]
            compare(bucket["checked"], want, f"{place}, a bucket differs from its documents alone")
    for _, (place, aggs) in itertools.product(range(rounds), requests.items()):
        shards, segment_size, threads = (int(rng.integers(1, most)) for most in (6, max(len(rows) // 4, 2), 4))
        split = Index(rows, mappings=mappings, shards=shards, segment_size=segment_size)
        layout = f"shards={shards}, segment_size={segment_size}, threads={threads}"
        compare(_search(split, aggs, threads=threads), answers[place], f"{place}, with {layout}")
        request = {"aggs": aggs}
        partials = [
            Index(part, mappings=mappings).partial(request, allow_unmapped=True, **_OPTIONS) for part in _cut(rows, rng)
        ]
        compare(_reduced(request, partials), answers[place], f"{place}, reducing uneven partials in order")
        shuffled = [partials[at] for at in rng.permutation(len(partials))]
        batched = [merge(shuffled[:3], batched_reduce_size=2), *shuffled[3:]]
        compare(_reduced(request, batched), answers[place], f"{place}, reducing shuffled partials in batches")
        travelled = [Partial.from_bytes(partial.to_bytes()) for partial in batched]
        compare(_reduced(request, travelled), answers[place], f"{place}, after a round trip on the wire")
    return answers["at the top"]["checked"]


def _with_groups(data: pd.DataFrame | list[Json], rng: np.random.Generator) -> pd.DataFrame:
    """With two more columns. Some rows are in no group, some in several, and one group has a single row."""
    one = rng.choice(["a", "b", "c", ""], len(data), p=[0.5, 0.25, 0.1, 0.15]).tolist()
    one[:1] = ["single"] * len(one[:1])
    several = [np.flatnonzero(member).tolist() for member in rng.random((len(data), 3)) < 0.4]
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, dtype=object)
    return frame.assign(**{_GROUP: [name or None for name in one], _GROUPS: several})


def _parents(aggs: Json) -> dict[str, Json]:
    parents = {
        "under terms": {"field": _GROUP, "collect_mode": "depth_first"},
        "under hashed, multi-valued terms": {"field": _GROUPS, "script": "_value", "collect_mode": "depth_first"},
        "under breadth-first terms": {"field": _GROUP, "size": 2, "collect_mode": "breadth_first"},
    }
    return {place: {"parent": {"terms": terms, "aggs": aggs}} for place, terms in parents.items()}


def _search(index: Index, aggs: Json, query: Json = None, threads: int = 1) -> Json:
    return index.search({"query": query, "aggs": aggs}, threads=threads, **_OPTIONS)["aggregations"]


def _reduced(request: Json, partials: list[Partial]) -> Json:
    return reduce(request, partials, batched_reduce_size=3, **_OPTIONS)["aggregations"]


def _cut(rows: pd.DataFrame, rng: np.random.Generator) -> list[pd.DataFrame]:
    """Five parts of random lengths, of which one is empty."""
    cuts = rng.integers(0, len(rows) + 1, 3).tolist()
    return [rows.iloc[start:stop] for start, stop in itertools.pairwise(sorted([0, *cuts, cuts[0], len(rows)]))]


def _difference(got: Json, want: Json, tolerance: float, path: str) -> str | None:
    """The first place where two results differ by more than rounding."""
    if isinstance(got, list) and isinstance(want, list):
        got, want = dict(enumerate(got)), dict(enumerate(want))
    if isinstance(got, dict) and isinstance(want, dict):
        if got.keys() != want.keys():
            return f"{path} has the members {list(got)}, not {list(want)}"
        return next(filter(None, (_difference(got[key], want[key], tolerance, f"{path}.{key}") for key in want)), None)
    rounded = {type(got), type(want)} in ({float}, {float, int})
    same = math.isclose(got, want, rel_tol=tolerance, abs_tol=tolerance) if rounded else got == want
    return None if same else f"{path} is {got!r}, not {want!r}"
