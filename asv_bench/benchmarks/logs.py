"""The data of the benchmarks."""

import functools

import numpy as np
import pandas as pd
import pyarrow as pa

from .yardstick.data import Shape, make_log

MAPPINGS = {
    "properties": {
        "place": {"type": "geo_point"},
        "client": {"type": "ip"},
        "message": {"type": "text"},
        "items": {"type": "nested"},
    }
}


@functools.lru_cache(2)
def log(rows, **shape):
    return make_log(rows, Shape(**shape))


def rich_log(rows):
    """The log, with a column for each further kind of field. It needs `MAPPINGS`."""
    rng, frame = np.random.default_rng(2), log(rows)

    def drawn(choices, count=rows):
        return pa.array(choices, pa.large_string()).take(rng.integers(0, len(choices), count))

    offsets = np.append(0, rng.integers(0, 4, rows).cumsum())
    size = int(offsets[-1])
    items = pa.StructArray.from_arrays(
        [drawn([f"sku-{n}" for n in range(500)], size), rng.random(size)], ["sku", "price"]
    )
    columns = {
        "tags": pa.LargeListArray.from_arrays(offsets, drawn([f"tag-{n}" for n in range(50)], size)),
        "items": pa.LargeListArray.from_arrays(offsets, items),
        "place": pa.StructArray.from_arrays([rng.uniform(35, 60, rows), rng.uniform(-10, 30, rows)], ["lat", "lon"]),
        "client": drawn([f"10.{n % 200}.{n // 200}.1" for n in range(20_000)]),
        "message": drawn([f"request {n} {word}" for n in range(500) for word in ("timed out", "was served")]),
    }
    return frame.assign(**{name: pd.arrays.ArrowExtensionArray(column) for name, column in columns.items()})
