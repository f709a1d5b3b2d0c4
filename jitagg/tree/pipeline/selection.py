"""Pipelines that drop or move their parent's buckets."""

from __future__ import annotations

from jitagg.common.errors import JitaggError
from jitagg.kernels.jit import Array
from jitagg.tree.answer import Answer
from jitagg.tree.context import Search
from jitagg.tree.pipeline.base import ParentPipeline, buckets_of


class SelectingPipeline(ParentPipeline):
    """Has no result of its own. A subclass writes `keep`."""

    def keep(self, parent: Answer) -> Array:
        """The positions of the buckets that remain, in their new order. Their owners must still ascend."""
        raise NotImplementedError

    def apply(self, parent: Answer, search: Search) -> Answer:
        if len(buckets := buckets_of(parent)):
            parent.buckets = buckets.take(self.keep(parent))
        return parent

    def stat_named(self, name: str | None) -> str:
        raise JitaggError(f"[{self.name}] is a [{self.kind}], which has no number for a path to read")
