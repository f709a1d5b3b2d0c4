"""The rows that have reached some point of a script, and their variables."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.script.distinct import Tables
from jitagg.script.merging import merge
from jitagg.script.value import Value
from jitagg.segments.docs import Docs, take


@dataclass(eq=False)
class Frame:
    """A frame of no rows is a rehearsal: it takes every branch, to find the types that the script can give."""

    tables: Tables
    batch: Docs
    variables: dict[str, Value]
    picks: Array | None = None
    """The rows' positions in the batch, in any order; None for the whole batch."""

    def __len__(self) -> int:
        return len(self.batch if self.picks is None else self.picks)

    @cached_property
    def docs(self) -> Docs:
        return self.batch if self.picks is None else self.batch.at(self.picks)

    def positions(self) -> Array:
        return np.arange(len(self), dtype=np.uint32) if self.picks is None else self.picks

    def at(self, rows: Array) -> Frame:
        variables = {name: value.take(rows) for name, value in self.variables.items()}
        return Frame(self.tables, self.batch, variables, rows if self.picks is None else take(self.picks, rows))

    def joined(self, other: Frame) -> Frame:
        """These rows and then the other's, with the variables that both have."""
        size = len(self) + len(other)
        mine, theirs = np.split(np.arange(size, dtype=np.uint32), [len(self)])
        variables = {
            name: merge(self.tables, [(mine, value), (theirs, other.variables[name])], size)
            for name, value in self.variables.items()
            if name in other.variables
        }
        return Frame(self.tables, self.batch, variables, np.concatenate([self.positions(), other.positions()]))
