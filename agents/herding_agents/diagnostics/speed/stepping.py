"""The time that envs take to step, reset and draw."""

import contextlib
import dataclasses
import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from herding_agents.diagnostics.speed.timing import Effort, take_turns
from herding_env import load_config

ENV_ID = "herding_env:Herding-v0"


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    envs: int = 1
    maker: Callable[..., Any] | None = None
    """Called as `maker(envs, config=config)`, in place of Gymnasium's functions."""

    def make(self) -> Any:
        if self.maker:
            return self.maker(self.envs, config=self.config)
        if self.envs == 1:
            return gymnasium.make(ENV_ID, config=self.config)
        return gymnasium.make_vec(ENV_ID, num_envs=self.envs, config=self.config)


class Costs(NamedTuple):
    """Seconds for one env, in each round."""

    step: Sequence[float]
    """With the observation, the reward, and a step's share of its episode's reset."""
    reset: Sequence[float]


def measure(cases: Sequence[Case], effort: Effort) -> list[Costs]:
    with contextlib.ExitStack() as undo:
        samplers = []
        for case in cases:
            env = undo.enter_context(contextlib.closing(case.make()))
            sample = functools.partial(
                _sample, env, case.envs, load_config(None, case.config).episode_steps
            )
            sample(0)  # Compiles, and opens LAMMPS.
            samplers.append(functools.partial(sample, effort.seconds))
        return [Costs(*zip(*own, strict=True)) for own in take_turns(samplers, effort.rounds)]


def seconds_a_call(call: Callable[[], object], seconds: float) -> float:
    """The mean over as many calls as fit into `seconds`, and at least one."""
    started, calls = time.perf_counter(), 0
    while True:
        call()
        calls += 1
        if (elapsed := time.perf_counter() - started) > seconds:
            return elapsed / calls


def frames_per_second(frames: int) -> float:
    with contextlib.closing(gymnasium.make(ENV_ID, render_mode="rgb_array")) as env:
        env.reset(seed=0)
        env.render()
        started = time.perf_counter()
        for _ in range(frames):
            env.step(np.zeros(2))
            env.render()
        return frames / (time.perf_counter() - started)


def _sample(env: Any, envs: int, episode_steps: int, seconds: float) -> tuple[float, float]:
    """A reset, then random actions for `seconds` or to the end of the episode."""
    shape = (envs, env.action_space.shape[-1]) if envs > 1 else env.action_space.shape
    actions = np.random.default_rng(0).uniform(-1, 1, (16, *shape))
    started = time.perf_counter()
    env.reset()
    stepping = time.perf_counter()
    for steps in range(1, episode_steps + 1):
        env.step(actions[steps % len(actions)])
        if (elapsed := time.perf_counter() - stepping) > seconds:
            break
    reset = (stepping - started) / envs
    return elapsed / steps / envs + reset / episode_steps, reset
