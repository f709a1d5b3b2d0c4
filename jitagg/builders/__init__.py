"""A builder for every aggregation, made when it is first asked for. `stubs.py` writes them out for editors."""

from __future__ import annotations

import keyword
from collections.abc import Callable

from jitagg.builders.factory import make_builder, python_name
from jitagg.builders.spec import Spec
from jitagg.common.errors import suggestion
from jitagg.common.registry import load_plugins
from jitagg.tree.aggregation import AGGREGATIONS


def builder_names() -> list[str]:
    load_plugins()
    return sorted(python_name(kind) for kind in AGGREGATIONS.classes)


def builder_named(name: str) -> Callable[..., Spec]:
    kind = name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name
    if kind not in AGGREGATIONS.classes and (name.startswith("_") or name not in builder_names()):
        hint = "" if name.startswith("_") else suggestion(name, builder_names())
        raise AttributeError(f"module 'jitagg' has no attribute '{name}'{hint}")
    return make_builder(AGGREGATIONS.classes[kind])  # type: ignore[arg-type]  # classes are hashable
