"""OpenSearch's named date formats, as patterns.

Braces hold what Java's letters cannot say: see `patterns.py`.
"""

from __future__ import annotations

_DATE, _WEEK_DATE, _ORDINAL_DATE = "uuuu-MM-dd", "YYYY-'W'ww-e", "uuuu-DDD"
_CLOCK = "HH:mm:ss"
_OPTIONAL_TIME = "uuuu[-MM[-dd]][{T}[HH[:mm[:ss[{.}%s]]][{zone}]]]"


def _with_times(name: str, date: str, clock: str) -> dict[str, str]:
    return {f"{name}time": f"{date}{clock}{{.}}{{3-9}}{{zone}}", f"{name}time_no_millis": f"{date}{clock}{{zone}}"}


_BASIC_WEEK = {"basic_week_date": "YYYY'W'wwe", **_with_times("basic_week_date_", "YYYY'W'wwe'T'", "HHmmss")}
_EXTENDED = {
    "date_optional_time": _OPTIONAL_TIME % "{3}",
    "date": _DATE,
    "date_hour": f"{_DATE}'T'HH",
    "date_hour_minute": f"{_DATE}'T'HH:mm",
    "date_hour_minute_second": f"{_DATE}'T'{_CLOCK}",
    "date_hour_minute_second_fraction": f"{_DATE}'T'{_CLOCK}.{{3-9}}",
    "date_hour_minute_second_millis": f"{_DATE}'T'{_CLOCK}.{{3}}",
    "hour": "HH",
    "hour_minute": "HH:mm",
    "hour_minute_second": _CLOCK,
    "hour_minute_second_fraction": f"{_CLOCK}.{{3}}",
    "hour_minute_second_millis": f"{_CLOCK}.{{3}}",
    "ordinal_date": _ORDINAL_DATE,
    "week_date": _WEEK_DATE,
    "weekyear": "YYYY",
    "weekyear_week": "YYYY-'W'ww",
    "weekyear_week_day": _WEEK_DATE,
    "year": "uuuu",
    "year_month": "uuuu-MM",
    "year_month_day": "uuuu[-MM[-dd]]",
    **_with_times("", "", _CLOCK),
    **_with_times("t_", "'T'", _CLOCK),
    **_with_times("date_", f"{_DATE}'T'", _CLOCK),
    **_with_times("ordinal_date_", f"{_ORDINAL_DATE}'T'", _CLOCK),
    **_with_times("week_date_", f"{_WEEK_DATE}'T'", _CLOCK),
    "date_time": f"{_DATE}'T'{_CLOCK}[{{.}}{{3-9}}]{{zone}}",
}

LOOSE = _EXTENDED | {"date": _EXTENDED["year_month_day"], "date_time_no_millis": f"{_DATE}'T'{_CLOCK}VV"}
"""Formats that also read numbers without their leading zeros."""
STRICT = {
    **{f"strict_{name}": pattern for name, pattern in (_EXTENDED | _BASIC_WEEK).items()},
    **_BASIC_WEEK,
    **_with_times("basic_", "", "HHmmss"),
    **_with_times("basic_t_", "'T'", "HHmmss"),
    **_with_times("basic_date_", "uuuuMMdd'T'", "HHmmss"),
    **_with_times("basic_ordinal_date_", "uuuuDDD'T'", "HHmmss"),
    "basic_week_date_time": "YYYY'W'wwe'T'HHmmss{.}{3-9}{short_zone}",
    "strict_basic_week_date_time": "YYYY'W'wwe'T'HHmmss{.}{3-9}{short_zone}",
    "basic_week_date_time_no_millis": "YYYY'W'wwe'T'HHmmss{short_zone}",
    "basic_date": "uuuuMMdd",
    "basic_ordinal_date": "uuuuDDD",
    "strict_date_optional_time_nanos": _OPTIONAL_TIME % "{3-9}",
    "iso8601": _OPTIONAL_TIME % "{3}",
    "rfc3339_lenient": _OPTIONAL_TIME % "{3}",
    "epoch_millis": "{epoch_millis}",
    "epoch_second": "{epoch_second}",
}
PRINTED_IN_UTC = "basic_date"
"""A cluster prints this one format in UTC, whatever the request's zone."""
