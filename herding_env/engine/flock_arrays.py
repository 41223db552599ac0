"""Everything that decides how a batch of envs moves on, as arrays with one row for each env."""

from typing import Any, NamedTuple, Self

import numpy as np

from herding_env.arrays import Floats, Integers, Records
from herding_env.config import Config
from herding_env.config.schema.variation import TRAITS, Variation
from herding_env.config.walls import fixed_walls
from herding_env.engine.parameters import as_record

# An env that is not running has no forces. One that is starting is about to get them.
STOPPED, STARTING, RUNNING = range(3)
WARINESS, FRICTION, NOISE = range(len(TRAITS))


class FlockArrays(NamedTuple):
    """Shapes are for B envs of N sheep followed by M dogs, in D dimensions."""

    positions: Floats
    """(B, N + M, D)"""
    velocities: Floats
    forces: Floats
    """As LAMMPS stores them between timesteps."""
    actions: Floats
    """(B, M, D): the accelerations that `forces` include."""
    memory: Floats
    """The flock model's numbers."""
    traits: Floats
    """(B, `TRAITS`, sheep that differ): what `variation` drew."""
    walls: Floats
    """(B, pieces, 5), with those in use first."""
    robots: Floats
    """(B, M, 3): each robot's heading, speed and turn rate. Point dogs have no rows."""
    records: Records
    """(B,): each env's status, step, noise seed, counts and parameters."""

    @classmethod
    def allocate(cls, config: Config, count: int) -> Self:
        flock, dogs = as_record(config.flock), as_record(config.dogs)
        fields: list[tuple[str, Any]] = [
            ("status", np.int64),
            ("step", np.int64),
            ("seed", np.int64),
            ("wall_count", np.int64),
            ("varied_count", np.int64),
            ("flock", flock.dtype),
            ("dogs", dogs.dtype),
        ]
        records = np.zeros(count, np.dtype(fields, align=True))
        records["flock"], records["dogs"] = flock, dogs
        records["wall_count"] = len(config.terrain.walls())
        records["varied_count"] = config.variation.count(config.flock.size)
        shape = (count, config.flock.size + config.dogs.count, config.dimensions)
        return cls(
            positions=np.zeros(shape),
            velocities=np.zeros(shape),
            forces=np.zeros(shape),
            actions=np.zeros((count, config.dogs.count, config.dimensions)),
            memory=np.zeros((count, config.flock.memory_size())),
            traits=np.zeros((count, len(TRAITS), config.variation.count(config.flock.size))),
            walls=fixed_walls(config, count),
            robots=np.zeros((count, config.dogs.count * config.dogs.is_robot, 3)),
            records=records,
        )

    def draw_traits(self, env: int, variation: Variation) -> None:
        """Draws them from the env's seed. What has no range is as in its flock."""
        record, ranges = self.records[env], variation.ranges()
        count = record["varied_count"] = variation.count(int(record["flock"]["size"]))
        random = np.random.default_rng(record["seed"])
        for row, name in zip(self.traits[env], TRAITS, strict=True):
            row[:] = usual = 1.0 if name == "wariness" else record["flock"][name]
            row[:count] = random.uniform(*ranges.get(name, (usual, usual)), count)

    def put_walls(self, env: int, walls: Floats) -> None:
        in_use = walls[walls[:, 4] > 0]
        self.walls[env, : len(in_use)], self.records["wall_count"][env] = in_use, len(in_use)
        self.walls[env, len(in_use) :] = 0

    def frictions(self, envs: Integers) -> Floats:
        """Each animal's, (envs, N + M)."""
        frictions, dogs = np.empty((len(envs), self.positions.shape[1])), self.actions.shape[1]
        frictions[:] = self.records["flock"]["friction"][envs, None]
        frictions[:, : self.traits.shape[2]] = self.traits[envs, FRICTION]
        frictions[:, frictions.shape[1] - dogs :] = self.records["dogs"]["friction"][envs, None]
        return frictions

    def rows(self, rows: slice) -> Self:
        return type(self)(*(array[rows] for array in self))

    def copy(self) -> Self:
        return type(self)(*(array.copy() for array in self))
