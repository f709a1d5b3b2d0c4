"""A profile as a tree, with the shards added together."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from jitagg.common.validation import Json
from jitagg.results.tables import SCREENFUL, Row, Table
from jitagg.results.texts import byte_size

_TIME = "ms"


def profile_table(profile: Json) -> Table:
    rows = list(_rows([node for shard in profile["shards"] for node in shard["aggregations"]], 0))
    slowest = max((row.cells[_TIME] for row in rows), default=0) or 1
    for row in rows:
        row.bar = row.cells[_TIME] / slowest
    if len(rows) > SCREENFUL:
        rows[SCREENFUL:] = [Row(f"… {len(rows) - SCREENFUL:,} more", is_aside=True)]
    note = "times include sub-aggregations, and add up over threads and shards"
    return Table("profile", rows, [note], flush_left=("type", "engine", "upper bound"))


def _rows(nodes: list[Json], depth: int) -> Iterator[Row]:
    by_name: dict[str, list[Json]] = {}
    for node in nodes:
        by_name.setdefault(node["description"], []).append(node)
    for name, shards in by_name.items():
        debug = [shard["debug"] for shard in shards]
        engines = itertools.chain.from_iterable([each["engine"], *each["shortcuts"]] for each in debug)
        cells = {
            _TIME: sum(shard["time_in_nanos"] for shard in shards) / 1e6,
            "memory": byte_size(sum(each["bytes"] for each in debug)),
            "type": shards[0]["type"],
            "engine": ", ".join(filter(None, dict.fromkeys(engines))),
            "upper bound": ", ".join(dict.fromkeys(each["upper_bound"] for each in debug)),
        }
        yield Row(name, depth, cells)
        yield from _rows([child for shard in shards for child in shard["children"]], depth + 1)
