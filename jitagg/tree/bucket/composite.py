"""The `composite` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError, located
from jitagg.common.memory import Breaker
from jitagg.common.validation import Json, Options, Positive, Scalar, only_entry
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.bound import MANY
from jitagg.tree.bucket.composite_queue import Level, PageQueue, Presence, WithMissing
from jitagg.tree.bucket.composite_sources import SOURCES, KeySource
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.multi_bucket import MultiBucket, with_buckets
from jitagg.tree.ordering import packed, ranked
from jitagg.tree.rendering import Objects, objects, put
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.slots import Move
from jitagg.tree.state import BUCKETS, Rows, State
from jitagg.tree.values_options import all_fields

MAX_SOURCES = 100


class CompositeOptions(Options):
    sources: Annotated[list[Json], msgspec.Meta(min_length=1, max_length=MAX_SOURCES)]
    size: Positive = 10
    after: dict[str, Scalar | None] | None = None


@register("composite", CompositeOptions)
class Composite(MultiBucket):
    """A page of the combinations of some sources' keys, in key order: the `size` first that follow `after`.

    In state, a source with a missing bucket has two keys: one that puts that bucket first or last, and the value.
    """

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self.sources = [_source(entry, f"{path}.sources[{n}]") for n, entry in enumerate(self.options.sources)]
        self.size = self.options.size
        self._descending = [way for s in self.sources for way in [False] * s.options.missing_bucket + [s.descending]]

    def check(self) -> None:
        names, after = [source.name for source in self.sources], self.options.after
        if len(set(names)) < len(names):
            raise JitaggError("the sources of a [composite] need distinct names")
        for parent in self.ancestors():
            if not isinstance(parent, SingleBucket):
                raise JitaggError(f"[composite] cannot lie under the multi-bucket aggregation [{parent.name}]")
        if after is not None and set(after) != set(names):
            raise JitaggError(f"[after] must have exactly the sources' names, [{', '.join(names)}]")
        for source in self.sources:
            if after is not None and after[source.name] is None and not source.options.missing_bucket:
                raise JitaggError(f"[after] has null for [{source.name}], which has no [missing_bucket]")

    def fields(self) -> set[str] | None:
        return all_fields(*(source.options.fields() for source in self.sources))

    def bind(self, binding: Binding) -> Factory:
        binding.search.expect_buckets(self.options.size)
        levels, after = [], []
        for source in self.sources:
            with located(source.path):
                values, keyer = source.bind(binding)
                given = (self.options.after or {}).get(source.name)
                if source.options.missing_bucket:
                    levels.append(Level(Presence(values, source.missing_first), False))
                    after.append(int((given is None) != source.missing_first))
                    keyer = WithMissing(keyer, values)
                levels.append(Level(keyer, source.descending))
                known = given is not None and values.type is not None
                after.append(source.label_of(given, values.type, binding.search.now) if known else None)
        below = binding.below(MANY)
        below.may_defer = False  # buckets come and go while the page fills
        contents = self.bind_contents(below)
        start = None if self.options.after is None else after
        return lambda memory: PageQueue(self, levels, start, contents, memory)

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        return self.first_page(super().merge(states, moves, size, breaker))

    def first_page(self, state: State) -> State:
        """The first `size` buckets, in order. No other can reach the page, whatever other documents hold."""
        rows = state.tables[BUCKETS]
        if not len(rows):
            return state
        ranks = packed(
            [ranked(key.data, descending) for key, descending in zip(rows.keys, self._descending, strict=True)]
        )
        first = ranks.argpartition(self.size)[: self.size] if len(rows) > self.size else np.arange(len(rows))
        return with_buckets(state, rows.take(first[ranks[first].argsort()]))

    def arrange(self, state: State, search: Search) -> Rows:
        return state.tables[BUCKETS]

    def answer_keys(self, rows: Rows, state: State, search: Search) -> dict[str, Values]:
        keys = iter(rows.keys)
        return {s.name: s.shown([next(keys) for _ in range(1 + s.options.missing_bucket)][-1]) for s in self.sources}

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        """`after_key` is noted now, as a pipeline may yet drop the last bucket."""
        if len(rows) and answer.buckets is not None:
            last = np.full(state.size, len(rows) - 1)
            answer.notes = {name: key.take(last) for name, key in answer.buckets.keys.items()}

    def render_keys(self, answer: Answer, buckets: Buckets) -> dict[str, list[Json]]:
        return {"key": self._render_key(buckets.keys, len(buckets))}

    def bucket_names(self, answer: Answer, buckets: Buckets) -> list[str]:
        keys = self._render_key(buckets.keys, len(buckets))
        return ["{" + ", ".join(f"{name}={_java_text(part)}" for name, part in key.items()) + "}" for key in keys]

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        rows = super().render(Answer(self, answer.size, buckets=answer.buckets), typed_keys)
        if answer.notes:
            put(rows, "after_key", self._render_key(answer.notes, answer.size))
        return rows

    def _render_key(self, keys: dict[str, Values], size: int) -> Objects:
        return objects(size, {s.name: s.to_json(keys[s.name]) if size else [] for s in self.sources})


def _source(entry: Json, path: str) -> KeySource:
    with located(path):
        name, definition = only_entry(entry, "source name")
        kind, body = only_entry(definition, "source type")
        return SOURCES.find(kind)(name, body, f"{path}.{name}.{kind}")


def _java_text(part: Any) -> str:
    return part if isinstance(part, str) else msgspec.json.encode(part).decode()
