"""The envs as a learner meets them: features in, frame actions out, and short episodes."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from herding_agents.evaluation.seeds import training_seed
from herding_agents.policies.features import View
from herding_agents.training.config import Experiment
from herding_agents.vec_env import BatchedVecEnv
from herding_env.arrays import Flags
from herding_env.envs.base import action_box
from herding_env.envs.batch import REWARD_KEYS, Batch
from herding_env.tasks.observations import Sight

# A dog this far beyond its start has run off, and the rest of its episode would teach nothing.
_STRAYED = 250.0


class TrainingEnv(BatchedVecEnv):
    """One `Batch` for each variant. `first_step` is where a resumed run has got to."""

    def __init__(self, experiment: Experiment, first_step: int = 0) -> None:
        training, configs = experiment.training, experiment.variant_configs()
        self._features = experiment.features
        self._rows = np.array_split(np.arange(training.envs), len(configs))
        self._tasks = [Batch(c, len(rows)) for c, rows in zip(configs, self._rows, strict=True)]
        for task, rows in zip(self._tasks, self._rows, strict=True):
            first = training_seed(training.seed)
            task.randoms = [np.random.default_rng([first + row, first_step]) for row in rows]
            task.reset(np.arange(task.count))
        self._episode_steps = math.ceil(
            training.episode_time / experiment.env.engine.control_period
        )
        # Staggered, so that the envs are never all in the same phase of an episode.
        self._steps_left = 1 + np.arange(training.envs) * self._episode_steps // training.envs
        self._view = self._look()
        self._totals = np.zeros(len(REWARD_KEYS) + 3)
        self._counted = 0
        observation_space = spaces.Box(-8, 8, self._view.features.shape[1:], np.float32)
        super().__init__(training.envs, observation_space, action_box(experiment.env.dogs.count))

    def reset(self) -> Any:
        return self._view.features

    def step_wait(self) -> Any:
        actions = self._view.actions(self._actions).reshape(self.num_envs, -1, 2)
        self._steps_left -= 1
        ended = self._steps_left <= 0
        for task, rows in zip(self._tasks, self._rows, strict=True):
            task.step(actions[rows])
            leash = task.config.start.dog_distance[1] + _STRAYED
            ended[rows] |= task.measures["dog_distance"] > leash
        rewards = np.concatenate([task.rewards for task in self._tasks])
        lengths = np.hypot(actions[..., 0], actions[..., 1]).mean(axis=1)
        self._totals += [*rewards.mean(axis=0), lengths.mean(), (lengths > 0.99).mean()]
        self._counted += 1
        self._view = self._look()
        infos = self._restart(ended) if ended.any() else [{}] * self.num_envs
        return self._view.features, rewards[:, -1].astype(np.float32), ended, infos

    def take_means(self) -> dict[str, float]:
        """Means per step since the last call, under their TensorBoard names."""
        names = [key.replace("_", "/", 1) for key in REWARD_KEYS]
        names += ["reward/total", "action/length", "action/saturation"]
        totals, counted = self._totals, self._counted
        self._totals, self._counted = np.zeros_like(totals), 0
        return dict(zip(names, totals / counted, strict=True)) if counted else {}

    def close(self) -> None:
        for task in self._tasks:
            task.close()

    def _restart(self, ended: Flags) -> list[dict[str, Any]]:
        """Every end is a truncation: to terminate would pay a dog for running away."""
        infos = [
            {"TimeLimit.truncated": True, "terminal_observation": last} if end else {}
            for last, end in zip(self._view.features, ended, strict=True)
        ]
        for task, rows in zip(self._tasks, self._rows, strict=True):
            if ended[rows].any():
                task.reset(np.flatnonzero(ended[rows]))
        self._steps_left[ended] = self._episode_steps
        self._view = self._look()
        return infos

    def _look(self) -> View:
        sights: list[Sight] = [task.observer.read(task.observe()) for task in self._tasks]
        views = [self._features.view(sight) for sight in sights]
        return views[0] if len(views) == 1 else View(*map(np.concatenate, zip(*views, strict=True)))
