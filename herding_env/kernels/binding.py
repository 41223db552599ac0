"""Compiled calls whose arguments always have the same types."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numba

Result = TypeVar("Result")


class BoundCall(Generic[Result]):
    """A `compiled` function with its first arguments fixed, such as arrays that change in place.

    It spares numba's look at their types, which is most of the cost of a small call.
    """

    def __init__(self, function: Callable[..., Result], *arguments: Any) -> None:
        self._function: Any = function
        self._arguments = arguments

    @functools.cached_property
    def run(self) -> Callable[[], Result]:
        """The call, if all of its arguments are fixed."""
        return self._compile()

    def run_on(self, *rest: Any) -> Result:
        """The call, with further arguments that keep the types and layouts of the first time."""
        vars(self)["run_on"] = call = self._compile(*rest)
        return call(*rest)

    def _compile(self, *rest: Any) -> Callable[..., Result]:
        types = tuple(map(numba.typeof, self._arguments + rest))
        return functools.partial(self._function.dispatcher().compile(types), *self._arguments)
