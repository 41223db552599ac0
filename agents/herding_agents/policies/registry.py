"""The registers of policies and of kinds of policy file, and what they give: a `PolicyMaker`."""

import dataclasses
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar, overload, runtime_checkable

from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError
from herding_env import Config
from herding_env.arrays import Floats32
from herding_env.envs.batch import Batch
from herding_env.plugins import Plugin, Registry


@runtime_checkable
class Predictor(Protocol):
    """Anything with the `predict` of Stable-Baselines3."""

    def predict(
        self,
        observation: Any,
        state: Any = ...,
        episode_start: Any = ...,
        deterministic: bool = ...,
    ) -> tuple[Any, Any]: ...


@dataclasses.dataclass(frozen=True, eq=False)
class PolicyMaker:
    """A policy before it has an env: what env it needs, and how it is then made."""

    make: Callable[[Batch], Policy]
    observation_in: Callable[[Config], str] = Policy.observation_in
    envs: int | None = None
    """How many episodes it acts in at once. None is any number."""
    name: str = ""
    """By default the policy's own."""
    plugins: Sequence[Plugin] = ()
    code: object = None
    """The class, function or object that it was given as."""
    files: Mapping[str, Path] = dataclasses.field(default_factory=dict)
    """What it is read from: its own file under the key "", and others under their settings."""

    def __call__(self, batch: Batch) -> Policy:
        try:
            policy = self.make(batch)
        except PolicyError as error:
            if not self.name:
                raise
            raise PolicyError(f"cannot use the policy '{self.name}': {error}") from None
        policy.name = self.name or vars(policy).get("name") or own_name(type(policy))
        policy.plugins = [*policy.plugins, *(p for p in self.plugins if p not in policy.plugins)]
        return policy


PolicyFunction = Callable[[Floats32], ArrayLike]
PolicySource = Callable[[Batch], Policy] | PolicyFunction | Predictor | Path
PolicyLike = str | os.PathLike[str] | PolicySource
Source = TypeVar("Source", bound=PolicySource)

POLICIES = Registry[PolicySource]("policy")
# Each reader returns None for a file or folder that is not of its kind.
POLICY_FILES = Registry[Callable[[Path], PolicyMaker | None]]("policy file")


@overload
def register_policy(
    policy: Source, *, name: str | None = None, observation: str | None = None
) -> Source: ...
@overload
def register_policy(
    *, name: str | None = None, observation: str | None = None
) -> Callable[[Source], Source]: ...
def register_policy(
    policy: Any = None, *, name: str | None = None, observation: str | None = None
) -> Any:
    """Makes a policy available by name, wherever policies are named. It works as a decorator.

    Args:
        policy: A subclass of `Policy`, a function from one observation to one action, or anything
            with the `predict` of Stable-Baselines3.
        name: By default the class's attribute `name`, or else what it is called in Python.
        observation: The observation that it is made for, which it then gets in every benchmark.
    """
    if policy is None:
        return functools.partial(register_policy, name=name, observation=observation)
    if not (callable(policy) or isinstance(policy, Predictor)):
        raise TypeError(f"a policy is a Policy, a function or has `predict`, got {policy!r:.60}")
    if observation is not None:
        policy.observation = observation
    POLICIES.add(name or own_name(policy), policy)
    return policy


def heuristic_for(config: Config) -> str | None:
    """The name of the hand-written rule that others are compared with in this config's task."""
    rules = {"gather": "farthest-first", "deliver": "strombom", "protect": "guard"}
    return rules.get(config.task.kind, "heuristic" if config.dimensions == 2 else None)


def own_name(policy: object) -> str:
    """A subclass does not go by the name of its parent."""
    policy = getattr(policy, "func", policy)
    name = getattr(policy, "__dict__", {}).get("name")
    if name and isinstance(name, str):
        return name
    return str(getattr(policy, "__name__", type(policy).__name__)).strip("<>")
