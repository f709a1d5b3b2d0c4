"""Scripts, and their bindings to a shard."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jitagg.kernels.jit import Array
from jitagg.script.spec import ScriptSpec
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.segments.types import FieldType
from jitagg.segments.values import Values


class BoundScript:
    type: FieldType

    def evaluate(self, docs: Docs, value: Values | None = None) -> tuple[Values, Array | None]:
        raise NotImplementedError

    def test(self, docs: Docs) -> Array:
        raise NotImplementedError


class Script:
    def fields(self) -> set[str] | None:
        raise NotImplementedError

    def bind(self, reader: Reader, value: Values | None = None) -> BoundScript:
        raise NotImplementedError

    def over(
        self,
        variables: dict[str, Array],
        size: int,
        *,
        classes: dict[str, dict[str, Callable[..., Any]]] | None = None,
        names: dict[str, object] | None = None,
    ) -> Values:
        raise NotImplementedError


def compile_script(spec: ScriptSpec | str) -> Script:
    return Script()
