"""The `missing` aggregation."""

from __future__ import annotations

from collections.abc import Callable

from jitagg.segments.types import ANY
from jitagg.tree.aggregation import register
from jitagg.tree.context import Binding
from jitagg.tree.single_bucket import Selector, SingleBucket
from jitagg.tree.values_options import ValuesOptions, resolve


@register("missing", ValuesOptions)
class Missing(SingleBucket):
    """One bucket, of the documents that have no value."""

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        source = resolve(self.options, binding.reader, ANY, None)
        return binding, lambda: lambda block: [block.where(source.lacking(block))]
