"""The task `trial`, and its layout `course`: three gates in order, and then a pen.

A sheep's goal says how far it has got. It is the point just beyond its next gate, if the straight
line there leads through that gate, and otherwise the point just before it. The pen is a fourth
gate, and the point beyond that is the target. Lengths here are shares of `scale.length`.
"""

import math
from collections.abc import Iterable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Complexes, Flags, Floats, Integers, as_complex, as_pairs
from herding_env.config import Config
from herding_env.config.schema.fields import NonNegative, Positive
from herding_env.mdp.rewards import register_reward
from herding_env.mdp.step import Step
from herding_env.mdp.task import Task, register_task
from herding_env.scenery import Line, Marks, Scenery
from herding_env.starts.disc import check_disc, draw_disc_start
from herding_env.starts.start import Start
from herding_env.state import State
from herding_env.terrain.layouts import register_layout

_GATES = 3
_ROWS = 2 * (_GATES + 1) + 3  # Two hurdles for each gate and for the pen's, and three more sides.
_GAP, _HURDLE, _LEAD = 0.6, 0.4, 0.45  # `_LEAD` is from a gate to its two points.
_LEGS, _TURNS = (1.8, 2.4), (0.4, 1.3)


@register_layout(pieces=_ROWS, reads=("gap",), places_flock=True)
def course(config: Config, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Three gates that are `terrain.gap` wide, and a pen round the target with such a gate."""
    unit, half = config.scale.length, (config.terrain.gap or _GAP * config.scale.length) / 2
    turns = random.uniform(*_TURNS, _GATES + 1) * random.choice([-1, 1], _GATES + 1)
    facings = np.exp(1j * (random.uniform(0, 2 * math.pi) + turns.cumsum()))
    # Each leg ends at a gate, which is square to it.
    stops = np.append(0, (unit * random.uniform(*_LEGS, _GATES + 1) * facings).cumsum())
    stops += complex(*config.start.target) - unit * _LEAD * facings[-1] - stops[-1]
    side, depth = max(unit * _LEAD, half + unit / 10), 2 * unit * _LEAD
    lines = [
        [middle + facing * way * half, middle + facing * way * reach]
        for middle, facing, reach in zip(
            stops[1:], facings, [half + unit * _HURDLE] * _GATES + [side], strict=True
        )
        for way in (1j, -1j)
    ]
    pen = np.array([1j * side, depth + 1j * side, depth - 1j * side, -1j * side])
    corners = stops[-1] + facings[-1] * pen
    lines += [[corners[at], corners[at + 1]] for at in range(3)]
    ends = as_pairs(np.array(lines)).reshape(-1, 4)
    return np.column_stack([ends, np.full(_ROWS, config.terrain.fence_radius)]), as_pairs(stops)[0]


class _Course(NamedTuple):
    """Each env's, read from its walls. Every array is (envs, gates)."""

    middles: Complexes
    facings: Complexes
    half_widths: Floats
    points: Complexes
    """(envs, 2·gates): before the first gate, beyond it, before the second, and so on."""
    lead: float

    @classmethod
    def of(cls, walls: Floats, config: Config) -> "_Course":
        posts = as_complex(walls[:, -_ROWS:-3, :2])
        middles, across = (posts[:, ::2] + posts[:, 1::2]) / 2, posts[:, ::2] - posts[:, 1::2]
        facings, lead = across / abs(across) * -1j, _LEAD * config.scale.length
        points = middles[..., None] + facings[..., None] * [-lead, lead]
        return cls(middles, facings, abs(across) / 2, points.reshape(len(walls), -1), lead)

    def stages(self, state: State) -> Integers:
        """(envs, sheep): which of `points` each sheep's goal is."""
        gaps = abs(as_complex(state.goals)[..., None] - self.points[:, None])
        return np.asarray(gaps.argmin(axis=2))

    def at_gates(self, sheep: Floats, gates: Integers) -> tuple[Complexes, Floats]:
        """Each sheep in the axes of one gate, with x through it, and half that gate's width."""
        rows = np.arange(len(gates))[:, None], gates
        return (as_complex(sheep) - self.middles[rows]) / self.facings[rows], self.half_widths[rows]

    def is_in_pen(self, sheep: Floats, walls: Floats) -> Flags:
        pen = self.middles[:, -1:], self.facings[:, -1:]
        local, corner = ((as_complex(p) - pen[0]) / pen[1] for p in (sheep, walls[:, -2:-1, :2]))
        return (local.real > 0) & (local.real < corner.real) & (abs(local.imag) < corner.imag)

    def goals(self, sheep: Floats, gates: Integers, walls: Floats) -> Floats:
        local, half = self.at_gates(sheep, gates)
        is_lined_up = (local.real <= 0) & (abs(local.imag) < half * (1 - local.real / self.lead))
        is_lined_up |= (gates == _GATES) & self.is_in_pen(sheep, walls)
        return as_pairs(np.take_along_axis(self.points, 2 * gates + is_lined_up, axis=1))

    def way_left(self, state: State) -> Floats:
        """(envs,): to each sheep's goal and on through the later points, as the flock's mean."""
        legs = abs(np.diff(self.points, append=self.points[:, -1:]))
        later = np.take_along_axis(legs[:, ::-1].cumsum(axis=1)[:, ::-1], self.stages(state), 1)
        return np.asarray((abs(as_complex(state.goals - state.sheep_positions)) + later).mean(1))


@register_reward
def course_progress(step: Step) -> ArrayLike:
    """Reward for the speed at which the sheep's way to the pen, through the gates, gets shorter."""
    config = step.config
    before = _Course.of(step.state.walls, config).way_left(step.previous)
    gained = before - step.measures["way_left"]
    return np.asarray(gained / (config.engine.control_period * config.scale.sheep_speed))


@register_task
class Trial(Task):
    """Take every sheep forwards through three gates in order, and then into the pen.

    The episode ends once all have been in the pen for `hold_time`.
    """

    rewards: ClassVar[Mapping[str, float]] = {"course_progress": 0.5, "unfinished": 0.1}
    metrics = ("success", "delivery_time", "gates_passed", "effort")
    labels: ClassVar[Mapping[str, str]] = {"gates_passed": "Gates passed", "way_left": "Way left"}
    definitions: ClassVar[Mapping[str, str]] = {
        "gates_passed": "How many of the three gates every sheep has passed by the episode's end."
    }
    better: ClassVar[Mapping[str, str]] = {"gates_passed": "higher", "way_left": "lower"}
    bounds: ClassVar[Mapping[str, tuple[float, float]]] = {"gates_passed": (0, _GATES)}
    baseline = "reflex"
    curves = ()
    goal_word = "penned"
    ends_on_success = True
    dimensions = 2

    kind: str = "trial"
    """The task, which may add keys of its own to this section."""
    observation: str = "entities"
    """What a policy sees. Of the shipped observations, only entities tells which gate is next."""
    hold_time: NonNegative = 10.0
    """Success is to have every sheep in the pen for this long, after the gates."""
    target_radius: Positive = 20.0
    """How wide `entities` says that a goal is. The gates and the pen decide success."""

    def aim(self, config: Config) -> str:
        return f"Take the sheep through three gates in order, and pen them {self.when(config)}."

    def measure(self, step: Step) -> Mapping[str, ArrayLike]:
        layout = _Course.of(step.state.walls, step.config)
        passed = layout.stages(step.state).min(axis=1) // 2
        return {"gates_passed": passed, "way_left": layout.way_left(step.state)}

    def at_goal(self, step: Step) -> ArrayLike:
        state = step.state
        is_in = _Course.of(state.walls, step.config).is_in_pen(state.sheep_positions, state.walls)
        return is_in.all(axis=1) & (step.measures["gates_passed"] == _GATES)  # type: ignore[no-any-return]

    def move_goals(self, step: Step) -> ArrayLike:
        layout, sheep = _Course.of(step.state.walls, step.config), step.state.sheep_positions
        gates = layout.stages(step.state) // 2
        before, _ = layout.at_gates(step.previous.sheep_positions, gates)
        now, half = layout.at_gates(sheep, gates)
        # Where the move met the gate's line is this, divided by how far it went forwards.
        aside, forwards = (before.conj() * now).imag, now.real - before.real
        has_passed = (before.real <= 0) & (now.real > 0) & (abs(aside) < half * forwards)
        return layout.goals(sheep, np.minimum(gates + has_passed, _GATES), step.state.walls)

    def draw_start(
        self, config: Config, random: np.random.Generator, given: Mapping[str, Floats]
    ) -> Start:
        start, walls = draw_disc_start(config, random, given), given["walls"][None]
        first = np.zeros((1, config.flock.size), int)
        goals = _Course.of(walls, config).goals(np.array([start.sheep]), first, walls)
        return start._replace(goals=goals[0])

    def scenery(self, step: Step) -> Iterable[Scenery]:
        state, layout = step.state, _Course.of(step.state.walls, step.config)
        gates, envs = layout.stages(state) // 2, np.arange(len(state.time))
        row = 2 * gates.min(axis=1) - _ROWS
        posts = np.stack([state.walls[envs, row + side, :2] for side in (0, 1)], axis=1)
        yield Line(as_pairs(layout.points), "the course")
        yield Line(posts, "next gate", "goal")
        yield Marks(gates > gates.min(axis=1, keepdims=True), "through that gate")

    def check(self, config: Config) -> None:
        super().check(config)
        check_disc(config)
        if config.terrain.layout != course.__name__ or config.terrain.pen:
            raise ValueError(
                f"the task '{self.kind}' needs terrain.layout {course.__name__}, which has the pen"
            )
