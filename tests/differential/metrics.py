"""Random metric aggregations. Options that BEHAVIOUR.md lists as intended differences are left out."""

from tests.differential.fields import NUMBERS, TERMS, UNMAPPED

# What a path may add to a metric's name to read one number. Variances are left out: their ties depend on rounding.
READINGS = {name: [""] for name in ("avg", "sum", "min", "max", "value_count", "cardinality", "weighted_avg")} | {
    "stats": [".min", ".max", ".avg", ".sum", ".count"],
    "extended_stats": [".avg", ".sum_of_squares", ".count"],
}
WEIGHTS = ("level", "weight", "size", "void", "items.count", "items.parts.count")  # single, and never negative
NUMBERS_ONLY = {"rel": 1e-9, "abs": 1e-9}  # the usual slack, but texts go unread: a last bit can tip their rounding
ANY_NUMBER = {"abs": 1e300}  # the sketches differ, so only the shape of their answers is compared
TOLERANCES = {
    "percentile_ranks": ANY_NUMBER,
    "median_absolute_deviation": ANY_NUMBER,
    "extended_stats": NUMBERS_ONLY,
    "extended_stats_bucket": NUMBERS_ONLY,
    "geo_centroid": {"abs": 1e-5},
    "geo_bounds": {"abs": 1e-6},
    "matrix_stats": {"rel": 1e-6, "abs": 1e-6},
}


def random_metric(scope):
    generators = [simple] * 8 + [count] * 3 + [extended_stats, weighted_avg, sketch, top_hits, geo]
    generators += [matrix_stats] * (not scope.above or scope.dice.chance(0.2))  # the server fails on an empty bucket
    return scope.dice.choice(generators)(scope)


def simple(scope):
    field = scope.field(*NUMBERS * 3, "date", "boolean")
    names = ["avg", "sum", "stats"] + ["min", "max"] * (scope.is_mapped(field) or not scope.above)
    return scope.dice.choice(names), scope.values(field, formatted=field.name != "ratio")


def count(scope):
    return scope.dice.pick("value_count", "cardinality"), scope.values(scope.field(*TERMS), formatted=False)


def extended_stats(scope):
    return "extended_stats", scope.values(
        scope.field(*NUMBERS, where=lambda field: field.name != "ratio")
    ) | scope.dice.options(sigma=1.5)


def weighted_avg(scope):
    value, weight = scope.field(*NUMBERS), scope.field(*NUMBERS, where=lambda field: field.name in WEIGHTS)
    parts = {
        part: {"field": field.name} | scope.dice.options(missing=2)
        for part, field in (("value", value), ("weight", weight))
    }
    return "weighted_avg", parts


def sketch(scope):
    dice, field = scope.dice, scope.field(*NUMBERS)
    name, options = dice.pick(
        ("percentiles", {"percents": [100, 0]} | dice.options(keyed=False)),
        ("percentile_ranks", {"values": dice.sample(range(30), 2)} | dice.options(keyed=False)),
        ("median_absolute_deviation", {}),
    )
    return name, scope.values(field) | options


def top_hits(scope):
    if scope.path:
        return simple(scope)
    dice, field = scope.dice, scope.field(*TERMS, where=lambda field: not field.path and field.name not in UNMAPPED)
    is_number = field.kind in NUMBERS
    order = {"order": dice.pick("asc", "desc")} | dice.options(
        missing=dice.pick("_first", "_last", *[3] * is_number),
        mode=dice.pick("min", "max", *["sum", "avg", "median"] * is_number),
    )
    source = dice.pick(False, ["serial"], {"includes": ["w*"], "excludes": ["words"]}, "items.count")
    skipped = None if "auto_date_histogram" in scope.above else dice.randint(0, 2)
    options = dice.options(0.5, size=dice.randint(1, 4), **{"from": skipped})
    options |= dice.options(docvalue_fields=[field.name])
    return "top_hits", {"sort": [{field.name: order}, {"serial": "desc"}], "_source": source} | options


def geo(scope):
    name, options = scope.dice.pick(("geo_centroid", {}), ("geo_bounds", scope.dice.options(wrap_longitude=False)))
    return name, scope.values(scope.field("geo_point")) | options


def matrix_stats(scope):
    dice, names = scope.dice, list({scope.field(*NUMBERS, where=scope.is_in_sight).name: None for _ in range(3)})
    options = dice.options(mode=dice.pick("min", "max", "sum", "median"), missing={names[0]: 1})
    return "matrix_stats", {"fields": names} | options
