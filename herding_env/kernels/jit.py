"""Compilation with numba, cached in the user's cache folder.

Numba notices a change only in the file of the function that it caches, not in what that function
calls, and it prefers to write beside the source. Here each entry point gets a folder named after
all the code that it reaches, so edits are never missed and a read-only install works.
"""

import functools
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds, but no reordering: sums must not depend on the batch.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}
_cache_setting = threading.Lock()


def kernel(function: Function) -> Function:
    """Lets compiled code call `function`. Called from Python, it stays a plain function."""
    register_jitable(**_OPTIONS, forceinline=True)(function)
    return function


def compiled(function: Function) -> Function:
    """Compiles `function` at its first call from Python. It runs without the GIL."""

    @functools.cache
    def dispatcher() -> Any:
        return _build(function, functools.partial(numba.njit, nogil=True))

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return dispatcher()(*arguments)

    return cast(Function, call)


def c_function(function: Callable[..., None], signature: Any) -> Any:
    """Compiles `function` for C to call. Its `address` is valid while the result lives."""
    return _build(function, functools.partial(numba.cfunc, signature))


@intrinsic
def pointer(_typing: Any, address: Any) -> Any:
    """An integer address as a pointer, for `numba.carray`."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    return numba.types.voidptr(address), generate


def _build(function: Any, decorator: Callable[..., Any]) -> Any:
    folder = _cache_folder(function)
    with _cache_setting:
        users_setting = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
        try:
            return decorator(cache=folder is not None, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = users_setting


def _cache_folder(function: FunctionType) -> Path | None:
    """None if the code has no source file, as in a notebook, or the folder cannot be written."""
    root = os.environ.get("HERDING_CACHE_DIR") or platformdirs.user_cache_dir("herding")
    try:
        digest = hashlib.sha256(b"".join(_ingredients(function, set()))).hexdigest()
        folder = Path(root) / f"{function.__name__}-{digest[:16]}"
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


def _ingredients(value: Any, seen: set[int]) -> Iterator[bytes]:
    """The source of `value` and of everything that it names, and the constants among them."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", None) or value
    if isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, int | float | np.number | np.dtype):
        yield repr(value).encode()
    elif isinstance(value, type):
        yield repr(getattr(value, "_fields", None)).encode()
    elif isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        yield value.__qualname__.encode() + Path(value.__code__.co_filename).read_bytes()
        named = tuple(value.__globals__.get(name) for name in value.__code__.co_names)
        enclosed = tuple(cell.cell_contents for cell in value.__closure__ or ())
        yield from _ingredients(named + enclosed, seen)
