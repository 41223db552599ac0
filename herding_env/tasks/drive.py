"""The task `drive`: bring the flock to the target, and hold it there."""

import math
from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Flags, Floats, Records
from herding_env.config import Config
from herding_env.config.schema.reasons import Reason
from herding_env.config.task import Difficulty, PenRadius
from herding_env.kernels.binding import BoundCall
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import vector
from herding_env.mdp.moving_target import MovingTarget
from herding_env.mdp.step import Step
from herding_env.mdp.task import register_task
from herding_env.metrics import EpisodeCurves, register_metric
from herding_env.metrics.common import delivery_time, hold_error
from herding_env.scenery import Disc, Scenery
from herding_env.starts.disc import check_disc
from herding_env.terrain.geometry import is_inside


@compiled
def _find_penned(
    target_radius: float,
    pen_radius: float,
    corners: Floats,
    penned: Flags,
    positions: Floats,
    present: Flags,
    statistics: Records,
) -> None:
    for env, flock in enumerate(statistics):
        penned[env] = len(corners) > 0 or (
            flock.distance <= target_radius and flock.farthest <= pen_radius
        )
        for sheep in range(present[env].sum() if len(corners) else 0):
            penned[env] &= is_inside(vector(positions[env], sheep), corners)


def _pen_test(step: Step) -> tuple[BoundCall[None], Flags]:
    config, penned = step.config, np.empty(len(step.actions), bool)
    pen = config.task.target_radius, config.pen_radius, config.terrain.pen_corners()
    return BoundCall(_find_penned, *pen, penned, step.packed.positions, step.packed.present), penned


@register_metric(over_time=None, better="lower", bounds=(0, math.inf), is_headline=False)
def delivery_cost(curves: EpisodeCurves) -> Floats:
    """Delivery time plus hold error. Of policies that all fail, the nearest costs least."""
    return np.asarray(delivery_time(curves) + hold_error(curves))


@register_task
class Drive(MovingTarget, PenRadius, Difficulty):
    """Pen the flock: its centre near the target and no sheep astray, or all inside a fenced pen.

    The episode runs on after success, since holding the flock is half of the task.
    """

    rewards: ClassVar[Mapping[str, float]] = {
        "distance": 0.03,
        "progress": 0.05,
        "near": 0.15,
        "penned": 0.0,
        "straggler": 0.1,
        "effort": 0.04,
        "dog_away": 0.1,
    }
    metrics = (
        "success",
        "delivery_time",
        "arrival_time",
        "hold_error",
        "dispersion",
        "farthest_sheep",
        "effort",
    )
    extra_metrics = ("split",)
    objective = "delivery_cost"
    varied_keys = ("flock.size",)
    goal_word = "penned"
    target_word = "target"

    kind: str = "drive"
    """The task, which may add keys of its own to this section."""

    def aim(self, config: Config) -> str:
        place = "in the pen" if config.terrain.pen else "together at the target"
        return f"Have the flock {place} {self.when(config)}."

    def at_goal(self, step: Step) -> ArrayLike:
        test, penned = step.constant(_pen_test)
        test.run_on(step.packed.statistics)
        return penned

    def scenery(self, step: Step) -> Iterable[Scenery]:
        config, target = step.config, step.state.target
        yield from super().scenery(step)
        if config.dogs.count and config.flock.size > 1 and not config.terrain.pen:
            yield Disc(target, config.pen_radius, "pen radius", "limit")

    def check(self, config: Config) -> None:
        super().check(config)
        check_disc(config)

    def unused_in(self, config: Config) -> dict[str, str]:
        why = Reason("{} decides when the flock is penned", "terrain.pen")
        return self.unused_keys() | ({"task.target_radius": why} if config.terrain.pen else {})
