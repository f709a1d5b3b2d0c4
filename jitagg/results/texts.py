"""Keys, figures and names as a person reads them. Callers cut to what they show first: each value becomes an object."""

from __future__ import annotations

import datetime
import math
import statistics
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from jitagg.segments.formats import format_values
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation

_JOINERS = "\u200c\u200d"  # invisible, but part of words and emoji
_MONTHS = ("month", "1M", "quarter", "1q")
_YEARS = ("year", "1y")


def legible(text: str, limit: int = 48) -> str:
    """At most `limit` characters on one line, with control characters spelled out."""
    spelled = "".join(
        char if char.isprintable() or char in _JOINERS or unicodedata.category(char) == "Zs" else repr(char)[1:-1]
        for char in text[: limit + 1]
    )
    return spelled if len(spelled) <= limit else spelled[: limit - 1] + "…"


def key_texts(keys: Values, node: Aggregation) -> list[str]:
    """In the request's `format` if it has one. Numbers are not grouped, as they may be years or identifiers."""
    format = getattr(node.options, "format", None)
    if format is not None and keys.type.kind in ("date", "long", "double"):
        texts = format_values(keys, format, keys.type.zone).to_pylist()
    elif keys.type.kind == "date":
        texts = _dates(keys, getattr(node.options, "calendar_interval", None))
    elif keys.type.kind == "boolean":
        texts = format_values(keys).to_pylist()
    else:
        texts = [f"{key:.15g}" if isinstance(key, float) else key for key in scalars(keys)]
    keyless = getattr(node.options, "label", "(missing)")  # the row for all other terms has a label
    return [keyless if text is None else str(text) or '""' for text in texts]


def scalars(values: Values) -> list[Any]:
    """Numbers as numbers, no value as None, and everything else as text."""
    kind = values.type.kind
    if values.terms is not None or (kind == "boolean" and values.type.dtype not in ("", "int64")):  # not their sum
        return format_values(values).to_pylist()
    if kind == "date":
        return _dates(values, None)
    items = (values.doubles() if kind == "duration" else values.data).tolist()
    present = values.present()
    show = {"duration": _duration, "geo_point": _point}.get(kind, lambda item: item)
    return [
        show(item) if (present is None or present[row]) and item is not None and item == item else None
        for row, item in enumerate(items)
    ]


def column_texts(column: Sequence[Any]) -> list[str]:
    """A column's floats share their decimal places: enough for a typical one to have three digits."""
    sizes = [abs(cell) for cell in column if isinstance(cell, float) and math.isfinite(cell) and cell]
    places = 0
    if not all(size.is_integer() for size in sizes):
        places = min(max(2 - math.floor(math.log10(statistics.median_low(sizes))), 1), 6)
    return [_figure(cell, places) for cell in column]


def byte_size(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 4)
    return f"{size / 1000**power:.{1 if power else 0}f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _figure(cell: Any, places: int) -> str:
    if isinstance(cell, float):
        is_extreme = abs(cell) >= 1e15 or 0 < abs(cell) < min(10.0**-places, 1e-3)
        return f"{cell:.3g}" if is_extreme else f"{cell:,.{places}f}"
    return "–" if cell is None else f"{cell:,}" if type(cell) is int else legible(str(cell))


def _dates(values: Values, interval: str | None) -> list[Any]:
    """Local times, without the endings that say nothing."""
    texts = format_values(values, "uuuu-MM-dd HH:mm:ss.SSSSSSSSS", values.type.zone).to_pylist()
    months = ["-01"] * (2 if interval in _YEARS else interval in _MONTHS)
    for ending in ["000", "000", ".000", ":00", " 00:00", *months]:
        if not all(text.endswith(ending) for text in texts if text):
            break
        texts = [text and text.removesuffix(ending) for text in texts]
    if values.type.zone and None not in texts and len(set(texts)) < len(np.unique(values.data)):  # clocks went back
        offsets = format_values(values, "XXX", values.type.zone).to_pylist()
        return [f"{text} {offset}" for text, offset in zip(texts, offsets, strict=True)]
    return texts


def _duration(millis: float) -> str:
    if not 60_000 <= abs(millis) < 1e15:
        return f"{millis:.6g} ms" if abs(millis) < 1000 else f"{millis / 1000:.9g} s"
    clock = str(datetime.timedelta(milliseconds=round(abs(millis)))).removesuffix("000")
    return f"-{clock}" if millis < 0 else clock


def _point(point: complex) -> str:
    return f"{point.real:.5f}, {point.imag:.5f}"
