"""Questions on the rest of the catalogue, where the peers have an equivalent."""

import numpy as np
import pandas as pd
from polars import col as c

from .workload import ALL, APPROXIMATE, DISTINCT_SKETCHES, N, Question, agg, both, grouped, pl_top, search, top


def per_group(name, key, columns, metric, duckdb, clickhouse, polars, pandas, tolerance=1e-7):
    """One metric for every service or country. Each peer has a list of ways to write it."""
    sql = f"select {key}, count(*) n, {{}} m from t group by {key} order by n desc, {key}"
    return Question(
        name,
        [key, *columns],
        search(**{key: agg("terms", key, {"m": metric}, size=ALL)}),
        [sql.format(way) for way in duckdb],
        [sql.format(way) for way in clickhouse],
        [lambda lf, way=way: [pl_top(lf, key, ALL, way.alias("m"))] for way in polars],
        lambda df: [grouped(df, key).assign(m=df.groupby(key, observed=True)[columns].apply(pandas).to_numpy(float))],
        tolerance,
    )


def several_keys(name, keys):
    listed = ", ".join(keys)
    return Question(
        name,
        [*keys, "latency"],
        search(keys={"multi_terms": {"terms": [{"field": key} for key in keys]}, "aggs": {"m": agg("avg", "latency")}}),
        *both(
            f"select {listed}, count(*) n, avg(latency) m from t group by {listed} order by n desc, {listed} limit 10"
        ),
        [
            lambda lf: [
                lf.group_by(keys).agg(N, m=c.latency.mean()).top_k(10, by=["n", *keys], reverse=[False, True, True])
            ]
        ],
        lambda df: [top(grouped(df, keys, "latency", "mean"), 10)],
    )


WEIGHTED = "sum(latency * bytes) / sum(case when latency is not null then bytes end)"
DEVIATION = (
    "arrayReduce('quantileExactInclusive(0.5)', arrayMap((x, middle) -> abs(x - middle), groupArray(latency), "
    "arrayWithConstant(count(latency), quantileExactInclusive(0.5)(latency))))"
)
PAIRS = 'select country, "user", count(*) n from t group by country, "user"'

MORE_QUESTIONS = [
    several_keys("multi_terms, few", ["service", "status"]),
    several_keys("multi_terms, many", ["country", "url"]),
    per_group(
        "exact median", "service", ["latency"], agg("percentiles", "latency", percents=[50], exact=True),
        ["quantile_cont(latency, 0.5)"], ["quantileExactInclusive(0.5)(latency)"], [c.latency.median()],
        lambda df: df.latency.median(),
    ),
    per_group(
        "percentile_ranks", "service", ["latency"], agg("percentile_ranks", "latency", values=[50]),
        ["100 * avg((latency <= 50)::int)"], ["100 * avg(latency <= 50)"], [100 * (c.latency <= 50).mean()],
        lambda df: 100 * (df.latency.dropna() <= 50).mean(), 0.005,
    ),
    per_group(
        "top row per group", "country", ["latency"],
        {"top_hits": {"size": 1, "sort": [{"latency": "desc"}], "_source": ["latency"]}},
        ["arg_max(latency, latency)"], ["argMax(latency, latency)"],
        [c.latency.top_k(1).first(), c.latency.get(c.latency.arg_max())],
        lambda df: df.latency.max(),
    ),
    per_group(
        "terms > exact distinct", "country", ["url"], agg("cardinality", "url", exact=True),
        ["count(distinct url)"], ["uniqExact(url)"], [c.url.n_unique()], lambda df: df.url.nunique(),
    ),
    Question(
        "exact distinct",
        ["user"],
        search(m=agg("cardinality", "user", exact=True)),
        *both('select count(distinct "user") m from t', 'select count(*) m from (select 1 from t group by "user")'),
        [lambda lf: [lf.select(m=c.user.n_unique())]],
        lambda df: [pd.DataFrame({"m": [df.user.nunique()]})],
    ),
    per_group(
        "terms > distinct longs", "country", ["user"], agg("cardinality", "user"),
        ['approx_count_distinct("user")'], [f'{sketch}("user")' for sketch in DISTINCT_SKETCHES],
        [c.user.approx_n_unique()], lambda df: df.user.nunique(), APPROXIMATE,
    ),
    per_group(
        "terms > exact longs", "country", ["user"], agg("cardinality", "user", exact=True),
        ['count(distinct "user")'], ['uniqExact("user")'], [c.user.n_unique()], lambda df: df.user.nunique(),
    ),
    Question(
        "terms > top longs",
        ["country", "user"],
        search(country=agg("terms", "country", {"user": agg("terms", "user", size=3)}, size=ALL)),
        [f'{PAIRS} qualify row_number() over (partition by country order by n desc, "user") <= 3'],
        [f'{PAIRS} order by country, n desc, "user" limit 3 by country'],
        [
            lambda lf: [
                lf.group_by("country", "user").agg(N).group_by("country")
                .agg(c("user", "n").top_k_by(["n", "user"], 3, reverse=[False, True])).explode("user", "n")
            ]
        ],
        lambda df: [top(grouped(df, ["country", "user"]), len(df)).groupby("country").head(3)],
    ),
    per_group(
        "median deviation", "service", ["latency"], agg("median_absolute_deviation", "latency", exact=True),
        ["mad(latency)"], [DEVIATION], [(c.latency - c.latency.median()).abs().median()],
        lambda df: (df.latency - df.latency.median()).abs().median(),
    ),
    Question(
        "rare_terms",
        ["user"],
        search(user=agg("rare_terms", "user", max_doc_count=2)),
        *both('select "user", count(*) n from t group by "user" having n <= 2 order by n, "user"'),
        [lambda lf: [lf.group_by("user").agg(N).filter(c.n <= 2).sort("n", "user")]],
        lambda df: [grouped(df, "user").query("n <= 2")],
    ),
    per_group(
        "extended_stats", "country", ["latency"], agg("extended_stats", "latency"),
        ["var_pop(latency)"], ["varPop(latency)"], [c.latency.var(ddof=0)], lambda df: df.latency.var(ddof=0),
    ),
    per_group(
        "weighted_avg", "country", ["latency", "bytes"],
        {"weighted_avg": {"value": {"field": "latency"}, "weight": {"field": "bytes"}}},
        ["weighted_avg(latency, bytes)"], [WEIGHTED, "avgWeighted(latency, bytes)"],
        [(c.latency * c.bytes).sum() / (c.bytes * c.latency.is_not_null()).sum()],
        lambda df: np.average(df.dropna().latency, weights=df.dropna().bytes),
    ),
    per_group(
        "scripted avg", "service", ["status", "bytes"],
        {"avg": {"script": "doc['bytes'].value * 8.0 + doc['status'].value"}},
        *both("avg(bytes * 8e0 + status)"), [(c.bytes * 8.0 + c.status).mean()],
        lambda df: (df.bytes * 8.0 + df.status).mean(),
    ),
    Question(
        "date_part > avg",
        ["signup", "latency"],
        search(hour=agg("date_part", "signup", {"m": agg("avg", "latency")}, part="hour")),
        *both("select hour(signup) h, count(*) n, avg(latency) m from t group by h order by h"),
        [lambda lf: [lf.group_by(c.signup.dt.hour()).agg(N, m=c.latency.mean()).sort("signup")]],
        lambda df: [grouped(df, df.signup.dt.hour, "latency", "mean")],
    ),
]  # fmt: skip
