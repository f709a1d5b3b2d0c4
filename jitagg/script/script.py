"""Scripts, and their bindings to a shard."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from jitagg.common.errors import ScriptError, UnsupportedError, suggestion
from jitagg.kernels.jit import Array
from jitagg.script.checker import Program, check
from jitagg.script.distinct import PassingTerms, Tables
from jitagg.script.fields import Doc, from_column
from jitagg.script.frame import Frame
from jitagg.script.interpreter import run
from jitagg.script.results import Piece, assemble, pieces_of, type_of
from jitagg.script.spec import ScriptSpec
from jitagg.script.supplied import Class, Rows
from jitagg.script.syntax import at
from jitagg.script.value import Value, from_json, map_of, text
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader
from jitagg.segments.types import BOOLEAN, KEYWORD
from jitagg.segments.values import Values


def compile_script(spec: ScriptSpec | str) -> Script:
    if isinstance(spec, str):
        return Script(check(spec), {})
    if spec.lang != "painless":
        refusal = UnsupportedError if spec.lang in ("expression", "mustache") else ScriptError
        raise refusal(f"jitagg's scripts are in [painless], not [{spec.lang}]")
    return Script(check(spec.source or spec.inline or ""), spec.params or {})


class Script:
    """A checked script and its parameters."""

    def __init__(self, program: Program, params: dict[str, Any]) -> None:
        self._program, self._raw_params = program, params

    @cached_property
    def _params(self) -> Value:
        return from_json(self._raw_params)

    def fields(self) -> set[str] | None:
        """The fields that it may read; None if it computes their names."""
        return None if self._program.fields is None else set(self._program.fields)

    def bind(self, reader: Reader, value: Values | None = None, *, as_text: bool = False) -> BoundScript:
        """`value` is an empty sample of `_value`. `as_text` spells mixed types as Java does: "0" beside "2.5"."""
        variables = {"doc": Value("doc", None, Doc(reader)), "params": self._params}
        self._check_names({*variables} if value is None else {*variables, "_value"})
        return BoundScript(self._program, variables, value, as_text)

    def over(
        self,
        variables: dict[str, Array],
        size: int,
        *,
        classes: Mapping[str, Mapping[str, Callable[..., Any]]] | None = None,
        names: Mapping[str, Rows] | None = None,
    ) -> Values:
        """A result for each of `size` rows, whose doubles are read as `params.x`. `valid` is False for null alone.

        The functions of `classes` get only the rows that reach them: as arrays, NumPy scalars, and cuts of `names`.
        """
        doubles = {text(name).key(): Value("double", np.ascontiguousarray(data)) for name, data in variables.items()}
        scope = {"params": map_of(self._params.data | doubles)}
        scope |= {name: Value("supplied class", None, Class(members)) for name, members in (classes or {}).items()}
        scope |= {name: Value("double[]", None, rows) for name, rows in (names or {}).items()}
        self._check_names(set(scope))
        frame = Frame(Tables(), Docs(0, size), scope)
        with np.errstate(all="ignore"):
            pieces = _pieces(self._program, frame)
            values, positions = assemble(frame, pieces, type_of(pieces), None)
        if positions is not None:
            raise ScriptError("the script gives a list where one value is needed")
        return values

    def _check_names(self, supplied: set[str]) -> None:
        for name, position in self._program.outer_names.items():
            if name not in supplied:
                error = ScriptError(f"unknown variable [{name}]{suggestion(name, supplied)}")
                raise at(error, self._program.source, position)


class BoundScript:
    """A script on one shard, for any number of threads. A rehearsal on no rows finds its type."""

    def __init__(self, program: Program, variables: dict[str, Value], value: Values | None, as_text: bool) -> None:
        self._program, self._variables, self._tables = program, variables, Tables()
        self._known: Value | None = None
        frame = self._frame(Docs(0, 0), value)
        with np.errstate(all="ignore"):
            pieces = _pieces(program, frame)
            self.type = KEYWORD if as_text and len({piece.value.type for piece in pieces}) > 1 else type_of(pieces)
            if self.type is KEYWORD and pieces:
                values, _ = assemble(frame, pieces, KEYWORD, None)
                if not isinstance(values.terms, PassingTerms):
                    self._known = Value("String", values.data, values.terms)

    def evaluate(self, docs: Docs, value: Values | None = None) -> tuple[Values, Array | None]:
        """An entry per document, and None; or, for lists, each value and its ascending position in `docs`."""
        frame = self._frame(docs, value)
        with np.errstate(all="ignore"):
            return assemble(frame, _pieces(self._program, frame), self.type, self._known)

    def test(self, docs: Docs) -> Array:
        """Which documents the script accepts."""
        values, positions = self.evaluate(docs)
        if len(docs) and (self.type is not BOOLEAN or positions is not None or values.valid is not None):
            raise ScriptError("the script must give a boolean for every document")
        return values.data != 0

    def _frame(self, docs: Docs, value: Values | None) -> Frame:
        variables = dict(self._variables)
        if value is not None:
            numeric = value.terms is None and value.type.kind != "geo_point"
            variables["_value"] = Value("double", value.doubles()) if numeric else from_column(self._tables, value)
            variables["params"] = map_of(variables["params"].data | {text("_value").key(): variables["_value"]})
        return Frame(self._tables, docs, variables)


def _pieces(program: Program, frame: Frame) -> list[Piece]:
    return [piece for rows, value in run(program, frame) for piece in pieces_of(rows, value)]
