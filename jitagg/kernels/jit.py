"""The `@kernel` decorator: Numba without the GIL, behind a disk cache that is safe to share.

Numba's own `cache=True` lets concurrent processes store one signature's code under another's name, misses changes to
inlined helpers, and raises where nothing is writable. This module leans on Numba's internals to cure all three.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_KERNELS = Path(__file__).parent
_IMPORTS = (ast.Import, ast.ImportFrom)

u64: Any = np.uint64
"""Index with unsigned numbers: they spare the test for negative indices. Mixed with signed ones they give floats."""


@functools.cache
def _stamp(source: Path) -> str:
    """A digest of a source and of the neighbours and kernel modules that it imports, whose helpers get inlined."""
    sources = [source]
    for path in sources:
        statements = [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, _IMPORTS)]
        names = sorted({name for node in statements for name in re.findall(r"\w+", ast.unparse(node))})
        candidates = [folder / f"{name}.py" for folder in (path.parent, _KERNELS) for name in names]
        sources += [file for file in dict.fromkeys(candidates) if file not in sources and file.is_file()]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


class _PerSignatureCache(FunctionCache):
    """One index file per signature, CPU and sources, so that processes share no file numbering."""

    def __init__(self, function: Callable[..., Any], origin: Callable[..., Any]) -> None:
        super().__init__(function)
        self._origin = origin

    def _index_key(self, signature: Any, codegen: Any) -> Any:  # runs under Numba's compiler lock
        stamp = "".join(_stamp(Path(part.__code__.co_filename)) for part in (self._py_func, self._origin))
        types = repr(tuple(getattr(signature, "args", signature)))
        key = (self._py_func.__qualname__, types, codegen.magic_tuple(), numba.__version__, numba.config.BOUNDSCHECK)
        name = hashlib.sha256(repr((key, self._origin.__module__, stamp)).encode()).hexdigest()[:24]
        self._cache_file = IndexDataCacheFile(self._cache_path, f"{self._py_func.__name__}-{name}", stamp)
        return key

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full or read-only disk only costs the next process a compilation
            super().save_overload(signature, data)


def _writable(kind: Any) -> Any:
    if isinstance(kind, numba.types.BaseTuple):
        return numba.types.BaseTuple.from_types([_writable(member) for member in kind])
    return kind.copy(readonly=False) if isinstance(kind, numba.types.Array) else kind


class Kernel(CPUDispatcher):
    """A function that compiles at its first call with each set of dtypes."""

    origin: Callable[..., Any] | None = None

    def _compile_for_args(self, *arguments: Any) -> Any:
        # Numba would compile again for each mix of read-only and writable arrays. Let them share one build.
        given = tuple(self.typeof_pyval(argument) for argument in arguments)
        shared = tuple(map(_writable, given))
        with global_compiler_lock:
            self._open_cache()
            entry = self.compile(shared)
            aliases = self.__dict__.setdefault("_aliases", set())
            if given != shared and given not in aliases:
                aliases.add(given)
                self._insert([kind._code for kind in given], entry, False)
        return entry

    def _open_cache(self) -> None:
        origin, self.origin = self.origin, None
        if origin is not None and Path(origin.__code__.co_filename).is_file():  # not a notebook's cell
            with contextlib.suppress(RuntimeError):  # nowhere writable: compile in memory
                self._cache = _PerSignatureCache(self.py_func, origin)


def kernel(function: Callable[..., Any], *, around: Callable[..., Any] | None = None, **flags: Any) -> Any:
    """Compile `function`, which takes arrays and scalars and checks no bounds. Call it from Python only.

    A loop that a decorator made `around` another function takes that function's name, in profiles and in the cache.
    """
    if around is not None:
        function.__qualname__ = f"{around.__qualname__}.{function.__name__}"
    options = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **flags}
    compiled = Kernel(function, targetoptions=options)
    compiled.origin = around or function
    return compiled


def helper(function: Function) -> Function:
    """Make a plain function callable from kernels, which inline it."""
    return register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)


if hasattr(os, "register_at_fork"):  # a child would wait forever for a lock that a compiling thread held
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )
