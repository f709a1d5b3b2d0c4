"""Turn a parsed script into nodes whose names are resolved, and whose types are known where Painless knows them."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jitagg.common.errors import JitaggError, ScriptError, UnsupportedError
from jitagg.script.members import CONSTANTS, LACKING_CLASSES, METHODS, check_method
from jitagg.script.numbers import SHIFTS, promoted
from jitagg.script.operators import BOXES, COMPARISONS
from jitagg.script.syntax import at, parse
from jitagg.script.value import NULL, NUMBERS, PRIMITIVES, Value, primitive, text

MAX_DEPTH = 128
_WORDS = {"true": primitive("boolean", True), "false": primitive("boolean", False), "null": NULL}


@dataclass(slots=True)
class Node:
    kind: str
    position: int
    children: list[Node] = field(default_factory=list)
    detail: Any = None
    """A constant, a name or an operator."""
    type: str = "def"


@dataclass(slots=True)
class Program:
    source: str
    body: Node
    outer_names: dict[str, int]
    """The names that the script's context must supply, with their first positions."""
    fields: frozenset[str] | None


@functools.lru_cache(maxsize=256)
def check(source: str) -> Program:
    checker = _Checker(source)
    body = checker.node(parse(source))
    if not body.children:
        raise ScriptError("the script is empty")
    _return_last(body)
    return Program(source, body, checker.outer_names, None if checker.open_docs else frozenset(checker.fields))


def _return_last(node: Node) -> None:
    """A script that ends in an expression returns it."""
    if node.kind == "discard":
        node.kind = "give"
        _return_arms(node)
    elif node.kind == "assign":
        variable = Node("name", node.position, detail=node.detail)
        assignment = Node("assign", node.position, node.children, node.detail)
        node.kind, node.children = "block", [assignment, Node("give", node.position, [variable])]
    elif node.kind in ("block", "branch"):
        for child in node.children[-1:] if node.kind == "block" else node.children[1:]:
            _return_last(child)


def _return_arms(give: Node) -> Node:
    """Make `return a ? b : c` a branch with two returns, which spares merging `b` and `c` only to part them again."""
    value = give.children[0]
    if value.kind == "ternary" and any(arm.kind != "constant" for arm in value.children[1:]):
        arms = [_return_arms(Node("give", arm.position, [arm])) for arm in value.children[1:]]
        give.kind, give.children = "branch", [value.children[0], *arms]
    return give


@functools.cache
def _types() -> set[str]:
    return (
        {key[0] for key in METHODS}
        | {key[0] for key in CONSTANTS}
        | {*PRIMITIVES, *BOXES, "def", "Object", "Number", "ZoneId"}
    )


