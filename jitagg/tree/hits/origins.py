"""Where hits are fetched from, once it is known which of them the response shows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from jitagg.common.errors import UnsupportedError
from jitagg.common.validation import Json, Options
from jitagg.kernels.jit import Array
from jitagg.query.names import fields_like
from jitagg.segments.docs import Docs
from jitagg.segments.field import Field, Space
from jitagg.segments.formats import check_format
from jitagg.segments.reader import Reader
from jitagg.segments.sources.cells import object_array
from jitagg.segments.sources.reading import naming
from jitagg.segments.sources.rows import frame_of
from jitagg.segments.types import ANY
from jitagg.segments.values import Values
from jitagg.tree.hits.source_filter import Names, SourceFilter, SourcePatterns, listed
from jitagg.tree.rendering import Objects, objects, put, to_json, to_text
from jitagg.tree.values_options import find_field


class DocValueField(Options):
    field: str
    format: str | None = None


class FetchOptions(Options):
    """What each hit shows."""

    _source: bool | Names | SourcePatterns | None = None
    stored_fields: Names | None = None
    docvalue_fields: list[str | DocValueField] = []
    explain: bool = False
    seq_no_primary_term: bool = False
    track_scores: bool = False
    version: bool = False

    def check(self) -> None:
        lacking = [
            name for name in ("explain", "seq_no_primary_term", "track_scores", "version") if getattr(self, name)
        ]
        lacking += ["stored_fields"] if set(listed(self.stored_fields or [])) - {"_none_", "_source"} else []
        if lacking:
            raise UnsupportedError(f"jitagg does not support the option [{lacking[0]}] on hits")

    def doc_values(self) -> list[DocValueField]:
        return [DocValueField(entry) if isinstance(entry, str) else entry for entry in self.docvalue_fields]

    def patterns(self) -> tuple[list[str], list[str]] | Literal[False]:
        """The includes and the excludes, if the source is shown at all."""
        source = self._source
        if source is None:
            source = self.stored_fields is None or "_source" in listed(self.stored_fields)
        if isinstance(source, bool):
            return source and ([], [])
        if isinstance(source, SourcePatterns):
            return listed(source.includes, source.include), listed(source.excludes, source.exclude)
        return listed(source), []


class Origin:
    """Documents by number. Those that are asked for are distinct, and ascend."""

    def hits(self, docs: Array) -> Objects:
        """Each one's JSON, but for its `sort`."""
        raise NotImplementedError

    def frame(self, docs: Array) -> pd.DataFrame:
        """Their rows, under their labels."""
        raise NotImplementedError


class ShardOrigin(Origin):
    def __init__(self, reader: Reader, options: FetchOptions) -> None:
        self._reader, self._patterns = reader, options.patterns()
        self._prefix = f"{reader.space.path}.".lstrip(".")
        self._fields: dict[str, tuple[Field, str | None]] = {}
        for entry in options.doc_values():
            like = [field.name for field in fields_like(reader, entry.field) if field.type.kind != "text"]
            for name in like if "*" in entry.field else [entry.field]:
                if field := find_field(reader, name, ANY):
                    check_format(field.type, entry.format)
                    self._fields[name] = field, entry.format

    def hits(self, docs: Array) -> Objects:
        shard, space = self._reader.shard, self._reader.space
        roots, places = lineage(space, docs)
        hits = objects(len(docs), {"_id": map(str, shard.labels(roots))})
        inner: Objects = []
        for path, offsets in places:
            outer = objects(len(docs), {"field": [path] * len(docs), "offset": offsets.tolist()})
            put(outer, "_nested", inner)
            inner = outer
        put(hits, "_nested", inner)
        put(hits, "_score", [None] * len(docs))
        if self._patterns:
            sources = shard.documents(docs, space) if len(docs) else []
            if any(self._patterns):
                filter = SourceFilter(*self._patterns)
                sources = [filter.members(source, self._prefix) for source in sources]
            put(hits, "_source", sources)
        for name, (field, format) in self._fields.items():
            batch = Docs(0, space.size, docs.astype(np.uint32))
            for values, positions in self._reader.column(field).read_all(batch):
                holders = hits if positions is None else [hits[position] for position in positions.tolist()]
                for hit, value in zip(holders, _doc_values(values, format), strict=True):
                    if value is not None:
                        hit.setdefault("fields", {}).setdefault(name, []).append(value)
        return hits

    def frame(self, docs: Array) -> pd.DataFrame:
        """`docvalue_fields` show as the source's columns."""
        shard, space, prefix = self._reader.shard, self._reader.space, self._prefix
        labels, named = shard.labels(lineage(space, docs)[0]), [field.name for field, _ in self._fields.values()]
        if not (self._patterns or named) or (space.path and space.parent is None):
            return pd.DataFrame(index=labels)
        includes, excludes = self._patterns or (named, [])
        filter = SourceFilter(includes and includes + named, excludes)
        node, start = shard.origin(space)
        with naming("_source"):
            frame = frame_of(node, docs + start, lambda name: filter.may_keep(prefix + name))
        for name in [name for name in frame.columns if not filter.keeps_whole(prefix + name)]:
            column, is_included = frame[name], bool(filter.includes.covers(prefix + name))
            if column.dtype == object or (
                isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type in (dict, list)
            ):
                frame[name] = parts = object_array(filter.part(cell, prefix + name) for cell in column)
                is_included = is_included or any(parts)
            if not is_included:
                del frame[name]
        return frame.set_axis(labels)


def _doc_values(values: Values, format: str | None) -> list[Json]:
    kind = values.type.kind
    if kind == "geo_point":
        return [f"{point.real}, {point.imag}" if point == point else None for point in values.data.tolist()]
    if kind == "boolean":
        return [None if value is None else value != 0 for value in to_json(values)]
    return to_text(values, format) if format is not None or kind == "date" else to_json(values)


def lineage(space: Space, docs: Array) -> tuple[Array, list[tuple[str, Array]]]:
    """The rows that hold some documents; and from the innermost path out, its name and their places in its lists."""
    places = []
    while space.parent is not None and space.offsets is not None:
        parents = space.offsets.searchsorted(docs, "right") - 1
        places.append((space.path.removeprefix(f"{space.parent.path}."), docs - space.offsets[parents]))
        space, docs = space.parent, parents
    return docs, places


class Fetch:
    """Hits in any order, each given by its origin's number and its document there. A document may come again."""

    def __init__(self, origins: Sequence[Origin], numbers: Array, docs: Array) -> None:
        distinct, self.places = np.unique(numbers << 32 | docs, return_inverse=True)
        """Each hit's place among the distinct documents."""
        groups = np.split(distinct & 0xFFFFFFFF, distinct.searchsorted(np.arange(1, len(origins)) << 32))
        wanted = list(zip(origins, groups, strict=False))
        self._wanted = [pair for pair in wanted if len(pair[1])] or wanted[:1]  # with no hits, there still are columns

    def hits(self) -> Objects:
        return [hit for origin, docs in self._wanted for hit in origin.hits(docs)]

    def frame(self) -> pd.DataFrame:
        frames = [origin.frame(docs) for origin, docs in self._wanted]
        return frames[0] if len(frames) == 1 else pd.concat(frames) if frames else pd.DataFrame()
