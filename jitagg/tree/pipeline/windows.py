"""Sliding windows over a series, and the `MovingFunctions` of them, for all buckets at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jitagg.common.errors import JitaggError, ScriptError
from jitagg.kernels.jit import Array
from jitagg.kernels.windows import recurrences, seasonal_forecasts, spreads
from jitagg.tree.pipeline.series import Series

Number = float | Array
"""One for all windows, or one for each."""

MAX_SEASONAL_STEPS = 500_000_000
_PADDING = 1e-10  # keeps a multiplicative season from dividing by zero


@dataclass(eq=False)
class Windows:
    """`values[low:high]` for each row. A figure of an empty window is NaN, except that its sum is 0."""

    values: Array
    lows: Array
    highs: Array

    @classmethod
    def over(cls, series: Series, width: int, shift: int = 0) -> Windows:
        """For each bucket that is not a gap, the `width` such values before it, slid forward by `shift`."""
        owners = series.owners[series.held]
        starts = owners.searchsorted(np.arange(series.size + 1))
        ends, bounds = np.arange(len(owners)) + shift, (starts[owners], starts[owners + 1])
        return cls(series.values[series.held], (ends - width).clip(*bounds), ends.clip(*bounds))

    @cached_property
    def length(self) -> Array:
        return self.highs - self.lows

    def take(self, rows: Array) -> Windows:
        return Windows(self.values, self.lows[rows], self.highs[rows])

    def item(self, indices: Array) -> Array:
        return self.values[self.lows + indices]

    def min(self) -> Array:
        return self._spreads[0]

    def max(self) -> Array:
        return self._spreads[1]

    def sum(self) -> Array:
        return np.where(self.length > 0, self._recur(1, 0, 0, 0, 1, 0)[0], 0.0)

    def mean(self) -> Array:
        return self.sum() / self.length

    def deviation(self, mean: Number) -> Array:
        """The root of the mean squared distance from `mean`."""
        _, _, distances, squares, pivots = self._spreads
        gap = mean - pivots
        return np.sqrt(np.maximum((squares - 2 * gap * distances) / self.length + gap * gap, 0))

    def linear_mean(self) -> Array:
        """The oldest value weighs 1, the next 2, and so on."""
        total, aged = self._recur(1, 0, 1, 1, 1, 0)  # `aged` weighs each value by how many follow it
        return (self.length * total - aged) / (self.length * (self.length + 1) / 2)

    def ewma(self, alpha: Number) -> Array:
        return self._recur(1 - alpha, 0, 0, 0, alpha, 0)[0]

    def holt(self, alpha: Number, beta: Number, ahead: Number = 1) -> Array:
        """As the server has it, the next bucket gets the level alone, and each after it a further trend."""
        level, trend = self._recur(1 - alpha, 1 - alpha, -alpha * beta, 1 - alpha * beta, alpha, alpha * beta)
        return level + (ahead - 1) * trend

    def holt_winters(
        self, alpha: Number, beta: Number, gamma: Number, period: Number, multiplies: Number, ahead: Number = 1,
        pad: bool = True,
    ) -> Array:  # fmt: skip
        if np.any(period < 1) or np.any(period % 1) or np.any((self.length < 2 * period) & (self.length > 0)):
            raise ScriptError("Holt-Winters needs a whole [period] of at least 1, and two periods of values")
        if self.length.sum() > MAX_SEASONAL_STEPS:
            raise JitaggError(f"the windows of Holt-Winters may hold {MAX_SEASONAL_STEPS:,} values in all")
        rows, forecasts = np.flatnonzero(self.length), np.full(len(self.lows), np.nan)
        settings = _table(self.lows, alpha, beta, gamma, period, multiplies, ahead)[rows, 1:].copy()
        values, found = self.values + _PADDING * bool(pad and np.any(multiplies)), np.empty(len(rows))
        seasonal_forecasts(values, self.lows[rows], self.highs[rows], settings, np.empty(self._widest), found)
        forecasts[rows] = found
        return forecasts

    @property
    def _widest(self) -> int:
        return int(self.length.max(initial=0))

    @cached_property
    def _spreads(self) -> Array:
        figures = np.full((5, len(self.lows)), np.nan)
        spreads(self.values, self.lows, self.highs, np.empty((self._widest, 4)), figures)
        return figures

    def _recur(self, *rule: Number) -> Array:
        pairs = np.full((2, len(self.lows)), np.nan)
        recurrences(self.values, self.lows, self.highs, _table(*rule), np.empty((self._widest, 2)), pairs)
        return pairs


def _table(*columns: Number) -> Array:
    return np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, columns))).astype(np.float64, order="C", copy=False)
