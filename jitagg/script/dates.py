"""`java.time`: instants, zoned times, dates, and the names of days and months."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError, ScriptError, UnsupportedError
from jitagg.kernels.jit import Array
from jitagg.script.distinct import per_distinct
from jitagg.script.frame import Frame
from jitagg.script.members import CONSTANTS, METHODS, Method, method
from jitagg.script.numbers import widened
from jitagg.script.value import Value
from jitagg.segments.dates.formats import date_format
from jitagg.segments.dates.zones import zone_named
from jitagg.segments.types import FieldType, Unit

_DAY = 86_400_000
_SPANS = {"Millis": 1, "Seconds": 1000, "Minutes": 60_000, "Hours": 3_600_000, "Days": _DAY, "Weeks": 7 * _DAY}
_MONTHS = {"Months": 1, "Years": 12}
_NAMES = {
    "DayOfWeek": "MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY",
    "Month": "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER",
}
_ISO = r"^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+]\d\d(:?\d\d)?)?)?$"
_TIMES = "ZonedDateTime,Instant"
_DATES = "ZonedDateTime,LocalDate"
_ALL = f"{_TIMES},LocalDate"


class Clock(NamedTuple):
    """How to read a time's ticks since 1970. A `LocalDate` is its midnight in UTC."""

    unit: Unit = "ms"
    zone: str = "Z"

    @property
    def per_ms(self) -> int:
        return FieldType("date", unit=self.unit).ticks_per_ms


def epoch_millis(time: Value) -> Any:
    return time.data if time.detail.unit == "ms" else time.data // time.detail.per_ms


def _elementwise(function: Callable[[Array], Array], data: Any) -> Any:
    return function(data) if data.ndim else function(np.atleast_1d(data))[0]


def _local(time: Value) -> Any:
    """Milliseconds on the time's own clock."""
    millis, zone = epoch_millis(time), zone_named(time.detail.zone)
    return millis if zone.fixed_offset == 0 else millis + _elementwise(zone.offsets_at, millis)


def _nanos(time: Value) -> Any:
    """Nanoseconds past the millisecond."""
    return time.data % time.detail.per_ms * (1_000_000 // time.detail.per_ms)


def _month_of(days: Any) -> Any:
    """Months since 1970."""
    return days.astype("M8[D]").astype("M8[M]").astype(np.int64)


def _first_day(months: Any) -> Any:
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64)


