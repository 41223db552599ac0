"""`herding speed`"""

import dataclasses
from pathlib import Path

from herding_agents.diagnostics.speed.suite import PARTS
from herding_agents.diagnostics.speed.timing import Effort
from herding_agents.terminal import print_table
from herding_env import InputError
from herding_env.errors import suggest

_COMPARED = ("checkouts", "training")


@dataclasses.dataclass(kw_only=True)
class Options:
    """Measure the envs and the trainer through the public API. Run nothing else meanwhile."""

    parts: tuple[str, ...] = ()
    """Which tables to make, if not all: engines features resets cores sheep boids gathering
    starlings start frames memory training checkouts."""
    rounds: int = 7
    """Each time is the median of this many samples, except that of training."""
    seconds: float = 0.3
    """The length of a sample."""
    training_steps: int = 100_000
    """Where to cut the default training run short. 0 runs it whole."""
    against: Path | None = None
    """Another checkout of herding, to set the default envs and training run beside."""


def run(options: Options) -> None:
    for name in options.parts:
        if name not in PARTS:
            raise InputError(f"unknown part '{name}'; {suggest(name, PARTS)}")
    if options.rounds < 1 or not options.seconds >= 0 or options.training_steps < 0:
        raise InputError(
            "--rounds must be at least 1, and --seconds and --training-steps at least 0"
        )
    against = options.against.resolve() if options.against else None
    parts = options.parts or [name for name in PARTS if against or name != "checkouts"]
    if against and not (against / "herding_env").is_dir():
        raise InputError(f"{against} is not a checkout of herding: it has no herding_env")
    if against and not set(parts) & set(_COMPARED):
        raise InputError(f"--against has no effect without the parts {' or '.join(_COMPARED)}")
    effort = Effort(options.rounds, options.seconds, options.training_steps, against)
    for name in parts:
        print_table(*PARTS[name](effort))
