"""A policy that says what it would do in a learner's place (DAgger; Ross and others, 2011)."""

import numpy as np

from herding_agents.policies.base import PolicyError, action_size
from herding_agents.policies.loading import find_policy
from herding_env import ConfigError
from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.envs.batch import Batch


class Teacher:
    """It watches the episodes of `batch`. If it needs another observation, it gets the true one."""

    def __init__(self, name: str, batch: Batch) -> None:
        try:
            maker = find_policy(name)
            if wrapper := maker.wrapper_in_words():
                raise PolicyError(f"'{name}' acts in {wrapper}, so it cannot watch another's env")
            self._batch, self._observation = batch, maker.observation_in(batch.config)
            self._policy = maker(batch.seen_as(self._observation))
        except PolicyError as error:
            raise ConfigError(f"training.teacher: {error}") from None
        self._starting = np.ones(batch.count, bool)

    def restart(self, envs: Flags) -> None:
        self._starting |= envs

    def advise(self, observations: Floats32) -> Floats:
        """Its actions, as they would take effect, with a row for each dog. Call it once a step."""
        batch, config = self._batch, self._batch.config
        if self._observation != config.task.observation:
            observations = batch.true_observation(self._observation)
        if self._starting.any():
            self._policy.start_episodes(np.flatnonzero(self._starting))
            self._starting[:] = False
        given = self._policy.act(observations)
        actions = real_array("the teacher's actions", given, (batch.count, action_size(config)))
        actions = actions.reshape(-1, config.dimensions).clip(-1, 1)
        if config.dogs.is_robot or config.flock.limits_each_axis:
            return actions
        return np.asarray(actions / np.linalg.norm(actions, axis=1, keepdims=True).clip(1))
