"""What it costs to leave the default path, and to reset."""

import contextlib
import functools
import math
from collections.abc import Callable

import gymnasium
import numpy as np

from herding_agents.diagnostics.speed.plain_numpy import NumpyBatch
from herding_agents.diagnostics.speed.stepping import ENV_ID, Case, measure, seconds_a_call
from herding_agents.diagnostics.speed.timing import Effort, Table, microseconds, ratio, take_turns
from herding_env import Step, register_reward
from herding_env.arrays import Floats

_ENVS = 256


def timed_stress(step: Step) -> Floats:
    """A reward term as a user would write it: a penalty for sheep near the first dog."""
    gaps = step.state.sheep_positions - step.state.dog_positions[:, :1]
    return np.asarray(-np.exp(-(gaps**2).sum(axis=2) / 50**2).mean(axis=1))


def features(effort: Effort) -> Table:
    from herding_agents.vec_env import HerdingVecEnv  # It imports torch, which is slow.

    register_reward(timed_stress)
    circle = [(100 * math.cos(turn / 50), 100 * math.sin(turn / 50)) for turn in range(1000)]
    cases = [
        Case("default", {}, _ENVS),
        Case("flock.noise 0.5", {"flock.noise": 0.5}, _ENVS),
        *(Case(name, {"scenario": name}, _ENVS) for name in ("pen", "obstacles", "boid-sheep")),
        Case("1,000 waypoints", {"task.waypoints": circle}, _ENVS),
        Case("a reward term in NumPy", {"reward.timed_stress": 0.1}, _ENVS),
        Case("HerdingVecEnv", {}, _ENVS, HerdingVecEnv),
        Case("plain NumPy, physics alone", {}, _ENVS, NumpyBatch),
    ]
    costs = measure(cases, effort)
    rows = [
        [case.name, microseconds(own.step), ratio(own.step, costs[0].step)]
        for case, own in zip(cases, costs, strict=True)
    ]
    title = f"{_ENVS} envs of 30 sheep: cost for each env"
    return Table(title, ["Case", "µs a step", "× the default"], rows)


def resets(effort: Effort) -> Table:
    with (
        gymnasium.make(ENV_ID, config={"task.horizon": 1e6}) as single,
        contextlib.closing(gymnasium.make_vec(ENV_ID, _ENVS)) as batch,
    ):
        single.reset(seed=0)
        batch.reset(seed=0)
        action, one = np.array([0.1, 0.0]), np.arange(_ENVS) == 100
        calls: dict[str, Callable[[], object]] = {
            "A step of a single env": lambda: single.step(action),
            "Its reset": single.reset,
            f"A reset of one env among {_ENVS}": lambda: batch.reset(options={"reset_mask": one}),
        }
        single.step(action)
        samplers = [
            functools.partial(seconds_a_call, call, effort.seconds) for call in calls.values()
        ]
        samples = take_turns(samplers, effort.rounds)
    rows = [
        [name, microseconds(own), ratio(own, samples[0])]
        for name, own in zip(calls, samples, strict=True)
    ]
    return Table("Resets, with their observations", ["Case", "µs", "× that step"], rows)
