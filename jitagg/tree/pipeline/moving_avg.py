"""The `moving_avg` pipeline."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError, UnsupportedError
from jitagg.common.validation import Json, Options, Positive, validate
from jitagg.kernels.jit import Array
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, spread
from jitagg.tree.context import Search
from jitagg.tree.pipeline.base import PipelineOptions, SequencePipeline, buckets_of
from jitagg.tree.pipeline.future import extend
from jitagg.tree.pipeline.series import Series
from jitagg.tree.pipeline.windows import Number, Windows

MAX_PREDICTIONS = 10_000
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Simple(Options):
    """A model's settings, and its forecast for the bucket so far `ahead` of each window."""

    def fewest_values(self) -> int:
        return 1

    def forecast(self, windows: Windows, ahead: Number) -> Array:
        return windows.mean()


class _Linear(_Simple):
    def forecast(self, windows: Windows, ahead: Number) -> Array:
        return windows.linear_mean()


class _Ewma(_Simple):
    alpha: Fraction = 0.3

    def forecast(self, windows: Windows, ahead: Number) -> Array:
        return windows.ewma(self.alpha)


class _Holt(_Ewma):
    beta: Fraction = 0.1

    def forecast(self, windows: Windows, ahead: Number) -> Array:
        return windows.holt(self.alpha, self.beta, ahead)


class _HoltWinters(_Holt):
    gamma: Fraction = 0.3
    period: Positive = 1
    type: Literal["add", "mult"] = "add"
    pad: bool = True

    def fewest_values(self) -> int:
        return 2 * self.period

    def forecast(self, windows: Windows, ahead: Number) -> Array:
        multiplies = self.type == "mult"
        return windows.holt_winters(self.alpha, self.beta, self.gamma, self.period, multiplies, ahead, self.pad)


_MODELS = {"simple": _Simple, "linear": _Linear, "ewma": _Ewma, "holt": _Holt, "holt_winters": _HoltWinters}


class MovingAvgOptions(PipelineOptions, kw_only=True):
    window: Positive = 5
    model: Literal["simple", "linear", "ewma", "holt", "holt_winters"] = "simple"
    settings: dict[str, Json] | None = None
    predict: Annotated[int, msgspec.Meta(ge=1, le=MAX_PREDICTIONS)] | None = None
    minimize: bool | None = None


@register("moving_avg", MovingAvgOptions)
class MovingAvg(SequencePipeline):
    """A `model`'s average of the `window` values before each bucket, and `predict` forecasts after the last."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        options = self.options
        self._model = validate(options.settings or {}, _MODELS[options.model], f"{path}.settings")
        if options.window < self._model.fewest_values():
            raise JitaggError("the [window] of [holt_winters] must hold at least two periods")
        if options.minimize and not isinstance(self._model, _Ewma):
            raise JitaggError(f"the [{options.model}] model has no settings to [minimize]")
        if options.minimize or (options.minimize is None and options.model == "holt_winters"):
            raise UnsupportedError("jitagg does not fit a model's settings; give them, with [minimize] set to false")

    def check(self) -> None:
        super().check()
        assert self.parent is not None
        if self.options.predict and (self.parent.kind == "auto_date_histogram" or self.parent.options.order):
            raise UnsupportedError("[predict] needs a [histogram] or [date_histogram] with no [order]")

    def apply(self, parent: Answer, search: Search) -> Answer:
        (series,) = self.read(parent).values()
        rows = np.flatnonzero(series.held)
        forecasts = [(rows, Windows.over(series, self.options.window), np.ones(len(rows), np.int64))]
        if self.options.predict:
            lasts, ends, extras = self._last_windows(series)
            moved = extend(parent, extras, search)
            which, steps = spread(np.full(len(lasts), self.options.predict))
            forecasts = [
                (moved[rows], *forecasts[0][1:]),
                (moved[lasts][which] + steps + 1, ends.take(which), steps + 1),
            ]
        contents = buckets_of(parent).contents
        numbers, absent = np.full(contents.size, np.nan), np.ones(contents.size, bool)
        for rows, windows, ahead in forecasts:
            ready = np.flatnonzero(windows.length >= self._model.fewest_values())
            with np.errstate(all="ignore"):
                numbers[rows[ready]] = self._model.forecast(windows.take(ready), ahead[ready])
            absent[rows[ready]] = False
        self.attach(contents, numbers, parent, absent)
        return parent

    def _last_windows(self, series: Series) -> tuple[Array, Windows, Array]:
        """The buckets that predictions follow, the windows that end with them, and how many each owner lacks."""
        held, windows = np.flatnonzero(series.held), Windows.over(series, self.options.window, 1)
        is_last = np.diff(series.owners[held], append=-1) != 0
        chosen = np.flatnonzero(is_last & (windows.length >= self._model.fewest_values()))
        lasts, extras = held[chosen], np.zeros(series.size, np.int64)
        owners = series.owners[lasts]
        extras[owners] = np.maximum(lasts + 1 + self.options.predict - series.starts[owners + 1], 0)
        return lasts, windows.take(chosen), extras
