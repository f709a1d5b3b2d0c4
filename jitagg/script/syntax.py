"""The grammar, and the places that errors point to."""

from __future__ import annotations

import functools
import re
from typing import Any

from jitagg.common.errors import JitaggError, ScriptError, UnsupportedError

MAX_LENGTH = 65_535

_GRAMMAR = r"""
start: statement* -> block
?statement: simple ";"
    | ";" -> block
    | "{" statement* simple? "}" -> block
    | "if" "(" expression ")" statement ("else" statement)? -> branch
?simple: NAME declarator ("," declarator)* -> declare
    | "return" expression? -> give
    | postfix (ASSIGN | COMPOUND) expression -> assign
    | expression -> discard
declarator: NAME (ASSIGN expression)?

?expression: either
    | either "?" expression ":" expression -> ternary
    | either "?:" expression -> elvis
?either: both | either OR both -> logic
?both: bit_or | both AND bit_or -> logic
!?bit_or: bit_xor | bit_or "|" bit_xor -> binary
!?bit_xor: bit_and | bit_xor "^" bit_and -> binary
!?bit_and: equality | bit_and "&" equality -> binary
!?equality: order | equality ("==" | "!=" | "===" | "!==") order -> binary
!?order: shift | order ("<" | "<=" | ">" | ">=") shift -> binary
!?shift: sum | shift ("<<" | ">>" | ">>>") sum -> binary
!?sum: product | sum ("+" | "-") product -> binary
!?product: prefix | product ("*" | "/" | "%") prefix -> binary
!?prefix: postfix
    | ("+" | "-" | "!" | "~") prefix -> unary
    | CAST prefix -> cast
    | STEP postfix -> step
    | postfix STEP -> step
?postfix: atom
    | postfix (DOT | SAFE_DOT) NAME arguments? -> member
    | postfix "[" expression "]" -> index
arguments: "(" (expression ("," expression)*)? ")"
?atom: NUMBER -> number
    | STRING -> string
    | NAME -> name
    | "(" expression ")"
    | "[" (expression ("," expression)*)? "]" -> list
    | "[" (":" | expression ":" expression ("," expression ":" expression)*) "]" -> map

OR: "||"
AND: "&&"
DOT: "."
ASSIGN: "="
SAFE_DOT: /\?\.(?![0-9])/
STEP: "++" | "--"
COMPOUND: /([-+*\/%&|^]|<<|>>>?)=/
CAST.2: /\(\s*(int|long|float|double|boolean|char|byte|short|def|String|List|Map|ZonedDateTime)\s*\)/
NUMBER: /0[xX][0-9a-fA-F]+[lL]?|[0-9]+([lL]|(\.[0-9]+)?([eE][-+]?[0-9]+)?[fFdD]?)/
STRING: /"(\\["\\]|[^"\\])*"|'(\\['\\]|[^'\\])*'/
NAME: /[A-Za-z_][A-Za-z0-9_]*/
COMMENT.3: /\/\/[^\n]*|\/\*([\s\S]*?\*\/)/
%ignore COMMENT
%ignore /\s+/
"""

_TEXT = r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"""
_LACKING = {
    "loops": r"\b(?:for|while|do)\b",
    "exceptions": r"\b(?:try|throw)\b",
    "[new]": r"\bnew\b",
    "[instanceof]": r"\binstanceof\b",
    "lambdas": r"->|::",
    "regular expressions": r"=~|[=(,]\s*/(?![/*])|\A\s*/(?![/*])|\breturn\s*/(?![/*])",
    "arrays": r"\b(?!return)\w+\s*\[\s*\]",
    "functions": r"\A\s*(?!return\b|else\b)\w+\s+\w+\s*\(",
    "an assignment within an expression": r"(?:\(|[^=!<>]=)\s*\w+\s*=(?!=)",
}


def at(error: JitaggError, source: str, position: int) -> JitaggError:
    """The same refusal, with its place in the script."""
    position = min(position, len(source))
    excerpt = source[position : position + 30]
    return type(error)(f"{error}, at position {position} of the script" + (f": {excerpt}" if excerpt else ", its end"))


@functools.cache
def _parser() -> Any:
    import lark

    return lark.Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def parse(source: str) -> Any:
    """The script's tree, as lark gives it."""
    from lark import UnexpectedInput

    if len(source) > MAX_LENGTH:
        raise ScriptError(f"a script may have {MAX_LENGTH} characters, but this one has {len(source)}")
    try:
        return _parser().parse(source + "\n;")  # the last statement needs no semicolon
    except UnexpectedInput as failure:
        raise _refusal(source, failure.pos_in_stream or 0) from None


def _refusal(source: str, position: int) -> JitaggError:
    """Tell Painless that the grammar leaves out from text that is not Painless."""
    code = re.sub(_TEXT, lambda text: ("#" if text[0][0] in "'\"" else " ") * len(text[0]), source)
    found = [(match.start(), what) for what, pattern in _LACKING.items() if (match := re.search(pattern, code))]
    if found and min(found)[0] <= position:
        start, what = min(found)
        return at(UnsupportedError(f"jitagg's scripts do not support {what}"), source, start)
    return at(ScriptError("syntax error"), source, position)
