"""A script as a request spells it."""

from __future__ import annotations

from typing import Any

from jitagg.common.validation import Options


class ScriptSpec(Options):
    """`inline` is the old name of `source`."""

    unsupported = ("id", "stored", "options")

    source: str | None = None
    inline: str | None = None
    params: dict[str, Any] | None = None
    lang: str = "painless"

    def __post_init__(self) -> None:
        if (self.source is None) == (self.inline is None):
            raise ValueError("a script needs exactly one [source]")
