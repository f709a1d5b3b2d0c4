"""Random requests: trees of aggregations, joined by orders and pipelines."""

import itertools

from tests.differential.buckets import HISTOGRAMS, random_bucket
from tests.differential.fields import FIELDS
from tests.differential.metrics import READINGS, TOLERANCES, random_metric
from tests.differential.pipelines import random_parent, random_series, random_sibling
from tests.differential.queries import random_query
from tests.differential.scope import SINGLE

ORDERED = ("terms", "multi_terms", "histogram", "date_histogram")
UNSETTLED = ("significant_terms", "ip_range")  # `remove_intended` edits their buckets
DATES = [field.name for field in FIELDS if field.kind == "date"]
NUMBER_PIPELINES = ("avg_bucket", "sum_bucket", "max_bucket", "cumulative_sum", "derivative", "bucket_script")


def random_case(scope):
    dice = scope.dice
    aggs = _children(scope, dice.pick(1, 2, 2, 3), map("a{}".format, itertools.count()))
    sums_backgrounds = scope.shards > 1 and "significant_terms" in dict(_types(aggs)).values()
    request = {"size": 0, "aggs": aggs} | dice.options(0.4 * (not sums_backgrounds), query=random_query(scope))
    request |= dice.options(0.05, post_filter=random_query(scope))
    tolerance = {name: TOLERANCES[kind] for name, kind in _types(aggs) if kind in TOLERANCES}
    return {
        "request": request,
        "options": dice.options(0.3, typed_keys=True, exact_terms=not sums_backgrounds),
        "tolerance": tolerance,
    }


def type_of(node):
    return next(key for key in node if key not in ("aggs", "meta"))


def _types(aggs):
    for name, node in aggs.items():
        yield name, type_of(node)
        yield from _types(node.get("aggs", {}))


def _children(scope, depth, names):
    dice, aggs = scope.dice, {}
    for _ in range(dice.pick(1, 1, 2) if not scope.above else dice.pick(0, 1, 1, 2, 3)):
        is_bucket = depth and dice.chance(0.55 if scope.above else 0.9)
        node = _bucket(scope, depth, names) if is_bucket else dict([random_metric(scope)])
        aggs[name := next(names)] = node | dice.options(0.02, meta={"note": 1})
        if is_bucket and type_of(node) not in (*SINGLE, *UNSETTLED, "composite") and dice.chance(0.2):
            paths = [f"{name}>{path}" for path in ["_count", *_paths(node.get("aggs", {}), NUMBER_PIPELINES)]]
            aggs[next(names)] = dict([random_sibling(dice, lambda paths=paths: dice.choice(paths))])
    return aggs


def _bucket(scope, depth, names):
    dice = scope.dice
    kind, options, below = random_bucket(scope)
    mixes_up_children = kind in ("rare_terms", "adjacency_matrix") and not scope.has_one_owner
    aggs = {} if mixes_up_children else _children(below, 0 if "max_doc_count" in options else depth - 1, names)
    if kind in ORDERED and dice.chance(0.4):
        paths = ["_key", "_count", *_paths(aggs) * 2]
        criteria = dice.several(lambda: {dice.choice(paths): dice.pick("asc", "desc")}, 1, 2)
        options["order"] = criteria if len(criteria) > 1 else criteria[0]

    def path():
        return dice.choice(["_count", *_paths(aggs, NUMBER_PIPELINES) * 2])

    while kind not in (*SINGLE, "significant_terms") and dice.chance(0.4 if kind in HISTOGRAMS else 0.15):
        is_series = kind in HISTOGRAMS and not options.get("min_doc_count") and dice.chance(0.7)
        is_ascending = (
            "order" not in options
            and kind != "auto_date_histogram"
            and all("bucket_sort" not in node for node in aggs.values())
        )
        pipeline = (
            random_series(dice, path, kind != "histogram", is_ascending) if is_series else random_parent(dice, path)
        )
        aggs[next(names)] = dict([pipeline])
    return {kind: options} | ({"aggs": aggs} if aggs else {})


def _paths(aggs, pipelines=()):
    """Every path to one number."""
    paths = []
    for name, node in aggs.items():
        kind = type_of(node)
        if kind in SINGLE:
            paths += [f"{name}>{path}" for path in _paths(node.get("aggs", {}), pipelines)]
            paths.append(f"{name}>_count" if pipelines else name)
        elif pipelines and kind in ("terms", "histogram", "multi_terms"):
            paths.append(f"{name}._bucket_count")
            paths += [f"{name}['a']>_count"] * (node[kind].get("field") == "grade")
        if pipelines and node[kind].get("field") in DATES:  # the server's variance does not survive so large a mean
            continue
        paths += [name + reading for reading in READINGS.get(kind, [""] * (kind in pipelines))]
    return paths
