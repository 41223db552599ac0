"""The time that envs take to step, reset and draw."""

import contextlib
import dataclasses
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np

_ENV = "herding_env:Herding-v0"


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    config: dict[str, Any] = dataclasses.field(default_factory=dict)
    envs: int = 1

    def make(self) -> Any:
        if self.envs == 1:
            return gymnasium.make(_ENV, config=self.config)
        return gymnasium.make_vec(_ENV, num_envs=self.envs, config=self.config)


class Cost(NamedTuple):
    """Seconds for one flock."""

    step: float
    """With the observation, the reward, and a step's share of its episode's reset."""
    reset: float


def measure(
    cases: Sequence[Case], rounds: int, seconds: float, progress: Callable[[int], object]
) -> list[Cost]:
    """Each case's median. The cases take turns, so that a slow spell of the machine hits all."""
    with contextlib.ExitStack() as undo:
        envs = [undo.enter_context(contextlib.closing(case.make())) for case in cases]
        for env in envs:
            _sample(env, 0)  # Compiles, and opens LAMMPS.
        samples: list[list[Cost]] = [[] for _ in cases]
        for _ in range(rounds):
            for env, own in zip(envs, samples, strict=True):
                own.append(_sample(env, seconds))
                progress(1)
    return [Cost(*map(statistics.median, zip(*own, strict=True))) for own in samples]


def frames_per_second(frames: int) -> float:
    with contextlib.closing(gymnasium.make(_ENV, render_mode="rgb_array")) as env:
        env.reset(seed=0)
        env.render()
        started = time.perf_counter()
        for _ in range(frames):
            env.step(np.zeros(2))
            env.render()
        return frames / (time.perf_counter() - started)


def _sample(env: Any, seconds: float) -> Cost:
    """A reset, then random actions for `seconds` or to the end of the episode."""
    task = env.unwrapped.task
    actions = np.random.default_rng(0).uniform(-1, 1, (16, *env.action_space.shape))
    started = time.perf_counter()
    env.reset()
    stepping = time.perf_counter()
    for steps in range(1, task.episode_steps + 1):
        env.step(actions[steps % len(actions)])
        if (elapsed := time.perf_counter() - stepping) > seconds:
            break
    reset = (stepping - started) / task.count
    return Cost(elapsed / steps / task.count + reset / task.episode_steps, reset)
