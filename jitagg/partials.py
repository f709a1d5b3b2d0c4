"""A search in two halves, with state that can travel between them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from jitagg.results.response import Response
from jitagg.segments.shard import Shard


class Partial:
    """What some shards know of one request."""


def collect_partial(shards: Sequence[Shard], request: Any, options: dict[str, Any]) -> Partial:
    raise NotImplementedError


def merge(partials: Iterable[Partial], **options: Any) -> Partial:
    raise NotImplementedError


def reduce(request: Any, partials: Iterable[Partial], **options: Any) -> Response:
    raise NotImplementedError
