"""`script`: a Painless expression is true."""

from __future__ import annotations

from jitagg.common.errors import located
from jitagg.common.validation import Json
from jitagg.query.base import QUERIES, Query, QueryOptions
from jitagg.query.matcher import Cost, Mask, Matcher
from jitagg.script import BoundScript, ScriptSpec, compile_script
from jitagg.segments.docs import Docs
from jitagg.segments.reader import Reader


class ScriptOptions(QueryOptions):
    script: ScriptSpec | str


@QUERIES.register("script")
class ScriptQuery(Query):
    options_type = ScriptOptions

    def __init__(self, body: Json, path: str) -> None:
        super().__init__(body, path)
        self.script = compile_script(self.options.script)

    def fields(self) -> set[str] | None:
        return self.script.fields()

    def matcher(self, reader: Reader) -> Matcher:
        return _Passes(self.script.bind(reader), self.path)


class _Passes(Matcher):
    cost = Cost.MAY_FAIL

    def __init__(self, script: BoundScript, path: str) -> None:
        self.script, self.path = script, path

    def mask(self, docs: Docs) -> Mask:
        with located(self.path):
            return self.script.test(docs)
