"""A node of the request's tree, and the registry that builds one by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

from jitagg.common.errors import JitaggError
from jitagg.common.memory import Breaker
from jitagg.common.registry import Registry
from jitagg.common.validation import Json, Options, validate
from jitagg.kernels.jit import Array
from jitagg.segments.values import Values
from jitagg.tree.answer import Answer
from jitagg.tree.collector import Factory
from jitagg.tree.context import Binding, Search
from jitagg.tree.rendering import Objects
from jitagg.tree.slots import Move
from jitagg.tree.state import Scope, State


class Aggregation:
    """Immutable once built, and shared by every shard and thread. A search calls these in turn:

    `bind` per shard, for a factory of collectors; `merge` on their states; `prune` where buckets may be dropped;
    `finish` once; and `render` if JSON is wanted. Subclass `Metric`, `SingleBucket`, `MultiBucket` or `Pipeline`.
    """

    kind: ClassVar[str] = ""
    """The DSL name, which `register` sets."""
    options_type: ClassVar[type[Options]] = Options
    has_children: ClassVar[bool] = False
    is_light: ClassVar[bool] = False
    """A few words of state per bucket, so not worth a second round to spare."""
    is_extension = False
    """A cluster would refuse it."""
    is_hidden = False
    """It is collected for another node's sake, and has no answer of its own."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        self.name, self.path = name, path
        self.options: Any = self.parse(body)
        self.meta: Json = None
        self.parent: Aggregation | None = None
        self.children: list[Aggregation] = []
        """The sub-aggregations that collect documents."""
        self.pipelines: list[Any] = []

    def parse(self, body: Json) -> Any:
        return validate(body, self.options_type, self.path)

    def check(self) -> None:
        """Refuse what can be refused with no data, once the parent and the children are known."""

    def fields(self) -> set[str] | None:
        """The names of the fields that this node itself may read; None if that can be any."""
        return set()

    def cuts_shards(self, search: Search) -> bool:
        """Whether each shard drops buckets before the shards merge."""
        return False

    @property
    def needs_rounds(self) -> bool:
        """Whether one round may not suffice, even for a partial."""
        return False

    def bind(self, binding: Binding) -> Factory:
        raise NotImplementedError

    def merge(self, states: Sequence[State], moves: Sequence[Move], size: int, breaker: Breaker) -> State:
        """One state for `size` owners. It is associative and commutative, and leaves its inputs as they were.

        An owner that nothing moves to gets the empty state.
        """
        raise NotImplementedError

    def prune(self, state: State, scope: Scope, search: Search) -> State:
        """Without the buckets that cannot reach the response, given that the state covers `scope`."""
        return state

    def detach(self, state: State) -> State:
        """The state with no reference to its shards, so that it can leave the process."""
        return state

    def finish(self, state: State, search: Search) -> Answer:
        raise NotImplementedError

    def render(self, answer: Answer, typed_keys: bool) -> Objects:
        """The JSON of each owner's result."""
        raise NotImplementedError

    def typed_name(self, answer: Answer) -> str:
        """The prefix under `typed_keys`."""
        return self.kind

    def stat_named(self, name: str | None) -> str:
        """The key in `Answer.stats` for the end of a path, such as the `max` of `price.max`; None if it has no end."""
        raise JitaggError(f"[{self.name}] is a [{self.kind}], which has no single number for a path to read")

    def path_values(self, answer: Answer, stat: str) -> Values:
        """A stat as a `buckets_path` reads it."""
        return answer.stats[stat]

    def sort_values(self, answer: Answer, stat: str) -> Values | Array:
        """A stat as an `order` sees it. Those with no value go last."""
        return self.path_values(answer, stat)

    def walk(self) -> Iterator[Aggregation]:
        """This node and every node below it that collects."""
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator[Aggregation]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent


_LACKING = (
    "children", "diversified_sampler", "geohex_grid", "parent", "sampler", "significant_text",
    "variable_width_histogram",
    # These exist in Elasticsearch only.
    "boxplot", "categorize_text", "cumulative_cardinality", "geo_line", "ip_prefix", "moving_percentiles", "normalize",
    "random_sampler", "rate", "string_stats", "t_test", "time_series",
)  # fmt: skip
AGGREGATIONS: Registry[Aggregation] = Registry(
    "aggregation", {**dict.fromkeys(_LACKING, ""), "scripted_metric": "; write it as a plugin (see docs/plugins.md)"}
)

Node = TypeVar("Node", bound=type[Aggregation])


def register(name: str, options: type[Options] | None = None) -> Callable[[Node], Node]:
    """A class decorator that makes an aggregation available under a DSL name. A name that is taken is an error."""

    def add(cls: Node) -> Node:
        AGGREGATIONS.register(name)(cls)
        cls.kind, cls.options_type = name, options or cls.options_type
        return cls

    return add
