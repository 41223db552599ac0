"""`reflex`, the suite's baseline."""

from typing import Any

import numpy as np

from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.shepherd import searching, wall_following
from herding_agents.policies.rules.shepherd.base import Shepherd
from herding_agents.policies.rules.shepherd.data import RuleSettings, View
from herding_env.arrays import Complexes, Floats, Floats32, Integers, as_complex
from herding_env.config.schema.fields import Positive
from herding_env.envs.batch import Batch
from herding_env.sensing.rays import beam_range

# A smaller share of an action says too little about the dog's limits.
_TELLING_ACTION = 0.3


@register_policy
class Reflex(Shepherd):
    """Collect and drive from `entities` alone, with wall following and a spiral search.

    Each dog acts on its own view. It finds out for itself how far the sheep heed it, and how fast
    it can run and turn.
    """

    name = "reflex"
    observation = "entities"

    class Settings(RuleSettings):
        lookahead: Positive = 33.1
        """How far beyond its clearance a group's way must be free of walls."""
        shyness: Positive = 0.855
        """How hard a group is steered away from a wall that is near."""
        memory: Positive = 19.2
        """For how many steps a sheep that is out of sight is remembered."""

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        self._walls = np.zeros(self.rows, wall_following.WALLS)
        self._searches = np.zeros(self.rows, searching.SEARCH)
        self._targets = np.zeros(self.rows, complex)  # As each dog last saw it.
        self._last: View | None = None
        self._ages = np.zeros((self.rows, len(batch.observer.layout.columns["sheep"])), np.int64)

    def start_episodes(self, envs: Integers) -> None:
        super().start_episodes(envs)
        rows = self.rows_of(envs)
        self._walls[rows] = self._searches[rows] = self._targets[rows] = self.headings[rows] = 0
        self.top_speeds[rows] = 0.01 * self.config.scale.dog_speed
        self.turn_rates[rows] = 0.01 / self.config.engine.control_period
        if self._last:
            self._last.sheep_counts[rows] = 0

    def perceive(self, observations: Floats32) -> View:
        def vectors(name: str, unit: float = self.length_unit) -> Complexes:
            """In axes that do not turn with the dog."""
            return np.asarray(as_complex(parts[name]).reshape(self.rows, -1) * turn / unit)

        parts = self.batch.observer.layout.decode(np.reshape(observations, (self.rows, -1)))
        self._feel_own_motion(parts)
        turn = np.exp(1j * self.headings)[:, None]
        itself = -vectors("target")
        sheep = itself + vectors("sheep")
        view = View(
            sheep,
            vectors("sheep_velocities", self.speed_unit),
            sheep + vectors("goals"),
            np.count_nonzero(parts["sheep_mask"], axis=1),
            np.hstack([itself, itself + vectors("dogs")]),
            1 + np.count_nonzero(parts["dogs_mask"], axis=1),
            float(parts["goal_radius"][0] / self.length_unit),
            bool(parts["keep_out"][0]),
        )
        if self._last and self.config.sensing.hides_sheep:
            searching.recall_sheep(view, self._last, self._ages, self.rules, self._searches)
        self._last, beams = view, parts["beams"]
        spokes = turn * np.exp(2j * np.pi * np.linspace(0, 1, beams.shape[1], endpoint=False))
        lengths = np.where(beams < 0.999 * beam_range(self.config), beams, np.nan)
        self._hits = itself + spokes * (
            lengths / self.length_unit + 0.1
        )  # Never on the dog itself.
        wall_following.remember_walls(self._hits, self._walls)
        return view

    def steer_sheep(self) -> None:
        wall_following.steer_sheep(self.rules, self._walls, self.jobs)

    def steer_dogs(self, view: View) -> None:
        searching.search_for_sheep(view, self._searches, self.jobs)
        wall_following.steer_dogs(view.dogs, self._hits, self._walls, self.jobs)

    def _feel_own_motion(self, parts: dict[str, Floats]) -> None:
        """A robot has no compass, but can tell how it has turned from how the target has moved."""
        target, velocity = as_complex(parts["target"]), as_complex(parts["velocity"])
        period, effort = self.config.engine.control_period, np.abs(as_complex(parts["action"]))
        if self.config.dogs.is_robot:
            half_move = velocity * period / 2
            turned = np.angle((self._targets - half_move) * (target + half_move).conj())
            self.headings += np.where(self._targets != 0, turned, 0)
            effort, turn_effort = np.abs(parts["action"]).T
            _raise_limits(self.turn_rates, np.abs(turned) / period, turn_effort)
        _raise_limits(self.top_speeds, np.abs(velocity), effort)
        self._targets = target


def _raise_limits(limits: Floats, achieved: Floats, efforts: Floats) -> None:
    np.maximum(limits, achieved / efforts.clip(1e-9), out=limits, where=efforts > _TELLING_ACTION)
