"""The `sort` of hits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from jitagg.common.errors import JitaggError, ParsingError, UnsupportedError, located
from jitagg.common.validation import Json, Options, validate
from jitagg.kernels.heaps import LAST, rank_doubles
from jitagg.kernels.jit import Array
from jitagg.segments.reader import Reader
from jitagg.segments.types import COMPARABLE, LONG, NUMERIC
from jitagg.segments.values import Values
from jitagg.tree.block import Block
from jitagg.tree.hits.origins import lineage
from jitagg.tree.rendering import is_unsigned, to_json
from jitagg.tree.sources import Mode, Source
from jitagg.tree.values_options import ValuesOptions, resolve

MAX_KEYS = 100
_NARROW = ("byte", "short", "integer")


class SortOptions(Options):
    order: Literal["asc", "desc", "ASC", "DESC"] = "asc"
    missing: Json = "_last"
    mode: Literal["min", "max", "sum", "avg", "median"] | None = None
    unmapped_type: str | None = None

    unsupported = ("format", "nested", "nested_filter", "nested_path", "numeric_type")


class SortKey:
    """A field, or `_doc` for the order of the rows."""

    def __init__(self, field: str, body: Json, path: str) -> None:
        if field in ("_score", "_script", "_geo_distance"):
            raise UnsupportedError(f"jitagg does not support sorting by [{field}]")
        self.field = field
        self._options = options = validate({"order": body} if isinstance(body, str) else body, SortOptions, path)
        self._descending, self._missing_first = options.order.lower() == "desc", options.missing == "_first"

    def bind(self, reader: Reader) -> Callable[[Block], Values]:
        """The function that gives each document its one value."""
        options = self._options
        if self.field == "_doc":
            return lambda block: Values(LONG, lineage(reader.space, block.docs.ids())[0] + reader.shard.first_row)
        if not reader.knows(self.field):
            if options.unmapped_type is None and reader.allow_unmapped and reader.shard.field_names():
                raise JitaggError(f"cannot sort by the unknown field [{self.field}] without an [unmapped_type]")
            reader = reader if options.unmapped_type is None else replace(reader, allow_unmapped=True)
        missing = None if options.missing in ("_first", "_last") else options.missing
        mode: Mode = options.mode or ("max" if self._descending else "min")
        accepts = COMPARABLE if mode in ("min", "max") else NUMERIC
        source = resolve(ValuesOptions(self.field, missing), reader, accepts, None)
        return lambda block: _one_each(source, block, mode)

    def rank(self, values: Values, out: Array) -> None:
        """Fill `out` with integers that ascend in this key's order."""
        data, flip, missing = values.data, -int(self._descending), ~LAST if self._missing_first else LAST
        if data.dtype.kind == "f":
            rank_doubles(data, flip, missing, out)
        elif data.dtype == np.uint64:
            np.bitwise_xor(data.view(np.int64), flip ^ ~LAST, out=out)
        else:
            np.bitwise_xor(data, np.int64(flip), out=out)
        if (present := values.valid if values.terms is None else values.present()) is not None:
            np.copyto(out, missing, where=~present)

    def to_json(self, values: Values) -> list[Json]:
        """A missing number shows as the extreme that it sorted as, and a missing keyword as null."""
        type, is_greatest = values.type, self._descending == self._missing_first
        extreme: Json = None
        if type.kind == "double":
            is_single = type.mapping in ("float", "half_float")  # by way of text, its 0.1 stays 0.1
            values = Values(
                type, values.doubles().astype(np.float32).astype(str).astype(float) if is_single else values.doubles()
            )
            extreme = "Infinity" if is_greatest else "-Infinity"
        elif is_unsigned(type):
            extreme = 2**64 - 1 if is_greatest else 0
        elif type.mapping == "date_nanos":
            values, extreme = Values(LONG, values.data, None, values.valid), LAST if is_greatest else ~LAST
        elif values.terms is None and self._options.unmapped_type not in ("keyword", "ip"):
            greatest = 2**31 - 1 if type.kind == "boolean" or type.mapping in _NARROW else LAST
            extreme = greatest if is_greatest else ~greatest
        return [extreme if value is None else value for value in to_json(values)]


def parse_sort(sort: Json, path: str) -> list[SortKey]:
    entries = [] if sort is None else sort if isinstance(sort, list) else [sort]
    with located(path):
        if len(entries) > MAX_KEYS or not all(isinstance(entry, str | dict) for entry in entries):
            raise ParsingError(f"expected at most {MAX_KEYS} field names, or objects of a field and its order")
        named = [({entry: {}} if isinstance(entry, str) else entry).items() for entry in entries]
        return [SortKey(field, body, f"{path}.{field}") for pairs in named for field, body in pairs]


def ranks_of(sort: list[SortKey], keys: list[Values], last: Array | None) -> Array:
    """A row of ranks for each sort key, and then `last` if it is given."""
    ranks = np.empty((len(keys) + (last is not None), len(keys[0] if last is None else last)), np.int64)
    for key, values, out in zip(sort, keys, ranks, strict=False):
        key.rank(values, out)
    if last is not None:
        ranks[-1] = last
    return ranks


def _one_each(source: Source, block: Block, mode: Mode) -> Values:
    type = source.type or LONG
    if source.multiplies and mode not in ("min", "max"):
        doubles = source.per_document(block, mode)
        if type.kind == "double":
            return Values(type, doubles)
        whole = np.floor(np.nan_to_num(doubles * type.ticks_per_ms).clip(-9.2e18, 9.2e18) + 0.5)
        return Values(type, whole.astype(np.int64), None, doubles == doubles)
    terms, held = source.terms, np.zeros(len(block), bool)
    data = np.zeros(len(block), source.dtype if type.kind in NUMERIC else np.uint32)
    for values, positions, _ in source.batches(block):
        if positions is None:
            return values
        ends = np.diff(positions, prepend=-1) if mode == "min" else np.diff(positions, append=-1)  # lists ascend
        data[positions[ends != 0]], held[positions], terms = values.data[ends != 0], True, values.terms
    return Values(type, data, terms, held)
