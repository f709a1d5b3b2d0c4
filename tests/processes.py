"""Run code in a process of its own, where it can be capped, measured and crashed."""

import json
import os
import subprocess
import sys
import textwrap

PRELUDE = "import json, numpy as np, pandas as pd, jitagg\n"
TERMS_AVG = """
frame = pd.DataFrame({"k": ["a", "b", "a"], "v": np.array([1, 2, 5], %r)})
aggs = {"k": {"terms": {"field": "k"}, "aggs": {"m": {"avg": {"field": "v"}}}}}
print(frame.jitagg.search({"aggs": aggs}).to_frame().m.tolist())
"""


def start(code, cwd=None, **environment):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=cwd, env=os.environ | environment, **pipes)


def result_of(process, seconds=240):
    """The JSON that the process printed."""
    try:
        output, errors = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return json.loads(output)
