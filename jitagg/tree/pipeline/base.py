"""What every pipeline shares: its paths, its gap policy, and its place in the running order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar, Literal

import msgspec
import numpy as np

from jitagg.common.errors import JitaggError, located
from jitagg.common.validation import Options
from jitagg.kernels.jit import Array
from jitagg.segments.formats import check_format
from jitagg.segments.types import DOUBLE
from jitagg.segments.values import Values
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.answer import Answer, Buckets
from jitagg.tree.context import Search
from jitagg.tree.metric.base import VALUE, Figures, as_values
from jitagg.tree.pipeline.buckets_path import BucketsPath, is_multi_bucket
from jitagg.tree.pipeline.series import Series
from jitagg.tree.state import DOC_COUNT

GapPolicy = Literal["skip", "insert_zeros"]
Result = Array | Mapping[str, Array | Values]
"""One column, which is the `value`, or a column for each of `figure_names`. NaN is null."""


class PathOptions(Options, kw_only=True):
    buckets_path: str | Annotated[list[str], msgspec.Meta(min_length=1, max_length=1)]
    format: str | None = None


class PipelineOptions(PathOptions, kw_only=True):
    gap_policy: GapPolicy = "skip"


class Pipeline(Figures):
    """Collects nothing. It runs once, in the final reduce, on its parent's finished answer.

    Most pipelines subclass `ParentPipeline`, `SequencePipeline` or `SiblingPipeline`, and write one method.
    """

    options_type: ClassVar[type[Options]] = PipelineOptions
    paths: dict[str, BucketsPath]
    """By the name that a script knows it by."""

    def check(self) -> None:
        assert self.parent is not None
        check_format(DOUBLE, getattr(self.options, "format", None))
        self.paths = {name: self.resolve(self.parent, text) for name, text in self.path_texts().items()}

    def path_texts(self) -> dict[str, str]:
        given = getattr(self.options, "buckets_path", {})
        if isinstance(given, list):
            return {f"_value{position}": text for position, text in enumerate(given)}
        return {"_value": given} if isinstance(given, str) else given

    def resolve(self, parent: Aggregation, text: str) -> BucketsPath:
        return BucketsPath(parent, text)

    def reads(self) -> list[Aggregation]:
        """The members of its parent that must be finished before it runs."""
        return [path.steps[0].node for path in self.paths.values() if path.steps]

    def apply(self, parent: Answer, search: Search) -> Answer:
        """The parent's answer with this pipeline's result added, or with its buckets changed."""
        raise NotImplementedError

    @property
    def gap(self) -> float:
        """What a gap reads as."""
        return 0.0 if getattr(self.options, "gap_policy", None) == "insert_zeros" else np.nan

    def read(self, source: Answer) -> dict[str, Series]:
        """What each path gives for the buckets of a multi-bucket answer, after the gap policy."""
        buckets, series = buckets_of(source), {}
        for name, path in self.paths.items():
            numbers, absent = path.read(buckets)
            held = np.isfinite(numbers)
            if path.steps or path.stat != DOC_COUNT:
                held &= buckets.contents.stats[DOC_COUNT].data > 0
            series[name] = Series(np.where(held | absent, numbers, self.gap), absent, buckets, source.size)
        return series

    def attach(self, contents: Answer, result: Result, source: Answer, absent: Array | None = None) -> Answer:
        """Put a result in each row of `contents` but the `absent`. It was computed from the buckets of `source`."""
        stats = {}
        for name, column in (result if isinstance(result, Mapping) else {VALUE: result}).items():
            if not isinstance(column, Values) and column.dtype.kind == "f":
                column = np.where(np.isfinite(column) & (True if absent is None else ~absent), column, np.nan)
            stats[name] = as_values(column)
        approximate = any(path.is_approximate(buckets_of(source)) for path in self.paths.values())
        contents.children[self.name] = Answer(self, contents.size, stats, absent=absent, approximate=approximate)
        return contents.children[self.name]

    def typed_name(self, answer: Answer) -> str:
        return "simple_value" if tuple(self.figure_names) == (VALUE,) else self.kind


class ParentPipeline(Pipeline):
    """Gives each bucket of the multi-bucket aggregation that holds it a result. A subclass writes `compute`."""

    def check(self) -> None:
        if not is_multi_bucket(self.parent):
            raise JitaggError(f"[{self.kind}] must lie directly inside a multi-bucket aggregation, such as [histogram]")
        super().check()

    def compute(self, series: Series) -> Result:
        """A number for each bucket."""
        raise NotImplementedError

    def absent(self, series: Series) -> Array | None:
        """The buckets whose JSON leaves the result out, rather than show a null."""
        return None

    def apply(self, parent: Answer, search: Search) -> Answer:
        (series,) = self.read(parent).values()
        with np.errstate(all="ignore"):
            self.attach(series.buckets.contents, self.compute(series), parent, self.absent(series))
        return parent


class SequencePipeline(ParentPipeline):
    """Compares a bucket with its neighbours, so its parent must be a histogram that leaves none out."""

    def check(self) -> None:
        parent = self.parent
        if parent is None or parent.kind not in ("histogram", "date_histogram", "auto_date_histogram"):
            raise JitaggError(
                f"[{self.kind}] must lie directly inside a [histogram], [date_histogram] or [auto_date_histogram]"
            )
        if getattr(parent.options, "min_doc_count", 0):
            raise JitaggError(f"[{self.kind}] needs every bucket, so [{parent.name}] must have a [min_doc_count] of 0")
        super().check()


def buckets_of(answer: Answer) -> Buckets:
    assert answer.buckets is not None
    return answer.buckets


def in_running_order(pipelines: Iterable[Pipeline]) -> list[Pipeline]:
    """In the order given, except that each comes after those that it reads, which are added if need be."""
    done: dict[Pipeline, None] = {}
    for first in pipelines:
        waiting = {first: None}
        while waiting:
            last = next(reversed(waiting))
            needed = next((node for node in last.reads() if isinstance(node, Pipeline) and node not in done), None)
            if needed is None:
                done[last] = waiting.pop(last)
            elif needed in waiting:
                cycle = [*list(waiting)[list(waiting).index(needed) :], needed]
                with located(needed.path):
                    raise JitaggError(f"pipelines read each other in a cycle: {' > '.join(n.name for n in cycle)}")
            else:
                waiting[needed] = None
    return list(done)
