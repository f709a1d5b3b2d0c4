"""Aggregations that give each owner one bucket."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.memory import Breaker
from jitagg.query import Matcher
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.contents import Bucket, Contents
from jitagg.tree.context import Binding, Search
from jitagg.tree.rendering import Objects
from jitagg.tree.slots import Move
from jitagg.tree.state import DOC_COUNT, Scope, State

Selector = Callable[[Block], Iterable[Block]]


class SingleBucket(Bucket):
    """Its bucket has its owner's ordinal. A subclass says which documents enter."""

    sees_every_segment: ClassVar[bool] = False

    def selector(self, binding: Binding) -> tuple[Binding, Callable[[], Selector]]:
        """The children's binding, and the maker of a slice's function from a block to the blocks that enter."""
        raise NotImplementedError

    def marks(self, binding: Binding) -> list[str]:
        """The names of slots to set to 1 for every owner: facts about the shard that the response needs."""
        return []

    def bind(self, binding: Binding) -> Factory:
        inner, make_selector = self.selector(binding)
        contents, marks = self.bind_contents(inner), self.marks(binding)
        return lambda memory: _Selecting(make_selector(), contents(memory), marks, self.sees_every_segment)

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        return self.merge_contents(states, moves, size, breaker)

    def prune(self, state: State, scope: Scope, search: Search) -> State:
        return self.prune_contents(state, scope, search)

    def finish(self, state: State, search: Search) -> Answer:
        return self.run_pipelines(self.finish_contents(state, search), search)

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        return self.render_contents(answer, typed_keys, {})

    def stat_named(self, name: str | None) -> str:
        if name not in (None, DOC_COUNT):
            raise JitaggError(f"[{self.name}] has no figure [{name}]; use [doc_count], or '>' to reach a child")
        return DOC_COUNT


class _Selecting(Collector):
    def __init__(self, select: Selector, contents: Contents, marks: list[str], sees_every_segment: bool) -> None:
        self._select, self._contents, self._marks, self.sees_every_segment = select, contents, marks, sees_every_segment

    def collect(self, block: Block) -> None:
        for selected in self._select(block):
            self._contents.collect(selected)

    def partial(self, size: int) -> State:
        state = self._contents.partial(size)
        state.slots |= {name: np.ones(size, np.int8) for name in self._marks}
        return state


def matching(block: Block, matcher: Matcher) -> Block:
    """The documents that match. Those of no bucket are not asked, as a script could fail on them."""
    block = block.owned()
    if block.sole_owner == 1 and block.owner_count == 1:
        return Block.top(matcher.narrow(block.docs), block.segment)
    return block.where(matcher.mask(block.docs))
