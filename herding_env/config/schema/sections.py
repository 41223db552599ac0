"""The sections `start`, `sensing`, `scale`, `randomise` and `engine` of a config."""

import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from herding_env.config.csv_files import read_positions
from herding_env.config.schema.fields import (
    Count,
    Distances,
    NonNegative,
    Place,
    Positive,
    Range,
    Real,
    Section,
    Whole,
)
from herding_env.config.schema.reasons import NO_DOGS, Reason

MAX_CHUNK_STEPS = 1_000_000
MAX_DELAY = 100
MAX_GROUPS = 100
MAX_RAYS = 4096
MAX_LISTED = 100_000
# The shipped observations that have neither beams nor lists of a chosen length.
_WITHOUT_LISTS = ("centre", "summary", "full", "local", "airspace")


class StartConfig(Section):
    """Where an episode begins. A range is drawn from uniformly; one number fixes it."""

    target: Place = (0.0, 0.0)
    """The target."""
    flock_distance: Distances = (100.0, 250.0)
    """From the target to the centre of the sheep's disc, in any direction."""
    flock_centre: Place | None = None
    """The centre of the disc, in place of a random one."""
    radius: Positive | None = None
    """The disc's radius. Unset: 45, more past 200 sheep, or the whole of a torus."""
    spacing: NonNegative = 6.0
    """The least distance between sheep. Crowded discs get a spiral, with at least 0.7 of it."""
    groups: Annotated[Count, Field(le=MAX_GROUPS)] = 1
    """How many separate discs the sheep are shared among. The dogs start round the first."""
    group_distance: Distances | None = None
    """From a group's centre to its neighbour's. Unset: they leave at least `scale.length` free."""
    speed: NonNegative = 0.0
    """Each sheep's speed, in a random direction."""
    dog_distance: Distances = (90.0, 150.0)
    """From the disc's centre to the dogs. It grows with a disc that grows with the flock."""
    dog_bearing: Range = (-180.0, 180.0)
    """Degrees anticlockwise round the flock, where 0 is behind it as seen from the target."""
    dog_gap: Real = math.degrees(0.6)
    """Degrees between neighbouring dogs."""
    sheep: tuple[Place, ...] | None = None
    """Every sheep's position, in place of the disc: a list, or a CSV file with columns x and y."""
    dogs: tuple[Place, ...] | None = None
    """Every dog's position, likewise. With a column `kind`, sheep or dog, one file serves both."""

    @field_validator("sheep", "dogs", mode="before")
    @classmethod
    def _read_file(cls, given: Any, field: ValidationInfo) -> Any:
        if isinstance(given, str | os.PathLike):
            return read_positions(given, "sheep" if field.field_name == "sheep" else "dog")
        return given


