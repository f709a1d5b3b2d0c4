"""Random pipeline aggregations. `path` draws a `buckets_path` that they may read."""

from tests.differential.scope import NUMBER_FORMATS

WINDOW_SCRIPTS = [
    *(f"MovingFunctions.{name}(values)" for name in ("min", "max", "sum", "unweightedAvg")),
    "MovingFunctions.stdDev(values, MovingFunctions.unweightedAvg(values))",
    "MovingFunctions.ewma(values, 0.5)",
    "MovingFunctions.holt(values, 0.5, 0.25)",
]


def _gap_policy(dice):
    return dice.options(0.4, gap_policy=dice.pick("skip", "insert_zeros"))


def _format(dice):
    return dice.options(0.15, format=dice.choice(NUMBER_FORMATS))


def random_sibling(dice, path):
    name, options = dice.pick(
        *((f"{name}_bucket", {}) for name in ("avg", "sum", "min", "max", "stats")),
        ("extended_stats_bucket", dice.options(sigma=1)),
        ("percentiles_bucket", dice.options(0.5, percents=[10, 50, 99.5], keyed=False)),
    )
    return name, {"buckets_path": path()} | options | _gap_policy(dice) | _format(dice)


def random_series(dice, path, over_dates, is_ascending):
    """A pipeline that needs a histogram."""
    read, window = path(), {"window": dice.randint(1, 5)}
    model = dice.pick({}, {"model": "simple"}, {"model": "ewma", "settings": {"alpha": 0.5}}, {"model": "holt"})
    name, options = dice.pick(
        ("cumulative_sum", {}),
        ("derivative", _gap_policy(dice) | dice.options(0.4 * over_dates * is_ascending, unit=dice.pick("1h", "day"))),
        ("serial_diff", _gap_policy(dice) | dice.options(0.6, lag=dice.randint(1, 3))),
        (
            "moving_avg",
            _gap_policy(dice) | window | model | dice.options(0.3 * is_ascending * (read == "_count"), predict=2),
        ),
        (
            "moving_fn",
            _gap_policy(dice)
            | window
            | {"script": dice.choice(WINDOW_SCRIPTS)}
            | dice.options(shift=dice.randint(-1, 3)),
        ),
    )
    return name, {"buckets_path": read} | options | _format(dice)


def random_parent(dice, path):
    """A pipeline that any list of buckets may hold."""
    inputs = {"buckets_path": {"a": path(), "b": path()}}
    sums = ["params.a + params.b", "params.a / params.b", "params.a > 3 ? params.b : null"]
    tests = ["params.a > 3", "params.a <= params.b", "!(params.a < 2)"]
    sort = [{dice.pick(path(), path(), "_key"): dice.pick("asc", "desc")} for _ in range(dice.randint(1, 2))]
    page = dice.options(0.4, size=dice.randint(1, 4), **{"from": dice.randint(0, 2)})
    name, options = dice.pick(
        ("bucket_script", inputs | {"script": dice.choice(sums)} | _format(dice)),
        ("bucket_selector", inputs | {"script": dice.choice(tests)}),
        ("bucket_sort", dice.pick({"sort": sort} | page, {"sort": sort}, {"size": 3} | page)),
    )
    return name, options | _gap_policy(dice)
