"""A step of the scenario `gather`, against the same step in plain NumPy, and as teams grow."""

from typing import Any

import numpy as np
from gymnasium import spaces

from herding_agents.diagnostics.speed.stepping import Case, measure
from herding_agents.diagnostics.speed.timing import Effort, Table, microseconds, ratio
from herding_env import load_config
from herding_env.arrays import Flags, Floats, Floats32
from herding_env.tasks.local_view import DOGS, SHEEP, STRAYS

_ENVS = 256


class NumpyGathering:
    """`gather` as a researcher would write it: whole arrays, with every pair of animals at once."""

    def __init__(self, envs: int, config: dict[str, Any]) -> None:
        self.config, self._random = load_config(None, config), np.random.default_rng(0)
        self._counts = (envs, self.config.flock.size), (envs, self.config.dogs.count)
        self.action_space = spaces.Box(-1, 1, (2 * self.config.dogs.count,))

    def reset(self) -> None:
        self.sheep, self.dogs = (self._random.uniform(-20, 20, (*own, 2)) for own in self._counts)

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
        to_sheep, to_dogs = (
            own[:, None] - self.dogs[:, :, None] for own in (self.sheep, self.dogs)
        )
        distances, dogs = np.linalg.norm(to_sheep, axis=3), np.arange(self.dogs.shape[1])[:, None]
        is_own = distances.argmin(axis=1)[:, None] == dogs
        parts: list[Any] = [self.dogs / scale.length, dog_velocities / scale.dog_speed]
        for offsets, ranks, count in [
            (to_sheep, distances, SHEEP),
            (to_sheep, np.where(radii > self.config.task.target_radius, distances, np.inf), STRAYS),
            (to_sheep, np.where(is_own, -radii, np.inf), 1),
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


def gathering(effort: Effort) -> Table:
    def case(name: str, dogs: int, sheep: int, envs: int, maker: Any = None) -> Case:
        config = {"scenario": "gather", "dogs.count": dogs, "flock.size": sheep}
        return Case(f"{name}: {envs} × {dogs} dogs, {sheep:,} sheep", config, envs, maker)

    cases = [
        case("herding", 10, 100, _ENVS),
        case("plain NumPy", 10, 100, _ENVS, NumpyGathering),
        case("plain NumPy", 10, 100, 1, NumpyGathering),
        *(case("herding", 256 // part, 10_000 // part, 2 * part) for part in (16, 4, 1)),
    ]
    costs = measure(cases, effort)
    rows = [
        [
            case.name,
            microseconds(own.step),
            ratio(own.step, costs[0].step),
            f"{1e9 * np.median(own.step) / case.config['flock.size']:.0f}",
        ]
        for case, own in zip(cases, costs, strict=True)
    ]
    columns = ["Case", "µs a step", "× the first", "ns for each sheep"]
    return Table("Gathering, with local views: cost for each env", columns, rows)
