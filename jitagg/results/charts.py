"""Draw one panel on matplotlib's axes. The kind of chart follows its keys."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from jitagg.kernels.jit import Array
from jitagg.results.panels import Groups, Key, Panel, group
from jitagg.results.texts import column_texts, legible, scalars
from jitagg.segments.dates.zones import zone_named
from jitagg.tree.bucket.top_terms import TopTerms
from jitagg.tree.state import DOC_COUNT

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Properties for any text that users wrote."""

_MOST_BARS, _MOST_LINES, _MOST_CELLS = 25, 10, 24
_MOST_BINS, _MOST_MARKERS, _MOST_LABELLED = 300, 40, 12
_FEWEST_BARS = 4  # room for so many, so that a lone bar is no slab
_DRAWABLE_MILLIS = (-5e13, 2e14)  # matplotlib's years end at 1 and 9999, margins included


def height_for(panel: Panel, usual: float) -> float:
    """In inches. Bars keep their thickness, however many they are."""
    if len(panel.keys) > 1 or any(key.is_scale for key in panel.keys):
        return usual
    return 0.9 + 0.24 * min(max(len(panel.values), _FEWEST_BARS), _MOST_BARS)


def draw(ax: Any, panel: Panel) -> None:
    scales = [key for key in panel.keys if key.is_scale]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    if not len(panel.values):
        ax.text(0.5, 0.5, "no buckets", ha="center", va="center", alpha=0.7, transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
    elif len(scales) == 1:
        _along_scale(ax, panel, scales[0])
    elif len(panel.keys) < 2:
        _bars(ax, panel)
    else:
        _heat_map(ax, panel)


def _bars(ax: Any, panel: Panel) -> None:
    rows, heights = np.arange(len(panel.values)), _numbers(panel)
    is_by_count = any(isinstance(key.node, TopTerms) and not key.node.options.order for key in panel.keys)
    if is_by_count and panel.figure != DOC_COUNT:
        rows = np.argsort(-heights, kind="stable")
    shown = rows[:_MOST_BARS]
    keys = [replace(key, values=key.values.take(shown)) for key in panel.keys]
    groups = group(keys, len(shown), _MOST_BARS)
    labels = [groups.labels[each] for each in groups.of_rows] if keys else [legible(" › ".join(panel.path))]
    bars = ax.barh(np.arange(len(shown)), np.nan_to_num(heights[shown]), height=0.7)
    ax.bar_label(bars, column_texts(scalars(panel.values.take(shown))), padding=3, fontsize="small")
    ax.set_yticks(np.arange(len(shown)), labels, **LITERAL)
    margin = 0.6 + max(_FEWEST_BARS - len(shown), 0) / 2
    ax.set_ylim(len(shown) - 1 + margin, -margin)
    ax.margins(x=0.15)
    ax.tick_params(axis="y", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.set_xticks([])
    ax.set_xlabel(legible(panel.figure), loc="left", **LITERAL)
    ax.set_ylabel(replace(groups, labels=labels, count=len(rows)).caption, **LITERAL)


def _along_scale(ax: Any, panel: Panel, scale: Key) -> None:
    others = [key for key in panel.keys if key is not scale]
    series, heights, places = group(others, len(panel.values), _MOST_LINES), _numbers(panel), scale.values.doubles()
    if scale.is_date_part:  # a bar stands on its month, not after it
        places = places - 0.5
        ax.locator_params(axis="x", integer=True)
    known = np.isfinite(places)
    is_dated = _label_scale(ax, scale, places[known])
    locate = (lambda millis: millis.astype("M8[ms]")) if is_dated else (lambda numbers: numbers)
    handles = []
    for each in range(len(series.labels)):
        rows = np.flatnonzero((series.of_rows == each) & known)
        rows = rows[places[rows].argsort(kind="stable")]
        x, y = places[rows], heights[rows]
        if scale.interval is None:
            weight = 1.8 if len(rows) < 100 else 0.9
            handles += ax.plot(locate(x), y, marker="o", markersize=3.5, markevery=_markers(y), linewidth=weight)
        elif not others and len(rows) <= _MOST_BINS:
            width = locate(x + scale.interval) - locate(x)
            ax.bar(locate(x), y, width, align="edge", edgecolor=ax.get_facecolor(), linewidth=0.5 * (len(rows) < 80))
        else:  # one outline, not an object for each bucket
            edges, tops = np.c_[x, x, x + scale.interval, x + scale.interval].ravel(), np.outer(y, [0, 1, 1, 0])
            joined = np.isclose(np.diff(x), scale.interval)
            tops[:-1, 3][joined], tops[1:, 0][joined] = y[:-1][joined], y[1:][joined]
            handles += ax.plot(locate(edges), tops.ravel(), linewidth=1.5)
            if not others:
                ax.fill_between(locate(edges), tops.ravel())
    if panel.figure == DOC_COUNT:
        ax.set_ylim(0, max(1.05 * heights[series.of_rows < _MOST_LINES].max(), 1))
        ax.locator_params(axis="y", integer=True)
    ax.grid(axis="y", alpha=0.3)
    ax.set_ylabel(_figure_label(panel), **LITERAL)
    _group_thousands(ax.yaxis, heights)
    if others:
        _legend(ax, handles, series)


def _label_scale(ax: Any, scale: Key, places: Array) -> bool:
    """Whether the axis is one of dates."""
    from matplotlib import dates

    low, high = _DRAWABLE_MILLIS
    ends = places + (scale.interval or 0)
    if scale.values.type.kind != "date" or not len(places) or places.min() < low or ends.max() > high:
        unit = " (ms)" if scale.values.type.is_time else ""
        unit = f" ({scale.node.options.time_zone or 'UTC'})" if scale.is_date_part else unit
        ax.set_xlabel(legible(scale.name) + unit, **LITERAL)
        return False
    zone = scale.values.type.zone or "UTC"
    tzinfo = zone_named(zone).tzinfo
    locator = dates.AutoDateLocator(tzinfo, minticks=3, maxticks=9)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tzinfo))
    ax.set_xlabel(f"{legible(scale.name)} ({zone})", **LITERAL)
    return True


