"""The sorted dictionary behind a column of codes."""

from __future__ import annotations

import bisect
from typing import Any

import numpy as np
import pyarrow as pa

from jitagg.kernels.jit import Array

_LARGE = (pa.large_string(), pa.large_binary())


def buffers_of(strings: pa.Array) -> tuple[Array, Array]:
    """The offsets and the bytes of strings or binaries. Large ones need no copy."""
    if strings.type not in _LARGE:
        strings = strings.cast(pa.large_binary())
    _, offsets, data = strings.buffers()
    if not len(strings):
        return np.zeros(1, np.int64), np.empty(0, np.uint8)
    return np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset), np.frombuffer(data or b"", np.uint8)


class Terms:
    """Distinct large strings, or 16-byte addresses as large binaries, in byte order.

    The code of `array[i]` is `i + 1`: code 0 means no value.
    """

    def __init__(self, array: pa.Array) -> None:
        self.array = array
        self.derived: dict[str, Any] = {}
        """Structures that depend on the terms alone, such as their hashes."""

    def __len__(self) -> int:
        return len(self.array)

    def count_below(self, term: str | bytes, *, inclusive: bool = False) -> int:
        """How many terms sort before `term`, which is also the code of the last of them."""
        search, (offsets, data) = bisect.bisect_right if inclusive else bisect.bisect_left, buffers_of(self.array)
        ends, text = offsets.data, data.data
        encoded = term.encode() if isinstance(term, str) else term
        return search(range(len(self)), encoded, key=lambda i: bytes(text[ends[i] : ends[i + 1]]))

    def code_of(self, term: str | bytes) -> int:
        """The term's code, or 0 if it is not here."""
        below = self.count_below(term)
        return below + 1 if below < len(self) and self.array[below].as_py() == term else 0

    def decode(self, codes: Array) -> pa.Array:
        """The term of each code; null for 0."""
        return self.array.take(pa.array(codes.astype(np.int64) - 1, mask=None if codes.all() else codes == 0))

    def including(self, term: pa.Array) -> tuple[Array, Terms]:
        """These terms and one more, in an array of one, with each old code's new one. Code 0 gets the new term's."""
        below, known = self.count_below(term[0].as_py()), self.code_of(term[0].as_py())
        terms = self if known else Terms(pa.concat_arrays([self.array[:below], term, self.array[below:]]))
        table = np.arange(len(self) + 1, dtype=code_dtype(len(terms)))
        table[below + 1 :] += not known
        table[0] = below + 1
        return table, terms


def code_dtype(count: int) -> Any:
    """The dtype of codes from 0 up to `count`."""
    return np.uint8 if count < 256 else np.uint32
