"""What every part of `herding speed` shares: cases that take turns, and a table to report in."""

import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from herding_agents.terminal import progress_bar

Sample = TypeVar("Sample")


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]


class Effort(NamedTuple):
    """How much to measure, and beside what."""

    rounds: int
    seconds: float
    """How long each case steps in each round."""
    training_steps: int = 100_000
    """The length of a training run, or 0 for that of the default run."""
    against: Path | None = None
    """Another checkout of herding."""


def take_turns(samplers: Sequence[Callable[[], Sample]], rounds: int) -> list[list[Sample]]:
    """Each one's samples. They take turns, so that a slow spell of the machine hits them all."""
    samples: list[list[Sample]] = [[] for _ in samplers]
    with progress_bar("Timing", len(samplers) * rounds) as advance:
        for _ in range(rounds):
            for sampler, own in zip(samplers, samples, strict=True):
                own.append(sampler())
                advance(1)
    return samples


def ratio(samples: Sequence[float], bases: Sequence[float]) -> str:
    """The median of the ratios within each round."""
    return f"{statistics.median(own / base for own, base in zip(samples, bases, strict=True)):.2f}"


def microseconds(samples: Sequence[float]) -> str:
    return f"{1e6 * statistics.median(samples):,.1f}"
