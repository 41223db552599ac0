"""A policy's wrappers: applying one, recording it, and finding it again from its record."""

import dataclasses
import inspect
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gymnasium.vector import VectorEnv, VectorRewardWrapper, VectorWrapper

from herding_agents.policies.base import PolicyError
from herding_env import InputError, identity
from herding_env.identity.reads import users_path

AnyVectorEnv = VectorEnv[Any, Any, Any]
Wrapper = Callable[[AnyVectorEnv], AnyVectorEnv]

# These change neither what a policy sees nor what its actions do.
_BYSTANDERS = re.compile(
    "HerdingVecEnv|NormalizeReward|OrderEnforcing|PassiveEnvChecker|TimeLimit|(Vec)?Monitor|"
    "RecordEpisodeStatistics|RecordVideo"
)

# The wrappers that this process has trained in. Many have no name that they could be found by.
_REMEMBERED: list[Wrapper] = []


def apply_wrapper(wrapper: Wrapper, env: AnyVectorEnv) -> AnyVectorEnv:
    """`wrapper(env)`, checked to be a vector env round `env`."""
    outer = wrapper(env)
    if not isinstance(outer, VectorEnv) or outer.unwrapped is not env.unwrapped:
        raise InputError(
            "a wrapper must return a Gymnasium vector wrapper of the env that it is given, "
            f"as those in gymnasium.wrappers.vector do; got {type(outer).__name__}"
        )
    return outer


def wrapper_layers(env: Any) -> list[str]:
    """The classes round a herding env that may change observations or actions, outermost first."""
    held = vars(env)
    inner = held.get("env") or held.get("venv") or held.get("vector_env")
    if inner is None:  # Of separate single envs, the first stands for all.
        return wrapper_layers(held["envs"][0]) if "envs" in held and "batch" not in held else []
    name = type(env).__name__
    is_bystander = isinstance(env, VectorRewardWrapper) or _BYSTANDERS.fullmatch(name)
    return ([] if is_bystander else [name]) + wrapper_layers(inner)


def wrapper_name(wrapper: Wrapper) -> str:
    """Its own name if it is a function or a class, and else what it is made of, in brackets."""
    if inspect.isfunction(wrapper) or inspect.isclass(wrapper):
        return wrapper.__name__
    return f"<{identity.definition(wrapper).__name__}>"


def wrapper_record(wrapper: Wrapper) -> identity.Plugin:
    record = identity.describe(identity.WRAPPER, wrapper_name(wrapper), wrapper)
    assert record
    return record


def remember_wrapper(wrapper: Wrapper) -> None:
    """Lets this process find it again, even if it is a lambda or a closure."""
    _REMEMBERED.append(wrapper)


def wrappers_named(name: str) -> list[Wrapper]:
    """Those that are remembered, the latest first, and then those of imported modules.

    A name may come from a file, so of a library it can give nothing but a vector wrapper.
    """
    found = [wrapper for wrapper in reversed(_REMEMBERED) if wrapper_name(wrapper) == name]
    for module in list(sys.modules.values()):
        value: Any = getattr(module, "__dict__", {}).get(name)
        is_users = inspect.isfunction(value) and users_path(value.__code__.co_filename)
        if is_users or (isinstance(value, type) and issubclass(value, VectorWrapper)):
            found.append(value)
    return list(dict.fromkeys(found))


@dataclasses.dataclass(frozen=True)
class SavedWrapper:
    """What a policy's file says of the wrapper that it was trained in."""

    record: identity.Plugin
    layers: list[str] | None
    """Its `wrapper_layers`. Files before format version 3 lack them."""

    def __str__(self) -> str:
        return f"the wrapper '{self.record['name']}' of {self.record['source']}"

    def find(self) -> Wrapper | None:
        """The wrapper as it was, or else as its file now has it. This imports nothing."""
        name, file = self.record["name"], Path(self.record["source"]).name
        records = [(found, wrapper_record(found)) for found in wrappers_named(name)]
        for wrapper, record in records:
            if not identity.changes(self.record, record):
                return wrapper
        for wrapper, record in records:
            is_global = getattr(wrapper, "__qualname__", "") == name and name.isidentifier()
            if is_global and self.layers and Path(record["source"]).name == file:
                warnings.warn(f"{self} has changed since the policy was trained", stacklevel=2)
                return wrapper
        return None

    def wrap(self, env: AnyVectorEnv, given: Sequence[Wrapper]) -> AnyVectorEnv:
        """`env` in this wrapper, unless the `given` ones have put the same classes round it."""
        if given and set(self.layers or ()) <= set(wrapper_layers(env)):
            if all(identity.changes(self.record, wrapper_record(other)) for other in given):
                name = wrapper_name(given[-1])
                warnings.warn(f"'{name}' takes the place of {self}, but differs", stacklevel=2)
            return env
        if wrapper := self.find():
            return apply_wrapper(wrapper, env)
        is_importable = self.record["name"].isidentifier() and self.record["source"] != "__main__"
        raise PolicyError(
            f"it was trained in {self}, which is not at hand; "
            + f"add --import {self.record['source']}, or " * is_importable
            + "put :wrapper=FILE.py:NAME after the policy's name, or in Python give "
            "herding_agents.wrapped(policy, wrapper). With :wrapper=none it acts without one"
        )
