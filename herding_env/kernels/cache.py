"""Compiled kernels on disk, in the user's cache folder.

Numba's own cache notices a change only in the file of the function that it caches, trusts what it
reads, and shares one unlocked index among processors. Here a file is named after the processor and
all the code that went into it, and begins with its own checksum.

Only herding's own code is kept. A user's kernel may read anything, so no name could cover it.

Numba has no public way to give a function another cache. So this file, `jit` and `simd` use its
private parts, and pyproject.toml allows only the releases that the tests have passed with.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

_OUR_PACKAGES = ("herding_env", "herding_agents")
_LIBRARIES = ("builtins", "math", "numba", "numpy", "llvmlite", "_operator", "typing")
_CHECKSUM_SIZE = hashlib.sha256().digest_size


class _UsersCodeError(Exception):
    """A function reaches code from outside herding."""


def source_digest(function: Any) -> bytes:
    """Of the file of one of our functions, when first asked for, since it may be edited later."""
    if not _is_ours(function.__globals__.get("__name__", "")):
        return b""
    return _file_digest(function.__globals__["__loader__"], function.__code__.co_filename)


def cache_for(function: Any, settings: str) -> Any:
    """What numba should use as the cache of `function`, when compiled with those `settings`."""
    try:
        code = _digest(b"".join(_ingredients((function, settings), set())))
    except (_UsersCodeError, OSError):
        return caching.NullCache()
    return _KernelCache(function.__name__, code)


class _KernelCache(caching.NullCache):  # type: ignore[misc]  # numba has no types.
    def __init__(self, name: str, code: bytes) -> None:
        self._name, self._code = name, code

    def load_overload(self, signature: object, context: Any) -> Any:
        context.refresh()
        try:
            content = self._path(signature, context).read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != _digest(payload):
            return None
        return compiler.CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: object, result: Any) -> None:
        if result.library.has_dynamic_globals:  # It holds addresses in this process.
            return
        payload = serialize.dumps(result._reduce())
        path = self._path(signature, result.target_context)
        partial = path.with_suffix(f".{uuid.uuid4().hex}")
        with contextlib.suppress(OSError):  # A full or read-only disk costs only the next start.
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(_digest(payload) + payload)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _path(self, signature: object, context: Any) -> Path:
        root = os.environ.get("HERDING_CACHE_DIR") or platformdirs.user_cache_dir("herding")
        system, processor, features = context.codegen().magic_tuple()
        tools = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.LOOP_VECTORIZE
        folder = _digest(repr((system, features, tools, settings)).encode()).hex()[:16]
        name = _digest(self._code + repr(signature).encode()).hex()[:24]
        return Path(root, f"{processor}-{folder}", f"{self._name}-{name}.kernel")


@functools.cache
def _file_digest(loader: Any, path: str) -> bytes:
    return _digest(loader.get_data(path))  # The loader also reads from a zip.


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in _OUR_PACKAGES


def _ingredients(value: Any, seen: set[int]) -> Iterator[bytes]:
    """The source of `value` and of everything that it names, and the constants among them."""
    value = getattr(value, "py_func", None) or getattr(value, "_defn", None) or value
    if isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, int | float | complex | str | np.number | np.dtype):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, type):
        yield repr(getattr(value, "_fields", None)).encode()
    elif isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        if _is_ours(module := value.__globals__.get("__name__", "")):
            yield from _function_ingredients(value, seen)
        elif module.partition(".")[0] not in _LIBRARIES:
            raise _UsersCodeError


def _function_ingredients(function: FunctionType, seen: set[int]) -> Iterator[bytes]:
    yield function.__qualname__.encode()
    yield source_digest(function)
    names = list(_names(function.__code__))
    named = [function.__globals__.get(name) for name in names]
    for module in [item for item in named if isinstance(item, ModuleType)]:
        named += [vars(module).get(name) for name in names if _is_ours(module.__name__)]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _ingredients((*named, *enclosed), seen)
