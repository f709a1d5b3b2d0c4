"""Any `State` as a JSON layout and flat Arrow arrays. Kernels check no bounds, so reading checks them all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.validation import Natural
from jitagg.kernels.jit import Array
from jitagg.segments.terms import Terms, code_dtype
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.contents import Bucket
from jitagg.tree.metric.base import Metric
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.slots import Slot
from jitagg.tree.state import DOC_COUNT, Grid, Rows, Scope, State


class _Array(msgspec.Struct, omit_defaults=True):
    column: Natural
    dtype: Annotated[str, msgspec.Meta(pattern=r"^(b1|[iu][1248]|f[48]|c8|c16)$")]
    shape: tuple[Natural, ...] = ()
    """Of one entry."""


class _Values(msgspec.Struct, omit_defaults=True):
    type: FieldType
    data: _Array
    terms: Natural | None = None
    valid: _Array | None = None


class _Rows(msgspec.Struct):
    owners: _Array
    keys: list[_Values]
    state: Layout


class Layout(msgspec.Struct, omit_defaults=True):
    """A `State`, with the number of a column in place of each array."""

    slots: dict[str, _Array] = {}
    children: dict[str, Layout] = {}
    tables: dict[str, _Rows] = {}
    shared: dict[str, _Rows] = {}
    type: FieldType | None = None
    pruned: Literal[0, 1] = 0


class Writer:
    """Gathers the arrays of a state in `columns`, without empty buckets or unused terms."""

    def __init__(self) -> None:
        self.columns: list[pa.Array] = []

    def state(self, state: State) -> Layout:
        return Layout(
            {name: self._array(slot) for name, slot in state.slots.items()},
            {name: self.state(child) for name, child in state.children.items()},
            {name: self._rows(rows) for name, rows in state.tables.items()},
            {name: self._rows(rows) for name, rows in state.shared.items()},
            state.type,
            1 if state.pruned else 0,
        )

    def _rows(self, rows: Rows) -> _Rows:
        if isinstance(rows, Grid) and DOC_COUNT in rows.state.slots:
            rows = rows.occupied()
        return _Rows(self._array(rows.owners), [self._values(key) for key in rows.keys], self.state(rows.state))

    def _values(self, values: Values) -> _Values:
        valid = None if values.valid is None else self._array(values.valid)
        if values.terms is None:
            return _Values(values.type, self._array(values.data), None, valid)
        used = np.zeros(len(values.terms) + 1, bool)
        used[values.data] = True
        used[0] = False
        terms = values.terms.array.filter(used[1:])
        codes = used.cumsum(dtype=code_dtype(len(terms)))[values.data]
        return _Values(values.type, self._array(codes), self._add(terms), valid)

    def _array(self, array: Array) -> _Array:
        flat = array.ravel()
        if flat.dtype.kind == "c":
            flat = flat.view(flat.real.dtype)
        elif flat.dtype.kind in "iu" and flat.min(initial=0) == 0:  # most counts and owners fit a byte or two
            flat = flat.astype(np.min_scalar_type(flat.max(initial=0)), copy=False)
        return _Array(self._add(pa.array(flat)), array.dtype.str[1:], array.shape[1:])

    def _add(self, column: pa.Array) -> int:
        self.columns.append(column)
        return len(self.columns) - 1


class Parser:
    """Rebuilds a state from untrusted columns. It raises `ValueError` unless every length and reference holds."""

    def __init__(self, columns: Sequence[pa.Array]) -> None:
        self._unread = dict(enumerate(columns))  # each is read once, so a small message cannot make a huge state

    def state(self, layout: Layout, size: int) -> State:
        return State(
            size,
            {name: self._array(slot, size) for name, slot in layout.slots.items()},
            {name: self.state(child, size) for name, child in layout.children.items()},
            {name: self._rows(rows, size) for name, rows in layout.tables.items()},
            {name: self._rows(rows, 1) for name, rows in layout.shared.items()},
            layout.type,
            Scope(layout.pruned),
        )

    def _rows(self, layout: _Rows, owner_count: int) -> Rows:
        owners = self._array(layout.owners, -1)
        _require(owners.ndim == 1 and owners.dtype.kind in "iu", "owners are not integers")
        _require(not len(owners) or 0 <= owners.min() <= owners.max() < owner_count, "an owner is out of range")
        keys = [self._values(key, len(owners)) for key in layout.keys]
        return Rows(owners.astype(np.int64, copy=False), keys, self.state(layout.state, len(owners)))

    def _values(self, layout: _Values, size: int) -> Values:
        data = self._array(layout.data, size)
        _require(data.ndim == 1 and (data.dtype.kind in "biu" or data.dtype == np.float64), "keys have a wrong dtype")
        valid = None if layout.valid is None else self._array(layout.valid, size)
        _require(valid is None or (valid.ndim == 1 and valid.dtype == bool), "a mask is not boolean")
        if layout.terms is None:
            return Values(layout.type, data, None, valid)
        terms = self._column(layout.terms)
        _require(terms.type in (pa.large_string(), pa.large_binary()), "terms are not strings")
        _require(pc.all(pc.less(terms[:-1], terms[1:]), min_count=0).as_py(), "terms are not in order")
        _require(data.dtype.kind == "u" and data.max(initial=0) <= len(terms), "a code is out of range")
        if layout.type.kind == "ip":
            _require(bool((pc.binary_length(terms).to_numpy() == 16).all()), "an address is not 16 bytes long")
        return Values(layout.type, data, Terms(terms), valid)

    def _array(self, layout: _Array, size: int) -> Array:
        column, dtype = self._column(layout.column), np.dtype(layout.dtype)
        _require(pa.types.is_primitive(column.type), "a column does not hold numbers")
        flat = column.to_numpy(zero_copy_only=False)
        flat = flat.astype(f"f{dtype.itemsize // 2}").view(dtype) if dtype.kind == "c" else flat.astype(dtype)
        return flat.reshape(size, *layout.shape)

    def _column(self, number: int) -> pa.Array:
        _require(number in self._unread and not self._unread[number].null_count, "a column is missing or has nulls")
        return self._unread.pop(number)


def check_fit(node: Aggregation, state: State) -> None:
    """Raise `ValueError` unless a state has the node's sub-aggregations, and the widths that their slots declare."""
    if isinstance(node, Metric):
        _check_widths(node.state, state)
    if isinstance(node, MultiBucket):
        _check_widths(node.owner_slots, state)
    if isinstance(node, Bucket):
        contents = node.contents_of(state)
        _check_widths(node.bucket_slots, contents)
        _require(contents.children.keys() == {child.name for child in node.children}, "it has other sub-aggregations")
        for child in node.children:
            check_fit(child, contents.children[child.name])


def _check_widths(slots: Mapping[str, Slot], state: State) -> None:
    for name in slots.keys() & state.slots.keys():
        _require(state.slots[name].shape[1:] == slots[name].shape, f"[{name}] has another width")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
