# Written by `python -m jitagg.builders.stubs`. Do not edit.
# ruff: noqa
# fmt: off
from collections.abc import Hashable
from typing import Any, Literal, Optional

from jitagg.builders.spec import Spec

def adjacency_matrix(filters: Any, *, separator: str = '&', show_only_intersecting: bool = False, name: Hashable = None) -> Spec:
    """A bucket for each named query and each pair of them, unless it is empty.

    `filters` maps names to boolean masks or to queries.
    `name` names its column in the result.
    Options are those of the DSL's `adjacency_matrix`.
    """

def auto_date_histogram(field: Any = None, buckets: int = 10, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, minimum_interval: Optional[Literal['second', 'minute', 'hour', 'day', 'month', 'year']] = None, time_zone: Any = None, name: Hashable = None) -> Spec:
    """At most `buckets` buckets of time, at the finest interval that allows it.

    `time_zone` defaults to the column's own.
    `name` names its column in the result.
    Options are those of the DSL's `auto_date_histogram`.
    """

def avg(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The mean of each bucket's values; missing where it has none.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `avg`.
    """

def avg_bucket(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """The mean of a figure over a sibling's buckets.

    `name` names its column in the result.
    Options are those of the DSL's `avg_bucket`.
    """

def bucket_script(script: Any, buckets_path: Any = None, *, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', format: str | None = None, name: Hashable = None, **variables: str) -> Spec:
    """A script's number for each bucket, from the figures that `buckets_path` names.

    `name` names its column in the result.
    `params.x` reads the column `x` of the result, unless a keyword `x` gives another path.
    Options are those of the DSL's `bucket_script`.
    """

def bucket_selector(script: Any, buckets_path: Any = None, *, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None, **variables: str) -> Spec:
    """Keeps the buckets that a script accepts. It sees a gap as NaN.

    `name` names its column in the result.
    `params.x` reads the column `x` of the result, unless a keyword `x` gives another path.
    Options are those of the DSL's `bucket_selector`.
    """

def bucket_sort(sort: Any = None, size: int | None = None, *, from_: int = 0, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """Sorts its parent's buckets, and keeps `size` of them after the first `from`. Ties keep their order.

    `sort` is a name, or a list of them. A leading "-" descends.
    `name` names its column in the result.
    Options are those of the DSL's `bucket_sort`.
    """

def cardinality(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, precision_threshold: int = 3000, execution_hint: Optional[Literal['direct', 'ordinals']] = None, exact: bool = False, name: Hashable = None, where: Any = None) -> Spec:
    """How many distinct values each bucket has: exact up to `precision_threshold`, or always with `exact`.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `cardinality`.
    """

def composite(sources: Any, *, size: int | None = None, after: Any = None, missing_bucket: bool = False, name: Hashable = None) -> Spec:
    """A page of the combinations of some sources' keys, in key order: the `size` first that follow `after`.

    `sources` is a list of column names, or of `terms`, `histogram` and `date_histogram` builders.
    `missing_bucket` keeps the rows that lack a part of the key, as `dropna=False` does.
    `name` names its column in the result.
    Options are those of the DSL's `composite`.
    """

def cumulative_sum(buckets_path: Any, *, format: str | None = None, name: Hashable = None) -> Spec:
    """The sum up to and including each bucket. A gap adds nothing.

    `name` names its column in the result.
    Options are those of the DSL's `cumulative_sum`.
    """

def date_histogram(field: Any = None, interval: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, min_doc_count: int = 0, extended_bounds: Any = None, hard_bounds: Any = None, order: Any = None, keyed: bool = False, calendar_interval: str | None = None, fixed_interval: Any = None, time_zone: Any = None, offset: Any = None, name: Hashable = None) -> Spec:
    """A bucket for each calendar unit or fixed interval of time. Keys are milliseconds since 1970.

    `interval` is a calendar unit such as "month", or a fixed length such as "6h" or a timedelta.
    `order` names "_key", "_count" or a column of the result, or several. A leading "-" descends.
    `time_zone` defaults to the column's own.
    `name` names its column in the result.
    Options are those of the DSL's `date_histogram`.
    """

def date_part(field: Any = None, part: Optional[Literal['minute', 'hour', 'weekday', 'day', 'day_of_year', 'week', 'month', 'quarter', 'year']] = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, time_zone: Any = None, name: Hashable = None) -> Spec:
    """A bucket for each hour of the day, weekday (Monday is 0), ISO week or other part of a date that occurs.

    `time_zone` defaults to the column's own.
    `name` names its column in the result.
    A cluster lacks it.
    """

def date_range(field: Any = None, ranges: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, keyed: bool = False, time_zone: Any = None, name: Hashable = None) -> Spec:
    """A bucket for each range of dates, whose ends may use date math.

    `ranges` may be a list of edges, in which None leaves an end open.
    `time_zone` defaults to the column's own.
    `name` names its column in the result.
    Options are those of the DSL's `date_range`.
    """

def derivative(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', unit: str | None = None, name: Hashable = None) -> Spec:
    """The change since the bucket before; with a `unit` of time, also the change per unit.

    `name` names its column in the result.
    Options are those of the DSL's `derivative`.
    """

def extended_stats(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, sigma: float = 2.0, name: Hashable = None, where: Any = None) -> Spec:
    """As `stats`, with variances, standard deviations, and bounds `sigma` deviations from the mean.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `extended_stats`.
    """

def extended_stats_bucket(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', sigma: float = 2.0, name: Hashable = None) -> Spec:
    """As `stats_bucket`, with variances, standard deviations, and bounds `sigma` deviations from the mean.

    `name` names its column in the result.
    Options are those of the DSL's `extended_stats_bucket`.
    """

def filter(query: Any, *, name: Hashable = None) -> Spec:
    """One bucket, of the documents that match a query.

    `query` is a boolean mask, or a query in the DSL. As a keyword of `agg`, it gives a column of counts.
    `name` names its column in the result.
    Options are those of the DSL's `filter`.
    """

def filters(filters: Any, *, other_bucket: bool | None = None, other_bucket_key: str | None = None, keyed: bool = True, name: Hashable = None) -> Spec:
    """A bucket for each query, and optionally one for the documents that match none.

    `filters` maps names to boolean masks or to queries.
    `name` names its column in the result.
    Options are those of the DSL's `filters`.
    """

def geo_bounds(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, wrap_longitude: bool = True, name: Hashable = None, where: Any = None) -> Spec:
    """The box around each bucket's points. It crosses the date line if that is narrower, and allowed.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `geo_bounds`.
    """

def geo_centroid(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The mean latitude and the mean longitude of each bucket's points.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `geo_centroid`.
    """

def geo_distance(field: Any = None, origin: Any = None, ranges: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, keyed: bool = False, unit: str = 'm', distance_type: Literal['arc', 'plane', 'ARC', 'PLANE'] = 'arc', name: Hashable = None) -> Spec:
    """A bucket for each ring around `origin`. An open start is 0, and a start of 0 is keyed as open.

    `ranges` may be a list of edges, in which None leaves an end open.
    `name` names its column in the result.
    Options are those of the DSL's `geo_distance`.
    """

def geohash_grid(field: Any = None, precision: int | str = 5, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, bounds: Any = None, size: int = 10000, shard_size: int | None = None, name: Hashable = None) -> Spec:
    """A bucket for each of the `size` geohash cells with the most documents.

    `name` names its column in the result.
    Options are those of the DSL's `geohash_grid`.
    """

def geotile_grid(field: Any = None, precision: int = 7, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, bounds: Any = None, size: int = 10000, shard_size: int | None = None, name: Hashable = None) -> Spec:
    """A bucket for each of the `size` map tiles with the most documents.

    `name` names its column in the result.
    Options are those of the DSL's `geotile_grid`.
    """

def global_(*, name: Hashable = None) -> Spec:
    """One bucket, of every document, whatever the query.

    `name` names its column in the result.
    Options are those of the DSL's `global`.
    """

def histogram(field: Any = None, interval: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, min_doc_count: int = 0, extended_bounds: Any = None, hard_bounds: Any = None, order: Any = None, keyed: bool = False, offset: Any = 0.0, name: Hashable = None) -> Spec:
    """A bucket for each `interval` of values. In state, a key is the number of whole intervals from `offset`.

    `order` names "_key", "_count" or a column of the result, or several. A leading "-" descends.
    `name` names its column in the result.
    Options are those of the DSL's `histogram`.
    """

def ip_range(field: Any = None, ranges: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, keyed: bool = False, name: Hashable = None) -> Spec:
    """A bucket for each range of addresses, given as a CIDR `mask`, or by `from` (included) and `to` (excluded).

    `ranges` may be a list of edges, in which None leaves an end open.
    `name` names its column in the result.
    Options are those of the DSL's `ip_range`.
    """

def matrix_stats(fields: Any, *, missing: Any = None, mode: Literal['avg', 'min', 'max', 'sum', 'median', 'AVG', 'MIN', 'MAX', 'SUM', 'MEDIAN'] = 'avg', format: str | None = None, name: Hashable = None, where: Any = None) -> Spec:
    """Moments of some fields, and of their pairs, over the documents that have them all.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `matrix_stats`.
    """

def max(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The greatest of each bucket's values; missing where it has none.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `max`.
    """

def max_bucket(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """The greatest of a figure over a sibling's buckets, with the keys of those that have it.

    `name` names its column in the result.
    Options are those of the DSL's `max_bucket`.
    """

def median_absolute_deviation(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, exact: bool = False, compression: float = 1000.0, name: Hashable = None, where: Any = None) -> Spec:
    """The median distance of each bucket's values from their median. Times give milliseconds.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `median_absolute_deviation`.
    """

def min(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The least of each bucket's values; missing where it has none.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `min`.
    """

def min_bucket(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """The least of a figure over a sibling's buckets, with the keys of those that have it.

    `name` names its column in the result.
    Options are those of the DSL's `min_bucket`.
    """

def missing(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None) -> Spec:
    """One bucket, of the documents that have no value.

    `name` names its column in the result.
    Options are those of the DSL's `missing`.
    """

def moving_avg(buckets_path: Any, window: int = 5, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', model: Literal['simple', 'linear', 'ewma', 'holt', 'holt_winters'] = 'simple', settings: Any = None, predict: int | None = None, minimize: bool | None = None, name: Hashable = None) -> Spec:
    """A `model`'s average of the `window` values before each bucket, and `predict` forecasts after the last.

    `name` names its column in the result.
    Options are those of the DSL's `moving_avg`.
    """

def moving_fn(buckets_path: Any, window: int, script: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', shift: int = 0, name: Hashable = None) -> Spec:
    """A script's number for the `window` values before each bucket, which it reads as `values`.

    `name` names its column in the result.
    Options are those of the DSL's `moving_fn`.
    """

def multi_terms(terms: Any, *, size: int | None = None, shard_size: int | None = None, order: Any = None, min_doc_count: int = 1, shard_min_doc_count: int = 0, show_term_doc_count_error: bool = False, collect_mode: Optional[Literal['depth_first', 'breadth_first']] = None, order_by_pipeline: bool = False, name: Hashable = None) -> Spec:
    """A bucket for each combination of several fields' values; by default the `size` most frequent.

    `order` names "_key", "_count" or a column of the result, or several. A leading "-" descends.
    `name` names its column in the result.
    Options are those of the DSL's `multi_terms`.
    """

def nested(path: str, *, name: Hashable = None) -> Spec:
    """One bucket, of the objects that its owner's documents hold at `path`.

    `name` names its column in the result.
    Options are those of the DSL's `nested`.
    """

def other_terms(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, include: Any = None, exclude: Any = None, size: int | None = None, shard_size: int | None = None, order: Any = None, min_doc_count: int = 1, shard_min_doc_count: int = 0, show_term_doc_count_error: bool = False, execution_hint: Optional[Literal['map', 'global_ordinals']] = None, collect_mode: Optional[Literal['depth_first', 'breadth_first']] = None, order_by_pipeline: bool = False, label: str = 'other', name: Hashable = None) -> Spec:
    """As `terms`, with a last bucket for the documents that are in no other, if there are any.

    `order` names "_key", "_count" or a column of the result, or several. A leading "-" descends.
    `name` names its column in the result.
    A cluster lacks it.
    """

def percentile_ranks(field: Any = None, values: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, exact: bool = False, keyed: bool = True, tdigest: Any = None, hdr: Any = None, name: Hashable = None, where: Any = None) -> Spec:
    """The percent of each bucket's values that lie at or below each of `values`. It is always exact.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `percentile_ranks`.
    """

def percentiles(field: Any = None, percents: Any = (1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0), *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, exact: bool = False, keyed: bool = True, tdigest: Any = None, hdr: Any = None, name: Hashable = None, where: Any = None) -> Spec:
    """The values below which some percents of each bucket's lie: within 0.2% in rank, or `exact`.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `percentiles`.
    """

def percentiles_bucket(buckets_path: Any, percents: Any = (1.0, 5.0, 25.0, 50.0, 75.0, 95.0, 99.0), *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', keyed: bool = True, name: Hashable = None) -> Spec:
    """Percentiles of a figure over a sibling's buckets: always one bucket's own value, never between two.

    `name` names its column in the result.
    Options are those of the DSL's `percentiles_bucket`.
    """

def range(field: Any = None, ranges: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, keyed: bool = False, name: Hashable = None) -> Spec:
    """A bucket for each range of values, which includes `from` and excludes `to`.

    `ranges` may be a list of edges, in which None leaves an end open.
    `name` names its column in the result.
    Options are those of the DSL's `range`.
    """

def rare_terms(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, include: Any = None, exclude: Any = None, max_doc_count: int = 1, precision: float = 0.001, name: Hashable = None) -> Spec:
    """A bucket for each value that at most `max_doc_count` documents have. It is exact, which meets any `precision`.

    `name` names its column in the result.
    Options are those of the DSL's `rare_terms`.
    """

def reverse_nested(path: str = '', *, name: Hashable = None) -> Spec:
    """One bucket, of the documents at the top, or at `path`, that hold its owner's nested objects.

    `name` names its column in the result.
    Options are those of the DSL's `reverse_nested`.
    """

def serial_diff(buckets_path: Any, lag: int = 1, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """The change since `lag` buckets before.

    `name` names its column in the result.
    Options are those of the DSL's `serial_diff`.
    """

def share(buckets_path: Any = 'doc_count', *, format: str | None = None, name: Hashable = None) -> Spec:
    """A bucket's count or metric, over that of all the documents that its parent was given, shown or not.

    `name` names its column in the result.
    A cluster lacks it.
    """

def significant_terms(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, include: Any = None, exclude: Any = None, size: int = 10, shard_size: int | None = None, min_doc_count: int = 3, shard_min_doc_count: int = 0, background_filter: Any = None, execution_hint: Optional[Literal['map', 'global_ordinals']] = None, jlh: Any = None, chi_square: Any = None, mutual_information: Any = None, gnd: Any = None, percentage: Any = None, name: Hashable = None) -> Spec:
    """The values that are unusually frequent here, against all documents or those of `background_filter`.

    `background_filter` is a boolean mask, or a query.
    `name` names its column in the result.
    Options are those of the DSL's `significant_terms`.
    """

def stats(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The count, minimum, maximum, mean and sum of each bucket's values.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `stats`.
    """

def stats_bucket(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """The count, minimum, maximum, mean and sum of a figure over a sibling's buckets.

    `name` names its column in the result.
    Options are those of the DSL's `stats_bucket`.
    """

def sum(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The sum of each bucket's values: exact for integers, and 0 where it has none.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `sum`.
    """

def sum_bucket(buckets_path: Any, *, format: str | None = None, gap_policy: Literal['skip', 'insert_zeros'] = 'skip', name: Hashable = None) -> Spec:
    """The sum of a figure over a sibling's buckets.

    `name` names its column in the result.
    Options are those of the DSL's `sum_bucket`.
    """

def terms(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, include: Any = None, exclude: Any = None, size: int | None = None, shard_size: int | None = None, order: Any = None, min_doc_count: int = 1, shard_min_doc_count: int = 0, show_term_doc_count_error: bool = False, execution_hint: Optional[Literal['map', 'global_ordinals']] = None, collect_mode: Optional[Literal['depth_first', 'breadth_first']] = None, order_by_pipeline: bool = False, other: bool | str = False, name: Hashable = None) -> Spec:
    """A bucket for each distinct value; by default the `size` most frequent.

    With no `size`, builders give every group.
    `order` names "_key", "_count" or a column of the result, or several. A leading "-" descends.
    `other` adds a row for all that the others leave out. A string names it.
    `name` names its column in the result.
    Options are those of the DSL's `terms`.
    """

def top_hits(size: int = 3, sort: Any = None, *, _source: Any = None, stored_fields: Any = None, docvalue_fields: Any = None, explain: bool = False, seq_no_primary_term: bool = False, track_scores: bool = False, version: bool = False, from_: int = 0, name: Hashable = None, where: Any = None) -> Spec:
    """Each bucket's first documents in the order of `sort`, and then of the rows.

    `sort` is a name, or a list of them. A leading "-" descends.
    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `top_hits`.
    """

def value_count(field: Any = None, *, missing: Any = None, script: Any = None, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """How many values each bucket has, of any type.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `value_count`.
    """

def weighted_avg(value: Any, weight: Any, *, format: str | None = None, value_type: Optional[Literal['string', 'long', 'double', 'float', 'integer', 'short', 'byte', 'number', 'numeric', 'date', 'boolean', 'ip', 'geo_point', 'geopoint', 'unsigned_long']] = None, name: Hashable = None, where: Any = None) -> Spec:
    """The mean of each bucket's values, where each counts as much as its document's one weight.

    `name` names its column in the result.
    `where` limits it to the rows of a boolean mask, or of a query in the DSL.
    Options are those of the DSL's `weighted_avg`.
    """
