"""Find the fields that a query names, where `*` stands for any run of characters."""

from __future__ import annotations

import fnmatch
import glob
from collections.abc import Collection

from jitagg.segments.field import Field
from jitagg.segments.reader import Reader


def field_patterns(fields: list[str] | str) -> list[str]:
    """A `fields` option without its `^boosts`. An empty one means every field."""
    return [name.partition("^")[0] for name in ([fields] if isinstance(fields, str) else fields)] or ["*"]


def literal_names(patterns: Collection[str]) -> set[str] | None:
    return None if any("*" in pattern for pattern in patterns) else set(patterns)


def fields_like(reader: Reader, pattern: str) -> list[Field]:
    """The fields of the reader's space whose names fit."""
    only_stars = "*".join(map(glob.escape, pattern.split("*")))
    names = [name for name in reader.shard.field_names() if fnmatch.fnmatchcase(name, only_stars)]
    fields = [reader.shard.field(name, reader.space) for name in names]
    return [field for field in fields if field is not None and field.space is reader.space]


def fields_named(reader: Reader, patterns: Collection[str]) -> list[Field]:
    """The fields in which to search for text. A pattern passes over geo points."""
    fields: list[Field] = []
    for pattern in patterns:
        if "*" in pattern:
            fields += [field for field in fields_like(reader, pattern) if field.type.kind != "geo_point"]
        elif field := reader.field(pattern):
            fields.append(field)
    return list(dict.fromkeys(fields))
