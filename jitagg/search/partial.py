"""What some shards know of one request, in a form that can leave the process."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import msgspec
import pyarrow as pa

from jitagg.common.errors import JitaggError
from jitagg.common.validation import Json, Natural
from jitagg.search.envelope import seal, unseal
from jitagg.search.wire import Layout, Parser, Writer
from jitagg.tree.state import State

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, AssertionError, RecursionError)
"""What Python, NumPy and Arrow raise on data of the wrong form."""


class Origin(msgspec.Struct, frozen=True):
    """The search that a state belongs to."""

    request: str
    """As JSON text."""
    now: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
    exact_terms: bool


class _Header(msgspec.Struct):
    origin: Origin
    shards: Natural
    profiles: list[Json]
    state: Layout


@dataclass(frozen=True, eq=False, repr=False)
class Partial:
    """What some shards know of one request. It never changes, and it pickles as its bytes."""

    origin: Origin
    shards: int
    profiles: list[Json]
    state: State
    is_foreign: bool = False
    """It was read from bytes, so that nothing yet shows that its state fits its request."""

    def to_bytes(self) -> bytes:
        """The format that docs/partials.md describes."""
        writer = Writer()
        header = _Header(self.origin, self.shards, self.profiles, writer.state(self.state))
        return seal(msgspec.json.encode(header), writer.columns)

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> Partial:
        """The inverse of `to_bytes`. It refuses any other bytes, and runs no code from them."""
        if not isinstance(data, bytes | bytearray | memoryview | pa.Buffer):
            raise JitaggError(f"a partial is read from bytes, not from {type(data).__name__}")
        try:
            text, columns = unseal(bytes(data))
            header = msgspec.json.decode(text, type=_Header)
            json.loads(header.origin.request)
            return cls(header.origin, header.shards, header.profiles, Parser(columns).state(header.state, 1), True)
        except (*MALFORMED, OSError, StopIteration, pa.ArrowException, msgspec.MsgspecError) as error:
            raise JitaggError(f"the partial is malformed: {error}") from None

    def __reduce__(self) -> tuple[Callable[[bytes], Partial], tuple[bytes]]:
        return Partial.from_bytes, (self.to_bytes(),)

    def __sizeof__(self) -> int:
        return self.state.nbytes

    def __repr__(self) -> str:
        return f"<jitagg.Partial of {self.shards:,} shard{'s' * (self.shards != 1)}>"
