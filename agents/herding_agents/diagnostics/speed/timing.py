"""What the parts of `herding speed` share: cases that take turns, and figures as text."""

import contextlib
import dataclasses
import functools
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from herding_agents.diagnostics.speed.probe import make_env, time_episode
from herding_agents.terminal import progress_bar
from herding_env import load_config

Sample = TypeVar("Sample")
Table = tuple[str, list[dict[str, str]]]
"""A title, and each row's cells by their headings."""


@dataclasses.dataclass(kw_only=True)
class Effort:
    """How much to measure, and beside what."""

    rounds: int = 7
    """Each time is the median of this many samples, except that of training."""
    seconds: float = 0.3
    """The length of a sample."""
    training_steps: int = 100_000
    """Where to cut the default training run short. 0 runs it whole."""
    learning_seeds: int = 0
    """How many times each of the part 'learners' is also trained to a success of 90 %."""
    against: Path | None = None
    """Another checkout of herding, to set the default envs and training run beside."""


class Case(NamedTuple):
    name: str
    config: dict[str, Any] | None = None
    envs: int = 1
    make: Callable[..., Any] = make_env
    """Is called as `make(envs, config=config)`."""


class Cost(NamedTuple):
    """Seconds for one env of a case, in each round."""

    case: Case
    step: Sequence[float]
    """With the observation, the reward, and a step's share of its episode's reset."""
    reset: Sequence[float]

    def row(self, heading: str = "Case") -> dict[str, str]:
        return {heading: self.case.name, "µs a step": microseconds(self.step)}


def measure(cases: Sequence[Case], effort: Effort) -> list[Cost]:
    with contextlib.ExitStack() as undo:
        samplers = []
        for case in cases:
            env = undo.enter_context(contextlib.closing(case.make(case.envs, config=case.config)))
            steps = load_config(None, case.config).episode_steps
            time_episode(env, case.envs, steps, 0)  # Compiles, and opens LAMMPS.
            samplers.append(functools.partial(time_episode, env, case.envs, steps, effort.seconds))
        costs = zip(cases, take_turns(samplers, effort.rounds), strict=True)
    return [Cost(case, *zip(*samples, strict=True)) for case, samples in costs]


def time_calls(calls: Iterable[Callable[[], object]], effort: Effort) -> list[list[float]]:
    """The seconds that each takes, in each round."""

    def mean_time(call: Callable[[], object]) -> float:
        started, count = time.perf_counter(), 0
        while not count or time.perf_counter() - started < effort.seconds:
            call()
            count += 1
        return (time.perf_counter() - started) / count

    return take_turns([functools.partial(mean_time, call) for call in calls], effort.rounds)


def take_turns(samplers: Sequence[Callable[[], Sample]], rounds: int) -> list[list[Sample]]:
    """Each one's samples. They take turns, so that a slow spell of the machine hits them all."""
    samples: list[list[Sample]] = [[] for _ in samplers]
    with progress_bar("Timing", len(samplers) * rounds) as advance:
        for _ in range(rounds):
            for sampler, taken in zip(samplers, samples, strict=True):
                taken.append(sampler())
                advance(1)
    return samples


def ratio(samples: Sequence[float], bases: Sequence[float]) -> str:
    """The median of the ratios within each round."""
    return f"{statistics.median(a / b for a, b in zip(samples, bases, strict=True)):.2f}"


def microseconds(samples: Sequence[float], digits: int = 1) -> str:
    return f"{1e6 * statistics.median(samples):,.{digits}f}"
