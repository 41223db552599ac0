"""Users' own code as policies: classes, objects and plain functions."""

import copy
import functools
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError, action_size
from herding_agents.policies.registry import PolicyFunction, PolicyMaker, name_of
from herding_env import PluginError, import_plugins
from herding_env.arrays import Floats32, real_array
from herding_env.envs.batch import Batch
from herding_env.errors import suggest


class FunctionPolicy(Policy):
    """Calls a function from one observation to one action, once for each env."""

    def __init__(self, batch: Batch, function: PolicyFunction) -> None:
        super().__init__(batch)
        self.name, self.observation = name_of(function), getattr(function, "observation", None)
        self.sees_every_sheep = self.config.task.observation == "full"
        self._function = function

    def act(self, observations: Floats32) -> ArrayLike:
        shape, what = (action_size(self.config),), f"the action of {self.name}"
        return [real_array(what, self._function(row), shape) for row in observations]


def maker_of_function(function: Callable[..., Any]) -> PolicyMaker:
    """A plain function may have a memory, so it meets one episode after another."""
    inner = getattr(function, "func", function)
    if isinstance(inner, type) and issubclass(inner, Policy):
        return PolicyMaker(function, inner.observation_in)
    wanted = getattr(function, "observation", None)
    make = functools.partial(FunctionPolicy, function=function)
    return PolicyMaker(make, lambda config: wanted or config.task.observation, envs=1)


def maker_of_object(policy: Policy) -> PolicyMaker:
    """Shallow copies of it act, for as many envs at once as it was made for."""

    def move(batch: Batch) -> Policy:
        moved = copy.copy(policy)
        moved.batch, moved.config = batch, batch.config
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
