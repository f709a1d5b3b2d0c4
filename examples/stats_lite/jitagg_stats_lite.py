"""The `stats_lite` aggregation: the count, sum, minimum and maximum of some values."""

import numpy as np

from jitagg.plugin import ADD, MAX, MIN, Metric, Slot, register, scatter


@scatter
def add_value(bucket, value, count, total, low, high):
    count[bucket] += 1
    total[bucket] += value
    low[bucket] = min(low[bucket], value)
    high[bucket] = max(high[bucket], value)


@register("stats_lite")
class StatsLite(Metric):
    state = {
        "count": Slot(np.int64, ADD),
        "total": Slot(np.float64, ADD),
        "low": Slot(np.float64, MIN),
        "high": Slot(np.float64, MAX),
    }
    figure_names = ("count", "sum", "min", "max")

    def collect(self, state, ords, values):
        add_value(ords, values, state.count, state.total, state.low, state.high)

    def result(self, state, type):
        empty = state.count == 0
        return {
            "count": state.count,
            "sum": state.total,
            "min": np.where(empty, np.nan, state.low),
            "max": np.where(empty, np.nan, state.high),
        }
