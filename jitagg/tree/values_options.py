"""The options that name a values source, and their resolution against a shard."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from jitagg.common.errors import JitaggError, suggestion
from jitagg.common.validation import Json, Options
from jitagg.script import ScriptSpec, compile_script
from jitagg.segments.column import Column
from jitagg.segments.field import Field
from jitagg.segments.formats import check_format
from jitagg.segments.geo import parse_point
from jitagg.segments.literals import parse_literal
from jitagg.segments.reader import Reader
from jitagg.segments.types import BOOLEAN, DOUBLE, KEYWORD, LONG, NUMERIC, FieldType, Kind
from jitagg.tree.sources import ColumnSource, FilledSource, ScriptSource, Source

ValueType = Literal[
    "string", "long", "double", "float", "integer", "short", "byte", "number", "numeric", "date", "boolean", "ip",
    "geo_point", "geopoint", "unsigned_long",
]  # fmt: skip
_KINDS: dict[str, Kind] = {
    "string": "keyword", "date": "date", "boolean": "boolean", "ip": "ip", "geo_point": "geo_point",
    "geopoint": "geo_point", "long": "long", "integer": "long", "short": "long", "byte": "long",
    "unsigned_long": "long",
}  # fmt: skip


class ValuesOptions(Options):
    """Where an aggregation's values come from."""

    field: str | None = None
    missing: Json = None
    script: ScriptSpec | str | None = None
    format: str | None = None
    value_type: ValueType | None = None

    def __post_init__(self) -> None:
        if self.field is None and self.script is None:
            raise ValueError("a [field] or a [script] is required")
        if self.script is not None:
            compile_script(self.script)

    def fields(self) -> set[str] | None:
        return all_fields(
            set() if self.field is None else {self.field},
            compile_script(self.script).fields() if self.script else set(),
        )


def all_fields(*sets: set[str] | None) -> set[str] | None:
    """The union, where None stands for any field."""
    return None if None in sets else {name for names in sets if names for name in names}


def find_field(reader: Reader, name: str, accepts: Collection[Kind]) -> Field | None:
    """The field, if it has values here. One of a kind that is not accepted is refused, with the remedy."""
    field = reader.field(name)
    if field is None:
        if not reader.allow_unmapped and (inner := [n for n in reader.shard.field_names() if n.startswith(f"{name}.")]):
            raise JitaggError(f"[{name}] is an object, which has no values of its own{suggestion(name, inner)}")
        return None
    kind = field.type.kind
    if kind == "text" and not field.fielddata:
        raise JitaggError(
            f"field [{name}] is text, which cannot be aggregated; use a keyword field or sub-field such as "
            f"[{name}.keyword], or map it with fielddata: true"
        )
    if kind in accepts:
        return reader.shard.words(field) if kind == "text" else field
    if kind == "keyword" and field.inferred and "date" in accepts and (dated := reader.shard.dated(field)):
        return dated
    wanted = ", ".join(sorted(set(accepts) - {"text"}))
    remedy = "; convert the column, or give it a type (and a date its [format]) in the mappings"
    raise JitaggError(
        f"field [{name}] is of type [{kind}], but this aggregation needs one of [{wanted}]"
        + remedy * (field.inferred and kind == "keyword")
    )


def resolve(
    options: ValuesOptions,
    reader: Reader,
    accepts: Collection[Kind] = NUMERIC,
    assumed: FieldType | None = DOUBLE,
    *,
    zone: str | None = None,
    column: Column | None = None,
) -> Source:
    """The source that the options name.

    `assumed` is the type of a script's results, and of `missing` on an unmapped field, unless `value_type` says more;
    None leaves them as they are. `column` stands in for the field's own.
    """
    if options.value_type is not None:
        assumed = FieldType(_KINDS.get(options.value_type, "double"))
        if assumed.kind not in accepts:
            raise JitaggError(f"this aggregation does not take the value_type [{options.value_type}]")
    source = Source()
    if options.field is not None and (field := find_field(reader, options.field, accepts)):
        source = ColumnSource(column or reader.column(field), reader)
    elif options.field is not None:
        source = _out_of_sight(reader, options.field, accepts)
    if options.script is not None and (options.field is None or source.type is not None):
        source = _scripted(options.script, source, reader, assumed)
    if options.missing is not None:
        type = source.type or _type_elsewhere(options, reader, accepts) or assumed or _type_of(options.missing)
        source = FilledSource(source, type, _filler(options, type, reader, zone))
    if options.format is not None and source.type is not None:
        check_format(source.type, options.format)
    return source


def _out_of_sight(reader: Reader, name: str, accepts: Collection[Kind]) -> Source:
    """A field of another nested path has its type here, but no values."""
    elsewhere = reader.shard.field(name, reader.space)
    if elsewhere is None or not (field := find_field(replace(reader, space=elsewhere.space), name, accepts)):
        return Source()
    nothing, offsets = reader.column(field).values.take(slice(0)), np.zeros(reader.space.size + 1, np.int64)
    return ColumnSource(Column(nothing, offsets, reader.space.segment_size, reused=False), reader)


def _scripted(spec: ScriptSpec | str, inner: Source, reader: Reader, assumed: FieldType | None) -> Source:
    sample = None if inner.column is None else inner.column.values.take(np.empty(0, np.int64))
    as_text = assumed is not None and assumed.kind == "keyword" and (sample is None or sample.terms is not None)
    script = compile_script(spec).bind(reader, sample, as_text=as_text)
    if assumed is None:
        assumed = script.type
    elif sample is not None:
        assumed = KEYWORD if sample.terms is not None else assumed if assumed.kind == "date" else DOUBLE
    if assumed.kind in ("ip", "geo_point") or (script.type.kind == "keyword" and assumed.kind != "keyword"):
        raise JitaggError(f"the script gives a {script.type.kind}, but this aggregation needs a {assumed.kind}")
    return ScriptSource(script, assumed, None if sample is None else inner)


def _type_elsewhere(options: ValuesOptions, reader: Reader, accepts: Collection[Kind]) -> FieldType | None:
    """The type in a sibling shard of a field that has no values in this one."""
    if options.field is None or options.script is not None:
        return None
    fields = (shard.field(options.field) for shard in reader.siblings)
    return next((field.type for field in fields if field is not None and field.type.kind in accepts), None)


def _type_of(literal: Json) -> FieldType:
    return {bool: BOOLEAN, int: LONG, float: DOUBLE}.get(type(literal), KEYWORD)


def _filler(options: ValuesOptions, type: FieldType, reader: Reader, zone: str | None) -> Any:
    if type.kind == "geo_point":
        return parse_point(options.missing)
    if type.kind == "double":  # a stand-in is not stored, so it is not rounded as a `float` is
        type = DOUBLE
    format = options.format if type.kind == "date" else None
    return parse_literal(options.missing, type, now=reader.now, format=format, zone=zone)
