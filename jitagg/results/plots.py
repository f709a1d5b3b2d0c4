"""Plots of responses: one chart, or a grid of them for sibling aggregations."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from jitagg.common.errors import JitaggError
from jitagg.results.charts import LITERAL, draw, height_for
from jitagg.results.folding import folded
from jitagg.results.panels import choose_panels
from jitagg.results.texts import legible
from jitagg.tree.answer import Answer

_MOST_PANELS = 12
_INCHES = (7.0, 4.0)


def plot(answer: Answer, metric: str | None, ax: Any) -> Any:
    """The axes that were drawn on: an array of them for a grid, which takes the place of `ax`."""
    try:
        from matplotlib import pyplot
    except ImportError:
        raise JitaggError("plot() needs matplotlib; install jitagg's [plot] extra, or matplotlib itself") from None
    panels = choose_panels(folded(answer), metric)
    if len(panels) == 1:
        size = _INCHES[0], height_for(panels[0], _INCHES[1])
        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot() if ax is None else ax
        draw(ax, panels[0])
        return ax

    shown = panels[:_MOST_PANELS]
    rows = math.ceil(len(shown) / 2)
    if ax is None:
        figure = pyplot.figure(figsize=(1.6 * _INCHES[0], 0.9 * rows * _INCHES[1]), layout="constrained")
        grid = figure.add_gridspec(rows, 2)
    elif ax.get_subplotspec() is None:
        raise JitaggError(f"these {len(panels)} sibling aggregations need a grid, so [ax] must be a subplot")
    else:
        figure, grid = ax.figure, ax.get_subplotspec().subgridspec(rows, 2)
        ax.remove()
    if len(shown) < len(panels):
        figure.suptitle(f"first {len(shown)} of {len(panels):,} aggregations")
    axes = [figure.add_subplot(grid[place]) for place in range(len(shown))]
    for each, panel in zip(axes, shown, strict=True):
        draw(each, panel)
        title = legible(" › ".join(panel.path))
        each.set_title(title, loc="left", fontweight="bold", **LITERAL)
        if each.get_ylabel() == title:
            each.set_ylabel("")
    return np.array(axes)
