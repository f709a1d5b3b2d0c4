"""Sort `agg`'s arguments into levels of rows and the columns at each."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

from jitagg.builders.shorthands import field_name
from jitagg.builders.spec import Spec
from jitagg.common.errors import JitaggError, ParsingError
from jitagg.tree.aggregation import AGGREGATIONS
from jitagg.tree.single_bucket import SingleBucket

_RESERVED = re.compile(r"[\[\]>]")


class Outline:
    """Depth 0 is the whole of the data, and depth `n` is the inside of `levels[n - 1]`."""

    def __init__(self, positional: Iterable[Any], named: Mapping[str, Any]) -> None:
        self.levels: list[tuple[str, Spec]] = []
        self.columns: dict[str, tuple[int, Spec]] = {}
        """Each metric and pipeline by its name in the request, with its depth."""
        self.labels: dict[str, Hashable] = {}
        """The labels of the frame's columns, where they are not valid names in a request."""
        for spec in _specs(positional):
            label = default_label(spec)
            if AGGREGATIONS.classes[spec.kind].has_children:
                self.levels.append((self.name_for(label), spec))
            else:
                self._add_column(label, spec)
        columns = []
        for label, spec in named.items():
            if not isinstance(spec, Spec):
                raise ParsingError(
                    f"[{label}] must be a builder's result, as in {label}=ja.avg('price'), not a {type(spec).__name__}"
                )
            cls = AGGREGATIONS.classes[spec.kind]
            if cls.has_children and not issubclass(cls, SingleBucket):
                self.levels.append((self.name_for(label), spec))
            else:
                columns.append((label, spec))
        for label, spec in columns:
            self._add_column(label, spec)

    def _add_column(self, label: Hashable, spec: Spec) -> None:
        name = self.name_for(label)
        if name in self.columns:
            raise JitaggError(f"two columns would be named [{label}]; give one of them another name")
        self.columns[name] = len(self.levels), spec

    def name_for(self, label: Hashable) -> str:
        name = _RESERVED.sub("_", field_name(label)) or "_"
        if name != label:
            self.labels[name] = label
        return name

    def column_in(self, path: str) -> tuple[str, str] | None:
        """The column that a path starts with, and the rest of the path."""
        if path in self.columns:
            return path, ""
        starts = {str(start): name for name in self.columns for start in (name, self.labels.get(name, name))}
        found = [start for start in starts if path.startswith(start) and path[len(start) :][:1] in ".[>"]
        return (starts[start := max(found, key=len)], path[len(start) :]) if found else None


def _specs(arguments: Iterable[Any]) -> Iterator[Spec]:
    for argument in arguments:
        for each in argument if isinstance(argument, list) else [argument]:
            yield each if isinstance(each, Spec) else Spec("terms", {"field": each})


def default_label(spec: Spec) -> Hashable:
    """Buckets take their column's label, and metrics are `kind_column`."""
    if spec.name is not None:
        return spec.name
    subject = spec.options.get("part", spec.options.get("field"))
    if subject is None:
        return spec.kind
    return subject if AGGREGATIONS.classes[spec.kind].has_children else f"{spec.kind}_{field_name(subject)}"
