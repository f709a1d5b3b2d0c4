"""The `matrix_stats` aggregation. It is a plugin: `tree.toolkit` is `jitagg.plugin`, as the lower layers know it."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from jitagg.tree.toolkit import (
    DOUBLE,
    Answer,
    Array,
    FieldType,
    Json,
    MultiFieldMetric,
    Objects,
    Options,
    Slot,
    Values,
    ValuesOptions,
    helper,
    kernel,
    objects,
    put,
    register,
    to_json,
    u64,
)

MAX_FIELDS = 100
_TILE = 128  # documents: where so many in a row share a bucket, their sums vectorize
_MOMENTS, _PAIRS = ("mean", "variance", "skewness", "kurtosis"), ("covariance", "correlation")


class MatrixStatsOptions(Options):
    fields: Annotated[list[str], msgspec.Meta(min_length=1, max_length=MAX_FIELDS)]
    missing: dict[str, Json] = {}
    mode: Literal["avg", "min", "max", "sum", "median", "AVG", "MIN", "MAX", "SUM", "MEDIAN"] = "avg"
    format: str | None = None  # valid, but no figure has a text form

    def __post_init__(self) -> None:
        if strays := self.missing.keys() - set(self.fields):
            raise ValueError(f"[missing] names [{min(strays)}], which is not among [fields]")


@register("matrix_stats", MatrixStatsOptions)
class MatrixStats(MultiFieldMetric):
    """Moments of some fields, and of their pairs, over the documents that have them all.

    State sums the first four `powers` of each value's distance from a `centre`, and the `products` of those distances
    below the diagonal. The centre follows the mean, so that a large mean costs no digits.
    """

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._names = names = list(dict.fromkeys(self.options.fields))
        self.inputs = [ValuesOptions(field, self.options.missing.get(field)) for field in names]
        self.mode, width = self.options.mode.lower(), len(names)
        self.state = {
            "count": Slot(np.int64),
            "centre": Slot(shape=(width,)),
            "powers": Slot(shape=(width, 4)),
            "products": Slot(shape=(width, width)),
        }
        self.figure_names = [
            "doc_count",
            *(f"{field}.{moment}" for field in names for moment in _MOMENTS),
            *(f"{field}.{pair}.{other}" for pair in _PAIRS for field in names for other in names),
        ]

    def collect(self, state: Any, ords: Array, values: Array) -> None:
        _add_documents(ords, values, state.count, state.centre, state.powers, state.products)

    def combine(self, a: Any, b: Any) -> dict[str, Array]:
        count = a.count + b.count
        share = (b.count / np.maximum(count, 1))[:, None]
        centre = np.where(share == 1, b.centre, a.centre + (b.centre - a.centre) * share)
        left, right = _about(a, centre), _about(b, centre)
        return {"count": count, "centre": centre, "powers": left[0] + right[0], "products": left[1] + right[1]}

    def result(self, state: Any, type: FieldType) -> dict[str, Array | Values]:
        n, held, diagonal = state.count[:, None], state.count > 0, np.arange(len(self._names))
        mean = state.centre + state.powers[..., 0] / n
        powers, products = _about(state, mean)
        rest, *sums = np.moveaxis(powers, -1, 0)  # `rest` is what rounding the mean left over
        squares = np.maximum(sums[0] - rest * rest / n, 0)
        cubes = sums[1] - 3 * sums[0] * rest / n + 2 * rest**3 / n**2
        fourths = sums[2] - 4 * sums[1] * rest / n + 6 * sums[0] * (rest / n) ** 2 - 3 * rest**4 / n**3
        products = products + products.swapaxes(1, 2) - rest[:, :, None] * (rest / n)[:, None]
        products[:, diagonal, diagonal] = squares
        spreads = np.sqrt(squares)
        correlation = (products / spreads[:, :, None] / spreads[:, None]).clip(-1, 1)
        correlation[:, diagonal, diagonal] = 1
        moments = np.stack([mean, squares / (n - 1), np.sqrt(n) * cubes / squares**1.5, n * fourths / squares**2], -1)
        parts = (moments, products / (n - 1)[:, None], correlation)
        table = np.hstack([part.reshape(len(n), part.shape[1] * part.shape[2]) for part in parts])
        table[~held] = np.nan
        columns = [Values(DOUBLE, column, None, held) for column in table.T]
        return dict(zip(self.figure_names, [state.count, *columns], strict=True))

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        size, figures = answer.size, {name: to_json(column) for name, column in answer.stats.items()}

        def described(field: str) -> Objects:
            members = {"name": [field] * size, "count": figures["doc_count"]}
            members |= {moment: figures[f"{field}.{moment}"] for moment in _MOMENTS}
            for pair in _PAIRS:
                members[pair] = objects(size, {other: figures[f"{field}.{pair}.{other}"] for other in self._names})
            return objects(size, members)

        rows = objects(size, {"doc_count": figures["doc_count"]})
        fields = map(list, zip(*map(described, self._names), strict=True))
        put(rows, "fields", fields, answer.stats["doc_count"].data > 0)
        return rows


def _about(state: Any, centre: Array) -> tuple[Array, Array]:
    """The state's powers and products about other centres."""
    powers, products = state.powers.copy(), state.products.copy()
    _move_all(np.ascontiguousarray(centre), state.count.copy(), state.centre.copy(), powers, products)
    return powers, products


