"""A search in two halves, with state that can travel between them."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from msgspec.structs import replace
from numba.core.errors import TypingError

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json
from jitagg.results.response import Response
from jitagg.search.coordinator import Coordinator
from jitagg.search.options import SearchOptions, read_options
from jitagg.search.partial import MALFORMED, Origin
from jitagg.search.partial import Partial as Partial
from jitagg.search.request import Request
from jitagg.search.wire import check_fit
from jitagg.segments.shard import Shard
from jitagg.tree.state import State

_DATE_MATH = re.compile(r"^now([-+/]\d*[yMwdhHms])*$")
_DATE_MATH_IN_QUERY = re.compile(r"\bnow\b")


def collect_partial(shards: Sequence[Shard], request: Any, options: dict[str, Any]) -> Partial:
    parsed = Request(request)
    with Coordinator(parsed, read_options(options)) as coordinator:
        state = parsed.root.detach(coordinator.collect(shards, final=False))
        origin = Origin(json.dumps(parsed.json), coordinator.search.now, coordinator.search.exact_terms)
        return Partial(origin, len(shards), coordinator.profiles(), state)


def merge(partials: Iterable[Partial], **options: Any) -> Partial:
    """One partial for several of the same request. It holds only `batched_reduce_size` of them at a time."""
    first, partials = _peek(partials)
    reduction = _Reduction(Request(json.loads(first.origin.request)), first.origin, read_options(options))
    with reduction.running() as coordinator:
        state = coordinator.reduce(reduction.states(partials))
        return Partial(reduction.origin, reduction.shards, reduction.profiles, state, reduction.has_foreign)


def reduce(request: Any, partials: Iterable[Partial], **options: Any) -> Response:
    """The response that one index of all the partials' shards would give. It consumes them as `merge` does."""
    parsed, given = Request(request), read_options(options)
    first, partials = _peek(partials)
    reduction = _Reduction(parsed, first.origin, given)
    with reduction.running() as coordinator:
        state = coordinator.reduce(reduction.states(partials))
        return Response(coordinator.finish(state, reduction.shards, reduction.profiles))


class _Reduction:
    """Admits the partials of one search, and no others."""

    def __init__(self, request: Request, first: Origin, options: SearchOptions) -> None:
        now = first.now if options.now is None else options.now_in_nanos()
        self.origin = Origin(json.dumps(request.json), now, first.exact_terms)
        self.shards, self.has_foreign = 0, False
        self.profiles: list[Json] = []
        self._request, self._options = request, replace(options, exact_terms=first.exact_terms)
        self._in_callers_code = False

    @contextmanager
    def running(self) -> Iterator[Coordinator]:
        try:
            with Coordinator(self._request, self._options) as coordinator:
                coordinator.search.now = self.origin.now
                yield coordinator
        except (*MALFORMED, TypingError) as error:
            if self._in_callers_code or not self.has_foreign:
                raise
            raise JitaggError(f"a partial's state does not fit its request: {error}") from error

    def states(self, partials: Iterable[Partial]) -> Iterator[State]:
        self._in_callers_code = True
        for partial in partials:
            self._in_callers_code = False
            self._admit(partial)
            yield partial.state
            self._in_callers_code = True
        self._in_callers_code = False

    def _admit(self, partial: Partial) -> None:
        ours, theirs = self.origin, partial.origin
        if theirs.request != ours.request and _canonical(theirs.request) != _canonical(ours.request):
            raise JitaggError(f"a partial was made for another request: {theirs.request[:200]}")
        if theirs.exact_terms != ours.exact_terms:
            raise JitaggError("the partials were made with different settings of exact_terms")
        if theirs.now != ours.now and _mentions_now(self._request.json):
            raise JitaggError("the request uses [now], which differs between the partials; give each the same now=")
        if partial.is_foreign:
            self.has_foreign = True
            check_fit(self._request.root, partial.state)
        self.shards += partial.shards
        self.profiles += partial.profiles


def _peek(partials: Iterable[Partial]) -> tuple[Partial, Iterable[Partial]]:
    """The first partial, and all of them."""
    if not isinstance(partials, Iterable):
        raise JitaggError(f"expected an iterable of partials, found {type(partials).__name__}")
    rest = map(_checked, partials)
    if (first := next(rest, None)) is None:
        raise JitaggError("there are no partials; an index of no rows gives one that counts nothing")
    return first, itertools.chain([first], rest)


def _checked(partial: object) -> Partial:
    if not isinstance(partial, Partial):
        raise JitaggError(f"expected a Partial, found {type(partial).__name__}; Partial.from_bytes reads bytes")
    return partial


def _canonical(request: str) -> str:
    return json.dumps(json.loads(request), sort_keys=True)


def _mentions_now(node: Json, key: str = "") -> bool:
    if isinstance(node, dict):
        return any(_mentions_now(value, name) for name, value in node.items())
    if isinstance(node, list | tuple):
        return any(_mentions_now(item, key) for item in node)
    pattern = _DATE_MATH_IN_QUERY if key == "query" else _DATE_MATH
    return isinstance(node, str) and key != "field" and pattern.search(node) is not None
