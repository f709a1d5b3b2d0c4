"""`exists`: a field, or any field of an object, has a value."""

from __future__ import annotations

from typing import Annotated

import msgspec
import pyarrow.compute as pc

from jitagg.query.base import QUERIES, Query, QueryOptions
from jitagg.query.logic import any_of
from jitagg.query.matcher import Mask, Matcher
from jitagg.query.names import fields_like
from jitagg.query.strings import scans_strings, strings_matcher
from jitagg.segments.column import Column
from jitagg.segments.docs import Docs
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader


def exists_matcher(reader: Reader, name: str) -> Matcher:
    if "*" in name and not reader.shard.knows(name):
        fields = fields_like(reader, name)
    else:
        field = reader.field(name)
        fields = fields_like(reader, f"{name}.*") if field is None else [field]
    return any_of(has_value(field, reader) for field in fields)


def has_value(field: Field, reader: Reader) -> Matcher:
    if scans_strings(field, reader):
        return strings_matcher(field, reader, pc.is_valid)
    return _Present(reader.column(field), reader)


class _Present(Matcher):
    def __init__(self, column: Column, reader: Reader) -> None:
        self.column, self.reader = column, reader

    def mask(self, docs: Docs) -> Mask:
        if self.column.offsets is not None:
            return self.column.counts(docs) > 0
        present = self.column.read(docs).present()
        return True if present is None else present

    def trim(self, docs: Docs) -> tuple[Docs, bool]:
        if not self.reader.shortcuts or self.column.type.kind == "geo_point":
            return docs, False
        extent = self.column.known_extent(docs, self.reader.workers)
        return docs, extent is not None and extent.complete


class ExistsOptions(QueryOptions):
    field: Annotated[str, msgspec.Meta(min_length=1)]


@QUERIES.register("exists")
class Exists(Query):
    options_type = ExistsOptions

    def fields(self) -> set[str] | None:
        return None if "*" in self.options.field else {self.options.field}

    def matcher(self, reader: Reader) -> Matcher:
        return exists_matcher(reader, self.options.field)
