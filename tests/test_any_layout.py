"""Random trees on random data equal a plain Python reference, however the rows are split and merged."""

import math
import random
import statistics

import numpy as np
import pandas as pd
import pytest

import jitagg

DAY = 86_400_000
FIELDS = {
    "word": lambda rng: rng.choice(["a", "b", "é", "", "a long word of many bytes", "a long word of many bytez"]),
    "small": lambda rng: rng.randint(-3, 4),
    "sparse": lambda rng: rng.choice([-(2**60), 5, 2**53 + 1, 2**53, 10**12]),
    "real": lambda rng: rng.randint(-40, 40) / 4,
    "when": lambda rng: rng.randint(-5 * DAY, 5 * DAY),
}
MAPPINGS = {"properties": {name: {"type": "date"} for name in ("when", "whens")}}
METRICS = {
    "sum": sum,
    "value_count": len,
    "cardinality": lambda values: len(set(values)),
    "avg": lambda values: statistics.fmean(values) if values else None,
    "min": lambda values: min(values, default=None),
    "max": lambda values: max(values, default=None),
    "extended_stats": lambda values: statistics.pvariance(values) if values else None,
    "percentiles": lambda values: statistics.median(values) if values else None,
}
FIGURES = {"extended_stats": lambda result: result["variance"], "percentiles": lambda result: result["values"]["50.0"]}


def draw_documents(rng):
    def document():
        single = {name: draw(rng) if rng.random() < 0.85 else None for name, draw in FIELDS.items()}
        return single | {f"{name}s": [draw(rng) for _ in range(rng.randint(0, 3))] for name, draw in FIELDS.items()}

    return [document() for _ in range(rng.choice([1, 30, 200]))]


def draw_tree(rng, depth):
    def field(*names):
        return rng.choice(names) + rng.choice(["", "", "s"])

    if depth == 0 or rng.random() < 0.2:
        missing = {"missing": 2} if rng.random() < 0.2 else {}
        return {rng.choice(list(METRICS)): {"field": field("small", "real"), **missing}}
    terms = {
        "field": field("word", "word", "small", "sparse", "real"),
        "size": rng.choice([1, 3, 100]),
        "order": {rng.choice(["_count", "_key"]): rng.choice(["asc", "desc"])},
        "execution_hint": rng.choice(["map", "global_ordinals"]),
        "collect_mode": rng.choice(["depth_first", "breadth_first"]),
    }
    kind, body = rng.choice(
        [
            *[("terms", terms)] * 4,
            ("histogram", {"field": field("small", "real"), "interval": 2.5, "min_doc_count": rng.randint(0, 2)}),
            ("date_histogram", {"field": field("when"), "fixed_interval": "3d", "min_doc_count": rng.randint(0, 2)}),
            ("range", {"field": field("small", "real"), "ranges": [{"to": 1}, {"from": -1, "to": 2.5}, {"from": 3}]}),
            ("filter", {"range": {field("small"): {"gte": 0}}}),
            ("missing", {"field": field("word", "real")}),
        ]
    )
    return {kind: body, "aggs": {f"n{i}": draw_tree(rng, depth - 1) for i in range(rng.randint(1, 2))}}


def values_of(document, field):
    value = document[field]
    return value if isinstance(value, list) else [] if value is None else [value]


def grouped(documents, field, key_of):
    groups = {}
    for document in documents:
        for key in {key_of(value) for value in values_of(document, field)}:
            groups.setdefault(key, []).append(document)
    return dict(sorted(groups.items()))


def expected_buckets(kind, body, documents):
    if kind == "filter":
        return [(None, [d for d in documents if any(value >= 0 for value in values_of(d, *body["range"]))])]
    field = body["field"]
    if kind == "missing":
        return [(None, [d for d in documents if not values_of(d, field)])]
    if kind == "range":
        spans = [(span.get("from", -math.inf), span.get("to", math.inf)) for span in body["ranges"]]
        return [(None, [d for d in documents if any(a <= v < b for v in values_of(d, field))]) for a, b in spans]
    if kind == "terms":
        ((by, direction),) = body["order"].items()
        groups = grouped(documents, field, lambda value: value).items()
        return sorted(groups, key=lambda g: g[0] if by == "_key" else len(g[1]), reverse=direction == "desc")[
            : body["size"]
        ]
    step = body.get("interval", 3 * DAY)
    groups = grouped(documents, field, lambda value: math.floor(value / step))
    span = range(min(groups), max(groups) + 1) if groups else []
    return [(n * step, groups.get(n, [])) for n in span if len(groups.get(n, [])) >= body["min_doc_count"]]


def check(tree, result, documents):
    kind, body = next(iter(tree.items()))
    if kind in METRICS:
        filler = [body["missing"]] if "missing" in body else []
        want = METRICS[kind](
            [value for document in documents for value in values_of(document, body["field"]) or filler]
        )
        got = FIGURES.get(kind, lambda result: result["value"])(result)
        assert got is None if want is None else got == pytest.approx(want, rel=1e-12, abs=1e-12)
        return
    for bucket, (key, members) in zip(
        result.get("buckets", [result]), expected_buckets(kind, body, documents), strict=True
    ):
        assert bucket["doc_count"] == len(members)
        assert key is None or bucket["key"] == key
        for name, child in tree["aggs"].items():
            check(child, bucket[name], members)


def as_frame(documents):
    frame = pd.DataFrame(documents, dtype=object)
    return frame.astype({"small": "Int64", "sparse": "Int64", "when": "Int64", "real": np.float64})


@pytest.mark.parametrize("seed", range(150))
def test_any_split_and_any_reduce_equal_the_reference(seed):
    rng = random.Random(seed)
    documents, tree = draw_documents(rng), draw_tree(rng, 3)
    request, matches = {"aggs": {"out": tree}}, documents
    if rng.random() < 0.5:
        request["query"], matches = {"exists": {"field": "small"}}, [d for d in documents if d["small"] is not None]
    cuts = sorted(rng.choices(range(len(documents) + 1), k=rng.choice([0, 1, 5])))
    parts = [documents[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    parts = [as_frame(part) if part and rng.random() < 0.5 else part for part in rng.sample(parts, len(parts))]
    layout = {"mappings": MAPPINGS, "segment_size": rng.choice([3, 17, 1000])}
    options = {"threads": rng.randint(1, 4), "allow_unmapped": True}
    batch = rng.choice([2, 3, 512])

    response = jitagg.Index.from_shards(parts, **layout).search(request, batched_reduce_size=batch, **options)
    check(tree, response["aggregations"]["out"], matches)

    partials = [jitagg.Index(part, **layout).partial(request, **options) for part in parts]
    partials = [jitagg.Partial.from_bytes(p.to_bytes()) if rng.random() < 0.7 else p for p in partials]
    while len(partials) > 1 and rng.random() < 0.6:
        rng.shuffle(partials)
        partials[:2] = [jitagg.merge(partials[:2])]
    check(tree, jitagg.reduce(request, partials, batched_reduce_size=batch)["aggregations"]["out"], matches)
