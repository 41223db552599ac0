"""A recorded episode, and its file."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from herding_env.arrays import Floats, Records, real_array
from herding_env.config import Config
from herding_env.config.walls import fixed_walls
from herding_env.formats import FORMAT_VERSION
from herding_env.mdp.episodes import Episodes
from herding_env.mdp.motion import headings_of_travel
from herding_env.mdp.step import Step
from herding_env.plugins import require
from herding_env.recording.order_parameters import measure_order
from herding_env.recording.storage import PathLike, load_archive, reading, save_archive
from herding_env.state import State

_REPORTED = "reported_"


@dataclasses.dataclass(frozen=True, eq=False)
class Trajectory:
    """T states, with time as the first axis, and the T − 1 actions between them."""

    config: Config
    """For a level, that level's own."""
    states: State
    """Each of its arrays has time as its first axis. `states[-1]` is the last state."""
    actions: Floats
    """(T − 1, dogs, dimensions): those that took effect, cut back to their limit."""
    policy: str = ""
    seed: int | None = None
    parameters: dict[str, float] = dataclasses.field(default_factory=dict)
    """What `randomise` drew for this episode, and a level's `task.difficulty`, by dotted key."""
    reported: dict[str, Floats] = dataclasses.field(default_factory=dict)
    """What the flock model reported of its own memory, such as the birds' `bank`: (T,) each."""

    # For notebooks. `herding_env` sets it, since drawing is a layer above this one.
    _repr_html_: ClassVar[Callable[["Trajectory"], str]]

    def __post_init__(self) -> None:
        if not self.states.walls.size and (walls := fixed_walls(self.config, 1)).size:
            walls = np.broadcast_to(walls, (len(self.states.time), *walls.shape[1:]))
            vars(self)["states"] = dataclasses.replace(self.states, walls=walls)

    def __repr__(self) -> str:
        return (
            f"<Trajectory of {self.policy!r} on {self.config.scenario!r}, seed {self.seed}, "
            f"{len(self.actions):,} steps>"
        )

    @property
    def measures(self) -> Records:
        """The flock's statistics, such as `centre`, in every state."""
        return self._curves[0]

    @property
    def info(self) -> dict[str, NDArray[Any]]:
        """Each key of the env's `info`, and `reward`, in every state: (T,) each."""
        return self._curves[1]

    @property
    def steps(self) -> Step:
        """The T − 1 steps as one `Step`, whose first axis is time in place of the env."""
        return self.frames[1:]

    @functools.cached_property
    def frames(self) -> Step:
        """All T states as one `Step`, whose first axis is time."""
        return Episodes.over_time(self.config, self.states, self.actions).step

    @functools.cached_property
    def _curves(self) -> tuple[Records, dict[str, NDArray[Any]]]:
        episode = Episodes.over_time(self.config, self.states, self.actions)
        return episode.statistics, episode.info() | {"reward": episode.rewards.values[:, -1].copy()}

    @functools.cached_property
    def order(self) -> dict[str, Floats]:
        """`polarisation`, `nearest_neighbour`, `groups` and the rest of `measure_order`: (T,)."""
        return measure_order(self.states, self.config)

    def save(self, path: PathLike) -> None:
        """Writes an .npz file."""
        header: dict[str, Any] = {
            "policy": self.policy,
            "seed": self.seed,
            "config": self.config.model_dump(),
        }
        header |= {"parameters": self.parameters, "plugins": self.config.plugins()}
        arrays = {**_stored_once(self.states), "actions": self.actions, **self.order}
        arrays |= {_REPORTED + name: values for name, values in self.reported.items()}
        save_archive(path, "trajectory", FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Reads what `save` wrote, in this or an earlier release."""
        header, arrays = load_archive(path, "trajectory", FORMAT_VERSION)
        with reading(path):
            require(header.get("plugins", []), "it")
            config = Config.parse(header["config"])
            frames = len(arrays["time"])
            sheep = frames, config.flock.size, config.dimensions
            dogs = frames, config.dogs.count, config.dimensions
            shapes = {
                "sheep_positions": sheep,
                "sheep_velocities": sheep,
                "dog_positions": dogs,
                "dog_velocities": dogs,
                "target": (frames, config.dimensions),
                "time": (frames,),
                "actions": (frames - 1, *dogs[1:]),
            }
            shapes |= {name: (frames,) for name in arrays if name.startswith(_REPORTED)}
            shapes |= {"dog_headings": dogs[:2]} if "dog_headings" in arrays else {}
            fields: dict[str, Any] = {
                name: real_array(name, arrays[name], shape) for name, shape in shapes.items()
            }
            pieces = min([config.terrain.max_pieces, *np.shape(arrays.get("walls", ()))[-2:-1]])
            steady = {"walls": (frames, pieces, 5), "goals": sheep}
            steady = {name: shape for name, shape in steady.items() if name in arrays}
            for name, shape in steady.items():
                fields[name] = real_array(name, arrays[name], shape[1:], shape)
            for name, values in fields.items():
                if not np.isfinite(values).all():
                    raise ValueError(f"{name} is not all finite")
            if (np.diff(fields["time"]) <= 0).any():
                raise ValueError("time does not increase")
            fields |= {name: np.broadcast_to(fields[name], shape) for name, shape in steady.items()}
            if "dog_headings" not in fields:  # Versions 1 and 2 had only point dogs.
                motion = fields["dog_positions"][0], fields["dog_velocities"], fields["target"][0]
                fields["dog_headings"] = headings_of_travel(*motion, config.terrain.torus)
            actions = fields.pop("actions")
            drawn = {key: float(value) for key, value in header.get("parameters", {}).items()}
            names = [name for name in fields if name.startswith(_REPORTED)]
            reported = {name.removeprefix(_REPORTED): fields.pop(name) for name in names}
            policy, seed = str(header["policy"]), header["seed"]
            return cls(config, State(**fields), actions, policy, seed, drawn, reported)


def _stored_once(states: State) -> dict[str, Floats]:
    """The fields, less the time axis of those that stay, and less goals that are the target."""
    arrays = {name: values for name, values in vars(states).items() if name != "present"}
    for name in ("walls", "goals"):
        if (arrays[name] == arrays[name][0]).all():
            arrays[name] = arrays[name][0]
    if (states.goals == states.target[:, None]).all():
        del arrays["goals"]
    return arrays
