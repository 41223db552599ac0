"""Compilation with numba: of kernels, and of the functions through which Python and C call them."""

import functools
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

import numba
from numba.core import cgutils, sigutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic, register_jitable

from herding_env.errors import SimulationError
from herding_env.kernels.cache import cache_for, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Fused multiply-adds, but no reordering: sums must not depend on the batch.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract"}}


class CFunction(Protocol):
    address: int
    """For C to call. It is valid while this object lives."""


def kernel(function: Function) -> Function:
    """Lets compiled code call `function`. Called from Python, it stays a plain function."""
    source_digest(function)
    register_jitable(**_OPTIONS, forceinline=True)(function)
    return function


def borrowing_kernel(function: Function) -> Function:
    """A `kernel` that makes no array. It counts no references, which can cost more than its job."""
    source_digest(function)
    register_jitable(**_OPTIONS, forceinline=True, _nrt=False)(function)
    return function


def check_compiler() -> None:
    if numba.config.DISABLE_JIT:
        raise SimulationError("NUMBA_DISABLE_JIT is set, but LAMMPS needs compiled code; unset it")


def compiled(function: Function) -> Function:
    """Compiles `function` at its first call from Python. It runs without the GIL."""
    source_digest(function)

    @functools.cache
    def dispatcher() -> Any:
        check_compiler()
        built = numba.njit(nogil=True, **_OPTIONS)(function)
        built._cache = cache_for(function, repr(_OPTIONS))
        return built

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return dispatcher()(*arguments)

    vars(call)["dispatcher"] = dispatcher
    return cast(Function, call)


def c_function(function: Callable[..., None], signature: object) -> CFunction:
    """Compiles `function`, with a numba `signature`, for C to call."""
    check_compiler()
    built = CFunc(function, sigutils.normalize_signature(signature), {}, dict(_OPTIONS))
    built._cache = cache_for(function, repr(_OPTIONS))
    built.compile()
    return cast(CFunction, built)


@intrinsic
def pointer(_typing: Any, address: Any) -> Any:
    """An integer address as a pointer, for `numba.carray`."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    return numba.types.voidptr(address), generate