def _markers(heights: Array) -> Array:
    """Every point of a short line. Of a long one, those that no segment would show."""
    present = np.pad(~np.isnan(heights), 1)
    return present[1:-1] if len(heights) <= _MOST_MARKERS else present[1:-1] & ~present[:-2] & ~present[2:]


def _legend(ax: Any, handles: list[Any], series: Groups) -> None:
    # Labels are set afterwards, as a legend drops those that start with an underscore.
    legend = ax.legend(handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    legend.set_title(series.caption)
    legend.get_title().set(**LITERAL)
    for text, label in zip(legend.get_texts(), series.labels, strict=True):
        text.set(text=label, **LITERAL)


def _heat_map(ax: Any, panel: Panel) -> None:
    from matplotlib import colormaps
    from matplotlib.colors import ListedColormap

    size, heights = len(panel.values), _numbers(panel)
    down, across = group(panel.keys[:-1], size, _MOST_CELLS), group(panel.keys[-1:], size, _MOST_CELLS)
    shown = np.flatnonzero((down.of_rows < _MOST_CELLS) & (across.of_rows < _MOST_CELLS))
    cells = np.full((len(down.labels), len(across.labels)), np.nan)
    cells[down.of_rows[shown], across.of_rows[shown]] = heights[shown]
    *background, opacity = ax.get_facecolor()  # it stands for no value, so greater values lie further from it
    is_dark = opacity > 0.5 and sum(background) < 1.5
    blues = ListedColormap(colormaps["Blues_r" if is_dark else "Blues"](np.linspace(0.05 if is_dark else 0.15, 1, 256)))
    image = ax.imshow(cells, cmap=blues, aspect="auto", interpolation="nearest")
    scale = ax.figure.colorbar(image, ax=ax)
    scale.set_label(_figure_label(panel), **LITERAL)
    scale.outline.set_visible(False)
    _group_thousands(scale.ax.yaxis, heights[shown])
    if max(cells.shape) <= _MOST_LABELLED:
        for row, text in zip(shown, column_texts(scalars(panel.values.take(shown))), strict=True):
            if not np.isnan(heights[row]):
                colour = "white" if (image.norm(heights[row]) > 0.5) != is_dark else "black"
                ax.text(across.of_rows[row], down.of_rows[row], text, ha="center", va="center", c=colour, size=8)
    is_crowded = max(map(len, across.labels)) * len(across.labels) > 45
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(np.arange(len(across.labels)), across.labels, **slant, **LITERAL)
    ax.set_yticks(np.arange(len(down.labels)), down.labels, **LITERAL)
    ax.set_xlabel(across.caption, **LITERAL)
    ax.set_ylabel(down.caption, **LITERAL)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _numbers(panel: Panel) -> Array:
    numbers = panel.values.doubles()
    return np.where(np.abs(numbers) < 1e300, numbers, np.nan)  # an axis cannot span more


def _figure_label(panel: Panel) -> str:
    return legible(panel.figure) + (" (ms)" if panel.values.type.is_time else "")


def _group_thousands(axis: Any, numbers: Array) -> None:
    if 1e3 <= np.nan_to_num(np.abs(numbers)).max(initial=0) < 1e12:
        axis.set_major_formatter("{x:,.12g}")
