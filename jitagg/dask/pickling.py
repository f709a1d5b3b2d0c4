"""What Dask cannot pickle unaided: plugins that exist only on the client, and outcomes that refer to them."""

from __future__ import annotations

import functools
import io
import json
import pickle
import types
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import msgspec

from jitagg.kernels.jit import Kernel, helper, kernel
from jitagg.query import QUERIES
from jitagg.search.coordinator import Outcome
from jitagg.tree.aggregation import AGGREGATIONS, Aggregation

_REGISTRIES: tuple[Any, ...] = (AGGREGATIONS, QUERIES)


class Plugins:
    """The classes that a request names and jitagg itself lacks. Unpickling this registers them."""

    def __init__(self, request: str) -> None:
        self._pickled: bytes | None = None
        self._classes = [
            {
                name: cls
                for name, cls in registry.classes.items()
                if not cls.__module__.startswith("jitagg.") and json.dumps(name) in request
            }
            for registry in _REGISTRIES
        ]

    def __getstate__(self) -> bytes:
        if self._pickled is None:
            _PluginPickler(file := io.BytesIO()).dump(self._classes)
            self._pickled = file.getvalue()
        return self._pickled

    def __setstate__(self, pickled: bytes) -> None:
        self._pickled, self._classes = pickled, _loaded(pickled)
        for registry, classes in zip(_REGISTRIES, self._classes, strict=True):
            registry.classes.update(classes)


_loaded = functools.lru_cache(16)(pickle.loads)  # so that kernels compile once for all of a search's tasks


class _PluginPickler(cloudpickle.Pickler):
    """Left to itself, cloudpickle sends a class of options without its fields, and helpers unknown to Numba."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Kernel):  # Numba would hand its function to a pickler of its own
            return functools.partial(kernel, **value.targetoptions), (value.py_func,)
        reduced = super().reducer_override(value)
        if reduced is not NotImplemented and isinstance(value, types.FunctionType):
            return *reduced[:-1], functools.partial(_set_helper, reduced[-1])
        if reduced is NotImplemented or not (isinstance(value, type) and issubclass(value, msgspec.Struct)):
            return reduced
        fields = [(f.name, f.type, f.default, f.default_factory, f.encode_name) for f in msgspec.structs.fields(value)]
        members = {
            name: member
            for name, member in vars(value).items()
            if isinstance(member, types.FunctionType) or not (name.startswith("__") or name in value.__struct_fields__)
        }
        bare = value.__name__, value.__bases__, fields, "__post_init__" in members
        return _define_options, bare, members, None, None, _set_members


def _set_helper(set_state: Callable[[Any, Any], None], function: Any, state: Any) -> None:
    set_state(function, state)
    helper(function)


def _define_options(name: str, bases: tuple[type, ...], fields: list[tuple[Any, ...]], checks: bool) -> type:
    """Its methods come later, as they may refer to it. msgspec looks for `__post_init__` now, though."""
    declared = [
        (field, type, msgspec.field(default=default, default_factory=factory, name=key))  # type: ignore[call-overload]
        for field, type, default, factory, key in fields
    ]
    early = {"__post_init__": lambda self: cls.__post_init__(self)} if checks else {}
    cls: Any = msgspec.defstruct(name, declared, bases=bases, namespace=early, kw_only=True)
    return cls


def _set_members(cls: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(cls, name, member)


def pack(outcome: Outcome, root: Aggregation) -> bytes:
    """An outcome without the request's tree, of which the client has its own."""
    numbers = {id(node): number for number, node in enumerate(_nodes(root))}

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            return numbers.get(id(value))

    Packer(file := io.BytesIO()).dump(outcome)
    return file.getvalue()


def unpack(packed: bytes, root: Aggregation) -> Outcome:
    nodes = list(_nodes(root))

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> Aggregation:
            return nodes[number]

    return Unpacker(io.BytesIO(packed)).load()


def _nodes(root: Aggregation) -> Iterator[Aggregation]:
    return (member for node in root.walk() for member in (node, *node.pipelines))
