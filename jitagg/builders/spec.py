"""What a builder returns."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(slots=True)
class Spec:
    """An aggregation as it was asked for. Nothing changes it, so it can serve in any number of calls to `agg`."""

    kind: str
    options: dict[str, Any]
    name: Hashable = None
    where: Any = None

    def __repr__(self) -> str:
        given = self.options | {key: value for key in ("name", "where") if (value := getattr(self, key)) is not None}
        return f"{self.kind}({', '.join(f'{key}={value!r}' for key, value in given.items())})"
