"""The registries of policies and of kinds of policy file, and what they give: a `PolicyMaker`."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar, overload, runtime_checkable

from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.wrappers import (
    AnyVectorEnv,
    SavedWrapper,
    Wrapper,
    apply_wrapper,
    wrapper_name,
)
from herding_env import Config, HerdingVectorEnv
from herding_env.arrays import Floats32
from herding_env.envs.batch import Batch
from herding_env.identity import Plugin
from herding_env.plugins import Registry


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
    wrappers: Sequence[Wrapper] = ()
    """Those that it was given, from the innermost outwards."""
    saved_wrapper: SavedWrapper | None = None
    """The one that its file asks for."""
    rays: int = 0
    """The beams that it is given among walls, if it brings its own observation."""

    def __call__(self, batch: Batch) -> Policy:
        with self.naming_errors():
            policy = self.make(batch)
        policy.name = self.name or vars(policy).get("name") or name_of(type(policy))
        policy.plugins = [*policy.plugins, *(p for p in self.plugins if p not in policy.plugins)]
        return policy

    def config_for(self, config: Config) -> Config:
        """`config`, with the observation that the policy was made for."""
        wanted = self.observation_in(config)
        if wanted == config.task.observation:
            return config
        beams = {"sensing.rays": self.rays} if self.rays and config.terrain.has_walls else {}
        return config.replace({"task.observation": wanted, **beams})

    def wrap(self, env: AnyVectorEnv) -> AnyVectorEnv:
        """The env that the policy acts in: `env` in all its wrappers."""
        for wrapper in self.wrappers:
            env = apply_wrapper(wrapper, env)
        with self.naming_errors():
            return self.saved_wrapper.wrap(env, self.wrappers) if self.saved_wrapper else env

    def try_in(self, config: Config) -> Policy:
        """Makes the policy for an env that never runs, to learn early whether it fits."""
        return self(self.check_wrappers(self.config_for(config)))

    def check_wrappers(self, config: Config) -> Batch:
        """Wraps an env that never opens LAMMPS, and gives its batch."""
        env = HerdingVectorEnv(self.envs or 1, config=config)
        self.wrap(env)
        return env.batch

    def without_wrappers(self) -> Self:
        return dataclasses.replace(self, wrappers=(), saved_wrapper=None)

    def wrapper_in_words(self) -> str:
        """For messages. It is empty if the policy acts in the bare env."""
        if self.wrappers:
            return f"the wrapper '{wrapper_name(self.wrappers[-1])}'"
        return str(self.saved_wrapper or "")

    @contextlib.contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except PolicyError as error:
            if not self.name:
                raise
            raise PolicyError(f"cannot use the policy '{self.name}': {error}") from None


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
    POLICIES.add(name or name_of(policy), policy)
    return policy


def name_of(policy: object) -> str:
    """A subclass does not go by the name of its parent."""
    policy = getattr(policy, "func", policy)
    name = getattr(policy, "__dict__", {}).get("name")
    if name and isinstance(name, str):
        return name
    return str(getattr(policy, "__name__", type(policy).__name__)).strip("<>")
