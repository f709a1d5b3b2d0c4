"""Turn one node of a request into typed options."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec

from jitagg.common.errors import ParsingError, UnsupportedError, suggestion

Json = Any
Scalar = bool | int | float | str
INT_MAX = 2**31 - 1
Natural = Annotated[int, msgspec.Meta(ge=0, le=INT_MAX)]
Positive = Annotated[int, msgspec.Meta(ge=1, le=INT_MAX)]
T = TypeVar("T")


class Options(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Base of every option set. A `ValueError` from `__post_init__` becomes a refusal."""

    unsupported: ClassVar[tuple[str, ...]] = ()
    """Options that are valid on a cluster, and that jitagg lacks."""


def validate(raw: Json, expected: type[T], path: str) -> T:
    """`raw` as the expected type, or a refusal with the path, the cause and the nearest valid name."""
    try:
        return msgspec.convert(raw, expected, strict=False)
    except msgspec.ValidationError as failure:
        cause, _, inner = str(failure).partition(" - at `$")
        error: ParsingError | UnsupportedError = ParsingError(cause)
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
            error = _unknown_option(unknown[1], expected)
        error.path = (path + inner.removesuffix("`")).lstrip(".")
        raise error from None


def _unknown_option(name: str, expected: object) -> ParsingError | UnsupportedError:
    structs = list(_structs(msgspec.inspect.type_info(expected)))
    if any(name in getattr(struct.cls, "unsupported", ()) for struct in structs):
        return UnsupportedError(f"jitagg does not support the option [{name}]")
    valid = {field.encode_name for struct in structs for field in struct.fields} - {name}
    return ParsingError(f"unknown option [{name}]{suggestion(name, valid)}")


def _structs(info: Any) -> Iterator[msgspec.inspect.StructType]:
    """Every option set that can appear within a type."""
    if isinstance(info, msgspec.inspect.StructType):
        yield info
    members = [field.type for field in getattr(info, "fields", ())] + list(getattr(info, "types", ()))
    for member in members + [getattr(info, name) for name in ("item_type", "value_type") if hasattr(info, name)]:
        yield from _structs(member)


def only_entry(raw: Json, what: str) -> tuple[str, Json]:
    """The name and body of `{name: body}`."""
    if not isinstance(raw, dict) or len(raw) != 1:
        found = f"[{', '.join(map(str, raw))}]" if isinstance(raw, dict) else type(raw).__name__
        raise ParsingError(f"expected an object with exactly one {what}, found {found}")
    return next(iter(raw.items()))