class Sensing(Section):
    """What stands between the dogs and the world. The env applies it, alike for every policy."""

    sight: Positive | None = None
    """Only sheep this near a dog are seen. Unset: all are."""
    noise: NonNegative = 0.0
    """The standard deviation of the error in each coordinate of a sheep that is seen."""
    delay: Annotated[Whole, Field(le=MAX_DELAY)] = 0
    """How many steps pass before an action takes effect."""
    field_of_view: Annotated[Positive, Field(le=360)] = 360.0
    """The degrees that a dog sees, half to each side of its heading."""
    occlusion: bool = False
    """Whether walls hide the animals behind them."""
    rays: Annotated[Whole, Field(le=MAX_RAYS)] = 0
    """How many beams, evenly spaced all round, measure each dog's distance to the walls."""
    ray_range: Positive | None = None
    """How far a beam reaches. Unset: twice `scale.length`."""
    listed_sheep: Annotated[Count, Field(le=MAX_LISTED)] | None = None
    """The rows for sheep in `entities`, which the nearest in sight fill. Unset: one for each."""
    listed_dogs: Annotated[Whole, Field(le=MAX_LISTED)] | None = None
    """Likewise for the other dogs."""

    @property
    def is_directional(self) -> bool:
        """Whether more than its distance decides if an animal is seen."""
        return self.occlusion or self.field_of_view < 360

    @property
    def hides_sheep(self) -> bool:
        return bool(self.sight) or self.is_directional

    @property
    def is_limited(self) -> bool:
        """Whether what the dogs perceive can differ from the truth."""
        return self.hides_sheep or bool(self.noise)

    def unused_keys(self, observation: str, has_walls: bool, dogs: int) -> dict[str, str]:
        unused: dict[str, str] = {}
        if not self.rays:
            unused["ray_range"] = Reason("{} is 0", "sensing.rays")
        if not has_walls:
            walls = [f"terrain.{key}" for key in ("layout", "field", "obstacles", "fences", "pen")]
            unused["occlusion"] = Reason("there is no {}, {}, {}, {} or {}", *walls)
        of_entities = ["rays", "ray_range", "listed_sheep", "listed_dogs"]
        if observation in _WITHOUT_LISTS:
            why = Reason(f"{{}} is '{observation}', and not 'entities'", "task.observation")
            unused |= dict.fromkeys(of_entities, why)
        if not dogs:
            unused |= dict.fromkeys(["field_of_view", "occlusion", *of_entities], NO_DOGS)
        return {f"sensing.{key}": why for key, why in unused.items()}


class Scale(Section):
    """The world's typical sizes. Observations, rewards, policies and fences go by them."""

    length: Positive = 100.0
    """About twice the distance from which a dog drives the flock."""
    dog_speed: Positive = 20.0
    """A running dog's speed."""
    sheep_speed: Positive = 2.0
    """A driven flock's speed."""


class Randomise(Section):
    """Ranges to draw physical parameters from at each reset, for each env on its own."""

    flock: dict[str, Range] = Field(default_factory=dict)
    """A range for any real-valued key of `flock`."""
    dogs: dict[str, Range] = Field(default_factory=dict)
    """A range for any real-valued key of `dogs`."""

    @field_validator("flock", "dogs", mode="before")
    @classmethod
    def _allow_empty(cls, ranges: Any) -> Any:
        """A range of null is none, so that a later layer can remove one."""
        if not isinstance(ranges, Mapping | None):
            return ranges
        return {key: ends for key, ends in (ranges or {}).items() if ends is not None}


class EngineConfig(Section):
    """How LAMMPS is run."""

    forces: Literal["compiled", "native"] = "compiled"
    """compiled: a kernel that LAMMPS calls. native: LAMMPS commands only."""
    timestep: Positive = 0.1
    """The integration step."""
    control_period: Positive = 1.0
    """How long an action is held: a whole number of timesteps."""
    threads: Annotated[Count, Field(le=256)] | Literal["all"] = 1
    """How many cores a batch may use, or all."""

    @property
    def chunk_steps(self) -> int:
        return round(self.control_period / self.timestep)

    def check_rate(self, key: str, value: float, rate: float | None = None) -> None:
        """Raises `ValueError` if a timestep would overshoot at the `rate`, by default `value`."""
        rate = value if rate is None else rate
        if rate * self.timestep > 1 + 1e-9:
            raise ValueError(
                f"engine.timestep {self.timestep:g} is too large for {key} {value:g}; "
                f"use at most {1 / rate:.3g}, or it would overshoot"
            )

    @field_validator("threads", mode="before")
    @classmethod
    def _any_case(cls, threads: Any) -> Any:
        return threads.lower() if isinstance(threads, str) else threads

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not math.isclose(self.chunk_steps * self.timestep, self.control_period, rel_tol=1e-9):
            raise ValueError(
                f"control_period {self.control_period:g} is not a whole multiple of "
                f"timestep {self.timestep:g}"
            )
        if self.chunk_steps > MAX_CHUNK_STEPS:
            raise ValueError(f"control_period is over the limit of {MAX_CHUNK_STEPS:,} timesteps")
        return self
