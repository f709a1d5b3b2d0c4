"""A typed array: a batch of a column, the keys of some buckets, or a metric's results."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.segments.terms import Terms
from jitagg.segments.types import FieldType


@dataclass(slots=True, eq=False)
class Values:
    """How `data` holds each kind, and how it says that there is no value:

    - long, boolean: `int16`, `int32` or `int64` (`uint64` only where `int64` is too small); False in `valid`.
    - date, duration: `int64` ticks of `type.unit`; False in `valid`.
    - double: `float64`; NaN.
    - keyword, ip, text: `uint8` or `uint32` codes into `terms`; code 0.
    - geo_point: `complex128`, as latitude + longitude * 1j; NaN.
    """

    type: FieldType
    data: Array
    terms: Terms | None = None
    valid: Array | None = None

    def __len__(self) -> int:
        return len(self.data)

    def present(self) -> Array | None:
        """Where there is a value; None if that is known to be everywhere."""
        if self.terms is not None:
            return self.data != 0
        return self.data == self.data if self.data.dtype.kind in "fc" else self.valid

    def take(self, rows: Array | slice) -> Values:
        return Values(self.type, self.data[rows], self.terms, None if self.valid is None else self.valid[rows])

    def doubles(self) -> Array:
        """Numbers as OpenSearch reads them: doubles, with times in milliseconds, and NaN for no value."""
        ticks = self.type.ticks_per_ms
        if ticks > 1 and self.data.dtype.kind == "i":  # whole milliseconds stay exact, though the ticks exceed 2**53
            whole, rest = np.divmod(self.data, ticks)
            doubles = whole + rest / ticks
        else:
            doubles = self.data.astype(np.float64, copy=False)
            doubles = doubles / ticks if ticks > 1 else doubles
        return doubles if self.valid is None else np.where(self.valid, doubles, np.nan)
