"""The state of objects that offer no way to save it, such as Gymnasium's wrappers."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.vector import VectorEnv

from herding_agents.policies.networks import Arrays


class Attributes:
    """The numbers, arrays and random generators that `holders` and their parts have as attributes.

    Only those that have changed are saved, so that settings are never restored over edited code.
    """

    def __init__(self, name: str, holders: Sequence[object]) -> None:
        self._name, self._holders = name, holders
        self._first = {path: _as_array(value) for path, _, _, value in self._walk()}

    def state(self) -> Arrays:
        now = {path: _as_array(value) for path, _, _, value in self._walk()}
        return {
            path: array
            for path, array in now.items()
            if array.dtype != object and not np.array_equal(array, self._first.get(path, []))
        }

    def restore(self, state: Arrays) -> None:
        for path, holder, key, value in self._walk():
            if path in state:
                saved: Any = state[path][()]
                saved = json.loads(saved) if isinstance(saved, str) else saved
                if isinstance(value, np.random.Generator):
                    value.bit_generator.state = saved
                else:
                    vars(holder)[key] = saved

    def _walk(self) -> Iterator[tuple[str, object, str, Any]]:
        for index, holder in enumerate(self._holders):
            parts = {f"{key}/": part for key, part in vars(holder).items() if _is_part(part)}
            for prefix, part in {"": holder, **parts}.items():
                for key, value in vars(part).items():
                    if isinstance(value, _PLAIN):
                        yield f"{self._name}/{index}/{prefix}{key}", part, key, value


_PLAIN = int | float | np.generic | np.ndarray | np.random.Generator | None


def _is_part(value: object) -> bool:
    return hasattr(value, "__dict__") and not isinstance(value, VectorEnv | Space | type)


def _as_array(value: Any) -> Any:
    """Python's numbers go through JSON, since NumPy's would round later arithmetic differently."""
    if isinstance(value, np.generic | np.ndarray):
        return np.array(value)
    is_generator = isinstance(value, np.random.Generator)
    return np.array(json.dumps(value.bit_generator.state if is_generator else value))
