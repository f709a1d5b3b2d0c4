"""The `extended_stats` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from jitagg.common.memory import Breaker, Memory
from jitagg.kernels import moments
from jitagg.kernels.jit import Array
from jitagg.kernels.sums import Adder
from jitagg.segments.types import DOUBLE, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.metric.base import Accumulator, Figures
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

_MOMENT_SLOTS = {"n": Slot(), "centre": Slot(), "offset": Slot(), "squares": Slot()}
"""The mean is `centre + offset`, in two parts to keep its digits. `squares` sums the squared distances from it."""

Sigma = Annotated[float, msgspec.Meta(ge=0)]


class ExtendedStatsOptions(ValuesOptions):
    sigma: Sigma = 2.0


class ExtendedFigures(Figures):
    """How the figures are read and shown, whatever they summarise."""

    figure_names: Sequence[str] = (*Stats.figure_names, *_SPREADS, *(f"std_{bound}" for bound in _BOUNDS))

    def path_values(self, answer: Answer, stat: str) -> Values:
        """No values have a `sum_of_squares` of 0, though the response shows null."""
        values = answer.stats[stat]
        return (
            Values(DOUBLE, np.where(answer.stats["count"].data, values.data, 0.0))
            if stat == "sum_of_squares"
            else values
        )

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return _render(answer, self.options.format)


@register("extended_stats", ExtendedStatsOptions)
class ExtendedStats(ExtendedFigures, Stats):
    """As `stats`, with variances, standard deviations, and bounds `sigma` deviations from the mean."""

    def accumulators(self, source: Source, memory: Memory, binding: Binding) -> list[Accumulator]:
        are_doubles = source.type is not None and source.type.kind == "double"
        return [_Moments(memory, binding), *([] if are_doubles else super().accumulators(source, memory, binding))]

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        merged = super().merge(states, moves, size, breaker)
        merged.slots |= merge_slots(_MOMENT_SLOTS, states, moves, size, _combine_moments).slots
        return merged

    def result(self, state: Any, type: FieldType) -> dict[str, Array | Values]:
        spread = spread_figures(state.n, state.centre + state.offset, state.squares, self.options.sigma)
        return {**super().result(state, type), **spread}


class _Moments(Accumulator):
    """Fills every slot. Those of `stats` are as doubles, so integers need its own accumulators after this one."""

    counts_entries = True

    def __init__(self, memory: Memory, binding: Binding) -> None:
        self._memory, self._marks = memory, np.empty((0, moments.MARKS))
        self._tally = Tally(Adder(moments.WIDTH, np.float64, moments.add_moments, None), memory, binding.bound)

    def add(self, block: Block, values: Values) -> None:
        marks = self._reserve(block.owner_count).ravel()
        self._tally.add(block.owned_by(block.ords, block.owner_count), values.doubles(), marks)

    def entries(self, size: int) -> Array:
        return (self._tally.column(moments.COUNT, size) + self._tally.column(moments.NANS, size)).astype(np.int64)

    def slots(self, size: int) -> dict[str, Array]:
        total, n, distances, squares = (self._tally.column(position, size) for position in range(4))
        least, greatest, centres, _ = self._reserve(size)[1 : size + 1].T
        with np.errstate(all="ignore"):
            offset = distances / np.maximum(n, 1)
            squares = np.maximum(squares - distances * offset, 0)
        plain = {"count": n.astype(np.int64), "low": total, "min": least, "max": greatest, "held": (n > 0).view("u1")}
        return plain | {"n": n, "centre": np.where(n > 0, centres, 0), "offset": offset, "squares": squares}

    def _reserve(self, owner_count: int) -> Array:
        self._marks = self._memory.grown(self._marks, owner_count + 1, (np.inf, -np.inf, np.nan, 0))
        return self._marks


def _combine_moments(a: Any, b: Any) -> dict[str, Array]:
    n, centres = a.n + b.n, np.where(a.n > 0, a.centre, b.centre)
    gap, share = (b.centre - centres) + (b.offset - a.offset), b.n / np.maximum(n, 1)
    gap = np.where(b.n > 0, gap, 0)
    squares = a.squares + b.squares + gap * share * a.n * gap
    return {"n": n, "centre": centres, "offset": a.offset + gap * share, "squares": squares}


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


def _render(answer: Answer, format: str | None) -> Objects:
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
