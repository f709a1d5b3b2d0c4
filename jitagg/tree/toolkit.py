"""The names of `jitagg.plugin`. They are gathered down here so that bundled plugins can import just these."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from jitagg.common.errors import JitaggError, UnsupportedError
from jitagg.common.validation import Json, Options
from jitagg.kernels.checked import helper, kernel, scatter
from jitagg.kernels.jit import Array, u64
from jitagg.query import ALL, NONE, QUERIES, FieldQuery, Matcher, Query, QueryOptions, ValueMatcher, parse_query
from jitagg.segments.docs import Docs
from jitagg.segments.field import Field
from jitagg.segments.reader import Reader
from jitagg.segments.types import DOUBLE, KEYWORD, LONG, FieldType
from jitagg.segments.values import Values
from jitagg.tree import aggregation
from jitagg.tree.answer import Answer
from jitagg.tree.block import Block
from jitagg.tree.context import Binding, Search
from jitagg.tree.keyers import Keyer, NoKeys, RawKeyer
from jitagg.tree.metric.base import Metric
from jitagg.tree.metric.multi_field import MultiFieldMetric
from jitagg.tree.multi_bucket import MultiBucket
from jitagg.tree.pipeline.base import ParentPipeline, Pipeline, PipelineOptions, SequencePipeline
from jitagg.tree.pipeline.series import Series
from jitagg.tree.pipeline.sibling import SiblingPipeline
from jitagg.tree.rendering import Objects, objects, put, to_json
from jitagg.tree.single_bucket import SingleBucket
from jitagg.tree.slots import ADD, MAX, MIN, Slot
from jitagg.tree.values_options import ValuesOptions, resolve

__all__ = [
    "ADD", "ALL", "DOUBLE", "KEYWORD", "LONG", "MAX", "MIN", "NONE", "Answer", "Array", "Binding", "Block", "Docs",
    "Field", "FieldQuery", "FieldType", "JitaggError", "Json", "Keyer", "Matcher", "Metric", "MultiBucket",
    "MultiFieldMetric", "NoKeys", "Objects", "Options", "ParentPipeline", "Pipeline", "PipelineOptions", "Query",
    "QueryOptions", "RawKeyer", "Reader", "Search", "SequencePipeline", "Series", "SiblingPipeline", "SingleBucket",
    "Slot", "UnsupportedError", "ValueMatcher", "Values", "ValuesOptions", "helper", "kernel", "objects", "parse_query",
    "put", "register", "resolve", "scatter", "to_json", "u64",
]  # fmt: skip

Plugin = TypeVar("Plugin", bound=type[aggregation.Aggregation] | type[Query])


def register(name: str, options: type[Options] | None = None) -> Callable[[Plugin], Plugin]:
    """A class decorator that gives an aggregation or a query its DSL name, and the options that it takes.

    A name that another class has is an error. The same class may be defined again, as when a cell is run twice.
    """
    if not isinstance(name, str):
        raise JitaggError('register needs a name, as in @register("my_metric")')

    def add(cls: Plugin) -> Plugin:
        if issubclass(cls, Query):
            QUERIES.register(name)(cls)
            cls.options_type = options or cls.options_type
        elif issubclass(cls, aggregation.Aggregation):
            aggregation.register(name, options)(cls)
        else:
            raise JitaggError(f"[{name}] must subclass Metric, SingleBucket, MultiBucket, Pipeline or Query")
        return cls

    return add
