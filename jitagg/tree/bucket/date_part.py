"""The `date_part` aggregation, which clusters lack."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np

from jitagg.common.validation import Json
from jitagg.kernels import date_parts
from jitagg.kernels.jit import Array
from jitagg.segments.column import Extent
from jitagg.segments.dates.zones import Zone, zone_named
from jitagg.segments.types import DATE, LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.auto_rounding import millis_of
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.keyers import Keyer, NoKeys
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.rendering import to_json
from jitagg.tree.sources import Batch, Source
from jitagg.tree.term_keyers import term_keyer
from jitagg.tree.values_options import ValuesOptions, resolve

_PARTS = {  # the kernel's name for it, and its greatest value
    "minute": (date_parts.MINUTE, 59),
    "hour": (date_parts.HOUR, 23),
    "weekday": (date_parts.WEEKDAY, 6),
    "day": (date_parts.DAY_OF_MONTH, 31),
    "day_of_year": (date_parts.DAY_OF_YEAR, 366),
    "week": (date_parts.WEEK, 53),
    "month": (date_parts.MONTH, 12),
    "quarter": (date_parts.QUARTER, 4),
    "year": (date_parts.YEAR, None),
}


class DatePartOptions(ValuesOptions, kw_only=True):
    part: Literal["minute", "hour", "weekday", "day", "day_of_year", "week", "month", "quarter", "year"]
    time_zone: str | None = None


@register("date_part", DatePartOptions)
class DatePart(MultiBucket):
    """A bucket for each hour of the day, weekday (Monday is 0), ISO week or other part of a date that occurs."""

    is_extension = True

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._zone = zone_named(self.options.time_zone)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def least_kept(self) -> float:
        return np.inf

    def keyers(self, binding: Binding) -> list[Keyer]:
        dates = resolve(self.options, binding.reader, ("date", "long"), DATE, zone=self.options.time_zone)
        return [NoKeys() if dates.type is None else term_keyer(_Parts(dates, self.options.part, self._zone), binding)]

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        return {"key": to_json(buckets.keys[self.name])}

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        return buckets.keys[self.name].data.astype(str).tolist()


class _Parts(Source):
    type, dtype = LONG, np.int32

    def __init__(self, dates: Source, part: str, zone: Zone) -> None:
        self._dates, self._zone, self.multiplies = dates, zone, dates.multiplies
        self._part, self._greatest = _PARTS[part]

    def batches(self, block: Block) -> Iterator[Batch]:
        for whole in self._dates.batches(block):
            batch = whole.where(whole.values.present())
            yield batch._replace(values=Values(LONG, self._parts_of(batch.values)))

    def _parts_of(self, dates: Values) -> Array:
        times, out = millis_of(dates), np.empty(len(dates), np.int32)
        if self._zone.fixed_offset != 0:
            times += self._zone.fixed_offset or self._zone.offsets_at(times)
        date_parts.find_parts(times, self._part, out)
        return out

    def extent(self) -> Extent | None:
        if self._greatest is not None:
            return Extent(0, self._greatest, complete=False, ascending=False)
        dates = self._dates.extent()
        if dates is None or dates.low > dates.high or self._dates.type is None:
            return None
        low, high = self._parts_of(Values(self._dates.type, np.array([dates.low, dates.high]))).tolist()
        return Extent(low - 1, high + 1, complete=False, ascending=False)  # a clock can go back over New Year
