"""Classes by their DSL name. Built-ins register as a plugin does."""

from __future__ import annotations

import functools
from collections.abc import Callable
from importlib import metadata
from typing import Generic, TypeVar

from jitagg.common.errors import JitaggError, ParsingError, UnsupportedError, suggestion

Base = TypeVar("Base")
Class = TypeVar("Class", bound=type)


class Registry(Generic[Base]):
    """The aggregations, or the queries. `lacking` maps valid DSL that jitagg lacks to a hint, which may be empty."""

    def __init__(self, noun: str, lacking: dict[str, str]) -> None:
        self.noun = noun
        self.lacking = lacking
        self.classes: dict[str, type[Base]] = {}

    def register(self, name: str) -> Callable[[Class], Class]:
        """A class decorator. A name that is taken is an error, unless the same class is being defined again."""

        def add(cls: Class) -> Class:
            taken = self.classes.get(name, cls)
            if (taken.__module__, taken.__qualname__) != (cls.__module__, cls.__qualname__):
                raise JitaggError(f"the {self.noun} name [{name}] is taken by {taken.__module__}.{taken.__name__}")
            self.classes[name] = cls
            return cls

        return add

    def find(self, name: str) -> type[Base]:
        if name not in self.classes:
            load_plugins()
        if name in self.classes:
            return self.classes[name]
        if name in self.lacking:
            raise UnsupportedError(f"jitagg does not support the [{name}] {self.noun}{self.lacking[name]}")
        raise ParsingError(f"unknown {self.noun} [{name}]{suggestion(name, self.classes)}")


@functools.cache
def load_plugins() -> None:
    """Import the modules of the `jitagg.plugins` entry point, which register as they load."""
    for entry in metadata.entry_points(group="jitagg.plugins"):
        entry.load()
