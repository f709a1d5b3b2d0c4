"""Buckets whose keys of an `unsigned_long` come with their text."""

from __future__ import annotations

from jitagg.common.validation import Json
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.rendering import is_unsigned


class SpellsUnsignedKeys(MultiBucket):
    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        heads = super().render_keys(answer, buckets)
        return heads | {"key_as_string": self.bucket_names(answer, buckets)} if is_unsigned(answer.type) else heads
