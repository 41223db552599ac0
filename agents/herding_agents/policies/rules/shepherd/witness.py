"""`witness`, which shows that a level can be solved."""

import contextlib
import functools
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.shepherd import routes
from herding_agents.policies.rules.shepherd.base import Shepherd
from herding_agents.policies.rules.shepherd.data import RuleSettings, View
from herding_env.arrays import Floats, Floats32, Integers, Records, as_complex
from herding_env.config.files.yaml_files import read_yaml
from herding_env.config.schema.fields import Count
from herding_env.engine.parameters import as_record
from herding_env.envs.batch import Batch
from herding_env.envs.snapshot import Snapshot
from herding_env.mdp.task import task_of
from herding_env.sensing.actuators import point_dog_speed

# The standard deviation of the logarithm of each setting, among the variants of the rule.
_VARIETY = 0.3
_ROUND = 5


@register_policy
class Witness(Shepherd):
    """Collect and drive with the true state and the map, rehearsed on a copy of the episode.

    At the start it tries random variants of its best settings so far, until one succeeds. The copy
    has the episode's own noise, so the episode then goes exactly as rehearsed.
    """

    name = "witness"
    reads_true_state = True

    class Settings(RuleSettings):
        tries: Annotated[Count, Field(le=1000)] = 120
        """How many variants it may rehearse. With 1 it does not rehearse."""

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        tuned = _tuned_settings().get(self.config.scenario, {})
        given = self.settings.model_dump(exclude_defaults=True)
        self._first = as_record(self.Settings.parse(tuned | given))
        pieces = self.config.terrain.max_pieces
        self._walls = np.zeros((self.rows, pieces, 5))
        self._of_sheep, self._of_dogs = (routes.Searches.new(self.rows, pieces) for _ in range(2))

    def start_episodes(self, envs: Integers) -> None:
        self._begin(envs, self._rehearse(envs))

    def perceive(self, observations: Floats32) -> View:
        def for_each_dog(values: Any) -> Any:
            return np.repeat(values, dogs, axis=0)

        state, unit, dogs = self.batch.last_step.state, self.length_unit, self.config.dogs.count
        target, in_turn = state.target[:, None], np.add.outer(range(dogs), range(dogs)) % dogs
        self.headings = state.dog_headings.ravel()
        return View(
            for_each_dog(as_complex(state.sheep_positions - target) / unit),
            for_each_dog(as_complex(state.sheep_velocities) / self.speed_unit),
            for_each_dog(as_complex(state.goals - target) / unit),
            for_each_dog(state.present.sum(axis=1)),
            np.ascontiguousarray(
                as_complex(state.dog_positions - target)[:, in_turn].reshape(-1, dogs) / unit
            ),
            np.full(self.rows, dogs),
            self.config.task.target_radius / unit,
            task_of(self.config).keeps_out,
        )

    def steer_sheep(self) -> None:
        if self._walls.size:
            routes.route_sheep(self._of_sheep, self._walls, self.rules, self.jobs)

    def steer_dogs(self, view: View) -> None:
        if self._walls.size:
            routes.route_dogs(self._of_dogs, self._walls, view.dogs, self.jobs)

    def _begin(self, envs: Integers, variants: Records) -> None:
        state = self.batch.last_step.state
        for env, variant in zip(envs.tolist(), variants, strict=True):
            rows, level = self.rows_of(np.array([env])), self.batch.level(env)
            dogs = self.batch.engine.records["dogs"][env]
            self.rules[rows], self.turn_rates[rows] = variant, dogs["max_turn_rate"]
            self.rules["first_gap"][rows] *= dogs["repulsion_range"] / self.length_unit / 50
            self.rules["clearance"][rows] *= level.terrain.clearance / self.length_unit / 30
            self.top_speeds[rows] = (
                dogs["max_speed"] if level.dogs.is_robot else point_dog_speed(level)
            )
            origin = np.append(np.tile(state.target[env], 2), 0)
            self._walls[rows] = (state.walls[env] - origin) / self.length_unit
            self._of_sheep.clearances[rows] = self._of_dogs.clearances[rows] = 0
        super().start_episodes(envs)

    def _rehearse(self, envs: Integers) -> Records:
        """For each env the first variant that succeeds, or else the one with the best return."""
        best, returns = np.full(len(envs), self._first), np.full(len(envs), -np.inf)
        unsolved, snapshot = np.arange(len(envs)), self.batch.snapshot()
        for factors in _rounds(self.settings.tries):
            variants = best[unsolved, None].repeat(len(factors), axis=1)
            for name, column in zip(RuleSettings.model_fields, factors.T, strict=True):
                variants[name] *= column
            copies = snapshot.of_envs(envs[unsolved].repeat(len(factors)).tolist())
            found = self._try(copies, variants.ravel()).reshape(variants.shape)
            winners = np.arange(len(unsolved)), found.argmax(axis=1)
            is_better = found[winners] > returns[unsolved]
            best[unsolved[is_better]] = variants[winners][is_better]
            returns[unsolved[is_better]] = found[winners][is_better]
            if not len(unsolved := np.flatnonzero(returns < np.inf)):
                break
        return best

    def _try(self, copies: Snapshot, variants: Records) -> Floats:
        """Each episode's return, which is infinite if it succeeds."""
        batch = Batch(self.config, len(variants), self.batch.engine.extra_commands)
        with contextlib.closing(batch), batch.lock:
            batch.restore(copies)
            stand_in = type(self)(batch, self.settings)
            stand_in._begin(np.arange(batch.count), variants)
            running, solved = np.ones(batch.count, bool), np.zeros(batch.count, bool)
            observations, returns = batch.observe(), np.zeros(batch.count)
            while running.any():
                actions = stand_in.act(observations).astype(float)
                observations, rewards, terminated = batch.step(actions)
                solved[running] = batch.succeeded[running]
                returns[running] += rewards[running, -1]
                running &= ~terminated & (batch.steps < batch.episode_steps)
        return np.where(solved, np.inf, returns)


@functools.cache
def _tuned_settings() -> Any:
    return read_yaml(Path(__file__).with_suffix(".yaml"))


def _rounds(tries: int) -> list[Floats]:
    """Factors for the settings, (variants, settings) in each round. Every episode has the same."""
    factors = np.random.default_rng(0).lognormal(
        0, _VARIETY, (tries, len(RuleSettings.model_fields))
    )
    factors[0] = 1
    return np.split(factors, [1, *range(_ROUND, tries, _ROUND)]) if tries > 1 else []
