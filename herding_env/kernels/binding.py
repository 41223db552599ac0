"""Compiled calls whose arguments always have the same types."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numba

Result = TypeVar("Result")


class BoundCall(Generic[Result]):
    """A `compiled` function with its first arguments fixed, such as arrays that change in place.

    `run` takes the rest, which must always have the types and memory layout of its first call. That
    spares numba's look at their types, which is most of the cost of a small call.
    """

    def __init__(self, function: Callable[..., Result], *arguments: Any) -> None:
        self._function: Any = function
        self._arguments = arguments

    def run(self, *rest: Any) -> Result:
        types = tuple(map(numba.typeof, self._arguments + rest))
        entry_point = self._function.dispatcher().compile(types)
        vars(self)["run"] = functools.partial(entry_point, *self._arguments)
        return self.run(*rest)
