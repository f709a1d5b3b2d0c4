"""The `derivative` pipeline."""

from __future__ import annotations

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.dates.rounding import parse_duration
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.metric.base import VALUE
from jitagg.tree.pipeline.base import PipelineOptions, Result, SequencePipeline
from jitagg.tree.pipeline.series import Series
from jitagg.tree.rendering import Objects, put, to_text

_NORMALIZED = "normalized_value"
_DAY = 86_400_000
_YEAR = 31_556_952_000  # the mean, as months and quarters are too
_UNITS = {
    "second": 1000, "minute": 60_000, "hour": 3_600_000, "day": _DAY, "week": 7 * _DAY, "1w": 7 * _DAY,
    "month": _YEAR // 12, "1M": _YEAR // 12, "quarter": _YEAR // 4, "1q": _YEAR // 4, "year": _YEAR, "1y": _YEAR,
}  # fmt: skip


class DerivativeOptions(PipelineOptions, kw_only=True):
    unit: str | None = None


@register("derivative", DerivativeOptions)
class Derivative(SequencePipeline):
    """The change since the bucket before; with a `unit` of time, also the change per unit."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        if (unit := self.options.unit) is not None:
            self.figure_names, self._millis = (VALUE, _NORMALIZED), _UNITS.get(unit) or parse_duration(unit)
            if self._millis <= 0:
                raise JitaggError(f"the [unit] must be a millisecond or longer, not [{unit}]")

    def compute(self, series: Series) -> Result:
        changes = series.values - series.earlier(series.values)
        if self.options.unit is None:
            return changes
        keys = next(iter(series.buckets.keys.values())).doubles()
        return {VALUE: changes, _NORMALIZED: changes / ((keys - series.earlier(keys)) / self._millis)}

    def absent(self, series: Series) -> Array:
        return series.absent | series.earlier(series.absent, fill=True)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        rows, rates = super().render(answer, typed_keys), answer.stats.get(_NORMALIZED)
        if rates is not None and self.options.format is not None:
            put(rows, f"{_NORMALIZED}_as_string", to_text(rates, self.options.format), rates.present())
        return rows

    def typed_name(self, answer: Answer) -> str:
        return self.kind
