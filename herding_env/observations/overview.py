"""The observation `overview`, which has one size in every scenario. It is meant for a critic."""

import math

import numpy as np

from herding_env.arrays import Floats, Floats32, Records
from herding_env.config import Config
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import length
from herding_env.mdp.step import Step
from herding_env.mdp.strays import measure_strays
from herding_env.observations.layout import Part, Parts
from herding_env.observations.observer import register_observation


def _parts(config: Config) -> Parts:
    lengths = "The route's length, `farthest` and `dog_distance`, as log(1 + it / `scale.length`)."
    return [
        Part("lengths", (3,), 1, lengths),
        Part(
            "stray_distance", (), config.scale.length, "The sheep's mean distance from their goals."
        ),
        Part("strays", (), 1, "The share of the sheep that are outside their goals.", (0, 1)),
        Part("is_penned", (), 1, "1 if the flock is at the task's goal.", (0, 1)),
    ]


@compiled
def _write(statistics: Records, strays: Floats, unit: float, rows: Floats32) -> None:
    for env, flock in enumerate(statistics):
        for at, value in enumerate((length(flock.route), flock.farthest, flock.dog_distance)):
            rows[env, at] = math.log1p(value / unit)
        rows[env, 3], rows[env, 4], rows[env, 5] = (
            strays[1, env] / unit,
            strays[0, env],
            flock.penned,
        )


@register_observation(parts=_parts, checked=False)
def overview(step: Step) -> Floats32:
    """How far the flock is from its goal, with no direction."""
    rows = np.empty((len(step.actions), 6), np.float32)
    _write(step.packed.statistics, measure_strays(step), step.config.scale.length, rows)
    return rows
