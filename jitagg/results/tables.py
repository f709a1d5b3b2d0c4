"""A small table with bars and footnotes, drawn as HTML or as text. All text is made safe here."""

from __future__ import annotations

import html
import shutil
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from jitagg.results.texts import column_texts, counted, legible

SCREENFUL = 40
_MOST_COLUMNS = 12
_TEXT_BAR, _EIGHTHS = 12, " ▏▎▍▌▋▊▉"

# Styles are inline, as notebook viewers strip style sheets. Text takes the page's colour, so any theme suits it.
_CELL = "padding:2px 10px;border:none;white-space:pre;vertical-align:middle;max-width:none;"
_RULE = "1px solid rgba(128,128,128,.35)"
_FAINT = "opacity:.7;"


@dataclass
class Row:
    label: str
    depth: int = 0
    cells: dict[str, Any] = field(default_factory=dict)
    """Numbers, text, or None for no value. A column that is not named stays blank."""
    bar: float | None = None
    """A length from 0 to 1, drawn after the first column."""
    is_aside: bool = False


@dataclass
class Table:
    title: str
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    flush_left: Sequence[str] = ()
    """The columns that hold words, not figures."""

    def columns(self) -> dict[str, list[str]]:
        names = dict.fromkeys(name for row in self.rows for name in row.cells)
        return {name: column_texts([row.cells.get(name, "") for row in self.rows]) for name in names}

    def footer(self, hidden_columns: int) -> list[str]:
        hidden = [f"{counted(hidden_columns, 'more column')} not shown"] if hidden_columns > 0 else []
        return [legible(note, 200) for note in self.notes + hidden]

    @property
    def has_bars(self) -> bool:
        return any(row.bar is not None for row in self.rows)


def as_html(heading: str, tables: Sequence[Table]) -> str:
    # The classes keep MathJax from typesetting keys that hold dollar signs.
    return (
        '<div class="jitagg tex2jax_ignore mathjax_ignore" style="font:13px/1.4 system-ui,sans-serif;overflow-x:auto">'
        f'<div style="padding:0 10px;{_FAINT}">{html.escape(heading)}</div>{"".join(map(_html_table, tables))}</div>'
    )


def as_text(heading: str, tables: Sequence[Table]) -> str:
    return "\n\n".join([heading, *map(_text_table, tables)])


def _html_table(table: Table) -> str:
    columns = table.columns()
    names = list(columns)[:_MOST_COLUMNS]

    def line(tag: str, label: str, depth: int, texts: list[str], bar: str, style: str) -> str:
        cells = [(html.escape(label), f"text-align:left;padding-left:{10 + 16 * depth}px;")]
        for name, text in zip(names, texts, strict=True):
            cells.append((html.escape(text), f"text-align:{'left' if name in table.flush_left else 'right'};"))
        if table.has_bars:
            cells.insert(2, (bar, "padding-left:0;"))
        inner = "".join(f'<{tag} style="{_CELL}{own}{style}">{content}</{tag}>' for content, own in cells)
        return f'<tr style="background:none">{inner}</tr>'

    is_outline = any(row.depth for row in table.rows)
    head = line(
        "th", legible(table.title, 80), 0, list(map(legible, names)), "", f"border-bottom:{_RULE};font-weight:600"
    )
    body = []
    for place, row in enumerate(table.rows):
        style = _FAINT if row.is_aside else ""
        if is_outline and not row.depth and place:
            style += f"border-top:{_RULE};"
        texts = [columns[name][place] for name in names]
        body.append(line("td", legible(row.label), row.depth, texts, _html_bar(row), style))
    notes = "".join(f"<div>{html.escape(note)}</div>" for note in table.footer(len(columns) - len(names)))
    return (
        '<table style="border-collapse:collapse;border:none;table-layout:auto;width:auto;margin:10px 0 4px;'
        f'font:inherit;color:inherit;font-variant-numeric:tabular-nums;border-bottom:{_RULE}">'
        f'<thead style="border:none">{head}</thead><tbody>{"".join(body)}</tbody></table>'
        f'<div style="padding:0 10px;font-size:12px;{_FAINT}">{notes}</div>'
    )


def _html_bar(row: Row) -> str:
    if not row.bar:
        return ""
    shape = "height:6px;opacity:.6" if row.depth else "height:10px"
    bar = f'<div style="width:{max(row.bar * 100, 1):.0f}%;{shape};border-radius:2px;background:#4a8fd9"></div>'
    return f'<div style="width:100px">{bar}</div>'


def _text_table(table: Table) -> str:
    columns = table.columns()
    grid = [_padded([legible(table.title, 60), *("  " * row.depth + legible(row.label) for row in table.rows)], True)]
    room, shown = shutil.get_terminal_size((120, 24)).columns, 0
    for name, texts in list(columns.items())[:_MOST_COLUMNS]:
        column = _padded([legible(name), *texts], name in table.flush_left)
        if shown and sum(_width(each[0]) + 2 for each in grid) + _width(column[0]) > room:
            break
        grid.append(column)
        shown += 1
        if shown == 1 and table.has_bars:
            grid.append(_padded(["", *(_text_bar(row) for row in table.rows)], True))
    head, *body = map("  ".join, zip(*grid, strict=True))
    rule = "─" * _width(head)
    footer = table.footer(len(columns) - shown)
    return "\n".join(line.rstrip() for line in [head, rule, *body, *([rule] if footer else []), *footer])


def _text_bar(row: Row) -> str:
    if not row.bar:
        return ""
    if row.depth:
        return "━" * max(round(row.bar * _TEXT_BAR), 1)
    whole, part = divmod(max(round(row.bar * _TEXT_BAR * 8), 1), 8)
    return "█" * whole + _EIGHTHS[part].strip()


def _padded(texts: list[str], flush_left: bool) -> list[str]:
    width = max(map(_width, texts))
    gaps = (" " * (width - _width(text)) for text in texts)
    return [text + gap if flush_left else gap + text for text, gap in zip(texts, gaps, strict=True)]


def _width(text: str) -> int:
    """In a terminal's cells: none for an accent, and two for an ideograph."""
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
