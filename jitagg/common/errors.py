"""Every refusal that jitagg makes."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from types import TracebackType


class JitaggError(Exception):
    """Base of every refusal. `type` is OpenSearch's name for it, and `path` its place in the request."""

    type = "illegal_argument_exception"
    path = ""

    def __str__(self) -> str:
        return f"{self.path}: {super().__str__()}" if self.path else super().__str__()


class ParsingError(JitaggError):
    """The request is not valid DSL."""

    type = "parsing_exception"


class MappingError(JitaggError):
    """The mappings are invalid, or the data does not fit them."""

    type = "mapper_parsing_exception"


class ScriptError(JitaggError):
    """A script does not compile, or fails on a document."""

    type = "script_exception"


class UnsupportedError(JitaggError):
    """Valid DSL that jitagg lacks."""

    type = "unsupported_operation_exception"


class TooManyBucketsError(JitaggError):
    """The response would hold more than `max_buckets` buckets."""

    type = "too_many_buckets_exception"


class CircuitBreakingError(JitaggError):
    """The search would hold more than `memory_limit` bytes."""

    type = "circuit_breaking_exception"


class SearchTimeoutError(JitaggError):
    """The search ran past its `timeout`."""

    type = "timeout_exception"


class located:
    """A context that gives its request path to any refusal that has none yet."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, JitaggError) and not error.path:
            error.path = self.path


def suggestion(name: object, valid: Iterable[str]) -> str:
    """The end of a message: the nearest valid name, or else the first few."""
    names = sorted(valid)
    spellings = {name.lower(): name for name in names}
    if near := difflib.get_close_matches(str(name)[:100].lower(), spellings, n=1):
        return f"; did you mean [{spellings[near[0]]}]?"
    return f"; expected one of [{', '.join(names[:20])}{', ...' if len(names) > 20 else ''}]" if names else ""
