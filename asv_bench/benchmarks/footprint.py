"""Memory, and the time to start."""

import tracemalloc

import jitagg

from . import ROWS
from .headline import BY_NAME
from .logs import log
from .yardstick.engines import jitagg_frames
from .yardstick.workload import QUESTIONS


class PeakMemory:
    params = [[question.name for question in QUESTIONS], ["loaded", "one-shot"]]
    param_names = ["question", "mode"]
    unit = "bytes"

    def setup(self, name, mode):
        self.target = log(ROWS).jitagg if mode == "one-shot" else jitagg.Index(log(ROWS))
        jitagg_frames(self.target, BY_NAME[name])

    def track_growth(self, name, mode):
        tracemalloc.start()
        jitagg_frames(self.target, BY_NAME[name])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak


class WholeIndex:
    def setup(self):
        self.frame = log(ROWS)
        self.answer_everything()

    def answer_everything(self):
        index = jitagg.Index(self.frame).load()
        for question in QUESTIONS:
            jitagg_frames(index, question)
        return index

    def time_load_and_answer(self):
        self.answer_everything()

    def peakmem_load_and_answer(self):
        self.answer_everything()

    def track_share_of_the_frame(self):
        return self.answer_everything().nbytes / self.frame.memory_usage(deep=True).sum()


FIRST_SEARCH = """
aggs = {"k": {"terms": {"field": "k"}, "aggs": {"m": {"avg": {"field": "v"}}}}}
frame.jitagg.search({"aggs": aggs}).to_frame()
"""
IMPORTED = "import pandas, jitagg; frame = pandas.DataFrame({'k': list('abc') * 1000, 'v': 1.5})"
EMPTY_CACHE = "import os, tempfile; cache = tempfile.TemporaryDirectory(); os.environ['NUMBA_CACHE_DIR'] = cache.name; "


class ColdStart:
    rounds, repeat = 1, 5

    def timeraw_import_pandas_and_numba(self):
        return "import pandas, numba"

    def timeraw_import_jitagg_after_them(self):
        return "import jitagg", "import pandas, numba"

    def timeraw_first_search(self):
        return FIRST_SEARCH, IMPORTED

    def timeraw_first_search_with_no_kernel_cache(self):
        return FIRST_SEARCH, EMPTY_CACHE + IMPORTED
