"""The `ip_range` aggregation."""

from __future__ import annotations

import ipaddress
from typing import Annotated

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json, Options
from jitagg.kernels.jit import Array
from jitagg.segments.addresses import format_address, parse_address
from jitagg.segments.types import LONG, FieldType
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.context import Binding, Search
from jitagg.tree.fixed_buckets import FixedBuckets
from jitagg.tree.keyers import Keyer, NoKeys
from jitagg.tree.range_keyer import RangeKeyer
from jitagg.tree.rendering import Objects, put
from jitagg.tree.state import Rows, State
from jitagg.tree.values_options import ValuesOptions, resolve

_BEFORE_ALL, _AFTER_ALL = b"", b"\xff" * 17
_POSITION = "position"
_IP = FieldType("ip")


class AddressRange(Options, rename={"from_": "from"}):
    from_: str | None = None
    to: str | None = None
    mask: str | None = None
    key: str | None = None

    def ends(self) -> tuple[bytes, bytes]:
        if self.mask is None:
            start = _BEFORE_ALL if self.from_ is None else parse_address(self.from_)
            return start, _AFTER_ALL if self.to is None else parse_address(self.to)
        if self.from_ is not None or self.to is not None:
            raise JitaggError("a range takes either a [mask], or [from] and [to]")
        try:
            block = ipaddress.ip_network(self.mask, strict=False)
        except ValueError:
            raise JitaggError(f"[{self.mask}] is not a CIDR block") from None
        start = parse_address(str(block[0]))
        stop = int.from_bytes(start) + block.num_addresses
        return start if any(start) else _BEFORE_ALL, stop.to_bytes(16) if stop < 2**128 else _AFTER_ALL


class IpRangeOptions(ValuesOptions, kw_only=True):
    ranges: Annotated[list[AddressRange], msgspec.Meta(min_length=1)]
    keyed: bool = False


@register("ip_range", IpRangeOptions)
class IpRange(FixedBuckets):
    """A bucket for each range of addresses, given as a CIDR `mask`, or by `from` (included) and `to` (excluded)."""

    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._ends = [entry.ends() for entry in self.options.ranges]
        self._texts = [[format_address(end) if len(end) == 16 else "" for end in ends] for ends in self._ends]
        self.count = len(self._ends)

    def fields(self) -> set[str] | None:
        return self.options.fields()

    def keyers(self, binding: Binding) -> list[Keyer]:
        source = resolve(self.options, binding.reader, [_IP.kind], _IP)
        if (terms := source.terms) is None:
            return [NoKeys()]
        codes = [(terms.count_below(start) + 1, terms.count_below(stop) + 1) for start, stop in self._ends]
        return [RangeKeyer(source, codes, self.positions(), binding.reader)]

    def response_order(self, state: State, search: Search) -> Array:
        return np.array(sorted(range(self.count), key=self._ends.__getitem__))

    def names(self, state: State, search: Search) -> list[str]:
        return [
            entry.mask or f"{start or '*'}-{stop or '*'}" if entry.key is None else entry.key
            for entry, (start, stop) in zip(self.options.ranges, self._texts, strict=True)
        ]

    def annotate(self, answer: Answer, state: State, rows: Rows, search: Search) -> None:
        assert answer.buckets is not None
        answer.buckets.contents.notes[_POSITION] = Values(LONG, rows.keys[0].data)

    def render_buckets(self, answer: Answer, buckets: Buckets, typed_keys: bool) -> Objects:
        rows = super().render_buckets(answer, buckets, typed_keys)
        texts = np.array(self._texts)[buckets.contents.notes[_POSITION].data]
        for name, ends in zip(("from", "to"), texts.T, strict=True):
            put(rows, name, ends.tolist(), ends != "")
        return rows
