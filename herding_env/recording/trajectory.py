"""A recorded episode, and its file."""

import dataclasses
import functools
from typing import Self

import numpy as np

from herding_env.arrays import Floats, Records, real_array
from herding_env.config import Config
from herding_env.recording.order_parameters import measure_order
from herding_env.recording.storage import PathLike, load_archive, reading, save_archive
from herding_env.state import State
from herding_env.tasks.measures import Gauge

TRAJECTORY_VERSION = 1


@dataclasses.dataclass(frozen=True, eq=False)
class Trajectory:
    """T states, with time as the first axis, and the T − 1 actions between them."""

    config: Config
    states: State
    actions: Floats
    """(T − 1, dogs, 2), after the cut to the unit disc."""
    policy: str = ""
    seed: int | None = None

    @functools.cached_property
    def measures(self) -> Records:
        """The `MEASURES` of every state."""
        states = self.states
        return Gauge(self.config, len(states.time)).update(
            np.concatenate([states.sheep_positions, states.dog_positions], axis=1),
            np.concatenate([states.sheep_velocities, states.dog_velocities], axis=1),
            np.array(states.target),
        )

    @functools.cached_property
    def order(self) -> dict[str, Floats]:
        """`polarisation`, `nearest_neighbour` and `groups`, (T,) each. See `measure_order`."""
        return measure_order(self.states, self.config)

    def save(self, path: PathLike) -> None:
        header = {"policy": self.policy, "seed": self.seed, "config": self.config.model_dump()}
        arrays = {**vars(self.states), "actions": self.actions, **self.order}
        save_archive(path, "trajectory", TRAJECTORY_VERSION, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        header, arrays = load_archive(path, "trajectory", TRAJECTORY_VERSION)
        with reading(path):
            config = Config.parse(header["config"])
            frames = len(arrays["time"])
            sheep, dogs = (frames, config.flock.size, 2), (frames, config.dogs.count, 2)
            shapes = {
                "sheep_positions": sheep,
                "sheep_velocities": sheep,
                "dog_positions": dogs,
                "dog_velocities": dogs,
                "target": (frames, 2),
                "time": (frames,),
                "actions": (frames - 1, *dogs[1:]),
            }
            fields = {name: real_array(name, arrays[name], shape) for name, shape in shapes.items()}
            for name, values in fields.items():
                if not np.isfinite(values).all():
                    raise ValueError(f"{name} is not all finite")
            if (np.diff(fields["time"]) <= 0).any():
                raise ValueError("time does not increase")
            actions = fields.pop("actions")
            return cls(config, State(**fields), actions, str(header["policy"]), header["seed"])
