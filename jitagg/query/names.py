"""Find the fields that a name with `*` in it stands for."""

from __future__ import annotations

import fnmatch
import glob

from jitagg.segments.field import Field
from jitagg.segments.reader import Reader


def fields_like(reader: Reader, pattern: str) -> list[Field]:
    """The fields of the reader's space whose names fit."""
    only_stars = "*".join(map(glob.escape, pattern.split("*")))
    names = [name for name in reader.shard.field_names() if fnmatch.fnmatchcase(name, only_stars)]
    return [field for field in map(reader.shard.field, names) if field is not None and field.space is reader.space]