def _of_day(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A function of local time from a slow one of days, worked out once a day where rows outnumber days."""

    def apply(local: Any) -> Any:
        days = local // _DAY
        if days.size and (last := int(days.max())) - (first := int(days.min())) < days.size // 2:
            return function(np.arange(first, last + 1))[days - first]
        return function(days)

    return apply


def _cycle(span: int, count: int, shift: int = 0) -> Callable[[Any], Any]:
    def apply(local: Any) -> Any:
        spans = local // span + shift
        return spans - spans // count * count  # NumPy vectorizes a division by a constant, but not a remainder

    return apply


_month = _of_day(lambda days: _month_of(days) % 12 + 1)
_GETTERS: dict[tuple[str, str, str], Callable[[Any], Any]] = {
    (_DATES, "getYear", "int"): _of_day(lambda days: _month_of(days) // 12 + 1970),
    (_DATES, "getMonthValue", "int"): _month,
    (_DATES, "getMonth", "Month"): _month,
    (_DATES, "getDayOfMonth", "int"): _of_day(lambda days: days - _first_day(_month_of(days)) + 1),
    (_DATES, "getDayOfYear", "int"): _of_day(lambda days: days - _first_day(_month_of(days) // 12 * 12) + 1),
    (_DATES, "getDayOfWeek,getDayOfWeekEnum", "DayOfWeek"): lambda local: _cycle(_DAY, 7, 3)(local) + 1,
    ("ZonedDateTime", "getHour", "int"): _cycle(_SPANS["Hours"], 24),
    ("ZonedDateTime", "getMinute", "int"): _cycle(_SPANS["Minutes"], 60),
    ("ZonedDateTime", "getSecond", "int"): _cycle(_SPANS["Seconds"], 60),
}
for (_types, _names, _type), _getter in _GETTERS.items():
    method(_types, _names)(lambda frame, time, type=_type, get=_getter: Value(type, get(_local(time)).astype(np.int32)))

method("Instant", "toEpochMilli")(lambda frame, time: Value("long", epoch_millis(time)))
method("ZonedDateTime", "getMillis")(METHODS["Instant", "toEpochMilli", 0])
method("Instant", "getEpochSecond")(lambda frame, time: Value("long", epoch_millis(time) // 1000))
method("ZonedDateTime", "toEpochSecond")(METHODS["Instant", "getEpochSecond", 0])
method("LocalDate", "toEpochDay")(lambda frame, date: Value("long", date.data // _DAY))
method("ZonedDateTime", "toInstant")(lambda frame, time: Value("Instant", time.data, Clock(time.detail.unit)))
method("ZonedDateTime", "toLocalDate")(lambda frame, time: Value("LocalDate", _local(time) // _DAY * _DAY, Clock()))
method("class Instant", "ofEpochMilli", 1)(lambda frame, _, count: Value("Instant", widened(count, "long"), Clock()))


@method("class Instant", "ofEpochSecond", 1)
def _of_epoch_second(frame: Frame, _: Value, count: Value) -> Value:
    return Value("Instant", _ticks(widened(count, "long"), 1000), Clock())


@method(_TIMES, "getNano")
def _nano(frame: Frame, time: Value) -> Value:
    return Value("int", (epoch_millis(time) % 1000 * 1_000_000 + _nanos(time)).astype(np.int32))


@method("class ZoneId,class ZoneOffset", "of", 1)
def _zone(frame: Frame, _: Value, name: Value) -> Value:
    return Value("ZoneId", None, _as_script_error(zone_named, name.constant("String", "a time zone")).name)


@method("ZonedDateTime", "withZoneSameInstant", 1)
@method("Instant", "atZone", 1)
def _at_zone(frame: Frame, time: Value, zone: Value) -> Value:
    return Value("ZonedDateTime", time.data, Clock(time.detail.unit, zone.expect("ZoneId").detail))


@method("class ZonedDateTime", "ofInstant", 2)
def _of_instant(frame: Frame, _: Value, instant: Value, zone: Value) -> Value:
    return _at_zone(frame, instant.expect("Instant"), zone)


def _parsed(frame: Frame, string: Value, type: str) -> Value:
    """ISO text as a time. A constant keeps the zone that it names."""

    def parse(strings: pa.Array) -> pa.Array:
        dated = pc.match_substring_regex(strings, _ISO)
        iso = date_format("strict_date_optional_time")
        ticks = _as_script_error(lambda dates: iso.parse(dates, "us"), pc.if_else(dated, strings, None))
        return pc.if_else(dated, ticks, None)

    clock = Clock("us")
    if not string.expect("String").varies and (
        zone := re.search(r"(?<=T).*?([-+]\d\d:\d\d|Z)(\[(.+)])?$", string.data)
    ):
        clock = Clock("us", _as_script_error(zone_named, zone[3] or zone[1]).name) if type == "ZonedDateTime" else clock
        string = Value("String", string.data[: zone.end(1)])
    return Value(type, per_distinct(frame.tables, "reading an ISO date", parse, string).data, clock)


for _type in ("ZonedDateTime", "Instant"):
    method(f"class {_type}", "parse", 1)(lambda frame, _, string, type=_type: _parsed(frame, string, type))


def _difference(later: Value, earlier: Value) -> tuple[Any, Any]:
    """In milliseconds, and in nanoseconds past them."""
    earlier.expect(later.type)
    return epoch_millis(later) - epoch_millis(earlier), _nanos(later) - _nanos(earlier)


def _comparison(test: Any) -> Method:
    def compare(frame: Frame, time: Value, other: Value) -> Value:
        millis, nanos = _difference(time, other)
        return Value("boolean", test(np.where(millis == 0, nanos, millis), 0))

    return compare


for _name, _test in {"isBefore": np.less, "isAfter": np.greater, "isEqual": np.equal}.items():
    method(_ALL, _name, 1)(_comparison(_test))


def _ticks(count: Any, each: int, start: Any = 0) -> Any:
    """`start + count * each`, which must not wrap around."""
    if (np.abs(start + count * float(each)) > 9.2e18).any():
        raise ScriptError("the time is out of range")
    return start + count * each


def _at_local(time: Value, local: Any) -> Any:
    """The instant of a local time in the same zone. If there are two, the one with the offset that `time` has."""
    zone, millis = zone_named(time.detail.zone), epoch_millis(time)
    kept = local - (_local(time) - millis)
    if zone.fixed_offset is not None:
        return kept
    return np.where(kept + _elementwise(zone.offsets_at, kept) == local, kept, _elementwise(zone.to_utc, local))[()]


def _shift(unit: str, sign: int) -> Method:
    """Days and longer move the local clock. Shorter units are elapsed time."""

    def shift(frame: Frame, time: Value, amount: Value) -> Value:
        count, local = sign * widened(amount, "long"), _local(time)
        if unit in _MONTHS:
            _ticks(count, _MONTHS[unit] * 31 * _DAY, local)
            days = local // _DAY
            month = _month_of(days) + count * _MONTHS[unit]
            day = np.minimum(_first_day(month) + days - _first_day(_month_of(days)), _first_day(month + 1) - 1)
            moved = local + (day - days) * _DAY
        else:
            moved = _ticks(count, _SPANS[unit], local)
        elapsed = _at_local(time, moved) - epoch_millis(time) if _SPANS.get(unit, _DAY) >= _DAY else moved - local
        return Value(time.type, _ticks(elapsed, time.detail.per_ms, time.data), time.detail)

    return shift


for _unit in (*_SPANS, *_MONTHS):
    _owners = {"Millis": "Instant", "Seconds": _TIMES, "Minutes": "ZonedDateTime", "Hours": "ZonedDateTime"}
    method(_owners.get(_unit, _DATES), f"plus{_unit}", 1)(_shift(_unit, 1))
    method(_owners.get(_unit, _DATES), f"minus{_unit}", 1)(_shift(_unit, -1))
    CONSTANTS["class ChronoUnit", _unit.upper()] = Value("ChronoUnit", None, _unit)


@method("ChronoUnit", "between", 2)
def _between(frame: Frame, unit: Value, start: Value, end: Value) -> Value:
    """Whole units, cut toward zero. Days and longer are counted on the start's clock."""
    millis, nanos = _difference(end.expect(start.expect(*_ALL.split(",")).type), start)
    if _SPANS.get(unit.detail, _DAY) >= _DAY:
        first, last = _local(start), _local(Value(end.type, end.data, Clock(end.detail.unit, start.detail.zone)))
        millis = last - first
    millis = millis - ((millis > 0) & (nanos < 0)) + ((millis < 0) & (nanos > 0))
    if unit.detail in _SPANS:
        return Value("long", np.sign(millis) * (np.abs(millis) // _SPANS[unit.detail]))
    days = first // _DAY, (first + millis) // _DAY
    rest = millis - (days[1] - days[0]) * _DAY
    days = days[0], days[1] - ((days[1] > days[0]) & (rest < 0)) + ((days[1] < days[0]) & (rest > 0))
    packed = [_month_of(day) * 32 + day - _first_day(_month_of(day)) for day in days]
    return Value(
        "long", np.sign(packed[1] - packed[0]) * (np.abs(packed[1] - packed[0]) // (32 * _MONTHS[unit.detail]))
    )


@method("ZonedDateTime", "truncatedTo", 1)
def _truncated(frame: Frame, time: Value, unit: Value) -> Value:
    span = _SPANS.get(unit.expect("ChronoUnit").detail, _DAY + 1)
    if span > _DAY:
        raise ScriptError("[truncatedTo] takes a unit of at most a day")
    return Value(time.type, _at_local(time, _local(time) // span * span), Clock("ms", time.detail.zone))


@method("class DateTimeFormatter", "ofPattern", 1)
def _formatter(frame: Frame, _: Value, pattern: Value) -> Value:
    return Value("DateTimeFormatter", None, _as_script_error(date_format, pattern.constant("String", "a pattern")))


@method(_DATES, "format", 1)
def _format(frame: Frame, time: Value, formatter: Value) -> Value:
    format = formatter.expect("DateTimeFormatter").detail
    return _spelled(frame, time, format.pattern, lambda ticks: format.format(ticks, *time.detail))


method("DateTimeFormatter", "format", 1)(
    lambda frame, self, time: _format(frame, time.expect(*_DATES.split(",")), self)
)
CONSTANTS["class ZoneOffset", "UTC"] = Value("ZoneId", None, "Z")


@method(_ALL, "toString")
def _time_string(frame: Frame, time: Value) -> Value:
    """Java leaves out the fraction's trailing zeros by threes, and then a zoned time's zero seconds."""

    def spell(ticks: Array) -> pa.Array:
        if time.type == "LocalDate":
            return date_format("uuuu-MM-dd").format(ticks, "ms")
        strings = date_format("uuuu-MM-dd'T'HH:mm:ss.SSSSSSSSSXXX").format(ticks, *time.detail)
        idle = r"(?::00\.0{9}|\.0{9}|0{6}|0{3})" if time.type == "ZonedDateTime" else r"(?:\.0{9}|0{6}|0{3})"
        region = "" if time.detail.zone == "Z" or time.detail.zone[0] in "+-" else f"[{time.detail.zone}]"
        return pc.replace_substring_regex(strings, idle + r"?(Z|[-+]\d\d:\d\d)$", rf"\1{region}", max_replacements=1)

    return _spelled(frame, time, "toString", spell)


def _spelled(frame: Frame, time: Value, style: str, spell: Callable[[Array], pa.Array]) -> Value:
    variant = (style, time.type, time.detail)
    return per_distinct(
        frame.tables, "format", lambda ticks: spell(ticks.to_numpy()), Value("long", time.data), variant=variant
    )


def _as_script_error(function: Callable[[Any], Any], argument: Any) -> Any:
    try:
        return function(argument)
    except UnsupportedError:
        raise
    except JitaggError as error:
        raise ScriptError(str(error)) from None


@method(",".join(_NAMES), "toString,name")
def _enum_name(frame: Frame, constant: Value) -> Value:
    names = pa.array(_NAMES[constant.type].split())
    table = frame.tables.get((constant.type,), lambda kept: frame.tables.encode(names, kept))
    codes = table[0][constant.data - 1]
    return Value("String", codes, table[1]) if constant.varies else Value("String", names[constant.data - 1].as_py())


method(",".join(_NAMES), "getValue")(lambda frame, constant: Value("int", constant.data))
method(",".join(_NAMES), "ordinal")(lambda frame, constant: Value("int", constant.data - 1))
for _type, _names in _NAMES.items():
    for _number, _name in enumerate(_names.split(), 1):
        CONSTANTS[f"class {_type}", _name] = Value(_type, np.int32(_number))


def _on_text(function: Method) -> Method:
    return lambda frame, string, *arguments: function(frame, _parsed(frame, string, "ZonedDateTime"), *arguments)


# Without a mapping, ISO dates that came as text are a keyword field. Date methods read them as dates all the same.
for (_type, _name, _arity), _function in list(METHODS.items()):
    if _type == "ZonedDateTime" and _name not in ("toString", "equals"):
        method("String", _name, _arity)(_on_text(_function))
