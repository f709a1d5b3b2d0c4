"""What a field's values mean."""

from __future__ import annotations

from typing import Literal

import msgspec

Kind = Literal["long", "double", "boolean", "date", "duration", "keyword", "ip", "text", "geo_point"]

NUMERIC: frozenset[Kind] = frozenset({"long", "double", "boolean", "date", "duration"})
CODED: frozenset[Kind] = frozenset({"keyword", "ip", "text"})
"""Kinds whose columns hold codes into sorted terms."""
COMPARABLE = NUMERIC | CODED
ANY: frozenset[Kind] = COMPARABLE | {"geo_point"}

Unit = Literal["ms", "us", "ns"]
_TICKS_PER_MS = {"ms": 1, "us": 1_000, "ns": 1_000_000}


class FieldType(msgspec.Struct, frozen=True, omit_defaults=True):
    """A kind, and the details that parsing and presenting its values need."""

    kind: Kind
    mapping: str = ""
    """The mapping's own name where it says more than the kind: `float`, `half_float`, `scaled_float`, ..."""
    scaling_factor: float | None = None
    unit: Unit = "ms"
    """The tick of a date or a duration."""
    zone: str | None = None
    """The zone of a zoned datetime column, by name or as `+05:30`."""
    format: str | None = None
    """The mapping's date format."""
    dtype: str = ""
    """The pandas dtype that keys return to in a frame; empty for the kind's usual one."""

    @property
    def ticks_per_ms(self) -> int:
        return _TICKS_PER_MS[self.unit]

    @property
    def is_time(self) -> bool:
        return self.kind == "date" or self.kind == "duration"


LONG = FieldType("long")
DOUBLE = FieldType("double")
BOOLEAN = FieldType("boolean")
DATE = FieldType("date")
KEYWORD = FieldType("keyword")
