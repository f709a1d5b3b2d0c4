"""Make an aggregation's builder from its class and its options."""

from __future__ import annotations

import functools
import inspect
import keyword
import operator
import types
import typing
from collections.abc import Callable, Hashable
from inspect import Parameter
from typing import Any

import msgspec

from jitagg.builders.shorthands import DEFAULTS, EXTRAS, NOTES, POSITIONAL, READS_VARIABLES, shorthands_of
from jitagg.builders.spec import Spec
from jitagg.common.errors import ParsingError, UnsupportedError, located, suggestion
from jitagg.tree.aggregation import Aggregation
from jitagg.tree.pipeline.base import Pipeline

_SUBJECTS = ("field", "buckets_path", "path")


def python_name(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


@functools.cache
def make_builder(cls: type[Aggregation]) -> Callable[..., Spec]:
    """All the inspection happens here, once. A call only names its arguments; they are validated with the request."""
    kind, signature, title = cls.kind, signature_of(cls), python_name(cls.kind)
    positional = [name for name, each in signature.parameters.items() if each.kind is Parameter.POSITIONAL_OR_KEYWORD]
    known = {name for name, each in signature.parameters.items() if each.kind is not Parameter.VAR_KEYWORD}
    renamed = {_parameter_name(f): f.encode_name for f in _fields(cls) if _parameter_name(f) != f.encode_name}

    def build(*values: Any, **given: Any) -> Spec:
        if len(values) > len(positional) or not given.keys().isdisjoint(positional[: len(values)]):
            raise ParsingError(f"{title} takes [{', '.join(positional)}] by position, and each option only once")
        if unknown := [option for option in given if option not in known]:
            if kind not in READS_VARIABLES:
                with located(title):
                    _refuse(unknown[0], cls, known)
            given["buckets_path"] = {**given.get("buckets_path", {}), **{name: given.pop(name) for name in unknown}}
        name, where = given.pop("name", None), given.pop("where", None)
        pairs = (*zip(positional, values, strict=False), *given.items())
        return Spec(kind, {renamed.get(key, key): value for key, value in pairs if value is not None}, name, where)

    build.__name__ = build.__qualname__ = title
    build.__module__, build.__doc__ = "jitagg", docstring_of(cls)
    build.__signature__ = signature  # type: ignore[attr-defined]
    return build


def _parameter_name(field: msgspec.structs.FieldInfo) -> str:
    """Its name in the DSL, unless Python or the builder has a use for that."""
    name = field.encode_name if field.encode_name.isidentifier() else field.name
    return f"{name}_" if name in ("name", "where") else python_name(name)


def _refuse(option: str, cls: type[Aggregation], known: set[str]) -> None:
    if option in cls.options_type.unsupported:
        raise UnsupportedError(f"jitagg does not support the option [{option}]")
    raise ParsingError(f"unknown option [{option}]{suggestion(option, known)}")


def _fields(cls: type[Aggregation]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(cls.options_type)


def signature_of(cls: type[Aggregation]) -> inspect.Signature:
    """By position: what it reads, then whatever else it requires. Every other option is a keyword."""
    declared: dict[str, tuple[Any, Any]] = {}
    for field in _fields(cls):
        default = Parameter.empty if field.required else None if field.default is msgspec.NODEFAULT else field.default
        annotation = Any if field.encode_name in shorthands_of(cls) else _loosened(field.type)
        declared[_parameter_name(field)] = annotation, default
    declared |= EXTRAS.get(cls.kind, {})
    for name, default in DEFAULTS.get(cls.kind, {}).items():
        declared[name] = declared[name][0], default
    required = [name for name, (_, default) in declared.items() if default is Parameter.empty]
    leading = POSITIONAL.get(cls.kind) or dict.fromkeys([*(name for name in _SUBJECTS if name in declared), *required])
    declared["name"] = Hashable, None
    if not cls.has_children and not issubclass(cls, Pipeline):
        declared["where"] = Any, None
    parameters, optional = [], False
    for name in (*leading, *(name for name in declared if name not in leading)):
        annotation, default = declared[name]
        if name in leading:  # Python allows no required parameter after an optional one
            optional |= default is not Parameter.empty
            default = None if optional and default is Parameter.empty else default
        if default is None and annotation not in (Any, Hashable):
            annotation |= None
        place = Parameter.POSITIONAL_OR_KEYWORD if name in leading else Parameter.KEYWORD_ONLY
        parameters.append(Parameter(name, place, default=default, annotation=annotation))
    if cls.kind in READS_VARIABLES:
        parameters.append(Parameter("variables", Parameter.VAR_KEYWORD, annotation=str))
    return inspect.Signature(parameters, return_annotation=Spec)


def _loosened(annotation: Any) -> Any:
    """The type as a caller writes it. Lists and objects come in too many forms to name."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _loosened(members[0])
    if origin in (typing.Union, types.UnionType):
        loosened = [_loosened(member) for member in members]
        return Any if Any in loosened else functools.reduce(operator.or_, loosened)
    return annotation if origin is typing.Literal or annotation in (bool, int, float, str, type(None)) else Any


def docstring_of(cls: type[Aggregation]) -> str:
    summary = (inspect.getdoc(cls) or "").partition("\n\n")[0]
    notes = [
        NOTES[name] for name in (cls.kind, *(f"{each}=" for each in signature_of(cls).parameters)) if name in NOTES
    ]
    origin = "A cluster lacks it." if cls.is_extension else f"Options are those of the DSL's `{cls.kind}`."
    return "\n\n".join([summary, "\n".join([*notes, origin])])
