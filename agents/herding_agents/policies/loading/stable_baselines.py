"""Anything with the `predict` of Stable-Baselines3 as a policy, and the files of its models."""

import contextlib
import dataclasses
import functools
import inspect
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.features.base import unmarked, unmarked_size
from herding_agents.policies.networks.module import in_blocks, repeatable_torch
from herding_agents.policies.registry import PolicyMaker, Predictor, name_of
from herding_agents.policies.wrappers import AnyVectorEnv
from herding_env import Config, HerdingError
from herding_env.arrays import Integers
from herding_env.config.schema.fields import Section
from herding_env.envs.base import action_box, batch_of
from herding_env.envs.batch import Batch
from herding_env.identity import describe_file
from herding_env.observations import OBSERVATIONS

PREFIX = "sb3:"

_BOUND_BEFORE_VERSION_3 = 1e6


class ModelPolicy(Policy):
    """A model's deterministic actions. A recurrent one gets its state back at every step.

    If the model gives one dog's action, every dog runs it on its own view, as in PettingZoo.
    """

    class Settings(Section):
        observation: str | None = None
        """The observation that it was trained on. Unset: the one of the size that it takes."""
        vecnormalize: str | None = None
        """The file that `VecNormalize.save` wrote, if it was trained with one, or else none."""

    def __init__(self, batch: Batch, settings: Any, model: Predictor, normaliser: Any) -> None:
        super().__init__(batch, settings)
        self.name, self.observation = name_of(model), self.config.task.observation
        self.sees_every_sheep = self.observation == "full"
        self.model, self.normaliser = model, normaliser
        self._is_torch = hasattr(getattr(model, "policy", model), "state_dict")
        self._states: dict[int, Any] = {}
        self._starts = np.zeros(0, np.int64)
        self._takes: Any = getattr(model, "observation_space", None)
        self._gives: Any = getattr(model, "action_space", None)
        observer, dog = batch.observer, (self.config.dimensions,)
        self._is_unmarked = False
        if np.all(getattr(self._takes, "high", 0) == _BOUND_BEFORE_VERSION_3):
            shape = getattr(self._takes, "shape", None)
            is_bare = shape == (unmarked_size(observer),)
            self._is_unmarked = is_bare and self.config.sensing.hides_sheep
            if is_bare or shape == (observer.layout.size,):
                self._takes = observer.space(of_one_dog=not is_bare)
        shapes = [getattr(space, "shape", None) for space in (self._takes, self._gives)]
        self._is_shared = self.config.dogs.count > 1 and shapes == [(observer.layout.size,), dog]

    def start_episodes(self, envs: Integers) -> None:
        self._starts = envs

    def act(self, observations: Any) -> ArrayLike:
        is_dict = isinstance(observations, Mapping)  # A wrapper can make it one.
        rows = next(iter(observations.values())) if is_dict else observations
        starts = np.zeros(len(rows), bool)
        starts[self._starts], self._starts = True, self._starts[:0]
        if self._is_unmarked:
            observations = unmarked(observations, self.batch.observer)
        if not self._is_shared:
            return self._predict(observations, starts)
        views = self.batch.observer.for_each_dog(observations)
        actions = self._predict(views.reshape(-1, views.shape[2]), starts.repeat(views.shape[1]))
        return actions.reshape(len(views), -1)

    def check_fit(self, env: AnyVectorEnv, with_bounds: bool) -> None:
        """Other bounds than the env's show that the model was trained in a wrapper."""
        observer = self.batch.observer
        spaces = env.single_observation_space, env.single_action_space
        if self._is_shared and spaces[0].shape == (observer.size,):
            spaces = observer.space(of_one_dog=True), action_box(1, self.config.dimensions)
        pairs = zip((self._takes, self._gives), spaces, strict=True)
        for what, (its, given) in zip(("takes observations", "gives actions"), pairs, strict=True):
            if getattr(its, "shape", given.shape) != given.shape:
                problem = f"of shape {its.shape}, not {given.shape} as"
            elif with_bounds and isinstance(its, Box) and not _has_bounds_of(its, given):
                problem = "within other bounds than those"
            else:
                continue
            raise PolicyError(
                f"it {what} {problem} here, where task.observation is {self.observation} and "
                f"dogs.count is {self.config.dogs.count}. If it was trained in a wrapper, give "
                "herding_agents.wrapped(model, wrapper), or put :wrapper=FILE.py:NAME after its "
                "name. With :wrapper=none, bounds are not compared"
            )

    def _predict(self, observations: Any, starts: np.ndarray) -> np.ndarray:
        if self.normaliser is not None:
            observations = self.normaliser.normalize_obs(observations)
        blocks = [(observations, starts)]
        if self._is_torch:
            blocks = list(zip(in_blocks(observations), in_blocks(starts), strict=True))
        actions = []
        with repeatable_torch() if self._is_torch else contextlib.nullcontext():
            for index, (block, starting) in enumerate(blocks):
                given, self._states[index] = self.model.predict(
                    block, state=self._states.get(index), episode_start=starting, deterministic=True
                )
                actions.append(np.atleast_1d(given))
        return np.concatenate(actions)[: len(starts) if self._is_torch else None]


