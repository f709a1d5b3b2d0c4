"""`agg` without the search: the request for its arguments, and the frame for that request's outcome."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from jitagg.builders.keys import to_source_dtype, with_label
from jitagg.builders.masks import is_query, mask_query
from jitagg.builders.outline import Outline, default_label
from jitagg.builders.shorthands import field_name, listed, spelled_out
from jitagg.builders.spec import Spec
from jitagg.common.errors import JitaggError, ParsingError, located
from jitagg.common.validation import INT_MAX, Json
from jitagg.results.dtypes import to_pandas
from jitagg.results.folding import COLUMN, HIDDEN, folded
from jitagg.results.frames import build_frame, tidy_columns, with_hits
from jitagg.search.coordinator import Outcome
from jitagg.segments.shard import Shard
from jitagg.tree.aggregation import AGGREGATIONS
from jitagg.tree.pipeline.base import Pipeline
from jitagg.tree.pipeline.sibling import SiblingPipeline

_KEYED_BY_VALUES = ("terms", "rare_terms", "significant_terms", "histogram", "date_histogram", "auto_date_histogram")


class Question:
    """Run `request` anywhere, and hand the outcome to `frame`.

    `shards` give the columns' dtypes and zones, so shards of an empty frame will do, unless there are masks:
    `read_mask` turns one into a query, by default on those shards' rows.
    """

    def __init__(
        self,
        buckets: Iterable[Any],
        where: Any,
        metrics: Mapping[str, Any],
        shards: Sequence[Shard] = (),
        read_mask: Callable[[Any], Json] | None = None,
    ) -> None:
        self._shards, self._read_mask = shards, read_mask or functools.partial(mask_query, shards=shards)
        self._outline = outline = Outline(buckets, metrics)
        self._sources: dict[str, str] = {}
        """The field whose values each key column holds."""
        self._others: dict[str, str] = {}
        self._aggs: list[dict[str, Json]] = [{} for _ in range(len(outline.levels) + 1)]
        self._homes = {name: self._home(*column) for name, column in outline.columns.items()}
        for name, home in self._homes.items():
            if name not in self._aggs[home]:
                self._add_column(name, home)
        for depth, (name, spec) in reversed(list(enumerate(outline.levels))):
            if name in self._aggs[depth]:
                raise JitaggError(f"two columns would be named [{name}]; give one of them another name")
            with located(name):
                definition = self._definition(name, spec, depth + 1)
            self._aggs[depth][name] = definition | ({"aggs": inner} if (inner := self._aggs[depth + 1]) else {})
        self.request: dict[str, Json] = {"size": 0}
        if where is not None:
            with located("where"):
                self.request["query"] = self._query(where)
        if self._aggs[0]:
            self.request["aggs"] = self._aggs[0]

    def frame(self, outcome: Outcome) -> pd.DataFrame:
        """Keys in their columns' dtypes, the counts, and then the metrics in the order given."""
        outline, answer = self._outline, folded(outcome.answer)
        columns, size = tidy_columns(answer, None, None)
        if not self._aggs[0]:
            columns = outcome.answer.stats
        arrays = {}
        for name, values in columns.items():
            dtype = self._shards[0].dtype_of(self._sources[name]) if self._shards and name in self._sources else None
            arrays[name] = to_pandas(values) if dtype is None else to_source_dtype(values, dtype)
            if name in self._others:
                arrays[name] = with_label(arrays[name], self._others[name])
        places = {name: place for place, name in enumerate(outline.columns)}
        found = {name: outline.column_in(name) if name not in self._sources else None for name in arrays}
        names = sorted(arrays, key=lambda name: places[column[0]] if (column := found[name]) else -1)
        frame = build_frame({name: arrays[name] for name in names}, size)
        if outline.labels:
            frame.columns = pd.Index([self._label(name, found[name]) for name in names], object, tupleize_cols=False)
        return with_hits(frame, answer, None, None)

    def _label(self, name: str, column: tuple[str, str] | None) -> Any:
        labels = self._outline.labels
        return f"{labels.get(column[0], column[0])}{column[1]}" if column and column[1] else labels.get(name, name)

    def _query(self, where: Any) -> Json:
        return where if is_query(where) else self._read_mask(where)

    def _home(self, depth: int, spec: Spec) -> int:
        """The depth of a column. One that sums up a level's buckets lies beside that level."""
        if not _sums_up_buckets(spec):
            return depth
        first = str(spec.options.get("buckets_path")).partition(">")[0]
        names = [name for name, _ in self._outline.levels]
        return names.index(first) if first in names else max(depth - 1, 0)

    def _add_column(self, name: str, depth: int) -> None:
        """Put a column at its own depth, or a hidden copy of it at a lesser one."""
        spec = self._outline.columns[name][1]
        self._aggs[depth][name] = {}  # so that a pipeline which reads itself is left for the engine to refuse
        with located(name):
            definition = self._definition(name, spec, depth)
            if spec.where is not None:
                definition = {"filter": self._query(spec.where), "aggs": {name: definition}}
        if depth != self._homes[name]:
            definition["meta"] = dict(HIDDEN)
        elif spec.where is not None or AGGREGATIONS.classes[spec.kind].has_children:
            definition["meta"] = dict(COLUMN)
        self._aggs[depth][name] = definition

    def _path(self, path: Any, depth: int) -> Any:
        """A path as the request needs it at this depth, where whatever it reads is then to be found."""
        column = self._outline.column_in(path) if isinstance(path, str) else None
        if column is None:
            own_name = self._outline.levels[depth - 1][0] if depth else None
            return "_count" if path == "doc_count" else "_key" if path == own_name else path
        name, rest = column
        if name not in self._aggs[depth] and self._homes[name] >= depth:
            self._add_column(name, depth)
        return f"{name}{rest}" if self._outline.columns[name][1].where is None else f"{name}>{name}{rest}"

    def _definition(self, name: str, spec: Spec, depth: int) -> dict[str, Json]:
        """`depth` is where its paths start."""
        kind, body = spec.kind, self._body(spec)
        if kind == "filter":
            return {kind: self._query(body.get("query"))}
        if kind == "significant_terms" and "background_filter" in body:
            body["background_filter"] = self._query(body["background_filter"])
        if kind in ("filters", "adjacency_matrix") and isinstance(given := body.get("filters"), Mapping | list):
            queries = map(self._query, given.values() if isinstance(given, Mapping) else given)
            body["filters"] = dict(zip(given, queries, strict=True)) if isinstance(given, Mapping) else list(queries)
        if kind == "composite" and "sources" in body:
            shared = {"missing_bucket": body.pop("missing_bucket")} if "missing_bucket" in body else {}
            body["sources"] = [self._source(source, shared) for source in listed(body["sources"])]
        if "buckets_path" in body:
            body["buckets_path"] = self._buckets_path(body["buckets_path"], spec, depth)
        for option in ("order", "sort") if kind == "bucket_sort" else ("order",):
            if option in body:
                body[option] = self._criteria(body[option], depth)
        if "order" in body and kind.endswith("terms") and self._reads_pipeline(body["order"]):
            body["order_by_pipeline"] = True
        self._note_keys(name, spec)
        if kind == "terms" and (other := body.pop("other", False)) is not False:
            kind, self._others[name] = "other_terms", "other" if other is True else other
            body["label"] = self._others[name]
        return {kind: body}

    def _body(self, spec: Spec) -> dict[str, Json]:
        body = spelled_out(spec)
        has_zone = "time_zone" in AGGREGATIONS.classes[spec.kind].options_type.__struct_fields__
        if has_zone and "field" in body and "time_zone" not in body:
            field = next(filter(None, (shard.field(body["field"]) for shard in self._shards)), None)
            if field is not None and field.type.zone not in (None, "UTC"):
                body["time_zone"] = field.type.zone
        return body

    def _note_keys(self, name: str, spec: Spec) -> None:
        options = spec.options
        if spec.kind == "histogram" and any(_is_fraction(options.get(key)) for key in ("interval", "offset")):
            return
        if spec.kind in _KEYED_BY_VALUES and "field" in options and options.keys().isdisjoint(("script", "time_zone")):
            self._sources[name] = field_name(options["field"])
        elif spec.kind == "multi_terms":
            for label in listed(options.get("terms", [])):
                label = label.get("field") if isinstance(label, Mapping) else label
                field = field_name(label)
                self._sources[field] = field
                if field != label:
                    self._outline.labels[field] = label

    def _source(self, given: Any, shared: dict[str, Json]) -> Json:
        if isinstance(given, Mapping):
            if shared:
                raise ParsingError("a source that is written in the DSL takes its own [missing_bucket]")
            return given
        spec = given if isinstance(given, Spec) else Spec("terms", {"field": given})
        name, body = self._outline.name_for(default_label(spec)), self._body(spec)
        if body.get("size") == INT_MAX:
            del body["size"]
        if isinstance(order := spec.options.get("order"), str):
            body["order"] = {"_key": "asc", "-_key": "desc"}.get(order, order)
        self._note_keys(name, spec)
        return {name: {spec.kind: body | shared}}

    def _buckets_path(self, paths: Any, spec: Spec, depth: int) -> Json:
        if isinstance(paths, Mapping):
            return {variable: self._path(path, depth) for variable, path in paths.items()}
        if not _sums_up_buckets(spec):
            return self._path(paths, depth)
        if depth >= len(self._outline.levels):
            raise ParsingError(f"[{spec.kind}] needs buckets to sum up")
        level = self._outline.levels[depth][0]
        return f"{level}>{self._path(str(paths).removeprefix(f'{level}>'), depth + 1)}"

    def _criteria(self, given: Any, depth: int) -> Json:
        if isinstance(given, list):
            return [self._criteria(entry, depth) for entry in given]
        return {self._path(path, depth): way for path, way in given.items()} if isinstance(given, Mapping) else given

    def _reads_pipeline(self, order: Any) -> bool:
        paths = [path for entry in listed(order) if isinstance(entry, Mapping) for path in entry]
        columns = filter(None, map(self._outline.column_in, map(str, paths)))
        return any(
            issubclass(AGGREGATIONS.classes[self._outline.columns[name][1].kind], Pipeline) for name, _ in columns
        )


def _is_fraction(number: Any) -> bool:
    return isinstance(number, float) and not number.is_integer()


def _sums_up_buckets(spec: Spec) -> bool:
    return issubclass(AGGREGATIONS.classes[spec.kind], SiblingPipeline)
