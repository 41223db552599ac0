"""Reward terms that serve any task.

Their lengths are those of the default `scale.length`, 100, and grow and shrink with it.
"""

import math

from herding_env.kernels.vectors import length
from herding_env.mdp.rewards import Transition, register_reward


@register_reward(compiled=True)
def distance(step: Transition) -> float:
    """Penalty for each 200 of the route from the flock to the target."""
    return -length(step.flock.route) / (2 * step.length)


@register_reward(compiled=True)
def progress(step: Transition) -> float:
    """Reward for the speed at which that route gets shorter."""
    gained: float = step.flock.last_route_length - length(step.flock.route)
    return gained / step.period / (step.sheep_speed / 2)


@register_reward(compiled=True)
def near(step: Transition) -> float:
    """Reward for a tight flock near the target: the mean of exp(−distance/8), exp(−distance/2)."""
    together = step.flock.dispersion < 1000 * (step.pen_radius / 60) ** 2
    distance = step.flock.distance / (step.length / 100)
    return (math.exp(-distance / 8) + math.exp(-distance / 2)) / 2 if together else 0.0


@register_reward(compiled=True)
def penned(step: Transition) -> float:
    """Reward while the flock is at the task's goal."""
    return 1.0 if step.flock.penned else 0.0


@register_reward(compiled=True)
def straggler(step: Transition) -> float:
    """Penalty for each 50 that the farthest sheep is past 5/6 of the pen radius, up to 100."""
    excess: float = (step.flock.farthest - step.pen_radius * 5 / 6) / (step.length / 100)
    return -min(max(excess, 0.0), 100.0) / 50


@register_reward(compiled=True)
def effort(step: Transition) -> float:
    """Penalty for the mean length of the dogs' actions."""
    return -step.action_length


@register_reward(compiled=True)
def dog_away(step: Transition) -> float:
    """Penalty for each 200 that the farthest dog is past 150 from the flock, up to 300."""
    excess: float = step.flock.dog_distance / (step.length / 100) - 150
    return -min(max(excess, 0.0), 300.0) / 200


@register_reward(compiled=True)
def unfinished(step: Transition) -> float:
    """Penalty while the flock is not at the task's goal."""
    return 0.0 if step.flock.penned else -1.0
