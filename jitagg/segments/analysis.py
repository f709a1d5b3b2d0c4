"""The standard analyzer: lower-cased words, cut at Unicode's word boundaries (UAX #29).

A text field holds each value's words in order and then one `GAP`. So a phrase never runs from one value of a list
into the next, and a value with no words still exists. `GAP` is no word: no query for terms may match it, and
`Shard.words` gives the field without it.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jitagg.kernels.jit import Array

GAP = ""
"""It sorts before every word, so its code is 1 in any text column that has a value."""

_LONGEST_WORD = 255
_MARKS = r"[\pM\x{AD}\x{200C}\x{200D}\x{2060}]*"
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTERS = rf"(?:[^\PL\p{{Han}}\p{{Hiragana}}\p{{Katakana}}ー{_UNSPACED}]{_MARKS})+"
_DIGITS = rf"(?:\p{{Nd}}{_MARKS})+"
_RUN = rf"{_LETTERS}(?:[.:'‘’·]{_LETTERS})*|{_DIGITS}(?:[.,;'‘’]{_DIGITS})*"
_PICTURE = r"[©®™\x{231A}\x{231B}\x{23E9}-\x{23F3}\x{2600}-\x{27BF}\x{2B50}\x{2B55}\x{1F300}-\x{1FAFF}]"
_EMOJI = rf"{_PICTURE}(?:[\x{{FE0F}}\x{{1F3FB}}-\x{{1F3FF}}]|\x{{200D}}{_PICTURE})*|[\x{{1F1E6}}-\x{{1F1FF}}]{{2}}"
_WORD = (
    rf"_*(?:{_RUN})(?:{_RUN}|_)*|(?:[\p{{Katakana}}ー]{_MARKS})+"
    rf"|[{_UNSPACED}]+|[\p{{Han}}\p{{Hiragana}}]{_MARKS}|{_EMOJI}"
)
# The same rule within ASCII, which compiles and runs many times faster.
_ASCII_RUN = r"[a-z]+(?:[.:'][a-z]+)*|[0-9]+(?:[.,;'][0-9]+)*"
_ASCII_WORD = rf"_*(?:{_ASCII_RUN})(?:{_ASCII_RUN}|_)*"


def words_of(text: str) -> list[str]:
    return analyze(pa.array([text], pa.large_string()))[0].to_pylist()[:-1]


def analyze(texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Array | pa.ChunkedArray, Array]:
    """All the words and gaps, and where each text's begin. A null has neither."""
    word = _ASCII_WORD if pc.all(pc.string_is_ascii(texts)).as_py() else _WORD
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), rf"(?s).*?({word})|.+", r"\1 ")
    if (pc.max(pc.binary_length(spaced)).as_py() or 0) > _LONGEST_WORD:
        spaced = pc.replace_substring_regex(spaced, rf"([^ ]{{{_LONGEST_WORD}}})", r"\1 ")
    # Each word is now followed by spaces, so splitting leaves one empty string, the gap, after the last.
    lists = pc.ascii_split_whitespace(pc.ascii_ltrim_whitespace(spaced))
    counts = pc.list_value_length(lists).fill_null(0).to_numpy()
    return pc.list_flatten(lists), np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
