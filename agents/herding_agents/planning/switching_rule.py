"""Steering the evader by switching κ among −1, 0 and 1: a feedback rule, and an open-loop plan.

κ is discrete, so there is no gradient. Differential evolution searches trains of bursts, and runs
each generation as one batch in LAMMPS. No copy of the model is involved.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from herding_agents.evaluation.rollout import roll_out, simulate
from herding_agents.planning.objectives import CirclingTime
from herding_agents.planning.plan import Plan
from herding_agents.planning.settings import PlanSettings
from herding_agents.policies.base import PolicyError, as_actions, directions
from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.heuristics import Heuristic
from herding_env import Config, InputError
from herding_env.arrays import Floats, Floats32
from herding_env.config.schema.fields import NonNegative, Positive, Section
from herding_env.envs.batch import Batch
from herding_env.flocks import DriverEvader

_TRAINS_PER_PARAMETER = 30


@register_policy
class SwitchingRule(Heuristic):
    """Pursue while the target lies ahead of the evader, and otherwise circle towards it.

    The evader flees along the line from the driver, and κ = 1 turns that line anticlockwise. Near
    the target the rule hardly stops circling, which holds the evader on a small orbit.
    """

    name = "switching"

    class Settings(Section):
        corridor: Positive = 0.8
        """The target lies ahead if it is this near the evader's line, in target radii."""
        slack: NonNegative = 0.3
        """It must also be this far along that line, in target radii."""
        lead: NonNegative = 0.3
        """The line is taken to go on turning for this time."""
        engage: Positive = 2.5
        """Farther than this from the evader the driver does not circle: it would have no effect."""

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        if not isinstance(self.config.flock, DriverEvader):
            raise PolicyError(
                f"it steers the flock model 'driver-evader', not '{self.config.flock.model}'"
            )

    def act(self, observations: Floats32) -> Floats:
        seen, settings = self.batch.observer.read(observations), self.settings
        line = seen.centre - seen.dogs
        heading = directions(line + settings.lead * (seen.centre_velocity - seen.dog_velocities))
        target = -seen.centre / heading / self.config.task.target_radius
        ahead = (target.real > settings.slack) & (np.abs(target.imag) < settings.corridor)
        side = np.where(target.imag < 0, -1, 1)
        return as_actions(np.where(ahead | (np.abs(line) > settings.engage), 0j, side))


def burst_train(parameters: Floats, steps: int) -> Floats:
    """κ at each step, for `total` steps of circling in even `bursts` that are `gap` steps apart."""
    is_anticlockwise, first, total, bursts, gap = parameters.round().astype(int)
    circling = np.arange(total)
    times = first + circling + gap * (circling * min(bursts, total) // max(total, 1))
    kappas = np.zeros(steps)
    kappas[times[times < steps]] = 1 if is_anticlockwise else -1
    return kappas


class _Schedule(SwitchingRule):
    """Follows a row of κ in each env until the evader arrives. Then the rule holds it there."""

    def __init__(self, batch: Batch, kappas: Floats) -> None:
        super().__init__(batch)
        self._kappas, self._arrived = kappas, np.zeros(batch.count, bool)

    def act(self, observations: Floats32) -> Floats:
        self._arrived |= self.batch.measures["distance"] <= self.config.task.target_radius
        actions = super().act(observations)
        actions[~self._arrived, 0] = self._kappas[~self._arrived, self.batch.steps[0]]
        return actions


def plan_switching(
    config: Config, seed: int, settings: PlanSettings, progress: Callable[[float], object]
) -> Plan:
    """The feedback rule's episode bounds the search, and is the plan if nothing beats it."""
    from scipy.optimize import differential_evolution  # Slow to import.

    by_rule, period = simulate(SwitchingRule, config, seed), config.engine.control_period
    to_beat = Plan.of(by_rule, CirclingTime(), "switching")
    if math.isinf(to_beat.value):
        raise InputError("even the feedback rule does not reach the target; raise task.horizon")
    most = round(to_beat.value / period)
    arrival = int((by_rule.measures["distance"] <= config.task.target_radius).argmax())
    steps = min(math.ceil(1.25 * arrival) + 1, config.episode_steps)
    trial = config.replace({"task.horizon": steps * period, "engine.forces": "compiled"})

    def costs(population: Floats) -> Floats:
        """Steps of circling, with ties going to the sooner. Any miss costs more than any hit."""
        kappas = np.array([burst_train(parameters, steps) for parameters in population.T])
        schedule = functools.partial(_Schedule, kappas=kappas)
        misses = roll_out(schedule, trial, [seed] * len(kappas)).distance - trial.task.target_radius
        arrivals = (misses <= 0).argmax(axis=1)
        circling = np.abs(kappas).sum(axis=1, where=np.arange(steps) < arrivals[:, None])
        closest = misses.min(axis=1)
        progress(1 / (settings.iterations + 1))
        hits = circling + arrivals / (steps + 1)
        return np.asarray(np.where(closest <= 0, hits, most + 1 + closest))

    found = differential_evolution(
        costs,
        [(0, 1), (0, arrival), (0, most), (1, settings.bursts), (0, most)],
        integrality=[True] * 5,
        popsize=_TRAINS_PER_PARAMETER,
        maxiter=settings.iterations,
        tol=0,
        polish=False,
        vectorized=True,
        updating="deferred",
        rng=0,
    )
    kappas = burst_train(found.x, config.episode_steps)[None]
    by_bursts = simulate(functools.partial(_Schedule, kappas=kappas), config, seed)
    return min(Plan.of(by_bursts, CirclingTime(), "bursts"), to_beat, key=lambda plan: plan.value)
