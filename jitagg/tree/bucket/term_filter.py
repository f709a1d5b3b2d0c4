"""The `include` and `exclude` of the terms family."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Natural, Options, Positive, Scalar
from jitagg.kernels.hashes import mixed, murmur3
from jitagg.kernels.jit import Array
from jitagg.query.patterns import check_regexp, regexp_mask
from jitagg.segments.literals import parse_literal
from jitagg.segments.terms import buffers_of
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values
from jitagg.tree.keyers import Accepts
from jitagg.tree.ordering import ranked
from jitagg.tree.values_options import ValuesOptions

_PARTITION_SEED = 31


class Partition(Options):
    partition: Natural
    num_partitions: Positive

    def __post_init__(self) -> None:
        if self.partition >= self.num_partitions:
            raise ValueError("[partition] must be below [num_partitions]")


class FilteredTermsOptions(ValuesOptions, kw_only=True):
    include: str | list[Scalar] | Partition | None = None
    exclude: str | list[Scalar] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.include, Partition) and self.exclude is not None:
            raise ValueError("a partition cannot be combined with [exclude]")
        for rule in (self.include, self.exclude):
            if isinstance(rule, str):
                check_regexp(rule)


def term_filter(options: FilteredTermsOptions, type: FieldType | None, now: int) -> Accepts | None:
    """The test of which terms may become buckets; None if all may."""
    if type is None or (options.include is None and options.exclude is None):
        return None
    include, exclude = (
        None if rule is None else _test(rule, type, options.format, now) for rule in (options.include, options.exclude)
    )
    return lambda terms: (True if include is None else include(terms)) & (True if exclude is None else ~exclude(terms))  # type: ignore[return-value]


def _test(rule: str | list[Scalar] | Partition, type: FieldType, format: str | None, now: int) -> Accepts:
    if isinstance(rule, Partition):
        return lambda terms: _hashes(terms) % rule.num_partitions == rule.partition
    if isinstance(rule, str):
        if type.kind not in ("keyword", "text"):
            raise JitaggError(
                f"a regular expression applies to keywords only; list the values of this [{type.kind}] field"
            )
        return lambda terms: regexp_mask(terms.terms, rule)[terms.data - 1]  # type: ignore[arg-type]
    listed = [parse_literal(value, type, now=now, format=format if type.kind == "date" else None) for value in rule]
    return lambda terms: _is_listed(terms, listed)


def _is_listed(terms: Values, listed: list[Any]) -> Array:
    if terms.terms is not None:
        array = terms.terms.array
        return pc.is_in(array, pa.array(listed, array.type)).to_numpy(zero_copy_only=False)[terms.data - 1]
    if terms.data.dtype.kind != "f":
        limits = np.iinfo(terms.data.dtype)
        listed = [int(value) for value in listed if limits.min <= value <= limits.max and value == int(value)]
    return np.isin(terms.data, np.array(listed, terms.data.dtype))


def _hashes(terms: Values) -> Array:
    """The server's hash of each term, signed."""
    if terms.terms is not None:
        hashes = np.empty(len(terms.terms), np.uint32)
        murmur3(*buffers_of(terms.terms.array), _PARTITION_SEED, hashes)
        return hashes.view(np.int32)[terms.data - 1]
    longs = (
        ranked(terms.data) if terms.data.dtype.kind == "f" else terms.data.astype(np.int64) // terms.type.ticks_per_ms
    )
    return mixed(longs.view(np.uint64)).view(np.int64)
