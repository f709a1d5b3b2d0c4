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
from jitagg.results.response import Response

__all__ = [
    "CircuitBreakingError",
    "Index",
    "JitaggError",
    "Response",
    "SearchTimeoutError",
    "TooManyBucketsError",
    "UnsupportedError",
]
