"""Draw one run's times."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

MARKERS = {"jitagg": "o", "duckdb": "s", "polars": "^", "clickhouse": "D"}


def draw(table: pd.DataFrame, path: str) -> None:
    figure = Figure(figsize=(7.5, 1 + 0.28 * len(table)), layout="constrained")
    axes, table = figure.subplots(), table[::-1]
    for engine in table.columns.intersection(list(MARKERS)):
        own = engine == "jitagg"
        axes.scatter(table[engine], table.index, 45 if own else 22, marker=MARKERS[engine], label=engine, zorder=2)
    axes.set(xscale="log", xlabel="milliseconds (less is better)")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=len(MARKERS), frameon=False)
    figure.savefig(path, dpi=110)