@helper(checked=False)
def _move(bucket: Any, field: Any, to: float, count: Array, centre: Array, powers: Array, products: Array) -> None:
    """Measure one field of a bucket from a new centre, by the binomial theorem."""
    step, n, sums = centre[bucket, field] - to, count[bucket], powers[bucket, field]
    if not np.isfinite(step):
        return
    centre[bucket, field] = to
    if n:
        for other in range(centre.shape[1]):
            if other != field:
                products[bucket, max(field, other), min(field, other)] += step * powers[bucket, other, 0]
        sums[3] += step * (4 * sums[2] + step * (6 * sums[1] + step * (4 * sums[0] + step * n)))
        sums[2] += step * (3 * sums[1] + step * (3 * sums[0] + step * n))
        sums[1] += step * (2 * sums[0] + step * n)
        sums[0] += step * n


@kernel(checked=False, cache=True)
def _move_all(to: Array, count: Array, centre: Array, powers: Array, products: Array) -> None:
    for bucket in range(len(to)):
        for field in range(to.shape[1]):
            _move(bucket, field, to[bucket, field], count, centre, powers, products)


@helper(checked=False, fastmath={"reassoc"})
def _add_run(
    bucket: Any, first: int, length: int, values: Array, centre: Array, powers: Array, products: Array
) -> None:
    for field in range(u64(len(values))):
        own, a, b, c, d = centre[bucket, field], 0.0, 0.0, 0.0, 0.0
        for i in range(length):
            gap = values[field, u64(first + i)] - own
            a, b, c, d = a + gap, b + gap * gap, c + gap * gap * gap, d + (gap * gap) * (gap * gap)
        for power, total in enumerate((a, b, c, d)):
            powers[bucket, field, u64(power)] += total
        for other in range(field):
            theirs, total = centre[bucket, other], 0.0
            for i in range(length):
                total += (values[field, u64(first + i)] - own) * (values[other, u64(first + i)] - theirs)
            products[bucket, field, other] += total


@kernel(checked=False, cache=True)
def _add_documents(ords: Array, values: Array, count: Array, centre: Array, powers: Array, products: Array) -> None:
    """A bucket's centre starts at its first document, and moves to its mean whenever its count has doubled."""
    for start in range(0, len(ords), _TILE):
        stop, changes = min(start + _TILE, len(ords)), np.uint32(0)
        for i in range(start, stop):
            changes |= ords[u64(i)] ^ ords[start]
        length = 1 if changes else stop - start
        for first in range(start, stop, length):
            bucket = ords[u64(first)]
            before = count[bucket]
            if not before:
                for field in range(len(values)):
                    _move(bucket, field, values[field, first], count, centre, powers, products)
            if length == 1:  # the constant lets the compiler drop the loops
                _add_run(bucket, first, 1, values, centre, powers, products)
            else:
                _add_run(bucket, first, length, values, centre, powers, products)
            count[bucket] = after = before + length
            if before ^ after > before and after >= 16:
                for field in range(len(values)):
                    mean = centre[bucket, field] + powers[bucket, field, 0] / after
                    _move(bucket, field, mean, count, centre, powers, products)
