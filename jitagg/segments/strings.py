"""Encode Arrow strings as codes into their sorted terms."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from jitagg.common.workers import Workers
from jitagg.kernels.jit import Array
from jitagg.kernels.select import gather
from jitagg.segments.docs import SEGMENT_SIZE, Docs, take
from jitagg.segments.string_table import StringTable
from jitagg.segments.terms import Terms

_BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
_ROWS_PER_CHUNK = 4096  # with fewer, joining the chunks is cheaper than a call for each


class _Piece(NamedTuple):
    strings: pa.Array
    rows: slice
    picks: Array | None


def encode_strings(
    strings: pa.Array | pa.ChunkedArray, workers: Workers | None = None, only: Sequence[Docs] | None = None
) -> tuple[Array, Terms]:
    """Each string's code, 0 for null, and the terms. Strings outside `only` may get code 0."""
    chunks = strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]
    if pa.types.is_dictionary(strings.type):
        return _recode_dictionaries(chunks or [pa.array([], strings.type)])
    binary, size = strings.type in _BINARY or pa.types.is_fixed_size_binary(strings.type), len(strings)
    if len(chunks) > 1 + size // _ROWS_PER_CHUNK:
        chunks = [strings.cast(pa.large_binary()).combine_chunks()]
    if size <= SEGMENT_SIZE // 2 and len(chunks) == 1 and only is None:
        table = StringTable(binary, expected=min(size, 8192))
        provisional = table.add(chunks[0])
        recoding, terms = table.sorted()
        return take(recoding, provisional), terms
    return _Encoding(size, binary, workers or Workers(1), whole=only is None).run(chunks, only)


class _Encoding:
    """Each thread numbers its pieces with a table of its own. Then the tables unite, and the codes are rewritten."""

    def __init__(self, size: int, binary: bool, workers: Workers, *, whole: bool) -> None:
        self._size, self._binary, self._workers = size, binary, workers
        blank = np.empty if whole else np.zeros
        self._narrow: Array = blank(size, np.uint8)
        self._wide = blank(size, np.uint32)  # untouched pages cost nothing

    def run(self, chunks: list[pa.Array], only: Sequence[Docs] | None) -> tuple[Array, Terms]:
        if only is None:
            only = [Docs(start, min(start + SEGMENT_SIZE, self._size)) for start in range(0, self._size, SEGMENT_SIZE)]
        rows = sum(map(len, only))
        hands = self._workers.map(self._number, self._workers.share(list(_pieces(chunks, only)), rows), rows)
        union = hands[0][0]
        moves = [None, *(np.insert(union.add(table.strings()), 0, 0) for table, _ in hands[1:])]
        recoding, terms = union.sorted()
        codes = self._narrow if recoding.itemsize == 1 else self._wide

        def rewrite(hand: int) -> None:
            table = recoding if moves[hand] is None else recoding[moves[hand]]
            for provisional, where in hands[hand][1]:
                gather(table, provisional[where], codes[where])

        self._workers.map(rewrite, range(len(hands)), rows)
        return codes, terms

    def _number(self, pieces: Sequence[_Piece]) -> tuple[StringTable, list[tuple[Array, slice]]]:
        table, out, written = StringTable(self._binary), self._narrow, []
        for strings, rows, picks in pieces:
            self._workers.check()
            while not table.write(strings, picks, out[rows]):
                out = self._wide
            written.append((out, rows))
        return table, written


def _pieces(chunks: list[pa.Array], batches: Sequence[Docs]) -> Iterator[_Piece]:
    """Cut each batch where a chunk ends."""
    starts = [0, *itertools.accumulate(map(len, chunks))]
    for docs in filter(len, batches):
        for chunk in range(bisect.bisect_right(starts, docs.start) - 1, bisect.bisect_left(starts, docs.stop)):
            start, stop, picks = max(docs.start, starts[chunk]), min(docs.stop, starts[chunk + 1]), docs.picks
            if picks is not None and (start, stop) != (docs.start, docs.stop):
                first, last = picks.searchsorted([start - docs.start, stop - docs.start])
                picks = picks[first:last] - np.uint32(start - docs.start)
            yield _Piece(chunks[chunk].slice(start - starts[chunk], stop - start), slice(start, stop), picks)


def _recode_dictionaries(chunks: list[pa.DictionaryArray]) -> tuple[Array, Terms]:
    table = StringTable(chunks[0].type.value_type in _BINARY, expected=len(chunks[0].dictionary))
    moves: list[Array] = []
    previous = None
    for chunk in chunks:
        dictionary = chunk.dictionary
        moves.append(moves[-1] if previous is not None and dictionary.equals(previous) else table.add(dictionary))
        previous = dictionary
    recoding, terms = table.sorted()
    codes, start = np.zeros(sum(map(len, chunks)), recoding.dtype), 0
    for chunk, move in zip(chunks, moves, strict=True):
        out, start = codes[start : start + len(chunk)], start + len(chunk)
        if chunk.null_count < len(chunk):
            indices = (chunk.indices.fill_null(0) if chunk.null_count else chunk.indices).to_numpy()
            gather(recoding[move], indices.view(f"u{indices.itemsize}"), out)
            if chunk.null_count:
                out *= chunk.indices.is_valid().to_numpy(zero_copy_only=False)
    return codes, terms
