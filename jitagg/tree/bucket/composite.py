"""The `composite` aggregation."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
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
from jitagg.tree.bucket.composite_queue import Key, Level, PageQueue, Presence, WithMissing, label_at
from jitagg.tree.bucket.composite_sources import SOURCES, KeySource
from jitagg.tree.bucket.composite_table import WholeTable
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Keyer
from jitagg.tree.multi_bucket import MultiBucket, with_buckets
from jitagg.tree.ordering import packed, ranked
from jitagg.tree.rendering import Objects, objects, put
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.slots import Move
from jitagg.tree.state import BUCKETS, Rows, State
from jitagg.tree.values_options import all_fields

MAX_SOURCES = 100
EVERY_KEY = 2**62
_FEW_KEYS = 1 << 16  # light state for so many stays in cache, and is quicker to fill than keys are to compare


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
        self.size: int = self.options.size
        """How many buckets a pass keeps. Between its passes, a scan sets this and `last_key` on a tree of its own."""
        self.last_key: list[Values] | None = None
        """A key as state holds it, which replaces `after`."""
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
        levels, after = self._levels(binding)
        keyers, descending = [level.keyer for level in levels], self._descending
        dense, bound = self.plan_ordinals(binding, keyers, children=bool(self.children))
        light = all(child.is_light for child in self.children)
        few = all(dense) and (bound.limit or EVERY_KEY) <= max(2 * self.size, _FEW_KEYS * light)
        whole = few or self.size == EVERY_KEY
        below = binding.below(bound if whole else MANY)
        below.may_defer = below.is_shown = False  # buckets come and go while the page fills
        contents = self.bind_contents(below)
        if whole:
            return lambda memory: WholeTable(keyers, dense, descending, after, self._trimmed, contents(memory), memory)
        return lambda memory: PageQueue(self, levels, after, contents, memory, binding.slices)

    def _levels(self, binding: Binding) -> tuple[list[Level], Key | None]:
        """The parts of the key, and the key that the page follows, in this shard's terms."""
        levels: list[Level] = []
        after: Key = []
        for source in self.sources:
            with located(source.path):
                values, keyer = source.bind(binding)
                given = (self.options.after or {}).get(source.name)
                if source.options.missing_bucket:
                    levels.append(Level(Presence(values, source.missing_first), False))
                    after.append(int((given is None) != source.missing_first))
                    keyer = WithMissing(keyer, values)
                levels.append(Level(keyer, source.descending))
                type, now = values.type, binding.search.now
                after.append(None if given is None or type is None else source.label_of(given, type, now))
        if self.last_key is not None:
            return levels, [_label_for(level.keyer, part) for level, part in zip(levels, self.last_key, strict=True)]
        return levels, None if self.options.after is None else after

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        return self._trimmed(super().merge(states, moves, size, breaker))

    def _trimmed(self, state: State) -> State:
        return state if self.size == EVERY_KEY else self.first_page(state)

    def first_page(self, state: State) -> State:
        """The first `size` buckets, in order. No other can reach the page, whatever other documents hold."""
        rows = state.tables[BUCKETS].occupied()
        ranks = packed([ranked(key.data, way) for key, way in zip(rows.keys, self._descending, strict=True)])
        if len(rows) > self.size:
            first = ranks.argpartition(self.size)[: self.size]
            rows = rows.take(first[ranks[first].argsort()])
        elif not (ranks[:-1] < ranks[1:]).all():
            rows = rows.take(ranks.argsort())
        return with_buckets(state, rows)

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


def _label_for(keyer: Keyer, part: Values) -> Any:
    """One merged value as it compares with a keyer's labels, which may count time in a coarser or finer unit."""
    label = label_at(part, 0)
    if label is None or not part.type.is_time:
        return label
    return Fraction(label * keyer.label(np.empty(0, np.int64)).type.ticks_per_ms, part.type.ticks_per_ms)


def _java_text(part: Any) -> str:
    return part if isinstance(part, str) else msgspec.json.encode(part).decode()
