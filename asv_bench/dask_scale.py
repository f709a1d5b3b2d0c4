"""jitagg beside dask.dataframe's own groupby, on Parquet files and two workers of 2 GB each.

python asv_bench/dask_scale.py --rows 200_000_000

The files go to a temporary folder. `reading` is the time that Dask takes only to read the question's columns, and
`worker peak` is the most that one of jitagg's workers held.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, KilledWorker, LocalCluster, get_client

import jitagg as ja
import jitagg.dask

WORKERS, MANY = 2, 100
SHOPS = pa.array([f"shop {number}" for number in range(50)])
ITEMS = pa.array([f"item {number}" for number in range(100_000)])
ACCOUNTS = np.random.default_rng(0).integers(0, 2**53, 1_000_000)
YEAR = np.datetime64("2024-01-01", "ms").astype(np.int64) + np.array([0, 366 * 86_400_000])
MEAN = {"mean": ja.avg("price")}

# A question's columns, the arguments of `agg`, and the same in Dask, which gives the last column of `agg`'s frame.
QUESTIONS = {
    "mean by 50 shops": (
        ["shop", "price"],
        ja.terms("shop", size=50, order={"_key": "asc"}),
        MEAN,
        lambda ddf: ddf.groupby("shop").price.mean().compute().sort_index(),
    ),
    "mean by day": (
        ["time", "price"],
        ja.date_histogram("time", "day"),
        MEAN,
        lambda ddf: ddf.assign(day=ddf.time.dt.floor("D")).groupby("day").price.mean().compute().sort_index(),
    ),
    "top 10 of 100k items": (
        ["item"],
        ja.terms("item", size=10),
        {},
        lambda ddf: ddf.groupby("item").size().nlargest(10).compute(),
    ),
    "top 10 of 1M accounts by sum": (
        ["account", "price"],
        ja.terms("account", size=10, order={"total": "desc"}),
        {"total": ja.sum("price")},
        lambda ddf: ddf.groupby("account").price.sum().nlargest(10).compute(),
    ),
    "top 10 of 5M users": (
        ["user"],
        ja.terms("user", size=10),
        {},
        lambda ddf: ddf.groupby("user").size(split_out=8).nlargest(10).compute(),
    ),
}


def write_files(folder, rows, rows_per_file):
    for number, start in enumerate(range(0, rows, rows_per_file)):
        rng, size = np.random.default_rng(number), min(rows_per_file, rows - start)
        columns = {
            "shop": SHOPS.take(rng.integers(0, len(SHOPS), size)),
            "item": ITEMS.take(rng.integers(0, len(ITEMS), size)),
            "user": rng.integers(0, 5_000_000, size),
            "account": ACCOUNTS[rng.integers(0, len(ACCOUNTS), size)],
            "time": rng.integers(*YEAR, size).astype("datetime64[ms]"),
            "price": rng.integers(100, 10_000, size) / 100,
        }
        pq.write_table(pa.table(columns), folder / f"{number:05}.parquet")


def best_of(repeats, work, *arguments, **named):
    """Seconds, the processor time of this process, which is the client and the scheduler, and the result."""
    times = []
    for _ in range(repeats):
        while get_client().run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
            time.sleep(0.05)  # else Dask may hand back the last run's result
        started, used = time.perf_counter(), time.process_time()
        result = work(*arguments, **named)
        times.append((time.perf_counter() - started, time.process_time() - used))
    return *min(times), result


def peak_megabytes():
    """Of this process, since it started. Linux only."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def read_only(ddf, columns):
    """What groupby pays before it starts."""
    return dask.compute(*map(dask.delayed(len), ddf[columns].to_delayed()))


def measure(client, folder, repeats):
    ddf, first = dd.read_parquet(folder), pd.read_parquet(folder / "00000.parquet")
    rows = {}
    for name, (columns, bucket, metrics, groupby) in QUESTIONS.items():
        client.restart()  # each contender gets fresh workers; the best of the repeats leaves out their start
        ddf.partitions[:4].jitagg.agg(bucket, **metrics)
        seconds, scheduling, answer = best_of(repeats, ddf.jitagg.agg, bucket, **metrics)
        peak = max(client.run(peak_megabytes).values())
        client.restart()
        reading = best_of(repeats, read_only, ddf, columns)[0]
        try:
            theirs, _, expected = best_of(repeats, groupby, ddf)
            ours = answer.query("doc_count > 0").iloc[:, -1]
            np.testing.assert_allclose(ours.to_numpy(float), expected.to_numpy(float), rtol=1e-9)
        except KilledWorker:  # out of memory
            theirs = np.nan
        rows[name] = {
            "jitagg, s": seconds,
            "groupby, s": theirs,
            "ratio": theirs / seconds,
            "reading, s": reading,
            "scheduler, s": scheduling,
            "one file's partial, B": len(ja.Index(first).partial(ja.request(bucket, **metrics)).to_bytes()),
            "worker peak, MB": peak,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def extrapolate(table, files):
    """For `MANY` workers that each have as many files as here. One scheduler serves them all, so its time grows."""
    growth = MANY / WORKERS
    sent = table["one file's partial, B"] * files * growth
    return pd.DataFrame({
        "at least, s": np.maximum(table["jitagg, s"], table["scheduler, s"] * growth),
        "scheduler, s": table["scheduler, s"] * growth,
        "sent at most, MB": sent / 1e6,
        "each worker, MB/s": sent / 1e6 / MANY / table["jitagg, s"],
    })  # fmt: skip


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000_000)
    parser.add_argument("--rows-per-file", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory", default="2GB", help="of each worker")
    arguments = parser.parse_args()
    dask.config.set({"distributed.scheduler.allowed-failures": 0})  # else a task that kills its worker is tried again
    layout = {"n_workers": WORKERS, "threads_per_worker": 1, "memory_limit": arguments.memory}
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), arguments.rows, arguments.rows_per_file)
        with (
            LocalCluster(host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL, **layout) as cluster,
            Client(cluster) as client,
        ):
            table = measure(client, Path(folder), arguments.repeats)
    print(f"{arguments.rows:,} rows in files of {arguments.rows_per_file:,}; best of {arguments.repeats}")
    print(table.round(2).to_string())
    print(f"\nAn estimate for {MANY} workers and {arguments.rows * MANY // WORKERS:,} rows")
    print(extrapolate(table, -(-arguments.rows // arguments.rows_per_file)).round(3).to_string())


if __name__ == "__main__":
    main()
