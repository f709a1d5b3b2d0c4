"""What `"profile": true` records: for each aggregator of a shard, how it ran, how long it took and what it held."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jitagg.common.memory import Memory
from jitagg.common.validation import Json
from jitagg.kernels.jit import Array
from jitagg.tree.block import Block
from jitagg.tree.collector import Collector, Factory
from jitagg.tree.state import State

if TYPE_CHECKING:
    from jitagg.tree.aggregation import Aggregation
    from jitagg.tree.context import Binding


@dataclass
class _Entry:
    bound: str
    nanos: Counter[str] = field(default_factory=Counter)
    runs: list[_Timed] = field(default_factory=list)
    debug: dict[str, Json] = field(default_factory=dict)


class Profile:
    """Times include those of sub-aggregations, and add up over slices and rounds."""

    def __init__(self) -> None:
        self.entries: dict[Aggregation, _Entry] = {}
        self.shortcuts: set[str] = set()
        """Those that served the whole shard."""
        self.declined: str | None = None
        """Why the shard's star-tree did not."""

    def bind(self, node: Aggregation, bind: Callable[[Binding], Factory], binding: Binding) -> Factory:
        entry = self.entries.setdefault(node, _Entry(str(binding.bound)))
        start = time.perf_counter_ns()
        factory = bind(binding)
        entry.nanos["initialize"] += time.perf_counter_ns() - start

        def timed(memory: Memory) -> Collector:
            collector = _Timed(factory(memory), memory)
            entry.runs.append(collector)
            return collector

        return timed

    def note(self, node: Aggregation, **debug: Json) -> None:
        self.entries[node].debug.update(debug)

    def describe(self, nodes: list[Aggregation]) -> list[Json]:
        return [self._describe(node, self.entries[node]) for node in nodes if node in self.entries]

    def _describe(self, node: Aggregation, entry: _Entry) -> Json:
        nanos = sum((run.nanos for run in entry.runs), entry.nanos)
        engines = dict.fromkeys(run.engine for run in entry.runs)
        return {
            "type": node.kind,
            "description": node.name,
            "time_in_nanos": nanos.total(),
            "breakdown": {phase: nanos[phase] for phase in ("initialize", "collect", "build_aggregation")},
            "debug": {
                "engine": ", ".join(engines),
                "shortcuts": sorted(self.shortcuts.union(*(run.shortcuts for run in entry.runs))),
                "upper_bound": entry.bound,
                "bytes": sum(run.bytes for run in entry.runs),
                **({"declined": self.declined} if self.declined else {}),
                **entry.debug,
            },
            "children": self.describe(node.children),
        }


class _Timed(Collector):
    def __init__(self, inner: Collector, memory: Memory) -> None:
        self._inner, self._memory = inner, memory
        self.engine, self.shortcuts = inner.engine, inner.shortcuts
        self.counts_documents, self.sees_every_segment = inner.counts_documents, inner.sees_every_segment
        self.nanos: Counter[str] = Counter()
        self.bytes = 0

    def collect(self, block: Block) -> None:
        start = time.perf_counter_ns()
        self._inner.collect(block)
        self.nanos["collect"] += time.perf_counter_ns() - start

    def documents(self, size: int) -> Array:
        return self._inner.documents(size)

    def partial(self, size: int) -> State:
        start = time.perf_counter_ns()
        state = self._inner.partial(size)
        self.nanos["build_aggregation"] += time.perf_counter_ns() - start
        self.bytes, self.shortcuts = self._memory.used, self._inner.shortcuts
        return state
