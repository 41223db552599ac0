"""Sharing out the sheep's progress among the dogs, for a task's `credit`."""

import numpy as np

from herding_env.arrays import Floats, as_complex
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import dot, length, short_way, vector
from herding_env.mdp.step import Packed, Step

# Any more, and a beginner would learn to keep away from the sheep.
_WRONG_SIDE = 0.5


@compiled
def _share(
    gains: Floats, sheep: Floats, dogs: Floats, world: Packed, reach: float, torus: float
) -> Floats:
    shares = np.zeros((len(dogs), dogs.shape[1]))
    for env in range(len(shares)):
        for one in range(world.present[env].sum()):
            place, nearest, push = vector(sheep[env], one), -1, complex(reach)
            for dog in range(shares.shape[1]):
                offset = short_way(place - vector(dogs[env], dog), torus)
                if length(offset) < length(push):
                    nearest, push = dog, offset
            if nearest >= 0:
                to_goal = short_way(vector(world.goals[env], one) - place, torus)
                is_behind = dot(push, to_goal) > 0
                shares[env, nearest] += gains[env, one] * (1 if is_behind else _WRONG_SIDE)
    return shares


def goal_distances(step: Step) -> tuple[Floats, Floats]:
    """(envs, sheep): from each sheep to its goal, before the step and after it."""
    torus = step.config.terrain.torus
    before, now = (
        state.sheep_positions - step.state.goals for state in (step.previous, step.state)
    )
    if torus:
        before, now = (offsets - torus * np.round(offsets / torus) for offsets in (before, now))
    return np.abs(as_complex(before)), np.abs(as_complex(now))


def credit_for(step: Step, gains: Floats, reach: float) -> Floats:
    """(envs, dogs): each sheep's `gains`, a length, go to the nearest dog if that is in `reach`.

    The result is a speed, in `scale.sheep_speed`. A push from the wrong side counts half.
    """
    config, state = step.config, step.previous
    sheep, dogs = map(np.ascontiguousarray, (state.sheep_positions, state.dog_positions))
    rules = float(reach), float(config.terrain.torus)
    shares = _share(gains, sheep, dogs, step.packed, *rules)
    return np.asarray(shares / (config.engine.control_period * config.scale.sheep_speed))
