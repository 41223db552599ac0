"""Anything with the `predict` of Stable-Baselines3 as a policy, and the files of its models."""

import dataclasses
import functools
import hashlib
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError, action_size
from herding_agents.policies.registry import PolicyMaker, Predictor, own_name
from herding_env import Config, HerdingError
from herding_env.arrays import Floats32, Integers
from herding_env.config.fields import Section
from herding_env.envs.batch import Batch
from herding_env.plugins import REGISTRIES, Plugin
from herding_env.tasks.observations import Observer

PREFIX = "sb3:"


class ModelPolicy(Policy):
    """A model's deterministic actions. A recurrent one gets its state back at every step."""

    class Settings(Section):
        observation: str | None = None
        """The observation that it was trained on. Unset: the one of the size that it takes."""
        vecnormalize: str | None = None
        """The file that `VecNormalize.save` wrote, if it was trained with one."""

    def __init__(
        self, task: Batch, settings: Any, model: Predictor, normaliser: Any = None
    ) -> None:
        super().__init__(task, settings)
        self.name, self.observation = own_name(model), self.config.task.observation
        self.sees_every_sheep = self.observation == "full"
        self._model, self._normaliser = model, normaliser
        self._state: Any = None
        self._starts = np.zeros(0, np.int64)
        if (shape := _shape(model, "action_space")) not in (None, (action_size(self.config),)):
            raise PolicyError(
                f"it gives actions of shape {shape}, and this env takes {action_size(self.config)} "
                f"numbers, as dogs.count is {self.config.dogs.count}"
            )

    def start_episodes(self, envs: Integers) -> None:
        self._starts = envs

    def act(self, observations: Floats32) -> ArrayLike:
        if (shape := _shape(self._model, "observation_space")) not in (
            None,
            observations.shape[1:],
        ):
            raise PolicyError(
                f"it takes observations of shape {shape}, and task.observation {self.observation} "
                f"has {observations.shape[1:]} here"
            )
        episode_start = np.zeros(len(observations), bool)
        episode_start[self._starts], self._starts = True, self._starts[:0]
        if self._normaliser is not None:
            observations = self._normaliser.normalize_obs(observations)
        actions, self._state = self._model.predict(
            observations, state=self._state, episode_start=episode_start, deterministic=True
        )
        return np.asarray(actions)


def maker_of_model(model: Predictor, settings: Mapping[str, Any]) -> PolicyMaker:
    """A model that still has the `VecNormalize` it was trained in uses those statistics."""
    chosen = ModelPolicy.Settings.parse(settings)
    normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()
    files = {}
    if chosen.vecnormalize:
        files["vecnormalize"] = path = Path(chosen.vecnormalize).expanduser()
        normaliser = _load_normaliser(path)
    named = chosen.observation or getattr(model, "observation", None)

    def observation_in(config: Config) -> str:
        return REGISTRIES["observation"].find(named) if named else _by_size(model, config)

    make = functools.partial(ModelPolicy, settings=chosen, model=model, normaliser=normaliser)
    return PolicyMaker(make, observation_in, plugins=[*map(_record, files.values())], files=files)


def maker_of_model_file(path: Path, settings: Mapping[str, Any]) -> PolicyMaker:
    """Reads what a model's `save` wrote, whatever its algorithm. This unpickles."""
    path = path if path.exists() or path.suffix else path.with_suffix(".zip")
    if not path.is_file():
        raise PolicyError(f"there is no file {path}")
    from stable_baselines3.common.policies import ActorCriticPolicy  # Torch is slow to load.
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        data: Any
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        kind, keywords = data["policy_class"], data["policy_kwargs"]
        if issubclass(kind, ActorCriticPolicy):
            keywords = {"use_sde": data["use_sde"], **keywords}
        network = kind(data["observation_space"], data["action_space"], lambda _: 0.0, **keywords)
        network.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise PolicyError(f"Stable-Baselines3 cannot load it: {error!r}") from None
    maker = maker_of_model(network, settings)
    return dataclasses.replace(
        maker, plugins=[_record(path), *maker.plugins], files={"": path, **maker.files}
    )


def _load_normaliser(path: Path) -> Any:
    try:
        normaliser = pickle.loads(path.read_bytes())
    except Exception as error:
        raise PolicyError(f"cannot read the statistics in {path}: {error}") from None
    if not hasattr(normaliser, "normalize_obs"):
        raise PolicyError(f"{path} was not written by VecNormalize.save")
    return normaliser


def _record(path: Path) -> Plugin:
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return Plugin(kind="model file", name=path.name, source=str(path), digest=digest)


def _shape(model: Predictor, space: str) -> tuple[int, ...] | None:
    return getattr(getattr(model, space, None), "shape", None)


def _by_size(model: Predictor, config: Config) -> str:
    """The env's observation if that fits, or else the only one that does."""
    shape, shown = _shape(model, "observation_space"), config.task.observation

    def fits(name: str) -> bool:
        try:
            return shape == (Observer(config, name).size,)
        except HerdingError:
            return False

    if shape is None or fits(shown):
        return shown
    fitting = [name for name in REGISTRIES["observation"] if fits(name)]
    if len(fitting) > 1:
        raise PolicyError(
            f"the observations {' and '.join(fitting)} all have the size that it takes; name one, "
            "as in sb3:model.zip:observation=NAME, or in the model's attribute `observation`"
        )
    return fitting[0] if fitting else shown
