"""What a pipeline reads: a number for each bucket, for all owners at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.tree.answer import Buckets


@dataclass(eq=False)
class Series:
    """The buckets of each of `size` owners, laid end to end in response order."""

    values: Array
    """A finite double for each bucket, or NaN at a gap."""
    absent: Array
    """The gaps at which the path led nowhere, rather than to a null."""
    buckets: Buckets
    size: int

    @property
    def owners(self) -> Array:
        """Each bucket's owner, ascending from 0."""
        return self.buckets.owners

    @cached_property
    def starts(self) -> Array:
        """Where each owner's buckets start, and where the last one's end."""
        return self.buckets.starts(self.size)

    @cached_property
    def held(self) -> Array:
        """Which buckets are not gaps."""
        return ~np.isnan(self.values)

    def earlier(self, column: Array, lag: int = 1, fill: float = np.nan) -> Array:
        """For each bucket, the column's entry `lag` buckets before it in the same owner, or else `fill`."""
        shifted = np.full(len(column), fill, column.dtype)
        shifted[lag:] = np.where(self.owners[lag:] == self.owners[:-lag], column[:-lag], shifted[lag:])
        return shifted
