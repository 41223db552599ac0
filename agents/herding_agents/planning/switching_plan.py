"""The open-loop κ that brings the evader to the target with the least time spent circling.

κ is discrete, so there is no gradient. Differential evolution searches trains of bursts, and runs
each generation as one batch in LAMMPS. No copy of the model is involved.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from herding_agents.evaluation.rollout import roll_out, simulate
from herding_agents.planning.objectives import circling_time, objective_name
from herding_agents.planning.plan import Plan
from herding_agents.planning.settings import PlanSettings
from herding_agents.planning.switching_rule import SwitchingRule
from herding_env import Config, InputError
from herding_env.arrays import Floats, Floats32
from herding_env.envs.batch import Batch

_TRAINS_PER_PARAMETER = 30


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
    if math.isinf(circling_time(by_rule)):
        raise InputError("even the feedback rule does not reach the target; raise task.horizon")
    most = round(circling_time(by_rule) / period)
    arrival = int((by_rule.measures["distance"] <= config.task.target_radius).argmax())
    steps = min(math.ceil(1.25 * arrival) + 1, config.episode_steps)
    shortened = {"task.horizon": steps * period, "engine.forces": "compiled"}
    trial = config.replace(shortened)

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
    episodes = {
        "bursts": simulate(functools.partial(_Schedule, kappas=kappas), config, seed),
        "switching": by_rule,
    }
    origin = min(episodes, key=lambda name: circling_time(episodes[name]))
    return Plan.of(
        episodes[origin], objective_name(config, settings), circling_time(episodes[origin]), origin
    )
