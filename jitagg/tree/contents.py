"""What every bucket holds: a count of its documents, and its sub-aggregations."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

import numpy as np

from jitagg.common.errors import located
from jitagg.common.memory import Breaker, Memory
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.segments.types import LONG
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.rendering import Objects, objects, put, to_json
from jitagg.tree.slots import Move, Slot, merge_slots
from jitagg.tree.state import BUCKETS, DOC_COUNT, Scope, State
from jitagg.tree.tally import Counter, WeightedCounter


class Contents(Collector):
    """Counts each bucket's documents, and hands them to the children."""

    def __init__(self, memory: Memory, binding: Binding, factories: dict[Aggregation, Factory]) -> None:
        self._children: dict[Aggregation, Collector] = {}
        for node, factory in factories.items():
            with located(node.path):
                self._children[node] = factory(Memory(memory.breaker))
        counting = (child for child in self._children.values() if child.counts_documents and binding.known is None)
        self._counting_child = next(counting, None)
        counted = self._counting_child is not None or binding.known is not None
        self.counter: Counter | WeightedCounter | None = None
        if not counted:
            cells, bound = binding.cells, binding.bound
            self.counter = Counter(memory, bound) if cells is None else WeightedCounter(memory, bound, cells.counts)
        self._check = binding.reader.workers.check

    @property
    def has_children(self) -> bool:
        return bool(self._children)

    def collect(self, block: Block, *, count: bool = True) -> None:
        self._check()
        held = len(block)
        if held and count and self.counter is not None:
            self.counter.count(block)
        for node, child in self._children.items():
            if held or child.sees_every_segment:
                with located(node.path):
                    child.collect(block)

    def partial(self, size: int) -> State:
        state = State(size, children={node.name: child.partial(size) for node, child in self._children.items()})
        if self._counting_child is not None:
            state.slots[DOC_COUNT] = self._counting_child.documents(size)
        elif self.counter is not None:
            state.slots[DOC_COUNT] = self.counter.column(0, size)
        return state


class Bucket(Aggregation):
    """An aggregation that holds others. These methods treat the contents of its buckets, however it makes them."""

    has_children = True
    bucket_slots: ClassVar[dict[str, Slot]] = {DOC_COUNT: Slot(np.int64)}

    def contents_of(self, state: State) -> State:
        return state.tables[BUCKETS].state if BUCKETS in state.tables else state

    def awaits_replay(self, contents: State) -> list[Aggregation]:
        """The children that earlier rounds left out, or left something out of."""
        return [
            child
            for child in self.children
            if child.name not in contents.children
            or (isinstance(child, Bucket) and child.awaits_replay(child.contents_of(contents.children[child.name])))
        ]

    def bind_contents(
        self, binding: Binding, children: Iterable[Aggregation] | None = None
    ) -> Callable[[Memory], Contents]:
        """`binding` describes this node's own buckets: their bound, and what is known of their contents."""
        known = binding.known
        if children is None:
            children = self.children if known is None else self.awaits_replay(known)
        factories = {}
        for child in children:
            place = binding if known is None else binding.below(binding.bound, known.children.get(child.name))
            bind = child.bind if binding.cells is None else functools.partial(binding.cells.bind, child)
            with located(child.path):
                factories[child] = bind(place) if binding.profile is None else binding.profile.bind(child, bind, place)
        return lambda memory: Contents(memory, binding, factories)

    def merge_contents(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        merged = merge_slots(self.bucket_slots, states, moves, size)
        for child in self.children:
            held = [position for position, state in enumerate(states) if child.name in state.children]
            if held:
                parts = [states[position].children[child.name] for position in held]
                with located(child.path):
                    merged.children[child.name] = child.merge(parts, [moves[i] for i in held], size, breaker)
        return merged

    def prune_contents(self, contents: State, scope: Scope, search: Search) -> State:
        search.enclosing[self.path] = contents
        pruned = copy.copy(contents)
        pruned.children = dict(contents.children)
        for child in self.children:
            if child.name in contents.children:
                with located(child.path):
                    pruned.children[child.name] = child.prune(contents.children[child.name], scope, search)
        return pruned

    def detach(self, state: State) -> State:
        state = copy.copy(state)
        contents = copy.copy(self.contents_of(state))
        held = contents.children
        contents.children = {node.name: node.detach(held[node.name]) for node in self.children if node.name in held}
        if BUCKETS not in state.tables:
            return contents
        state.tables = state.tables | {BUCKETS: state.tables[BUCKETS].holding(contents)}
        return state

    def finish_contents(self, contents: State, search: Search) -> Answer:
        counts = Values(LONG, contents.slots[DOC_COUNT].astype(np.int64, copy=False))
        answer, search.enclosing[self.path] = Answer(self, contents.size, {DOC_COUNT: counts}), contents
        for child in self.children:
            if not child.is_hidden:
                with located(child.path):
                    answer.children[child.name] = child.finish(contents.children[child.name], search)
        return answer

    def run_pipelines(self, answer: Answer, search: Search) -> Answer:
        for pipeline in self.pipelines:
            with located(pipeline.path):
                answer = pipeline.apply(answer, search)
        return answer

    def render_contents(self, contents: Answer, typed_keys: bool, heads: dict[str, list[Json]]) -> Objects:
        """Each bucket's JSON: the given members, then its counts, then its children."""
        figures = {name: to_json(column) for name, column in contents.stats.items()}
        rows = objects(contents.size, heads | figures)
        put_children(rows, contents.children.values(), typed_keys)
        return rows


def put_children(rows: Objects, children: Iterable[Answer], typed_keys: bool) -> None:
    for child in children:
        node = child.node
        rendered = node.render(child, typed_keys)
        if node.meta is not None:
            put(rendered, "meta", (copy.deepcopy(node.meta) for _ in rendered))
        shown: Array | None = None if child.absent is None else ~child.absent
        put(rows, f"{node.typed_name(child)}#{node.name}" if typed_keys else node.name, rendered, shown)
