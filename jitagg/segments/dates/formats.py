"""Print and read dates in OpenSearch's formats."""

from __future__ import annotations

import functools
import re

import numpy as np
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.kernels import date_tokens as t
from jitagg.kernels.calendar import EARLIEST
from jitagg.kernels.date_printing import print_dates
from jitagg.kernels.date_reading import read_dates
from jitagg.kernels.jit import Array
from jitagg.segments.dates.named import PRINTED_IN_UTC
from jitagg.segments.dates.patterns import compile_format
from jitagg.segments.dates.zones import zone_named
from jitagg.segments.terms import buffers_of
from jitagg.segments.types import FieldType, Unit

DEFAULT = "strict_date_optional_time||epoch_millis"
MAX_PATTERN_LENGTH = 1000
NANOS_PER_MS = 1_000_000
_BLOCK = 1 << 16
_REGION = re.compile(r"(?<=[\d ])[A-Z][A-Za-z]+(?:/[A-Z][\w+-]*)+$")
_WIDEST = {t.LITERAL: 1, t.OPEN: 0, t.CLOSE: 0, t.EPOCH: 32}  # in bytes; others take 12 at most, or a zone's name


class DateError(JitaggError):
    """A date does not fit its format."""

    type = "parse_exception"


class DateFormat:
    """Reads by the first of its patterns that fits, and prints by the very first."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_PATTERN_LENGTH:
            raise JitaggError(f"a date format may have {MAX_PATTERN_LENGTH} characters, not {len(pattern)}")
        self.pattern = pattern
        self._program = compile_format(pattern)
        operations = self._program[:, 0].tolist()
        printed = operations[: operations.index(t.ACCEPT)]
        self._widest = sum(_WIDEST.get(operation, 12) for operation in printed)
        self._zone_names = printed.count(t.ZONE)
        self._reads_regions = t.ZONE in operations or t.ISO in operations
        self._prints_utc = pattern.partition("||")[0] == PRINTED_IN_UTC

    def format(self, ticks: Array, unit: Unit, zone: str | None = None) -> pa.StringArray:
        ticks, per_ms = np.ascontiguousarray(ticks, np.int64), _ticks_per_ms(unit)
        clock = zone_named(None if self._prints_utc else zone)
        table = clock.table_around(ticks // per_ms if clock.fixed_offset is None else ticks)
        name = np.frombuffer(clock.name.encode(), np.uint8)
        text = np.empty(len(ticks) * (self._widest + self._zone_names * len(name)), np.uint8)
        ends = np.empty(len(ticks) + 1, np.int64)
        print_dates(self._program, table, name, clock.fixed_offset is None, ticks, per_ms, text, ends)
        if ends[-1] >= 2**31:
            raise JitaggError(f"{len(ticks)} dates in the format [{self.pattern}] exceed the limit of 2 GB of text")
        ends_buffer, text_buffer = pa.py_buffer(ends.astype(np.int32)), pa.py_buffer(text[: ends[-1]])
        return pa.StringArray.from_buffers(len(ticks), ends_buffer, text_buffer)

    def parse(self, strings: pa.Array | pa.ChunkedArray, unit: Unit, zone: str | None = None) -> Array:
        """Ticks, rounded down, with NaT's integer for nulls. A text without an offset is on the clock of `zone`."""
        if strings.null_count or pa.types.is_dictionary(strings.type):
            strings = strings.cast(pa.large_string())
        if strings.null_count:
            ticks = np.full(len(strings), EARLIEST)
            ticks[np.asarray(strings.is_valid())] = self.parse(strings.drop_null(), unit, zone)
            return ticks
        ticks, start = np.empty(len(strings), np.int64), 0
        for chunk in strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]:
            for first in range(0, len(chunk), _BLOCK):
                block = chunk.slice(first, _BLOCK).cast(pa.large_string())
                ticks[start : start + len(block)] = self._parse_block(block, unit, zone)
                start += len(block)
        return ticks

    def parse_one(self, text: str, zone: str | None = None, round_up: bool = False) -> int:
        """Nanoseconds since 1970. With `round_up`, absent parts of the time of day are the last that they can be."""
        if self._reads_regions and "/" in text and (region := _REGION.search(text)):
            local, nanos_past = divmod(self.parse_one(text[: region.start()] + "Z", None, round_up), NANOS_PER_MS)
            return zone_named(region[0]).to_utc(np.array([local])).item() * NANOS_PER_MS + nanos_past
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        millis, nanos = self._read(data, np.array((0, len(data)), np.int64), zone, round_up)
        return millis.item() * NANOS_PER_MS + nanos.item()

    def _parse_block(self, strings: pa.LargeStringArray, unit: Unit, zone: str | None) -> Array:
        ends, data = buffers_of(strings)
        millis, nanos = self._read(data, ends, zone, False)
        if (per_ms := _ticks_per_ms(unit)) == 1:
            return millis
        ticks = millis * per_ms + nanos // (NANOS_PER_MS // per_ms)
        if len(wrapped := np.flatnonzero((ticks // per_ms != millis) | (ticks == EARLIEST))):
            text = strings[wrapped[0]].as_py()
            raise DateError(f"the date [{text}] in the format [{self.pattern}] is out of range for the unit [{unit}]")
        return ticks

    def _read(self, data: Array, ends: Array, zone: str | None, round_up: bool) -> tuple[Array, Array]:
        size = len(ends) - 1
        millis, nanos, local = np.empty(size, np.int64), np.empty(size, np.int32), np.empty(size, np.bool_)
        if (bad := read_dates(self._program, data, ends, round_up, millis, nanos, local)) >= 0:
            text = data[ends[bad] : ends[bad + 1]][:200].tobytes().decode(errors="replace")
            raise DateError(f"cannot read [{text}] as a date in the format [{self.pattern}]")
        if (clock := zone_named(zone)).fixed_offset != 0:
            millis = np.where(local, clock.to_utc(millis), millis)
        return millis, nanos


@functools.lru_cache(maxsize=256)
def date_format(pattern: str | None) -> DateFormat:
    """The format of a name or a Java pattern, or of several joined by `||`."""
    return DateFormat(DEFAULT if pattern is None else pattern)


def _ticks_per_ms(unit: Unit) -> int:
    return FieldType("date", unit=unit).ticks_per_ms
