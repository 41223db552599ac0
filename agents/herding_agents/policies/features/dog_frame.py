"""Gymnasium wrappers that let any learner see and act in the dog's frame."""

from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from herding_agents.policies.features.flock import FEATURE_LIMIT, FlockFeatures
from herding_env import InputError
from herding_env.arrays import Floats32, real_array
from herding_env.envs.base import batch_of

Info = dict[str, Any]


class _Frame:
    """The axes of the latest observations of an env."""

    def __init__(self, env: object, space: spaces.Space[Any]) -> None:
        batch = batch_of(env)
        self._batch, self._config, self._observer = batch, batch.config, batch.observer
        if not FlockFeatures.can_read(batch.config) or space.shape != (batch.observer.size,):
            raise InputError(
                "the dog's frame needs a flock in the plane, and its observation centre, summary "
                "or full as the env gives it"
            )
        self._features = FlockFeatures.of(batch.config)
        size = self.observe(np.zeros((1, batch.observer.size), np.float32)).shape[1]
        self.space = spaces.Box(-FEATURE_LIMIT, FEATURE_LIMIT, (size,), np.float32)

    def observe(self, observations: Floats32) -> Floats32:
        inputs, self._to_actions = self._features.encode(observations, self._observer, self._config)
        return np.asarray(inputs, np.float32)

    def to_world(self, actions: object, shape: tuple[int, ...]) -> Floats32:
        given = real_array("the action", actions, shape)
        if not np.isinf(given).any():  # Else the env is to refuse it.
            given = given.clip(-1, 1)
        turned = self._batch.from_point_dog(self._to_actions(np.atleast_2d(given)))
        return np.reshape(turned, shape).astype(np.float32)


class DogFrame(
    gymnasium.Wrapper[Floats32, Floats32, Floats32, Any], gymnasium.utils.RecordConstructorArgs
):
    """Turns a herding env's observations and actions into the dog's frame, as the trainer does.

    The x axis points from the flock's centre to the dog, and y to the side that the target is on.
    The observation becomes the features that the shipped networks take. An action is a force along
    and across each dog's spoke.
    """

    def __init__(self, env: gymnasium.Env[Floats32, Any]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._frame = _Frame(env, env.observation_space)
        self.observation_space = self._frame.space

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Floats32, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._frame.observe(observation[None])[0], info

    def step(self, action: Floats32) -> tuple[Floats32, SupportsFloat, bool, bool, Info]:
        turned = self._frame.to_world(action, self.action_space.shape or ())
        observation, reward, terminated, truncated, info = self.env.step(turned)
        return self._frame.observe(observation[None])[0], reward, terminated, truncated, info


class VectorDogFrame(VectorWrapper):
    """`DogFrame` for a vector env."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._frame = _Frame(env, env.single_observation_space)
        self.single_observation_space = self._frame.space
        self.observation_space = batch_space(self._frame.space, env.num_envs)

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Floats32, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self._frame.observe(observations), info

    def step(self, actions: Floats32) -> tuple[Floats32, Any, Any, Any, Info]:
        turned = self._frame.to_world(actions, self.action_space.shape or ())
        observations, rewards, terminated, truncated, info = self.env.step(turned)
        if self.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP:
            for env in np.flatnonzero(info.get("_final_obs", ())):
                info["final_obs"][env] = self._frame.observe(info["final_obs"][env][None])[0]
        return self._frame.observe(observations), rewards, terminated, truncated, info
