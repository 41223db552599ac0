"""What the rule knows, what it remembers, and its settings."""

from typing import NamedTuple

import numpy as np

from herding_env.arrays import Complexes, Integers
from herding_env.config.schema.fields import NonNegative, Positive, Section


class View(NamedTuple):
    """The world as each dog believes it to be."""

    sheep: Complexes
    """(rows, room), of which the first `sheep_counts` are in use."""
    velocities: Complexes
    goals: Complexes
    sheep_counts: Integers
    dogs: Complexes
    """(rows, room), with the dog itself first."""
    dog_counts: Integers
    goal_radius: float
    keeps_out: bool


# A dog's present job: some sheep, and where they should go. It lasts from one step to the next.
JOB = np.dtype(
    [
        ("centre", np.complex128),
        ("velocity", np.complex128),
        ("goal", np.complex128),
        ("way", np.complex128),  # the direction to push in, which walls may turn from the goal's
        ("move", np.complex128),  # from the dog to where it should run next
        ("place", np.complex128),  # from where it pushes
        ("radius", np.float64),
        ("turn", np.float64),  # from straight behind, for a dog that shares its sheep with others
        ("gap", np.float64),  # that it leaves to the sheep
        ("room", np.float64),  # behind the centre, before a wall
        ("speed", np.float64),  # that the sheep should have
        ("top_speed", np.float64),  # that the dog can keep up with
        ("size", np.int64),  # 0 if it has nothing to do
        ("is_new", np.bool_),
        ("is_flock", np.bool_),  # a whole group on its way to the goal, and no stray
    ],
    align=True,
)


class RuleSettings(Section):
    link: Positive = 41.2
    """Sheep belong to one group if a chain of steps no longer than this joins them."""
    spread: Positive = 58.0
    """A sheep that is farther than this from its group's centre is fetched back."""
    speed: Positive = 5.06
    """How fast a group is driven."""
    fetch_speed: Positive = 4.15
    """How fast a single sheep is."""
    first_gap: Positive = 23.0
    """The gap that a dog leaves to the sheep, until it has seen how they answer."""
    gap_gain: Positive = 0.763
    """How much the gap grows in a step, for each unit of speed that the sheep have too much."""
    gentleness: NonNegative = 0.429
    """The fastest sheep's speed counts as this much of the group's."""
    berth: Positive = 0.854
    """A dog that runs round the sheep leaves this many times the gap."""
    arc: NonNegative = 0.447
    """The radians between dogs that drive one group."""
    damping: NonNegative = 0.112
    """How far a dog steers against the sheep's sideways speed."""
    priority: NonNegative = 1.07
    """How much nearer a sheep counts for each unit that it is farther from where it should be."""
    watch: Positive = 67.3
    """Sheep are turned back once they are this near a goal that they must stay out of."""
    clearance: Positive = 30.8
    """How far a group's centre is kept from walls."""
    braking: Positive = 28.0
    """Near its goal, a group is slowed by one unit of speed for each this much nearer it is."""
    lag: Positive = 0.62
    """The steps in which a point dog means to reach its place."""
    robot_lag: Positive = 5.03
    """Likewise for a robot."""
    turn_lag: Positive = 3.14
    """The steps in which a robot means to turn."""
    robot_pace: Positive = 0.358
    """A robot drives sheep at no more than this share of its own top speed."""
    guard_speed: Positive = 3.49
    """How fast a sheep is turned back."""
    urgency: Positive = 5.38
    """As `priority`, for each unit that a sheep is nearer to a goal that it must stay out of."""
