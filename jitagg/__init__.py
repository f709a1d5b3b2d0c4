"""OpenSearch aggregations over DataFrames, in-process."""

from jitagg import accessor as accessor
from jitagg.common.errors import (
    CircuitBreakingError,
    JitaggError,
    SearchTimeoutError,
    TooManyBucketsError,
    UnsupportedError,
)
from jitagg.index import Index
from jitagg.partials import Partial, merge, reduce
from jitagg.results.response import Response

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
]
