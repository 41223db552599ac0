"""The task `gather`: bring every sheep into its goal, by default a disc round the target."""

import math
from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Floats, Integers, as_complex
from herding_env.config import Config
from herding_env.config.schema.fields import Distances, NonNegative, Positive
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import length, short_way, vector
from herding_env.mdp.credit import credit_for, goal_distances
from herding_env.mdp.moving_target import MovingTarget
from herding_env.mdp.rewards import register_reward
from herding_env.mdp.step import Step
from herding_env.mdp.strays import measure_strays
from herding_env.mdp.task import register_task
from herding_env.metrics import EpisodeCurves, register_metric
from herding_env.scenery import Scenery, Ties
from herding_env.starts.start import (
    Start,
    outside_walls,
    polar,
    unused_start_keys,
    with_listed_animals,
)


@compiled
def _mean_length(moves: Floats, torus: float) -> Floats:
    lengths = np.zeros(len(moves))
    for env in range(len(moves)):
        for dog in range(moves.shape[1]):
            lengths[env] += length(short_way(vector(moves[env], dog), torus)) / moves.shape[1]
    return lengths


def _fetchers(step: Step) -> Integers:
    """For each sheep outside the goal, the nearest dog that pushes it towards that, or −1."""
    config, goals = step.config, as_complex(step.state.goals)
    sheep = as_complex(step.state.sheep_positions) - goals
    found = np.full(sheep.shape, -1)
    nearest = config.dogs.repulsion_range * (abs(sheep) > config.task.target_radius)
    for dog, place in enumerate(as_complex(step.state.dog_positions).T):
        gaps = place[:, None] - goals - sheep
        is_nearer = (abs(gaps) < nearest) & ((gaps * sheep.conj()).real > 0)
        found[is_nearer], nearest[is_nearer] = dog, abs(gaps[is_nearer])
    return found


@register_reward
def strays(step: Step) -> ArrayLike:
    """Penalty for the share of the sheep that are outside `task.target_radius`."""
    return -measure_strays(step)[0]  # type: ignore[no-any-return]


@register_reward
def stray_distance(step: Step) -> ArrayLike:
    """Penalty for each `scale.length` that the sheep are outside that radius, on average."""
    return -measure_strays(step)[1] / step.config.scale.length  # type: ignore[no-any-return]


@register_metric(over_time=None, statistic="median", better="lower", bounds=(0, "horizon"))
def gathering_time(curves: EpisodeCurves) -> Floats:
    """When the goal is reached for good. If it never is, this is the horizon."""
    return curves.first_time(curves.stays_at_goal())


@register_task
class Gather(MovingTarget):
    """Have every sheep within `target_radius` of its goal at one moment. That ends the episode.

    The measure `gathering_time` is the clock, which stops there.
    """

    # Mostly the time taken. A cost that is mostly for strays teaches dogs to put off the far ones.
    rewards: ClassVar[Mapping[str, float]] = {"strays": 0.3, "stray_distance": 0.5, "unfinished": 1}
    metrics = ("success", "gathering_time", "share_gathered", "path_length")
    labels: ClassVar[Mapping[str, str]] = {
        "share_gathered": "Share gathered",
        "path_length": "Path length per dog",
    }
    definitions: ClassVar[Mapping[str, str]] = {
        "share_gathered": "The share of the sheep that are in the goal at the episode's end.",
        "path_length": "How far a dog ran, as the mean over the dogs.",
    }
    better: ClassVar[Mapping[str, str]] = {"share_gathered": "higher", "path_length": "lower"}
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {
        "share_gathered": (0, 1),
        "path_length": (0, math.inf),
    }
    baseline = "farthest-first"
    varied_keys = ("flock.size",)
    curves = ()
    goal_word = "gathered"
    target_word = "goal"
    ends_on_success = True
    dimensions = 2

    kind: str = "gather"
    """The task, which may add keys of its own to this section."""
    horizon: Positive = 600.0
    """The longest that an episode may last."""
    observation: str = "local"
    """What a policy sees: local, centre, summary, full, or a registered name."""
    hold_time: NonNegative = 0.0
    """Success is a flock that has been gathered for this long. With 0, one moment is enough."""
    target_radius: Positive = 5.0
    """The radius of the goal."""
    start_distance: Distances = (6.0, 22.5)
    """From the target to each sheep and dog at the start, in any direction."""

    def aim(self, config: Config) -> str:
        return f"Have every sheep in its goal at once, {self.when(config)}."

    def measure(self, step: Step) -> Mapping[str, ArrayLike]:
        return {"share_gathered": 1 - measure_strays(step)[0], "gathering_time": step.state.time}

    def accumulate(self, step: Step) -> Mapping[str, ArrayLike]:
        moves = step.state.dog_positions - step.previous.dog_positions
        return {"path_length": _mean_length(moves, step.config.terrain.torus)}

    def at_goal(self, step: Step) -> ArrayLike:
        return step.measures["share_gathered"] == 1  # type: ignore[no-any-return]

    def credit(self, step: Step) -> ArrayLike:
        before, now = goal_distances(step)
        worth = 2 * (before / self.target_radius - 0.5).clip(0, 2)
        return credit_for(step, worth * (before - now), step.config.dogs.repulsion_range)

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        def scatter(count: int) -> Floats:
            distances = random.uniform(*self.start_distance, count)
            return target + polar(distances, random.uniform(0, 2 * math.pi, count))

        target: Floats = np.array(given.get("target", config.start.target))
        sheep, dogs = (
            outside_walls(scatter, n, config, given) for n in (config.flock.size, config.dogs.count)
        )
        drawn = Start(sheep, dogs, target)
        return with_listed_animals(drawn, config)

    def scenery(self, step: Step) -> Iterable[Scenery]:
        yield from super().scenery(step)
        yield Ties(_fetchers(step), "being fetched by the dog of its colour")

    def check(self, config: Config) -> None:
        super().check(config)
        if config.terrain.pen:
            raise ValueError(
                f"the goal of the task '{self.kind}' is a disc; set terrain.pen to null"
            )

    def unused_keys(self) -> dict[str, str]:
        why = f"task.kind is '{self.kind}', which judges each sheep by task.target_radius"
        unused = super().unused_keys() | {"task.pen_radius": why}
        return unused | unused_start_keys(self.kind, "task.start_distance")
