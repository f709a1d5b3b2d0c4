"""The `bucket_script` pipeline."""

from __future__ import annotations

import numpy as np

from jitagg.common.errors import ScriptError
from jitagg.common.validation import Json, Options
from jitagg.kernels.jit import Array
from jitagg.script import ScriptSpec, compile_script
from jitagg.segments.values import Values
from jitagg.tree.aggregation import register
from jitagg.tree.answer import Answer
from jitagg.tree.context import Search
from jitagg.tree.pipeline.base import GapPolicy, ParentPipeline, buckets_of


class ScriptedOptions(Options, kw_only=True):
    buckets_path: str | list[str] | dict[str, str]
    script: ScriptSpec | str
    gap_policy: GapPolicy = "skip"


class BucketScriptOptions(ScriptedOptions, kw_only=True):
    format: str | None = None


class ScriptedPipeline(ParentPipeline):
    def __init__(self, name: str, body: Json, path: str) -> None:
        super().__init__(name, body, path)
        self.script = compile_script(self.options.script)

    def variables(self, parent: Answer) -> dict[str, Array]:
        """What the script reads as `params`. Under `insert_zeros`, even a path that leads nowhere gives 0."""
        zeros = self.options.gap_policy == "insert_zeros"
        return {name: np.nan_to_num(each.values) if zeros else each.values for name, each in self.read(parent).items()}


@register("bucket_script", BucketScriptOptions)
class BucketScript(ScriptedPipeline):
    """A script's number for each bucket, from the figures that `buckets_path` names."""

    def apply(self, parent: Answer, search: Search) -> Answer:
        contents, variables = buckets_of(parent).contents, self.variables(parent)
        absent = np.zeros(contents.size, bool)
        for values in variables.values():
            absent |= np.isnan(values)
        rows, numbers = np.flatnonzero(~absent), np.full(contents.size, np.nan)
        results = self.script.over({name: values[rows] for name, values in variables.items()}, len(rows))
        numbers[rows], absent[rows] = numbers_of(results), False if results.valid is None else ~results.valid
        self.attach(contents, numbers, parent, absent)
        return parent


def numbers_of(results: Values) -> Array:
    if len(results) and results.type.kind not in ("long", "double"):
        raise ScriptError(f"the script must give a number, not a {results.type.kind}")
    return results.doubles()
