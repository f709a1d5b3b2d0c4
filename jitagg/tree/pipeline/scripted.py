"""What pipelines that run a script on each bucket's figures share."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import numpy as np

from jitagg.common.errors import ScriptError
from jitagg.common.validation import Json, Options
from jitagg.kernels.jit import Array
from jitagg.script import ScriptSpec, compile_script
from jitagg.segments.values import Values
from jitagg.tree.ordering import packed
from jitagg.tree.pipeline.base import GapPolicy, ParentPipeline
from jitagg.tree.pipeline.series import Series


class ScriptedOptions(Options, kw_only=True):
    buckets_path: str | list[str] | dict[str, str]
    script: ScriptSpec | str
    gap_policy: GapPolicy = "skip"


class ScriptedPipeline(ParentPipeline):
    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self._script = compile_script(self.options.script)

    def results(self, series: dict[str, Series], rows: Array) -> Iterator[tuple[Array, Values]]:
        """The script's results for some buckets, in groups whose paths lead nowhere alike."""
        absences = [absent for each in series.values() if (absent := each.absent[rows]).any()]
        patterns = packed([absent.astype(np.int64) for absent in absences]) if absences else None
        for group in [rows] if patterns is None else [rows[patterns == each] for each in np.unique(patterns)]:
            if len(group):
                yield group, self._run(series, group)

    def _run(self, series: dict[str, Series], rows: Array) -> Values:
        """A path that leads nowhere gives null. A script that is not ready for null gets a gap instead."""
        variables = {name: each.values[rows] for name, each in series.items() if not each.absent[rows[0]]}
        if len(variables) < len(series):
            with contextlib.suppress(ScriptError):
                return self._script.over(variables, len(rows))
            gaps = np.full(len(rows), self.gap)
            variables = {name: variables.get(name, gaps) for name in series}
        return self._script.over(variables, len(rows))


def numbers_of(results: Values) -> Array:
    if len(results) and results.type.kind not in ("long", "double"):
        raise ScriptError(f"the script must give a number, not a {results.type.kind}")
    return results.doubles()
