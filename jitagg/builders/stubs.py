"""Write the builders out for editors and type checkers: `python -m jitagg.builders.stubs`."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path

from jitagg.builders.factory import docstring_of, python_name, signature_of
from jitagg.tree.aggregation import AGGREGATIONS

STUB = Path(__file__).with_name("signatures.pyi")
_HEAD = """\
# Written by `python -m jitagg.builders.stubs`. Do not edit.
# ruff: noqa
# fmt: off
from collections.abc import Hashable
from typing import Any, Literal, Optional

from jitagg.builders.spec import Spec
"""


def stub_text() -> str:
    """The built-in aggregations only, whatever plugins are loaded."""
    parts = [_HEAD]
    for kind, cls in sorted(AGGREGATIONS.classes.items()):
        if cls.__module__.startswith("jitagg."):
            signature = re.sub(r"\b(typing|collections\.abc|jitagg\.builders\.spec)\.", "", str(signature_of(cls)))
            docstring = textwrap.indent(f'"""{docstring_of(cls)}\n"""', "    ")
            parts.append(f"def {python_name(kind)}{signature}:\n{docstring}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    STUB.write_text(stub_text())
