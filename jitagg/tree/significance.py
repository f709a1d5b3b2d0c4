"""The heuristics of `significant_terms`: how surprising a term's frequency is, against the background."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Options
from jitagg.kernels.jit import Array


class Frequencies(NamedTuple):
    """For each term, as doubles: its documents and all documents, in the bucket and in the background."""

    subset_freq: Array
    subset_size: Array
    superset_freq: Array
    superset_size: Array


class Heuristic(Options):
    def score(self, seen: Frequencies) -> Array:
        """Only terms that score above 0 are shown."""
        raise NotImplementedError


class Jlh(Heuristic):
    def score(self, seen: Frequencies) -> Array:
        share, usual = seen.subset_freq / seen.subset_size, np.maximum(seen.superset_freq, 1) / seen.superset_size
        return np.maximum(share - usual, 0) * (share / usual)


class Percentage(Heuristic):
    def score(self, seen: Frequencies) -> Array:
        return np.where(seen.superset_freq > 0, seen.subset_freq / seen.superset_freq, 0)


class _Contingency(Heuristic):
    background_is_superset: bool = True

    def table(self, seen: Frequencies) -> tuple[Array, Array, Array, Array]:
        """The documents with and without the term inside the bucket, and then those outside it."""
        inside = seen.subset_freq, seen.subset_size - seen.subset_freq
        outside = seen.superset_freq, seen.superset_size - seen.superset_freq
        if self.background_is_superset:
            outside = outside[0] - inside[0], outside[1] - inside[1]
            if (np.minimum(*outside) < 0).any():
                raise JitaggError(
                    "the background lacks some of the bucket's documents; set background_is_superset: false"
                )
        return *inside, *outside


class Gnd(_Contingency):
    def score(self, seen: Frequencies) -> Array:
        a, b, c, d = self.table(seen)
        logs = np.log([a + c, a + b])
        distance = (logs.max(axis=0) - np.log(a)) / (np.log(a + b + c + d) - logs.min(axis=0))
        return np.where(a == 0, 0, np.where(b + c == 0, 1, np.exp(-distance)))


class _TwoSided(_Contingency):
    include_negatives: bool = False

    def score(self, seen: Frequencies) -> Array:
        a, b, c, d = self.table(seen)
        return np.where((a / (a + b) < c / (c + d)) & (not self.include_negatives), 0, self.strength(a, b, c, d))

    def strength(self, a: Array, b: Array, c: Array, d: Array) -> Array:
        raise NotImplementedError


class ChiSquare(_TwoSided):
    def strength(self, a: Array, b: Array, c: Array, d: Array) -> Array:
        return (a + b + c + d) * (a * d - b * c) ** 2 / ((a + b) * (a + c) * (b + d) * (c + d))


class MutualInformation(_TwoSided):
    def strength(self, a: Array, b: Array, c: Array, d: Array) -> Array:
        total = a + b + c + d
        cells = (d, b + d, c + d), (b, b + d, a + b), (c, a + c, c + d), (a, a + c, a + b)
        terms = [np.where(n > 0, n / total * np.log(total * n / (row * column)), 0) for n, row, column in cells]
        return np.sum(terms, axis=0) / np.log(2)
