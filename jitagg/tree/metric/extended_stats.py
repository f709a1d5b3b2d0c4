"""The `extended_stats` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import add_squares, centre
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import Accumulator
from jitagg.tree.metric.stats import Stats, render_stats
from jitagg.tree.rendering import Objects, figure_has_text, objects, put, to_json, to_text
from jitagg.tree.slots import Move, Slot, merge_slots
from jitagg.tree.sources import Source
from jitagg.tree.state import State
from jitagg.tree.tally import Tally
from jitagg.tree.values_options import ValuesOptions

_FORMS = ("", "_population", "_sampling")
_SPREADS = ("sum_of_squares", *(f"{name}{form}" for name in ("variance", "std_deviation") for form in _FORMS))
_BOUNDS = tuple(f"{side}{form}" for form in _FORMS for side in ("upper", "lower"))
EXTENDED_NAMES = (*Stats.figure_names, *_SPREADS, *(f"std_{bound}" for bound in _BOUNDS))

_MOMENT_SLOTS = {"n": Slot(), "centre": Slot(), "offset": Slot(), "squares": Slot()}
"""The mean is `centre + offset`, in two parts to keep its digits. `squares` sums the squared distances from it."""

Sigma = Annotated[float, msgspec.Meta(ge=0)]


class ExtendedStatsOptions(ValuesOptions):
    sigma: Sigma = 2.0


@register("extended_stats", ExtendedStatsOptions)
class ExtendedStats(Stats):
    """As `stats`, with variances, standard deviations, and bounds `sigma` deviations from the mean."""

    figure_names = EXTENDED_NAMES

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        return [*super().accumulators(source, memory, binding), _Moments(memory, binding)]

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        merged = super().merge(states, moves, size, breaker)
        merged.slots |= merge_slots(_MOMENT_SLOTS, states, moves, size, _combine_moments).slots
        return merged

    def result(self, state: Any, type: FieldType) -> dict[str, Array | Values]:
        spread = spread_figures(state.n, state.centre + state.offset, state.squares, self.options.sigma)
        return {**super().result(state, type), **spread}

    def sort_values(self, answer: Answer, stat: str) -> Values:
        return readable_figure(super().sort_values(answer, stat), stat)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return render_extended_stats(answer, self.options.format)


class _Moments(Accumulator):
    def __init__(self, memory: Memory, binding: Binding) -> None:
        self._memory, self._tally = memory, Tally(add_squares, memory, binding.bound)
        self._centres = memory.full(len(self._tally.table), np.float64, np.nan)

    def add(self, block: Block, values: Values) -> None:
        self._centres = self._memory.grown(self._centres, block.owner_count + 1, np.nan)
        distances = np.empty(len(values))
        centre(block.ords, values.doubles(), self._centres, distances)
        self._tally.add(block, distances)

    def slots(self, size: int) -> dict[str, Array]:
        total, squares, n = (self._tally.column(position, size) for position in range(3))
        centres = self._memory.grown(self._centres, size + 1, np.nan)[1 : size + 1]
        with np.errstate(all="ignore"):
            offset = total / np.maximum(n, 1)
            squares = np.where(np.isinf(centres), np.nan, np.maximum(squares - total * offset, 0))
        return {"n": n, "centre": np.where(n > 0, centres, 0), "offset": offset, "squares": squares}


def _combine_moments(a: Any, b: Any) -> dict[str, Array]:
    n, centres = a.n + b.n, np.where(a.n > 0, a.centre, b.centre)
    gap, share = (b.centre - centres) + (b.offset - a.offset), b.n / np.maximum(n, 1)
    gap = np.where(b.n > 0, gap, 0)
    squares = a.squares + b.squares + gap * share * a.n * gap
    return {"n": n, "centre": centres, "offset": a.offset + gap * share, "squares": squares}


def readable_figure(values: Values, name: str) -> Values:
    """A figure as a path reads it: no values have a `sum_of_squares` of 0, though the response shows null."""
    return (
        Values(DOUBLE, np.where(values.valid, values.data, 0.0))
        if name == "sum_of_squares" and values.valid is not None
        else values
    )


def spread_figures(n: Array, mean: Array, squares: Array, sigma: float) -> dict[str, Values]:
    """The figures beyond `stats`, from each bucket's count, mean and sum of squared distances from that mean."""
    variances = dict(zip(_FORMS, (squares / n, squares / n, squares / (n - 1)), strict=True))
    figures = {"sum_of_squares": squares + n * mean * mean}
    figures |= {f"variance{form}": variance for form, variance in variances.items()}
    figures |= {f"std_deviation{form}": np.sqrt(variance) for form, variance in variances.items()}
    for form in _FORMS:
        reach = sigma * figures[f"std_deviation{form}"]
        figures |= {f"std_upper{form}": mean + reach, f"std_lower{form}": mean - reach}
    return {name: Values(DOUBLE, np.where(n > 0, figure, np.nan), None, n > 0) for name, figure in figures.items()}


def render_extended_stats(answer: Answer, format: str | None) -> Objects:
    rows, stats = render_stats(answer, format), answer.stats
    for name in _SPREADS:
        put(rows, name, to_json(stats[name]))
    put(
        rows, "std_deviation_bounds", objects(answer.size, {bound: to_json(stats[f"std_{bound}"]) for bound in _BOUNDS})
    )
    if figure_has_text(answer.type, format):
        type, held = msgspec.structs.replace(answer.type or DOUBLE, unit="ms"), stats["count"].data > 0

        def text(name: str) -> list[Any]:  # the server formats even a variance as if it were one of the values
            texts = to_text(Values(type, stats[name].data), format, bare_booleans=not name.startswith("std"))
            return ["NaN" if text is None else text for text in texts]

        for name in _SPREADS:
            put(rows, f"{name}_as_string", text(name), held)
        bounds = objects(answer.size, {bound: text(f"std_{bound}") for bound in _BOUNDS})
        put(rows, "std_deviation_bounds_as_string", bounds, held)
    return rows