class _Checker:
    """Has a method for each rule of the grammar, which takes the rule's position and children."""

    def __init__(self, source: str) -> None:
        self.source, self.depth = source, 0
        self.locals: dict[str, str] = {}
        self.outer_names: dict[str, int] = {}
        self.fields: set[str] = set()
        self.open_docs = 0
        """How many uses of `doc` name no field outright."""

    def node(self, tree: Any) -> Node:
        position = getattr(tree.meta, "start_pos", 0)
        if self.depth == MAX_DEPTH:
            raise self.refuse(ScriptError(f"a script may nest {MAX_DEPTH} levels deep"), position)
        self.depth += 1
        node = getattr(self, f"_{tree.data}")(position, *tree.children)
        self.depth -= 1
        return node

    def refuse(self, error: JitaggError, position: int) -> JitaggError:
        return at(error, self.source, position)

    def _block(self, position: int, *statements: Any) -> Node:
        outer = dict(self.locals)
        nodes = [self.node(each) for each in statements if each.children or each.data != "block"]
        for node in nodes[:-1]:
            if node.kind == "discard" and node.children[0].kind != "call":
                raise self.refuse(ScriptError("the result of this expression is not used"), node.position)
        self.locals = outer
        return Node("block", position, nodes)

    def _branch(self, position: int, condition: Any, *arms: Any) -> Node:
        nodes = [self.node(condition), *(self._block(position, arm) for arm in arms)]
        return Node("branch", position, [*nodes, Node("block", position)][:3])

    def _give(self, position: int, *value: Any) -> Node:
        return _return_arms(Node("give", position, [self.node(value[0]) if value else _constant(position, NULL)]))

    def _discard(self, position: int, expression: Any) -> Node:
        if expression.data != "step":
            return Node("discard", position, [self.node(expression)])
        operator, target = sorted(expression.children, key=lambda child: not isinstance(child, str))
        return self._assignment(position, target, operator[0], _constant(position, primitive("int", 1)))

    def _step(self, position: int, *_: Any) -> Node:
        raise self.refuse(UnsupportedError("jitagg's scripts take [++] and [--] only as statements"), position)

    def _declare(self, position: int, type: Any, *declarators: Any) -> Node:
        type, nodes = self._type(position, str(type)), []
        for declarator in declarators:
            name, *rest = declarator.children
            if name in self.locals or name in ("doc", "params", *_WORDS):
                raise self.refuse(ScriptError(f"the variable [{name}] is already defined"), name.start_pos)
            default = _constant(position, primitive(type, 0) if type in PRIMITIVES else NULL)
            value = Node("convert", name.start_pos, [self.node(rest[1]) if rest else default], type=type)
            nodes.append(Node("assign", position, [value], str(name)))
            self.locals[str(name)] = type
        return Node("declare", position, nodes)

    def _type(self, position: int, name: str) -> str:
        if name in _types():
            return name
        if name in LACKING_CLASSES:
            raise self.refuse(UnsupportedError(f"jitagg's scripts do not support the type [{name}]"), position)
        raise self.refuse(ScriptError(f"unknown type [{name}]"), position)

    def _assign(self, position: int, target: Any, operator: Any, value: Any) -> Node:
        return self._assignment(position, target, operator[:-1], self.node(value))

    def _assignment(self, position: int, target: Any, operator: str, value: Node) -> Node:
        variable = self.node(target)
        if variable.kind in ("index", "read"):
            raise self.refuse(UnsupportedError("jitagg's scripts assign only to local variables"), position)
        if variable.kind != "name" or variable.detail not in self.locals:
            raise self.refuse(ScriptError("only a declared variable can be assigned to"), position)
        if operator:
            value = Node("update", position, [variable, value], operator)
        return Node("assign", position, [Node("convert", position, [value], type=variable.type)], variable.detail)

    def _ternary(self, position: int, *trees: Any) -> Node:
        condition, *arms = map(self.node, trees)
        types = [arm.type for arm in arms]
        type = types[0] if types[0] == types[1] else _numeric(*types)
        arms = [arm if type in ("def", arm.type) else Node("convert", position, [arm], type=type) for arm in arms]
        return Node("ternary", position, [condition, *arms], type=type)

    def _elvis(self, position: int, *trees: Any) -> Node:
        return Node("elvis", position, list(map(self.node, trees)))

    def _logic(self, position: int, left: Any, operator: Any, right: Any) -> Node:
        return Node("logic", operator.start_pos, [self.node(left), self.node(right)], operator == "&&", "boolean")

    def _binary(self, position: int, left: Any, operator: Any, right: Any) -> Node:
        sides = [self.node(left), self.node(right)]
        type = "boolean" if operator in COMPARISONS else _numeric(sides[0].type, sides[operator not in SHIFTS].type)
        return Node("binary", operator.start_pos, sides, str(operator), type)

    def _unary(self, position: int, operator: Any, operand: Any) -> Node:
        if operator == "-" and operand.data == "number":
            return self._number(position, f"-{operand.children[0]}")
        node = self.node(operand)
        return Node("unary", position, [node], str(operator), "boolean" if operator == "!" else _numeric(node.type))

    def _cast(self, position: int, type: Any, operand: Any) -> Node:
        return Node("cast", position, [self.node(operand)], type=self._type(position, type[1:-1].strip()))

    def _member(self, position: int, receiver: Any, dot: Any, name: Any, arguments: Any = None) -> Node:
        owner, position, name = self.node(receiver), name.start_pos, str(name)
        if arguments is None:
            if constant := CONSTANTS.get((owner.type, name)):
                return _constant(position, constant)
            self._note_field(owner, _constant(position, text(name)))
            return Node("read", position, [owner], (name, dot == "?."))
        nodes = [owner, *map(self.node, arguments.children)]
        if name in ("get", "containsKey") and len(nodes) == 2:
            self._note_field(*nodes)
        if not (owner.kind == "name" and owner.detail[0].isupper()):  # the context may supply a class
            try:
                check_method(name)
            except JitaggError as error:
                raise self.refuse(error, position) from None
        type = "def" if owner.type != "class Math" else "long" if name == "round" else "double"
        return Node("call", position, nodes, (name, dot == "?."), type)

    def _index(self, position: int, *trees: Any) -> Node:
        nodes = list(map(self.node, trees))
        self._note_field(*nodes)
        return Node("index", position, nodes)

    def _note_field(self, owner: Node, key: Node) -> None:
        if owner.kind != "name" or key.kind != "constant" or key.type != "String":
            return
        if owner.detail == "params" and key.detail.data in ("_source", "_fields", "_doc"):
            error = UnsupportedError(f"jitagg's scripts read fields through [doc], not [params.{key.detail.data}]")
            raise self.refuse(error, owner.position)
        if owner.detail == "doc":
            self.fields.add(key.detail.data)
            self.open_docs -= 1

    def _list(self, position: int, *items: Any) -> Node:
        return Node("list", position, list(map(self.node, items)))

    def _map(self, position: int, *keys_and_values: Any) -> Node:
        return Node("map", position, list(map(self.node, keys_and_values)))

    def _name(self, position: int, token: Any) -> Node:
        name = str(token)
        if name in self.locals:
            return Node("name", position, detail=name, type=self.locals[name])
        if name in _WORDS or f"class {name}" in _types():
            return _constant(position, _WORDS.get(name) or Value(f"class {name}"))
        if name in LACKING_CLASSES or name == "_score":
            raise self.refuse(UnsupportedError(f"jitagg's scripts do not support [{name}]"), position)
        self.open_docs += name == "doc"
        self.outer_names.setdefault(name, position)
        return Node("name", position, detail=name)

    def _string(self, position: int, token: Any) -> Node:
        return _constant(position, text(re.sub(r"\\(.)", r"\1", token[1:-1])))

    def _number(self, position: int, token: Any) -> Node:
        digits = token.lower()
        if "x" not in digits and re.search("[.efd]", digits):
            with np.errstate(over="ignore"):
                value = primitive("float" if digits[-1] == "f" else "double", float(digits.rstrip("fd")))
            return _constant(position, value)
        type, bits = ("long", 63) if digits[-1] == "l" else ("int", 31)
        try:
            number = int(digits.rstrip("l"), 16 if "x" in digits else 8 if digits.lstrip("-")[0] == "0" else 10)
        except ValueError:
            number = 1 << bits
        if not -(1 << bits) <= number < 1 << bits:
            raise self.refuse(ScriptError(f"invalid {type} constant; a long ends in L"), position)
        return _constant(position, primitive(type, number))


def _constant(position: int, value: Value) -> Node:
    return Node("constant", position, detail=value, type=value.type)


def _numeric(*types: str) -> str:
    return promoted(*types) if all(type in NUMBERS for type in types) else "def"
