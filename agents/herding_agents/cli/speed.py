"""`herding speed`"""

import dataclasses
from typing import Annotated

import tyro

from herding_agents.diagnostics.speed import learners, processes, senses, stepping
from herding_agents.diagnostics.speed.timing import Effort
from herding_agents.terminal import print_rows
from herding_env import InputError
from herding_env.config.schema.fields import choose

PARTS = {
    part.__name__: part
    for part in (*stepping.PARTS, *senses.PARTS, *learners.PARTS, *processes.PARTS)
}
_HELP = f"Which tables to make, if not all: {' '.join(PARTS)}."


@dataclasses.dataclass(kw_only=True)
class Options(Effort):
    """Measure the envs and the trainer through the public API. Run nothing else meanwhile."""

    parts: Annotated[tuple[str, ...], tyro.conf.arg(help=_HELP)] = ()


def run(options: Options) -> None:
    parts = [choose("part", name, PARTS) for name in options.parts]
    parts = parts or [name for name in PARTS if options.against or name != "checkouts"]
    if (
        options.rounds < 1
        or not options.seconds >= 0
        or min(options.training_steps, options.learning_seeds) < 0
    ):
        raise InputError("--rounds must be at least 1, and the other numbers at least 0")
    if options.against:
        options.against = options.against.resolve()
        if not (options.against / "herding_env").is_dir():
            raise InputError(f"{options.against} is not a checkout: it has no herding_env")
        if not {"checkouts", "training"} & set(parts):
            raise InputError("--against has no effect without the parts checkouts or training")
    for name in parts:
        print_rows(*PARTS[name](options))
