"""Responses and indexes as a notebook or a terminal shows them."""

from __future__ import annotations

from collections.abc import Sequence

from jitagg.search.coordinator import Outcome
from jitagg.segments.shard import Shard
from jitagg.tree.answer import Answer


def response_html(answer: Answer, total: int, outcome: Outcome) -> str:
    return ""


def response_text(answer: Answer, total: int, outcome: Outcome) -> str:
    return ""


def index_html(shards: Sequence[Shard]) -> str:
    return ""


def index_text(shards: Sequence[Shard]) -> str:
    return ""
