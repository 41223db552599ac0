"""Users' own code as policies: classes, objects and plain functions."""

import contextlib
import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError, action_size
from herding_agents.policies.registry import PolicyFunction, PolicyMaker, own_name
from herding_env import PluginError, import_plugins
from herding_env.arrays import Floats32, real_array
from herding_env.envs.batch import Batch
from herding_env.errors import suggest


class FunctionPolicy(Policy):
    """Calls a function from one observation to one action, once for each env."""

    def __init__(self, task: Batch, function: PolicyFunction) -> None:
        super().__init__(task)
        self.name, self.observation = own_name(function), getattr(function, "observation", None)
        self.sees_every_sheep = self.config.task.observation == "full"
        self._function: Callable[[Any], Any] = function
        self._has_acted = False

    def act(self, observations: Floats32) -> ArrayLike:
        shape, what = (action_size(self.config),), f"the action of {self.name}"
        return [real_array(what, self._call(row), shape) for row in observations]

    def _call(self, observation: Floats32) -> Any:
        is_first, self._has_acted = not self._has_acted, True
        try:
            return self._function(observation)
        except Exception:
            # A function that makes a Policy of a batch looks like any other until it is called.
            if not is_first or (made := self._made_policy()) is None:
                raise
        self._function = lambda row: made.act(row[None])[0]  # type: ignore[index]
        return self._function(observation)

    def _made_policy(self) -> Policy | None:
        with contextlib.suppress(Exception):
            if self.batch.count == 1 and isinstance(made := self._function(self.batch), Policy):
                return made
        return None


def maker_of_function(function: Callable[..., Any]) -> PolicyMaker:
    """A plain function may have a memory, so it meets one episode after another."""
    inner = getattr(function, "func", function)
    if isinstance(inner, type) and issubclass(inner, Policy):
        return PolicyMaker(function, inner.observation_in)
    if _first_parameter(function) in ("task", "batch", "env"):
        return PolicyMaker(function)
    wanted = getattr(function, "observation", None)
    make = functools.partial(FunctionPolicy, function=function)
    return PolicyMaker(make, lambda config: wanted or config.task.observation, envs=1)


def maker_of_object(policy: Policy) -> PolicyMaker:
    """Shallow copies of it act, for as many envs at once as it was made for."""

    def move(batch: Batch) -> Policy:
        moved = copy.copy(policy)
        moved.batch = moved.task = batch
        moved.config = batch.config
        return moved

    wanted = policy.observation or policy.config.task.observation
    return PolicyMaker(move, lambda _: wanted, policy.batch.count)


def import_callable(name: str) -> Any:
    """What `module:attribute` or `file.py:attribute` names."""
    source, _, attribute = name.rpartition(":")
    try:
        [module] = import_plugins(source)
    except PluginError as error:
        raise PolicyError(str(error)) from None
    found = getattr(module, attribute, None)
    if not (callable(found) or hasattr(found, "predict")):
        public = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise PolicyError(f"'{source}' has no callable '{attribute}'; {suggest(attribute, public)}")
    return found


def _first_parameter(function: Callable[..., Any]) -> str | None:
    try:
        return next(iter(inspect.signature(function).parameters), None)
    except ValueError:  # Compiled code has no signature.
        return None
