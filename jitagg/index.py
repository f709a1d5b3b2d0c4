"""Encode once, ask many times."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from jitagg.agg import Aggregates
from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json, Positive, validate
from jitagg.common.workers import Workers
from jitagg.partials import Partial, collect_partial
from jitagg.results.display import index_html, index_text
from jitagg.results.response import Response
from jitagg.scan import scan_pages
from jitagg.search.coordinator import search
from jitagg.search.options import read_options
from jitagg.search.plain import plain
from jitagg.search.request import Request
from jitagg.search.star_tree.building import plant_star_trees
from jitagg.segments.docs import SEGMENT_SIZE
from jitagg.segments.reader import Reader
from jitagg.segments.shard import Shard, make_shards

MAX_SHARDS = 100_000


class Index(Aggregates):
    """A snapshot of some data, whose columns are encoded when first used. Many threads may search it at once.

    `data` is a pandas DataFrame, anything with the Arrow stream interface, or a list of JSON documents. Field types
    come from dtypes, or from `mappings` in OpenSearch's form. `shards` splits the rows contiguously, and each shard is
    collected in segments of `segment_size` rows, at most the default. `star_tree` names `dimensions` and `metrics` to
    precompute, as docs/shortcuts.md describes.
    """

    def __init__(
        self,
        data: Any,
        *,
        mappings: Json = None,
        shards: int = 1,
        segment_size: int = SEGMENT_SIZE,
        star_tree: Json = None,
    ) -> None:
        split = validate(plain(shards), Positive, "shards")
        if split > MAX_SHARDS:
            raise JitaggError(f"an index may have at most {MAX_SHARDS:,} shards")
        self._shards = make_shards([data], mappings, _segment_size(segment_size), split=split, reused=True)
        if star_tree is not None:
            plant_star_trees(self._shards, star_tree)

    @classmethod
    def from_shards(cls, parts: Iterable[Any], *, mappings: Json = None, segment_size: int = SEGMENT_SIZE) -> Index:
        """An index with one shard for each part."""
        return cls._of(make_shards(list(parts) or [[]], mappings, _segment_size(segment_size), reused=True))

    @classmethod
    def _of(cls, shards: list[Shard]) -> Index:
        index = cls.__new__(cls)
        index._shards = shards
        return index

    def __len__(self) -> int:
        return sum(shard.root.size for shard in self._shards)

    @property
    def nbytes(self) -> int:
        """The memory of the columns that are encoded so far, and of their index structures."""
        return sum(field.encoded.nbytes for shard in self._shards for field in shard.built_fields() if field.encoded)

    def load(self, fields: Iterable[str] | str | None = None) -> Index:
        """Encode some fields, or all, now rather than at their first use."""
        workers, names = Workers(), [fields] if isinstance(fields, str) else fields and list(fields)
        for shard in self._shards:
            for name in shard.field_names() if names is None else map(str, names):
                if field := shard.field(name):
                    field.column(workers)
                else:
                    Reader(shard, shard.root, workers, 0, siblings=self._shards).check_known(name)
        return self

    def search(self, request: Any, **options: Any) -> Response:
        """Run a request: a dict, JSON text, or an object with `to_dict()`. See docs/reference.md for the options."""
        return Response(search(self._shards, Request(request), read_options(options)))

    def scan(self, request: Any, *, progress: bool = False, **options: Any) -> Iterator[pd.DataFrame]:
        """Every page of a `composite` request, as frames. `progress` shows a bar."""
        return scan_pages(self._shards, request, options, progress)

    def partial(self, request: Any, **options: Any) -> Partial:
        """The shards' half of a search, for `jitagg.merge` and `jitagg.reduce`."""
        return collect_partial(self._shards, request, options)

    def __repr__(self) -> str:
        return index_text(self._shards)

    def _repr_html_(self) -> str:
        return index_html(self._shards)

    def _shards_to_search(self) -> Sequence[Shard]:
        return self._shards


def _segment_size(given: int) -> int:
    return min(validate(plain(given), Positive, "segment_size"), SEGMENT_SIZE)
