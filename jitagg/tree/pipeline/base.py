"""What every pipeline shares."""

from __future__ import annotations

from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.context import Search


class Pipeline(Aggregation):
    """Collects nothing. It runs once, in the final reduce, on its parent's finished answer."""

    def apply(self, parent: Answer, search: Search) -> Answer:
        """The parent's answer with this pipeline's result added, or with its buckets changed."""
        raise NotImplementedError


def in_running_order(pipelines: list[Pipeline]) -> list[Pipeline]:
    return pipelines
