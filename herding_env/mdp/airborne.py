"""What tasks in three dimensions share: a flock and dogs that start in flight."""

import math
from collections.abc import Mapping

import numpy as np

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.config.schema.fields import Distances, Positive
from herding_env.mdp.task import Task
from herding_env.starts.start import Start, polar, unused_start_keys


class Airborne(Task):
    """A task in three dimensions. Subclass it in place of `Task`.

    The flock starts as a ball at z = 0, whose birds share a level heading at `scale.sheep_speed`.
    The dogs start round the target at `scale.dog_speed`, each on a level heading of its own.
    """

    dimensions = 3
    sheep_word = "bird"
    dog_word = "falcon"

    horizon: Positive = 120.0
    """The length of an episode."""
    start_distance: Distances = (0.0, 140.0)
    """From the origin to the flock's centre at the start, in any level direction."""
    start_density: Positive = 0.3
    """Birds per unit of volume at the start."""

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        def level(length: float, count: int) -> Floats:
            return np.pad(polar(length, random.uniform(0, 2 * math.pi, count)), ((0, 0), (0, 1)))

        size, scale = config.flock.size, config.scale
        target = np.array(given.get("target", (*config.start.target, 0.0)))
        # The birds come last, so that a seed gives flocks of every size the same start.
        centre, velocity = level(random.uniform(*self.start_distance), 1), level(1, 1)
        headings = level(1, config.dogs.count)
        directions = random.standard_normal((size, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        volumes = random.uniform(0, size / self.start_density, (size, 1))
        return Start(
            sheep=centre + np.cbrt(volumes * 3 / (4 * math.pi)) * directions,
            dogs=target + config.dogs.rest_distance * headings * (config.dogs.count > 1),
            target=target,
            sheep_velocities=np.repeat(scale.sheep_speed * velocity, size, axis=0),
            dog_velocities=scale.dog_speed * headings,
        )

    def unused_keys(self) -> dict[str, str]:
        why = f"task.kind is '{self.kind}', which takes positions only as options of a reset"
        listed = dict.fromkeys(["start.sheep", "start.dogs"], why)
        return listed | unused_start_keys(self.kind, "task.start_distance")
