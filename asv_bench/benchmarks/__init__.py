"""jitagg's benchmarks. JITAGG_BENCH_ROWS sets the size of the large ones."""

import os

ROWS = int(float(os.environ.get("JITAGG_BENCH_ROWS", "1e7")))
SIZES = sorted({min(10_000, ROWS), ROWS})
