"""The `global` aggregation."""

from __future__ import annotations

from collections.abc import Callable

from jitagg.common.errors import JitaggError
from jitagg.tree.aggregation import register
from jitagg.tree.block import Block
from jitagg.tree.context import Binding
from jitagg.tree.single_bucket import Selector, SingleBucket


@register("global")
class Global(SingleBucket):
    """One bucket, of every document, whatever the query."""

    sees_every_segment = True

    def check(self) -> None:
        if self.parent is not None and self.parent.parent is not None:
            raise JitaggError("[global] may stand at the top level only")

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        inner = binding.below(binding.bound, binding.known)
        inner.matches = None
        return inner, lambda: lambda block: [Block.top(block.segment, block.segment)]
