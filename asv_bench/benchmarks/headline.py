"""The yardstick's questions."""

import jitagg

from . import ROWS, SIZES
from .logs import log
from .yardstick.engines import jitagg_frames
from .yardstick.measure import measure
from .yardstick.more_questions import MORE_QUESTIONS
from .yardstick.workload import QUESTIONS, half_filtered

BY_NAME = {question.name: question for question in QUESTIONS + MORE_QUESTIONS}
PEERS = ["duckdb", "polars", "clickhouse"]


class Questions:
    params = [list(BY_NAME), ["loaded", "filtered", "one-shot"], SIZES]
    param_names = ["question", "mode", "rows"]
    rounds, repeat = 1, (3, 20, 1.0)

    def setup(self, name, mode, rows):
        self.target = log(rows).jitagg if mode == "one-shot" else jitagg.Index(log(rows))
        self.question = half_filtered(BY_NAME[name]) if mode == "filtered" else BY_NAME[name]
        self.time_question()

    def time_question(self, *params):
        jitagg_frames(self.target, self.question)


class Peers:
    params = [list(BY_NAME), ["loaded", "one-shot"]]
    param_names = ["question", "mode"]
    unit = "fastest peer / jitagg"

    def setup_cache(self):
        """All in one run, side by side."""
        engines, questions, budget = ["jitagg", *PEERS], list(BY_NAME.values()), min(0.5, ROWS / 1e7)
        return {mode: measure(log(ROWS), mode, engines, questions, budget) for mode in self.params[1]}

    setup_cache.timeout = 3600

    def track_ratio(self, tables, name, mode):
        times = tables[mode].loc[name]
        return float(times[PEERS].min() / times["jitagg"])
