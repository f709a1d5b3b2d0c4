"""The errors of the sketches."""

import numpy as np
import pandas as pd

from jitagg import cardinality, percentiles

from . import ROWS

GROUPS = 20


class Cardinality:
    params = [[100, 3000, 40_000]]
    param_names = ["precision_threshold"]
    unit = "RMS relative error"

    def track_error(self, threshold):
        frame = pd.DataFrame({"group": np.arange(ROWS) % GROUPS, "v": np.arange(ROWS)})
        found = frame.jitagg.agg("group", n=cardinality("v", precision_threshold=threshold))
        return float(np.sqrt(((found.n / found.doc_count - 1) ** 2).mean()))


class Percentiles:
    params = [["shuffled", "sorted"]]
    param_names = ["order"]
    unit = "worst error in rank, in percent"

    def track_error(self, order):
        ranks = np.random.default_rng(0).permutation(ROWS) if order == "shuffled" else np.arange(ROWS)
        percents = np.arange(0, 101.0)
        found = pd.DataFrame({"v": ranks}).jitagg.agg(p=percentiles("v", percents)).filter(like="p.").iloc[0]
        return float(np.abs(100 * found.to_numpy() / (ROWS - 1) - percents).max())
