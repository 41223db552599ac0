"""The search for the best plan from one start: many warm starts, and fewer in each round."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from herding_agents.evaluation.rollout import simulate
from herding_agents.planning.guesses import stretch, weaves, withdrawal
from herding_agents.planning.model.model import Model
from herding_agents.planning.model.physics import Physics, check_covered, check_task, coarse_stride
from herding_agents.planning.model.steering import aims_for, resting_places, steer
from herding_agents.planning.objectives import Candidate, CirclingTime, objective_of
from herding_agents.planning.plan import Plan
from herding_agents.planning.settings import PlanSettings
from herding_agents.planning.switching_rule import plan_switching
from herding_agents.policies.base import Policy, PolicyError, as_actions
from herding_agents.policies.loading import find_policy
from herding_env import Config, HerdingVectorEnv, InputError
from herding_env.arrays import Complexes, Floats32, as_complex
from herding_env.envs.batch import Batch
from herding_env.flocks import DriverEvader
from herding_env.mdp.task import task_of


class _Round(NamedTuple):
    candidates: int | None
    """How many of the most promising go on. None is all."""
    length: int
    """In units of `PlanSettings.iterations`."""
    caution: float
    is_exact: bool = False
    """At the env's own timestep, and then run in LAMMPS."""


_ROUNDS = (
    _Round(None, 1, 0.03),
    _Round(8, 2, 0.02),
    _Round(4, 3, 0.01),
    _Round(2, 2, 0.01, is_exact=True),
    _Round(2, 2, 0.003, is_exact=True),
    _Round(1, 3, 0.001, is_exact=True),
    _Round(1, 3, 0.001, is_exact=True),
)
_SHARE_OF_ROUND = 1 / (len(_ROUNDS) + 1)  # The warm starts count as one.
_USUAL_WARM_STARTS = ("heuristic", "ddpg", "ddpg-three-dogs")
_WEIGHTED_KEYS = {"duration", "distance_weight", "dispersion_weight", "effort_weight"}


class _Steering(Policy):
    """Steers for the waypoints in LAMMPS, and keeps to the last. Its actions become the plan."""

    def __init__(self, batch: Batch, waypoints: Complexes, physics: Physics) -> None:
        super().__init__(batch)
        self._waypoints, self._physics = waypoints, physics

    def act(self, observations: Floats32) -> Any:
        waypoints = self._waypoints[min(self.batch.steps.item(), len(self._waypoints) - 1)]
        actions = steer(waypoints, self.batch.state()[0], self._physics)
        # Single precision and just inside the disc, so that a replay is the same to the last bit.
        return as_actions(actions[None] * (1 - 1e-6)).astype(np.float32)


def warm_starts(config: Config, settings: PlanSettings) -> list[str]:
    """The policies that a search starts from. `mpc` always is: it gives the first trial time."""
    if isinstance(config.flock, DriverEvader):
        return ["switching"]
    fitting = []
    for name in _USUAL_WARM_STARTS if settings.warm_starts is None else settings.warm_starts:
        try:
            fitting.append(find_policy(name).try_in(config).name)
        except PolicyError:
            if settings.warm_starts is not None:
                raise
    mpc = f"mpc:group_size={settings.group_size}" if settings.group_size else "mpc"
    return list(dict.fromkeys([*fitting, mpc]))


def check_plannable(config: Config, settings: PlanSettings) -> None:
    """Refuses an env that no planner covers, and a setting that would be passed over."""
    check_task(config)
    if task_of(config).target_stops():
        raise InputError("the planner does not cover task.waypoints, only a target that stays")
    given = settings.model_fields_set
    if isinstance(config.flock, DriverEvader):
        unused, reason = given - {"bursts", "iterations"}, "does not apply to 'driver-evader'"
    else:
        check_covered(config)
        unused, reason = given & {"bursts"}, "applies only to 'driver-evader'"
        if settings.objective == "weighted":
            settings.duration_steps(config)
        elif not unused:
            unused, reason = given & _WEIGHTED_KEYS, "needs plan.objective weighted"
    if unused:
        raise InputError(f"plan.{min(unused)} {reason}")


def find_plan(
    config: Config,
    seed: int = 0,
    settings: PlanSettings | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Plan:
    """The best plan found for the start that `seed` draws. The shares of `progress` add up to 1."""
    settings = settings or PlanSettings()
    check_plannable(config, settings)
    objective = objective_of(config, settings)
    if isinstance(objective, CirclingTime):
        return plan_switching(config, seed, settings, progress)
    with contextlib.closing(HerdingVectorEnv(1, config=config)) as env:
        env.reset(seed=[seed])
        physics, state = Physics.of(env.batch, 0), env.state[0]
    exact = Model(physics, state, 1, settings.group_size)
    coarse = Model(physics, state, coarse_stride(config), settings.group_size)

    def try_out(waypoints: Complexes, origin: str) -> Plan:
        steering = functools.partial(_Steering, waypoints=waypoints, physics=physics)
        return Plan.of(simulate(steering, config, seed), objective, origin)

    # Each policy's episode is a warm start, and a plan to beat.
    names, starts, plans = warm_starts(config, settings), {}, []
    share_of_step = _SHARE_OF_ROUND / (len(names) * config.episode_steps)
    for name in names:
        episode = simulate(name, config, seed, lambda _: progress(share_of_step))
        aims = aims_for(as_complex(episode.actions))
        waypoints = resting_places(episode.states[:-1], physics) + physics.reach * aims
        starts[name] = waypoints[: objective.steps(objective.value(episode))]
        plans.append(try_out(waypoints, name))
    steps = min(map(len, starts.values()))
    for number, weave in enumerate(weaves(settings.guesses), start=1):
        starts[f"guess {number}"] = weave.waypoints(coarse, steps)

    candidates = [Candidate(name, stretch(start, steps)) for name, start in starts.items()]
    for count, length, caution, is_exact in _ROUNDS:
        model, iterations = exact if is_exact else coarse, length * settings.iterations
        chosen, candidates = candidates[:count], []
        for old in chosen:
            best = min(plan.value for plan in plans)
            candidates.append(new := objective.improve(old, model, iterations, caution, best))
            if is_exact:
                plans.append(try_out(withdrawal(new.waypoints, 1, physics), new.origin))
            progress(_SHARE_OF_ROUND / len(chosen))
        candidates.sort(key=lambda candidate: candidate.expected)
    return min(plans, key=lambda plan: plan.value)
