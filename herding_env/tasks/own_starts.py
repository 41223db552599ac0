"""What tasks share that draw their own starts, in place of the disc of the `start` section."""

import numpy as np

from herding_env.config import Config
from herding_env.config.sections import StartConfig
from herding_env.tasks.starts import Start


def with_listed_animals(drawn: Start, config: Config) -> Start:
    """`drawn`, with the positions in `start.sheep` and `start.dogs` if those are set."""
    listed = {"sheep": config.start.sheep, "dogs": config.start.dogs}
    return drawn._replace(
        **{name: np.reshape(rows, (-1, 2)) for name, rows in listed.items() if rows is not None}
    )


def unused_start_keys(kind: str, replacement: str) -> dict[str, str]:
    """The keys that describe the disc, for `Task.unused_keys`."""
    keys = StartConfig.model_fields.keys() - {"target", "sheep", "dogs"}
    why = f"task.kind is '{kind}', which starts as {replacement} says"
    return {f"start.{key}": why for key in sorted(keys)}


def check_planar(config: Config) -> None:
    if config.dimensions != 2:
        raise ValueError(
            f"the task '{config.task.kind}' is set in a plane, and the flock model "
            f"'{config.flock.model}' has {config.dimensions} dimensions"
        )
