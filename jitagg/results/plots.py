"""Plots of responses."""

from __future__ import annotations

from typing import Any

from jitagg.tree.answer import Answer


def plot(answer: Answer, metric: str | None, ax: Any) -> Any:
    raise NotImplementedError