@dataclasses.dataclass(frozen=True, eq=False)
class _ModelMaker(PolicyMaker):
    """A model does not say which observation it takes, or in which wrapper, but its spaces do."""

    compares_bounds: bool = True

    def config_for(self, config: Config) -> Config:
        if named := self.observation_in(config):
            return config.replace({"task.observation": named})
        if self._fits(config, config.task.observation):
            return config
        fitting = [name for name in OBSERVATIONS if self._fits(config, name)]
        if len(fitting) > 1:
            raise PolicyError(
                f"the observations {' and '.join(fitting)} all have the size that it takes; name "
                "one, as in sb3:model.zip:observation=NAME, or in the model's `observation`"
            )
        return config.replace({"task.observation": fitting[0]}) if fitting else config

    def wrap(self, env: AnyVectorEnv) -> AnyVectorEnv:
        env, policy = super().wrap(env), self.make(batch_of(env))
        with self.naming_errors():
            if isinstance(policy, ModelPolicy):  # A replay has put another in its place.
                policy.check_fit(env, self.compares_bounds and not self.wrappers)
        return env

    def without_wrappers(self) -> Self:
        return dataclasses.replace(super().without_wrappers(), compares_bounds=False)

    def _fits(self, config: Config, observation: str) -> bool:
        try:
            self.check_wrappers(config.replace({"task.observation": observation}))
        except HerdingError:
            return False
        return True


def _has_bounds_of(space: Box, other: Any) -> bool:
    return np.array_equal(space.low, other.low) and np.array_equal(space.high, other.high)


def maker_of_model(
    model: Predictor, settings: Mapping[str, Any], trained: Mapping[str, Any] | None = None
) -> PolicyMaker:
    """`trained` has the attributes of the algorithm, if `model` is only its network."""
    chosen = ModelPolicy.Settings.parse(settings)
    normaliser, files = getattr(model, "get_vec_normalize_env", lambda: None)(), {}
    if (chosen.vecnormalize or "").lower() == "none":
        normaliser = None
    elif chosen.vecnormalize:
        files["vecnormalize"] = path = Path(chosen.vecnormalize).expanduser()
        normaliser = _load_normaliser(path, model)
    elif normaliser is None and _was_normalised(trained or getattr(model, "__dict__", {})):
        raise PolicyError(
            "it was trained under VecNormalize, and needs those statistics: put "
            ":vecnormalize=FILE after sb3:MODEL.zip, with the file that VecNormalize.save wrote, "
            "or load the model with that env. With :vecnormalize=none it gets raw observations"
        )
    named = chosen.observation or getattr(model, "observation", None)
    return _ModelMaker(
        functools.partial(ModelPolicy, settings=chosen, model=model, normaliser=normaliser),
        lambda _: OBSERVATIONS.find(named) if named else "",
        plugins=[describe_file("model file", path) for path in files.values()],
        files=files,
    )


def maker_of_model_file(path: Path, settings: Mapping[str, Any]) -> PolicyMaker:
    """Reads what a model's `save` wrote, whatever its algorithm. This unpickles."""
    path = path if path.exists() or path.suffix else path.with_suffix(".zip")
    if not path.is_file():
        raise PolicyError(f"there is no file {path}")
    import torch  # Slow to load.
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        data: Any
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        # The file names its network's class but not its algorithm, which would pass these on.
        passed = {"lr_schedule": lambda _: 0.0, "use_sde": data.get("use_sde", False)}
        takes = inspect.signature(data["policy_class"]).parameters
        keywords = {key: value for key, value in passed.items() if key in takes}
        with torch.random.fork_rng():
            network = data["policy_class"](
                data["observation_space"], data["action_space"], **keywords | data["policy_kwargs"]
            )
        network.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise PolicyError(f"Stable-Baselines3 cannot load it: {error!r}") from None
    maker = maker_of_model(network, settings, data)
    plugins = [describe_file("model file", path), *maker.plugins]
    return dataclasses.replace(maker, plugins=plugins, files={"": path, **maker.files})


def _was_normalised(trained: Mapping[str, Any]) -> bool:
    """A model's only trace of `VecNormalize` is the raw observation that it keeps beside its last.

    An off-policy model with no `VecNormalize` keeps the observation before its last one there. One
    step leaves many numbers nearly as they were, and a reset gives zeros. Normalising does neither.
    """
    raw, last = trained.get("_last_original_obs"), trained.get("_last_obs")
    if raw is None or "learning_starts" not in trained:
        return raw is not None
    if not isinstance(last, np.ndarray):
        return False
    raw, last = raw[raw != 0], last[raw != 0]
    return bool(last.size and last.all() and np.quantile(abs(last - raw), 0.25) > 0.03)


def _load_normaliser(path: Path, model: Any) -> Any:
    try:
        normaliser = pickle.loads(path.read_bytes())
    except Exception as error:
        raise PolicyError(f"cannot read the statistics in {path}: {error}") from None
    if not hasattr(normaliser, "normalize_obs"):
        raise PolicyError(f"{path} was not written by VecNormalize.save")
    space = normaliser.observation_space
    if space.shape != getattr(model, "observation_space", space).shape:
        raise PolicyError(f"{path} is for other observations, of shape {space.shape}")
    return normaliser
