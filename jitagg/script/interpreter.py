"""Run a script on all the rows of a batch at once. Each branch sees only the rows that take it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from jitagg.common.errors import JitaggError, ScriptError
from jitagg.kernels.jit import Array
from jitagg.script.checker import Node, Program
from jitagg.script.frame import Frame
from jitagg.script.members import call, read
from jitagg.script.merging import merge, put, split, tabulated
from jitagg.script.numbers import narrowed, unary
from jitagg.script.operators import binary, cast, converted
from jitagg.script.syntax import at
from jitagg.script.value import NULL, NUMBERS, Value, list_of, map_of
from jitagg.segments.docs import positions_of


def run(program: Program, frame: Frame) -> list[tuple[Frame, Value]]:
    """The rows that reached each `return`, and what they returned."""
    interpreter = _Interpreter(program.source)
    if (rest := interpreter.execute(program.body, frame)) is not None:
        interpreter.returned.append((rest, NULL))
    return interpreter.returned


def _update(frame: Frame, node: Node, old: Value, operand: Value) -> Value:
    """`old += operand` and the like keep a number's type, even in a `def`."""
    new = binary(frame, node.detail, old, operand)
    return narrowed(new, old.type) if old.type in NUMBERS and new.type in NUMBERS else new


def _member(access: Callable[..., Value]) -> Callable[..., Value]:
    def apply(frame: Frame, node: Node, receiver: Value, *arguments: Value) -> Value:
        name, null_safe = node.detail
        return NULL if null_safe and receiver.type == "null" else access(frame, name, receiver, *arguments)

    return apply


_OPERATIONS: dict[str, Callable[..., Value]] = {
    "binary": lambda frame, node, left, right: binary(frame, node.detail, left, right),
    "unary": lambda frame, node, value: unary(node.detail, value),
    "update": _update,
    "cast": lambda frame, node, value: cast(frame, value, node.type),
    "convert": lambda frame, node, value: converted(value, node.type),
    "call": _member(call),
    "read": _member(read),
    "index": lambda frame, node, container, key: call(frame, "[]", container, key),
    "test": lambda frame, node, value: value.expect("boolean"),
    "list": lambda frame, node, *items: list_of(list(map(_shared, items))),
    "map": lambda frame, node, *pairs: map_of({pairs[i].key(): _shared(pairs[i + 1]) for i in range(0, len(pairs), 2)}),
}


class _Interpreter:
    def __init__(self, source: str) -> None:
        self.source = source
        self.returned: list[tuple[Frame, Value]] = []

    def execute(self, node: Node, frame: Frame) -> Frame | None:
        """The rows that go on to the next statement, or None if all have returned."""
        if node.kind in ("block", "declare"):
            for statement in node.children:
                if (rest := self.execute(statement, frame)) is None:
                    return None
                frame = rest
        elif node.kind == "branch":
            condition, yes, no = node.children
            ends = [
                self.execute(yes if taken else no, arm) for taken, _, arm in _arms(frame, self.test(condition, frame))
            ]
            alive = [end for end in ends if end is not None]
            return alive[0].joined(alive[1]) if len(alive) == 2 else alive[0] if alive else None
        else:
            value = _shared(self.evaluate(node.children[0], frame))
            if node.kind == "give":
                self.returned.append((frame, value))
                return None
            if node.kind == "assign":
                frame.variables[node.detail] = value
        return frame

    def evaluate(self, node: Node, frame: Frame) -> Value:
        match node.kind:
            case "constant":
                return node.detail
            case "name":
                return frame.variables[node.detail]
            case "ternary":
                return self._ternary(node, frame)
            case "logic":
                return self._logic(node, frame)
            case "elvis":
                return self._elvis(node, frame)
        return self.apply(node.kind, node, frame, [self.evaluate(child, frame) for child in node.children])

    def apply(self, operation: str, node: Node, frame: Frame, values: list[Value]) -> Value:
        """Run an operation once for each combination of types among the rows."""
        for place, value in enumerate(values):
            if value.type == "def" and operation not in ("list", "map"):
                parts = []
                for rows, option in split(value):
                    taken = [option if other == place else each.take(rows) for other, each in enumerate(values)]
                    parts.append((rows, self.apply(operation, node, frame.at(rows), taken)))
                return merge(frame.tables, parts, len(frame))
        try:
            return _OPERATIONS[operation](frame, node, *values)
        except JitaggError as error:
            if len(frame) or not isinstance(error, ScriptError):
                raise at(error, self.source, node.position) from None
            return merge(frame.tables, [], 0)  # a rehearsal goes on, as no document may ever come this way

    def test(self, node: Node, frame: Frame) -> Any:
        """A condition, as a mask or as one boolean."""
        value = self.apply("test", node, frame, [self.evaluate(node, frame)])
        return value.data if value.type == "boolean" else np.empty(0, bool)

    def _ternary(self, node: Node, frame: Frame) -> Value:
        condition, yes, no = node.children
        mask = self.test(condition, frame)
        if mask.ndim and yes.kind == no.kind == "constant":
            key = ("choice", no.detail.key(), yes.detail.key())
            table = frame.tables.get(key, lambda _: tabulated(frame.tables, [no.detail, yes.detail]))
            return table.take(mask.view(np.uint8))
        return _gathered(
            frame, [(rows, self.evaluate(yes if taken else no, arm)) for taken, rows, arm in _arms(frame, mask)]
        )

    def _logic(self, node: Node, frame: Frame) -> Value:
        """The right side runs only for the rows that the left side leaves undecided."""
        left, right = node.children
        mask = self.test(left, frame)
        undecided = mask if node.detail else ~mask
        if undecided.all():
            outcome = self.test(right, frame)
            return Value("boolean", outcome if len(frame) or not mask.ndim else mask)
        if undecided.any():
            rows, mask = positions_of(undecided), mask.copy()
            put(mask, rows, self.test(right, frame.at(rows)))
        return Value("boolean", mask)

    def _elvis(self, node: Node, frame: Frame) -> Value:
        left = self.evaluate(node.children[0], frame)
        parts = []
        for rows, value in split(left) if left.type == "def" else [(None, left)]:
            if value.type == "null":
                value = self.evaluate(node.children[1], frame if rows is None else frame.at(rows))
            parts.append((rows, value))
        return _gathered(frame, parts)


def _shared(value: Value) -> Value:
    return Value(value.type, value.data, value.detail) if value.scratch else value


def _arms(frame: Frame, mask: Any) -> Iterator[tuple[bool, Array | None, Frame]]:
    """Each outcome of a condition that some rows have, with those rows; None stands for all."""
    if not mask.ndim or (len(frame) and np.count_nonzero(mask) in (0, len(frame))):
        yield bool(mask.flat[0]), None, frame
    else:
        for taken, rows in ((True, positions_of(mask)), (False, positions_of(~mask))):
            yield taken, rows, frame.at(rows)


def _gathered(frame: Frame, parts: list[tuple[Any, Value]]) -> Value:
    return parts[0][1] if len(parts) == 1 else merge(frame.tables, parts, len(frame))
