"""What aggregations are told while they bind to a shard, and while they reduce."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from jitagg.common.errors import TooManyBucketsError
from jitagg.common.memory import Breaker
from jitagg.common.workers import Workers
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.tree.bound import ONE, CardinalityUpperBound
from jitagg.tree.state import Scope, State

if TYPE_CHECKING:
    from jitagg.tree.aggregation import Aggregation
    from jitagg.tree.cells import Cells
    from jitagg.tree.profile import Profile


@dataclass(slots=True)
class Search:
    """The settings and guards of one search, which all its shards share."""

    breaker: Breaker
    now: int
    exact_terms: bool = True
    max_buckets: int | None = None
    workers: Workers = field(default_factory=Workers)
    buckets: int = 0
    is_paged: bool = False
    """Its state will be finished many times, for a few buckets each time."""
    enclosing: dict[str, State] = field(default_factory=dict)
    """By a node's path, the contents that it is pruning or finishing: the owners of its children."""

    def expect_buckets(self, count: float) -> None:
        """Refuse if the response could not hold so many more buckets. Call it before making them."""
        if self.max_buckets is not None and not self.buckets + count <= self.max_buckets:
            raise TooManyBucketsError(
                f"the response would hold at least {self.buckets + count:,.0f} buckets, over max_buckets of "
                f"{self.max_buckets:,}; ask for fewer, page with [composite], or pass max_buckets=None"
            )

    def add_buckets(self, count: int) -> None:
        self.expect_buckets(count)
        self.buckets += count


@dataclass(slots=True)
class Round:
    """One pass over the documents of the shards that `scope` covers."""

    scope: Scope
    is_driven: bool = False
    """Whatever the scope, the caller merges all the shards, and runs another round if a node awaits one."""
    deferring: dict[Aggregation, bool] = field(default_factory=dict)
    """Whether a node leaves its children for a later round. The first shard decides for all."""


class Stretch(NamedTuple):
    """The documents that match, where they are known to be adjacent, over several segments."""

    docs: Docs
    looked_up: set[Aggregation]
    """The nodes that need visit none of them. If all at the top are such, the stretch comes as one block."""


@dataclass(slots=True)
class Binding:
    """A node's place in one shard's tree."""

    search: Search
    round: Round
    reader: Reader
    slices: int
    matches: Callable[[], Sequence[Docs]] | None = None
    """Finds the documents that the query matches, if there is a query and no others can reach this node."""
    profile: Profile | None = None
    bound: CardinalityUpperBound = ONE
    known: State | None = None
    """What earlier rounds found for this node; it is then collected only for the sake of its descendants."""
    may_defer: bool = True
    is_shown: bool = True
    """Every owning bucket that is collected will be in the response."""
    is_bound_once: bool = True
    """False if the states of two bindings to this shard will merge."""
    cells: Cells | None = None
    """Set if the documents are a star-tree's cells."""
    stretch: Stretch | None = None

    def below(self, bound: CardinalityUpperBound, known: State | None = None) -> Binding:
        return Binding(
            self.search, self.round, self.reader, self.slices, self.matches, self.profile, bound, known, self.may_defer,
            self.is_shown, self.is_bound_once, self.cells,
        )  # fmt: skip

    @property
    def is_alone(self) -> bool:
        """Whether this binding's states merge only with each other, and never leave the process."""
        return self.is_bound_once and len(self.reader.siblings) == 1 and self.round.scope is Scope.FINAL

    @property
    def docs_per_slice(self) -> int:
        return self.reader.space.size // self.slices

    @property
    def most_labels(self) -> int:
        """How many labels a keyer may list ahead, used or not, before it should hash its keys instead."""
        return max(4096, min(self.reader.space.size, self.search.breaker.free // 64))
