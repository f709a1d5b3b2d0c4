"""The `moving_fn` pipeline."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np

from jitagg.common.errors import ScriptError
from jitagg.common.validation import INT_MAX, Json, Positive
from jitagg.kernels.jit import Array
from jitagg.script import ScriptSpec, compile_script
from jitagg.tree.aggregation import register
from jitagg.tree.pipeline.base import PipelineOptions, SequencePipeline
from jitagg.tree.pipeline.scripted import numbers_of
from jitagg.tree.pipeline.series import Series
from jitagg.tree.pipeline.windows import Windows


def _member(method: Callable[..., Array], count: int = 0) -> Callable[..., Array]:
    """A method of windows as a script calls it: with `values`, and then `count` numbers."""

    def call(values: Any, *numbers: Any) -> Array:
        if not isinstance(values, Windows) or len(numbers) != count or any(isinstance(n, Windows) for n in numbers):
            raise ScriptError(f"this member of MovingFunctions takes [values] and then {count} numbers")
        return method(values, *(np.asarray(number, np.float64) for number in numbers))

    return call


_MOVING_FUNCTIONS = {
    "max": _member(Windows.max),
    "min": _member(Windows.min),
    "sum": _member(Windows.sum),
    "unweightedAvg": _member(Windows.mean),
    "linearWeightedAvg": _member(Windows.linear_mean),
    "stdDev": _member(Windows.deviation, 1),
    "ewma": _member(Windows.ewma, 1),
    "holt": _member(Windows.holt, 2),
    "holtWinters": _member(Windows.holt_winters, 5),
}


class MovingFnOptions(PipelineOptions, kw_only=True):
    window: Positive
    script: ScriptSpec | str
    shift: Annotated[int, msgspec.Meta(ge=-INT_MAX, le=INT_MAX)] = 0


@register("moving_fn", MovingFnOptions)
class MovingFn(SequencePipeline):
    """A script's number for the `window` values before each bucket, which it reads as `values`."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._script = compile_script(self.options.script)

    def compute(self, series: Series) -> Array:
        windows = Windows.over(series, self.options.window, self.options.shift)
        numbers = np.full(len(series.values), np.nan)
        results = self._script.over(
            {}, len(windows.lows), classes={"MovingFunctions": _MOVING_FUNCTIONS}, names={"values": windows}
        )
        given = numbers_of(results)  # a script that ends with no result gives 0
        numbers[series.held] = given if results.valid is None else np.where(results.valid, given, 0.0)
        return numbers

    def absent(self, series: Series) -> Array:
        return ~series.held
