"""`herding speed`"""

import dataclasses

from herding_agents.diagnostics.speed.suite import PARTS, Effort
from herding_agents.terminal import print_table
from herding_env import InputError
from herding_env.errors import suggest


@dataclasses.dataclass(kw_only=True)
class Options:
    """Measure the engine through the public API. Run nothing else meanwhile."""

    parts: tuple[str, ...] = tuple(PARTS)
    """Which tables to make."""
    rounds: int = 7
    """Each figure is the median of this many samples."""
    seconds: float = 0.3
    """The length of a sample."""


def run(options: Options) -> None:
    for name in options.parts:
        if name not in PARTS:
            raise InputError(f"unknown part '{name}'; {suggest(name, PARTS)}")
    if options.rounds < 1 or not options.seconds >= 0:
        raise InputError("--rounds must be at least 1, and --seconds at least 0")
    for name in options.parts:
        print_table(*PARTS[name](Effort(options.rounds, options.seconds)))
