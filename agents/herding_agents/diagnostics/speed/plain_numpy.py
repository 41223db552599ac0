"""The default physics as a user would write it without herding: a batch in plain NumPy."""

from typing import Any

import numpy as np

from herding_env import HerdingVectorEnv
from herding_env.arrays import Floats
from herding_env.flocks import Cohesion


class NumpyBatch:
    """The same starts and integration scheme as the envs', with no observation and no reward."""

    def __init__(self, envs: int, config: Any = None) -> None:
        self._starts = HerdingVectorEnv(envs, config=config)
        self.action_space, self._config = self._starts.action_space, self._starts.config
        flock, dogs = self._config.flock, self._config.dogs
        self._friction = np.array([flock.friction] * flock.size + [dogs.friction])

    def reset(self, seed: int | None = None) -> None:
        self._starts.reset(seed=seed)
        state = self._starts.state
        # (axis, env, animal), with the dog last. An axis of length 2 would be slow at the end.
        animals = np.concatenate([state.sheep_positions, state.dog_positions], axis=1)
        self.positions = animals.transpose(2, 0, 1).copy()
        self._velocities, self._action = np.zeros_like(self.positions), np.zeros(1)
        self._accelerations = self._forces()

    def step(self, actions: Floats) -> None:
        engine, limit = self._config.engine, self._config.dogs.max_acceleration
        action = limit * actions.T / np.maximum(np.hypot(*actions.T), 1)
        self._accelerations[..., -1] += action - self._action
        self._action, half = action, engine.timestep / 2
        for _ in range(engine.chunk_steps):
            self._velocities += half * self._accelerations
            self.positions += engine.timestep * self._velocities
            forces = self._forces() - self._friction * self._velocities
            self._accelerations = forces / (1 + half * self._friction)
            self._velocities += half * self._accelerations

    def close(self) -> None:
        self._starts.close()

    def _forces(self) -> Floats:
        flock, dogs = self._config.flock, self._config.dogs
        assert isinstance(flock, Cohesion)
        sheep, forces = self.positions[..., :-1], np.empty_like(self.positions)
        offsets = sheep[..., None, :] - sheep[..., None]
        distances = np.maximum(np.sqrt(offsets[0] ** 2 + offsets[1] ** 2), 0.25)
        pulls = (distances < flock.cutoff) * (1 / flock.rest_distance - 1 / distances) / distances
        away = sheep - self.positions[..., -1:]
        gaps = np.hypot(*away)
        pushes = dogs.repulsion_strength * np.exp(-((gaps / dogs.repulsion_range) ** 2)) / gaps
        forces[..., :-1] = np.einsum("eij,aeij->aei", pulls, offsets) + pushes * away
        forces[..., -1] = self._action
        return forces
