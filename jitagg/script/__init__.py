"""The Painless that aggregations use, evaluated on arrays."""

from jitagg.script.script import BoundScript, Script, compile_script
from jitagg.script.spec import ScriptSpec

__all__ = ["BoundScript", "Script", "ScriptSpec", "compile_script"]
