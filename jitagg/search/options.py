"""The options of a search that are not part of its request."""

from __future__ import annotations

import time
from typing import Annotated, Any

import msgspec

from jitagg.common.errors import located
from jitagg.common.validation import Options, validate
from jitagg.search.plain import plain
from jitagg.segments.literals import parse_literal
from jitagg.segments.types import FieldType

_Count = Annotated[int, msgspec.Meta(ge=0)]
_INSTANT = FieldType("date", unit="ns")


class SearchOptions(Options):
    threads: Annotated[int, msgspec.Meta(ge=1, le=1024)] | None = None
    max_buckets: _Count | None = 65_536
    memory_limit: _Count | None = None
    exact_terms: bool = True
    allow_unmapped: bool = False
    now: int | float | str | None = None
    batched_reduce_size: Annotated[int, msgspec.Meta(ge=2)] = 512
    typed_keys: bool = False
    timeout: Annotated[float, msgspec.Meta(ge=0)] | None = None
    shortcuts: bool = True

    def now_in_nanos(self) -> int:
        """Ask once for each search: without `now`, it reads the clock."""
        if self.now is None:
            return time.time_ns()
        with located("now"):
            return int(parse_literal(self.now, _INSTANT, now=time.time_ns()))


_DEFAULTS = SearchOptions()


def read_options(given: dict[str, Any]) -> SearchOptions:
    return validate(plain(given), SearchOptions, "options") if given else _DEFAULTS
