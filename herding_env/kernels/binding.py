"""Compiled calls whose arguments never change."""

import functools
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class BoundCall(Generic[Result]):
    """A `compiled` function with fixed arguments, such as arrays that change in place.

    `run()` spares numba's look at their types, which is most of the cost of a small call.
    """

    def __init__(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **_: Arguments.kwargs,
    ) -> None:
        self._function: Any = function
        self._arguments = arguments

    @functools.cached_property
    def run(self) -> Callable[[], Result]:
        entry_point = self._function.dispatcher().compile(tuple(map(numba.typeof, self._arguments)))
        return functools.partial(entry_point, *self._arguments)
