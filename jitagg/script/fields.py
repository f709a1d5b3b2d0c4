"""`doc`, and the values that a document has for a field."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from jitagg.common.errors import JitaggError, ScriptError, UnsupportedError
from jitagg.kernels.jit import Array
from jitagg.script.containers import checked_index
from jitagg.script.dates import Clock
from jitagg.script.distinct import Tables
from jitagg.script.frame import Frame
from jitagg.script.members import method
from jitagg.script.operators import equals
from jitagg.script.value import Value, primitive
from jitagg.segments.docs import take
from jitagg.segments.formats import format_values
from jitagg.segments.reader import Reader
from jitagg.segments.terms import Terms
from jitagg.segments.values import Values


class Doc:
    """What `doc` stands for."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader


class DocValues:
    """A field as a script reads it. With no column, no document of this shard has a value."""

    def __init__(self, reader: Reader, name: str) -> None:
        self.name, self.workers = name, reader.workers
        try:
            if not reader.knows(name):
                raise reader.unknown(name)
            field = reader.field(name)
        except UnsupportedError:
            raise
        except JitaggError as error:
            raise ScriptError(str(error)) from None
        if field is not None and field.type.kind == "text":
            refusal = UnsupportedError if field.fielddata else ScriptError
            raise refusal(f"field [{name}] is text, which scripts cannot read; use a keyword such as [{name}.keyword]")
        self.column = None if field is None else reader.column(field)

    def counts(self, frame: Frame) -> Array:
        return np.zeros(len(frame), np.int32) if self.column is None else self.column.counts(frame.docs)

    def item(self, frame: Frame, index: Value) -> Value:
        column, docs = self.column, frame.docs
        if column is None:
            raise self._absent()
        if column.offsets is None:
            values = column.read(docs)
            extent = column.known_extent(docs, self.workers) if len(frame) else None
            if not (extent and extent.complete) and (present := values.present()) is not None and not present.all():
                raise self._absent()
            checked_index(index, 1)
            return from_column(frame.tables, values)
        if not (counts := column.counts(docs)).all():
            raise self._absent()
        items = docs.take(column.offsets) + checked_index(index, counts)
        return from_column(frame.tables, column.values.take(items))

    def all(self, frame: Frame) -> Iterator[tuple[Array, Value]]:
        """Every value, in chunks, with its row. A rehearsal gets one chunk, for the sake of its type."""
        if self.column is None:
            return
        if not len(frame):
            yield frame.positions(), from_column(frame.tables, self.column.values.take(slice(0)))
            return
        for values, rows in self.column.read_all(frame.docs):
            if rows is None:
                rows = np.flatnonzero(self.counts(frame)).astype(np.uint32)
                values = values.take(rows)
            yield rows, from_column(frame.tables, values)

    def _absent(self) -> ScriptError:
        return ScriptError(f"a document has no value for [{self.name}]; test doc['{self.name}'].size() == 0 first")


def from_column(tables: Tables, values: Values) -> Value:
    """Values that are all present, as Painless types them."""
    match values.type.kind:
        case "long" if values.data.dtype == np.uint64:
            raise UnsupportedError("jitagg's scripts do not support unsigned longs beyond 2^63")
        case "long":
            return Value("long", values.data)
        case "double" | "duration":
            return Value("double", values.doubles())
        case "boolean":
            return Value("boolean", values.data != 0)
        case "date":
            return Value("ZonedDateTime", values.data, Clock(values.type.unit))
        case "geo_point":
            return Value("GeoPoint", values.data)
        case "ip":
            codes, terms = tables.get(("addresses", values.terms), lambda kept: _spelled(tables, values, kept))
            return Value("String", take(codes, values.data), terms)
    return Value("String", values.data, values.terms)


def _spelled(tables: Tables, addresses: Values, kept: bool) -> tuple[Array, Terms]:
    codes = np.arange(len(addresses.terms or ()) + 1, dtype=np.uint32)
    return tables.encode(format_values(Values(addresses.type, codes, addresses.terms)), kept)


@method("doc", "get,[]", 1)
def _field(frame: Frame, doc: Value, key: Value) -> Value:
    name = key.constant("String", "a field's name")
    return frame.tables.get(
        ("field", name), lambda _: Value("ScriptDocValues", None, DocValues(doc.detail.reader, name))
    )


@method("doc", "containsKey", 1)
def _has_field(frame: Frame, doc: Value, key: Value) -> Value:
    return primitive("boolean", doc.detail.reader.knows(key.constant("String", "a field's name")))


@method("ScriptDocValues", "getValue")
def _first(frame: Frame, field: Value) -> Value:
    return field.detail.item(frame, _ZERO)


@method("ScriptDocValues", "get", 1)
def _item(frame: Frame, field: Value, index: Value) -> Value:
    return field.detail.item(frame, index)


@method("ScriptDocValues", "[]", 1)
def _bracketed_item(frame: Frame, field: Value, index: Value) -> Value:
    if (negative := index.expect("int").data < 0).any():
        index = Value("int", index.data + negative * field.detail.counts(frame))
    return field.detail.item(frame, index)


@method("ScriptDocValues", "size,getLength")
def _size(frame: Frame, field: Value) -> Value:
    return Value("int", field.detail.counts(frame).astype(np.int32, copy=False))


@method("ScriptDocValues", "isEmpty")
def _is_empty(frame: Frame, field: Value) -> Value:
    return Value("boolean", field.detail.counts(frame) == 0)


@method("ScriptDocValues", "contains", 1)
def _contains(frame: Frame, field: Value, needle: Value) -> Value:
    found = np.zeros(len(frame), bool)
    for rows, values in field.detail.all(frame):
        found[rows[np.broadcast_to(equals(frame, values, needle.take(rows)).data, len(rows))]] = True
    return Value("boolean", found)


def _point(frame: Frame, value: Value) -> Array:
    return (value if value.type == "GeoPoint" else _first(frame, value)).expect("GeoPoint").data


_ZERO = primitive("int", 0)
method("GeoPoint,ScriptDocValues", "getLat")(lambda frame, value: Value("double", _point(frame, value).real.copy()))
method("GeoPoint,ScriptDocValues", "getLon")(lambda frame, value: Value("double", _point(frame, value).imag.copy()))
