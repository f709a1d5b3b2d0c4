"""OpenSearch aggregations over DataFrames, in-process."""

from typing import TYPE_CHECKING, Any

from jitagg import accessor as accessor
from jitagg.agg import request
from jitagg.builders import builder_named, builder_names
from jitagg.common.errors import (
    CircuitBreakingError,
    JitaggError,
    SearchTimeoutError,
    TooManyBucketsError,
    UnsupportedError,
)
from jitagg.index import Index
from jitagg.partials import Partial, merge, reduce
from jitagg.results.json_answers import to_frame
from jitagg.results.response import Response
from jitagg.warming import warm_up

if TYPE_CHECKING:
    from jitagg.builders.signatures import *  # noqa: F403

__all__ = [
    "CircuitBreakingError",
    "Index",
    "JitaggError",
    "Partial",
    "Response",
    "SearchTimeoutError",
    "TooManyBucketsError",
    "UnsupportedError",
    "merge",
    "reduce",
    "request",
    "to_frame",
    "warm_up",
]


def __getattr__(name: str) -> Any:
    """Builders. They stay out of `__all__`, where `sum`, `min` and `range` would hide Python's own."""
    return builder_named(name)


def __dir__() -> list[str]:
    return sorted({*globals(), *builder_names()})
