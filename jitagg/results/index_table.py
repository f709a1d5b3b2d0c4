"""An index as its fields, their types, and the memory of those that are encoded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from jitagg.common.errors import JitaggError
from jitagg.results.tables import SCREENFUL, Row, Table
from jitagg.results.texts import byte_size, counted
from jitagg.segments.shard import Shard


def describe_index(shards: Sequence[Shard]) -> tuple[str, list[Table]]:
    heading = f"jitagg.Index: {counted(sum(shard.root.size for shard in shards), 'row')}"
    heading += f", {counted(len(shards), 'shard')}"
    try:
        names = list(dict.fromkeys(name for shard in shards for name in shard.field_names()))
    except JitaggError as error:
        return heading, [Table("field", [], [str(error)])]
    memory: Counter[str] = Counter()
    for shard in shards:
        for field in shard.built_fields():
            memory[field.name] += field.encoded.nbytes if field.encoded else 0
    rows = [
        Row(name, cells={"type": _type_of(name, shards), "memory": byte_size(memory[name]) if name in memory else None})
        for name in names[:SCREENFUL]
    ]
    if len(names) > SCREENFUL:
        rows.append(Row(f"… {len(names) - SCREENFUL:,} more", is_aside=True))
    note = f"{len(memory):,} of {counted(len(names), 'field')} encoded, in {byte_size(memory.total())}"
    if len(memory) < len(names):
        note += "; the rest are encoded at first use"
    return heading, [Table("field", rows, [note], flush_left=("type",))]


def _type_of(name: str, shards: Sequence[Shard]) -> str | None:
    try:
        return next(filter(None, (shard.type_name(name) for shard in shards)), None)
    except JitaggError:  # a column that cannot be read fails only the requests that use it
        return "unreadable"
