"""The `top_hits` aggregation."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Json, Natural
from jitagg.kernels.jit import Array
from jitagg.segments.docs import Docs
from jitagg.segments.strings import encode_strings
from jitagg.segments.terms import Terms
from jitagg.segments.types import KEYWORD, LONG
from jitagg.segments.unify import concatenate
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation, register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.hits.bundle import Bundle
from jitagg.tree.hits.collector import DOC, HITS, ORIGIN, ORIGINS, ROW, TOTAL, HitCollector, origin_table, origins_of
from jitagg.tree.hits.heaps import Heaps
from jitagg.tree.hits.origins import Fetch, FetchOptions, Origin, ShardOrigin
from jitagg.tree.hits.sorting import SortKey, parse_sort, ranks_of
from jitagg.tree.rendering import Objects, objects, put, split, to_json
from jitagg.tree.slots import Move, Slot, merge_slots
from jitagg.tree.state import Rows, State


class TopHitsOptions(FetchOptions, rename={"from_": "from"}):
    from_: Natural = 0
    size: Natural = 3
    sort: Json = None

    unsupported = ("fields", "highlight", "script_fields")


@register("top_hits", TopHitsOptions)
class TopHits(Aggregation):
    """Each bucket's first documents in the order of `sort`, and then of the rows.

    In state, an owner's hits are in order. Each has its sort values as keys, its row, its origin's number, and its
    document there. The origins are shards, or a bundle once the state is detached.
    """

    is_light = True
    origins: Sequence[Origin] = ()
    """Set on the copy of the node that an answer holds."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self.options.check()
        self.sort = parse_sort(self.options.sort, f"{path}.sort".lstrip("."))
        self.room = self.options.size and self.options.from_ + self.options.size

    def fields(self) -> set[str] | None:
        includes = (self.options.patterns() or ([key.field for key in self.sort], []))[0]
        names = {*includes, *(key.field for key in self.sort), *(entry.field for entry in self.options.doc_values())}
        return None if not includes or any("*" in name for name in names) else names - {"_doc"}

    def bind(self, binding: Binding) -> Factory:
        readers, origin = [key.bind(binding.reader) for key in self.sort], ShardOrigin(binding.reader, self.options)
        return lambda memory: HitCollector(self.sort, self.room, readers, origin, binding, memory)

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        memory, tables = Memory(breaker), [state.tables[HITS] for state in states]
        memory.charge(2 * sum(table.nbytes for table in tables))
        owners = np.concatenate([t.owners if m is None else m[t.owners] for t, m in zip(tables, moves, strict=True)])
        keys = [_joined(parts) for parts in zip(*(table.keys for table in tables), strict=True)]
        slots = {name: np.concatenate([table.state.slots[name] for table in tables]) for name in (DOC, ROW)}
        origins: dict[Origin, int] = {}
        numbers = [np.array([origins.setdefault(one, len(origins)) for one in origins_of(s)]) for s in states]
        slots[ORIGIN] = np.concatenate([new[t.state.slots[ORIGIN]] for new, t in zip(numbers, tables, strict=True)])
        heaps = Heaps(self.room, len(keys) + 1, memory)
        heaps.offer(owners.astype(np.uint32) + 1, size, Docs(0, len(owners)), ranks_of(self.sort, keys, slots[ROW]))
        merged = merge_slots({TOTAL: Slot(np.int64)}, states, moves, size)
        merged.tables[HITS] = Rows(owners, keys, State(len(owners), slots)).take(heaps.drain(size)[1])
        merged.shared[ORIGINS] = origin_table(list(origins))
        if not any(state.shared[ORIGINS].keys for state in states):
            return merged
        if len(states) > 1:
            return self.detach(merged)
        merged.shared = states[0].shared
        return merged

    def detach(self, state: State) -> State:
        hits = state.tables[HITS]
        slots = hits.state.slots
        fetch = Fetch(origins_of(state), slots[ORIGIN], slots[DOC])
        bundle = Values(KEYWORD, np.ones(1, np.uint8), Terms(pa.array([Bundle.of(fetch).data], pa.large_binary())))
        moved = State(len(hits), slots | {ORIGIN: np.zeros(len(hits), np.int64), DOC: fetch.places})
        shared = {ORIGINS: Rows(np.zeros(1, np.int64), [bundle], State(1))}
        return State(state.size, state.slots, {}, {HITS: hits.holding(moved)}, shared)

    def finish(self, state: State, search: Search) -> Answer:
        hits, node = state.tables[HITS], copy.copy(self)
        order = hits.owners.argsort(kind="stable")
        if self.options.from_:
            owners = hits.owners[order]
            order = order[np.arange(len(order)) - owners.searchsorted(owners) >= self.options.from_]
        hits, node.origins = hits.take(order), origins_of(state)
        notes = {name: Values(LONG, hits.state.slots[name]) for name in (ORIGIN, DOC)}
        keys = {str(position): values for position, values in enumerate(hits.keys)}
        rows = Buckets(hits.owners, keys, Answer(node, len(hits), notes=notes))
        return Answer(node, state.size, notes={TOTAL: Values(LONG, state.slots[TOTAL])}, buckets=rows)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        (rows, fetch), size = self._fetch(answer), answer.size
        distinct = fetch.hits()
        hits = [distinct[place] for place in fetch.places.tolist()]
        hits = hits if len(hits) == len(distinct) else list(map(copy.deepcopy, hits))
        put(hits, "sort", map(list, zip(*map(SortKey.to_json, self.sort, rows.keys.values()), strict=True)))
        totals = objects(size, {"value": to_json(answer.notes[TOTAL]), "relation": ["eq"] * size})
        parts: dict[str, Json] = {"total": totals, "max_score": [None] * size, "hits": split(hits, rows.starts(size))}
        return objects(size, {"hits": objects(size, parts)})

    def frame(self, answer: Answer) -> tuple[Array, pd.DataFrame]:
        """Each hit's owner, and the hits' rows."""
        rows, fetch = self._fetch(answer)
        return rows.owners, fetch.frame().take(fetch.places)

    def _fetch(self, answer: Answer) -> tuple[Buckets, Fetch]:
        assert answer.buckets is not None
        notes = answer.buckets.contents.notes
        return answer.buckets, Fetch(self.origins, notes[ORIGIN].data, notes[DOC].data)


def _joined(parts: Sequence[Values]) -> Values:
    """Only the terms in use are merged, as the shards' dictionaries may be far longer."""
    if all(part.terms is parts[0].terms for part in parts):
        return concatenate(parts)
    return concatenate(
        [p if p.terms is None else Values(p.type, *encode_strings(p.terms.decode(p.data))) for p in parts]
    )
