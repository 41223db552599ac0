"""What a user would write without herding: batches in plain NumPy, to time the envs against."""

from typing import Any

import numpy as np
from gymnasium import spaces

from herding_env import HerdingVectorEnv, load_config
from herding_env.arrays import Flags, Floats, Floats32
from herding_env.flocks import Cohesion
from herding_env.observations.local import DOGS, SHEEP, STRAYS


class NumpyBatch:
    """The default physics, with the envs' starts and integration, and no observation or reward."""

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


class NumpyGathering:
    """Brownian sheep and the dogs' local views, as whole arrays with every pair at once."""

    def __init__(self, envs: int, config: dict[str, Any]) -> None:
        self.config, self._random = load_config(None, config), np.random.default_rng(0)
        self._counts = (envs, self.config.flock.size), (envs, self.config.dogs.count)
        self.action_space = spaces.Box(-1, 1, (2 * self.config.dogs.count,))

    def reset(self) -> None:
        self.sheep, self.dogs = (self._random.uniform(-20, 20, (*n, 2)) for n in self._counts)

    def step(self, actions: Floats) -> tuple[Floats32, Floats, Flags]:
        """The views, the reward and whether the flock is gathered."""
        config, timestep = self.config, self.config.engine.timestep
        offsets = self.sheep[:, None] - self.dogs[:, :, None]
        distances = np.linalg.norm(offsets, axis=3, keepdims=True)
        speeds = config.dogs.repulsion_strength * (config.dogs.repulsion_range - distances).clip(0)
        moves = timestep * (speeds * offsets / distances.clip(1e-12)).sum(axis=1)
        moves += config.flock.noise * timestep**0.5 * self._random.standard_normal(moves.shape)
        runs = timestep * config.dogs.max_acceleration * actions.clip(-1, 1)
        sheep = (self.sheep + moves).clip(-25, 25)
        dogs = (self.dogs + runs.reshape(self.dogs.shape)).clip(-25, 25)
        velocities = (sheep - self.sheep) / timestep, (dogs - self.dogs) / timestep
        self.sheep, self.dogs = sheep, dogs
        gaps = (np.linalg.norm(sheep, axis=2) - config.task.target_radius).clip(0)
        is_gathered = ~gaps.any(axis=1)
        cost = 0.3 * (gaps > 0).mean(axis=1) + 0.5 * gaps.mean(axis=1) / config.scale.length
        return self._views(*velocities), -timestep * (cost + ~is_gathered), is_gathered

    def close(self) -> None:
        pass

    def _views(self, sheep_velocities: Floats, dog_velocities: Floats) -> Floats32:
        scale, radii = self.config.scale, np.linalg.norm(self.sheep, axis=2)[:, None]
        to_sheep, to_dogs = (x[:, None] - self.dogs[:, :, None] for x in (self.sheep, self.dogs))
        distances, dogs = np.linalg.norm(to_sheep, axis=3), np.arange(self.dogs.shape[1])[:, None]
        is_nearest_dog = distances.argmin(axis=1)[:, None] == dogs
        parts: list[Any] = [self.dogs / scale.length, dog_velocities / scale.dog_speed]
        for offsets, ranks, count in [
            (to_sheep, distances, SHEEP),
            (to_sheep, np.where(radii > self.config.task.target_radius, distances, np.inf), STRAYS),
            (to_sheep, np.where(is_nearest_dog, -radii, np.inf), 1),
            (to_dogs, np.where(dogs == dogs.T, np.inf, np.linalg.norm(to_dogs, axis=3)), DOGS),
        ]:
            chosen = ranks.argsort(axis=2)[..., :count] if count > 1 else ranks.argmin(2)[..., None]
            mask = np.take_along_axis(ranks, chosen, 2)[..., None] < np.inf
            parts += [np.take_along_axis(offsets, chosen[..., None], 2) * mask / scale.length, mask]
            if ranks is distances:
                velocities = np.take_along_axis(sheep_velocities[:, None], chosen[..., None], 2)
        parts.append(velocities / scale.sheep_speed)
        rows = [part.reshape(*self.dogs.shape[:2], -1) for part in parts]
        return np.concatenate(rows, axis=2, dtype=np.float32)
