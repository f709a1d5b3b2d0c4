"""Figures of sliding windows, `values[low:high]`, in time that does not grow with their width.

A window is split at `middle`. The part before is tabulated backward once for many windows, and the part after grows
forward. Nothing is ever subtracted, so a huge value leaves no trace once it has left the window.
"""

from __future__ import annotations

import numpy as np

from jitagg.kernels.jit import Array, helper, kernel


@kernel
def running_sums(values: Array, owners: Array, out: Array) -> None:
    """Each owner's sum so far. NaN adds nothing."""
    total = 0.0
    for i in range(len(values)):
        if i and owners[i] != owners[i - 1]:
            total = 0.0
        if values[i] == values[i]:
            total += values[i]
        out[i] = total


@helper
def _joined(a: tuple[float, ...], b: tuple[float, ...]) -> tuple[float, float, float, float]:
    return min(a[0], b[0]), max(a[1], b[1]), a[2] + b[2], a[3] + b[3]


@helper
def _alone(value: float, pivot: float) -> tuple[float, float, float, float]:
    return value, value, value - pivot, (value - pivot) ** 2


@kernel
def spreads(values: Array, lows: Array, highs: Array, tails: Array, out: Array) -> None:
    """Of each window with values: min, max, the sums of distances and their squares from a pivot, and that pivot."""
    first = middle = end = 0
    pivot, nothing = 0.0, (np.inf, -np.inf, 0.0, 0.0)
    head = nothing
    for row in range(len(lows)):
        low, high = lows[row], highs[row]
        if low == high:
            continue
        if not first <= low < middle or high < end:
            first, middle, end, pivot, head, tail = low, high, high, values[high - 1], nothing, nothing
            for i in range(high - 1, low - 1, -1):
                tail = _joined(tail, _alone(values[i], pivot))
                tails[i - first, 0], tails[i - first, 1], tails[i - first, 2], tails[i - first, 3] = tail
        for i in range(end, high):
            head = _joined(head, _alone(values[i], pivot))
        end, at = high, low - first
        whole = _joined((tails[at, 0], tails[at, 1], tails[at, 2], tails[at, 3]), head)
        out[0, row], out[1, row], out[2, row], out[3, row] = whole
        out[4, row] = pivot


@helper
def _times(a: tuple[float, ...], b: tuple[float, ...]) -> tuple[float, float, float, float]:
    p, q = _step(a, b[0], b[2], 0.0, 0.0), _step(a, b[1], b[3], 0.0, 0.0)
    if abs(p[0]) + abs(p[1]) + abs(q[0]) + abs(q[1]) < 1e-290:  # else it would linger among the slow subnormals
        return 0.0, 0.0, 0.0, 0.0
    return p[0], q[0], p[1], q[1]


@helper
def _step(matrix: tuple[float, ...], x: float, y: float, add_x: float, add_y: float) -> tuple[float, float]:
    return matrix[0] * x + matrix[1] * y + add_x, matrix[2] * x + matrix[3] * y + add_y


@kernel
def recurrences(values: Array, lows: Array, highs: Array, rules: Array, tails: Array, out: Array) -> None:
    """The pair that each window with values ends on. It starts as `(value, 0)`, and becomes `A @ pair + b * value`.

    `rules` has the four entries of `A` and the two of `b`, in one row for all windows or in a row for each.
    """
    first = middle = end = 0
    identity = power = matrix = (1.0, 0.0, 0.0, 1.0)
    gain, x, y = (0.0, 0.0), 0.0, 0.0
    for row in range(len(lows)):
        low, high, rule = lows[row], highs[row], rules[row if len(rules) > 1 else 0]
        if low == high:
            continue
        own_matrix, own_gain = (rule[0], rule[1], rule[2], rule[3]), (rule[4], rule[5])
        if not first <= low < middle or high < end or own_matrix != matrix or own_gain != gain:
            first, middle, end, matrix, gain, power, x, y = low, high, high, own_matrix, own_gain, identity, 0.0, 0.0
            for i in range(high - 1, low - 1, -1):
                tails[i - first, 0], tails[i - first, 1] = _step(power, values[i], 0.0, x, y)
                x, y = _step(power, gain[0] * values[i], gain[1] * values[i], x, y)
                power = _times(power, matrix)
            power, x, y = identity, 0.0, 0.0
        for i in range(end, high):
            x, y = _step(matrix, x, y, gain[0] * values[i], gain[1] * values[i])
            power = _times(power, matrix)
        end = high
        out[0, row], out[1, row] = _step(power, tails[low - first, 0], tails[low - first, 1], x, y)


@kernel
def seasonal_forecasts(values: Array, lows: Array, highs: Array, settings: Array, seasons: Array, out: Array) -> None:
    """Holt-Winters on windows of at least two periods. It is not linear, so each is walked in full.

    A row of `settings` is alpha, beta, gamma, the period, whether seasons multiply, and the buckets to look ahead.
    """
    for row in range(len(lows)):
        alpha, beta, gamma = settings[row, 0], settings[row, 1], settings[row, 2]
        period, multiplies, ahead = int(settings[row, 3]), settings[row, 4] != 0, int(settings[row, 5])
        window = values[lows[row] : highs[row]]
        level, trend, phase = window[:period].mean(), 0.0, 0
        for i in range(period):
            seasons[i] = (window[i] / level if level else 0.0) if multiplies else window[i] - level
        for value in window[period:]:
            season, expected, before = seasons[phase], level + trend, level
            level = alpha * (value / season if multiplies else value - season) + (1 - alpha) * expected
            trend = beta * (level - before) + (1 - beta) * trend
            seasons[phase] = gamma * (value / expected if multiplies else value - expected) + (1 - gamma) * season
            phase = phase + 1 if phase + 1 < period else 0
        season, expected = seasons[(phase + ahead - 1) % period], level + ahead * trend
        out[row] = expected * season if multiplies else expected + season
