"""The `_source` option: which parts of a document a hit shows."""

from __future__ import annotations

import fnmatch
import glob
import re
from collections.abc import Mapping, Sequence

from jitagg.common.validation import Json, Options
from jitagg.segments.sources.cells import LISTS

Names = str | list[str]


class SourcePatterns(Options):
    includes: Names = []
    excludes: Names = []
    include: Names = []
    exclude: Names = []


def listed(*groups: Names) -> list[str]:
    return [name for names in groups for name in ([names] if isinstance(names, str) else names)]


class Patterns:
    """Dotted names, in which `*` stands for anything. Each also covers what lies below it."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        stars_only = ["*".join(map(glob.escape, name.split("*"))) for name in names]
        self.covers = re.compile(
            "|".join(fnmatch.translate(name + end) for name in stars_only for end in ("", ".*")) or "(?!)"
        ).match

    def reach_into(self, path: str) -> bool:
        return any("*" in name or name.startswith(f"{path}.") for name in self.names)


class SourceFilter:
    def __init__(self, includes: Sequence[str], excludes: Sequence[str]) -> None:
        self.includes, self.excludes = Patterns(includes or ["*"]), Patterns(excludes)

    def may_keep(self, path: str) -> bool:
        return not self.excludes.covers(path) and bool(self.includes.covers(path) or self.includes.reach_into(path))

    def keeps_whole(self, path: str) -> bool:
        return bool(self.includes.covers(path)) and not self.excludes.reach_into(path)

    def members(self, document: Mapping[str, Json], prefix: str) -> dict[str, Json]:
        kept = {}
        for name, value in document.items():
            if self.may_keep(path := f"{prefix}{name}"):
                part = value if self.keeps_whole(path) else self.part(value, path)
                if part or self.includes.covers(path):
                    kept[name] = part
        return kept

    def part(self, value: Json, path: str) -> Json:
        """What is left of a value. A list drops the objects of which nothing is."""
        if isinstance(value, Mapping):
            return self.members(value, f"{path}.")
        if isinstance(value, LISTS):
            parts = [(item, self.part(item, path)) for item in value]
            whole = bool(self.includes.covers(path))
            return [part for item, part in parts if (part is item and whole) or part]
        return value if self.includes.covers(path) else None
