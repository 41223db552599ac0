"""What a flock model is, and the registry of models by name."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, ClassVar, Protocol, TypeVar

from pydantic import Field

from herding_env.arrays import Floats
from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import Count, NonNegative, Section
from herding_env.config.schema.sections import EngineConfig, Randomise, StartConfig
from herding_env.config.schema.terrain import Terrain
from herding_env.plugins import Registry
from herding_env.scenery import Scenery

MAX_SHEEP = 200_000


class World(Protocol):
    """The other sections of a `Config`, as far as a flock model may depend on them."""

    dogs: Dogs
    start: StartConfig
    terrain: Terrain
    randomise: Randomise
    engine: EngineConfig


class FlockModel(Section):
    """The `flock` section of a config. A model subclasses it, with parameters and a kernel.

    The kernel is called as `forces(herd, flock, dogs)` at every timestep. There, `flock` and `dogs`
    are records with this env's values of the sections' numbers, flags and tuples of numbers. An
    optional number that is unset is NaN.
    """

    forces: ClassVar[Callable[..., None]]
    max_size: ClassVar[int] = MAX_SHEEP
    """The most sheep."""
    max_dogs: ClassVar[int] = 64
    """The most dogs."""
    dimensions: ClassVar[int] = 2
    """2, or 3 for animals that fly."""
    has_inertia: ClassVar[bool] = True
    """Without it, a force is the velocity of the next timestep, and a dog's is its action.

    The kernel then runs at the start and after each move. It may first correct the positions, such
    as by clipping them to a field. Dogs do not pull each other, friction has no effect, and `noise`
    spreads each coordinate by noise·√t.
    """
    works_on_torus: ClassVar[bool] = False
    """The kernel takes every offset the short way."""
    has_native_forces: ClassVar[bool] = False
    """`native_commands` gives the same forces as the kernel."""
    moves_dogs: ClassVar[bool] = False
    """The kernel also gives the dogs' forces, from positions and actions alone.

    It then runs again, at the same `step`, whenever an action changes.
    """
    has_own_length: ClassVar[bool] = False
    """`relative_radius` follows the model's own lengths, so `scale.length` must not scale it."""
    limits_each_axis: ClassVar[bool] = False
    """An action is only clipped to the square, and not then cut back to the disc."""
    heeds_wariness: ClassVar[bool] = False
    """The kernel scales the dogs' push by each sheep's `wariness`, as `repel_sheep` does."""
    adds_own_noise: ClassVar[bool] = False
    """The kernel applies `noise` itself, in place of the engine's random force."""
    labels: ClassVar[Mapping[str, str]] = {}
    """The title of each number of `report`, for tables and pictures."""

    model: str
    """The flock model, which decides what other keys this section has."""
    size: Annotated[Count, Field(le=MAX_SHEEP)] = 30
    """Number of sheep."""
    friction: NonNegative = 0.45
    """Drag per unit of speed."""
    noise: NonNegative = 0.0
    """Strength of a random force: over time t it spreads each velocity component by noise·√t."""

    def memory_size(self) -> int:
        """The length of `Herd.memory`. A kernel must leave that alone at `step` 0."""
        return 0

    def report(self, memory: Floats) -> Mapping[str, Floats]:
        """Numbers for a trajectory to record, (envs,) each, from each env's `Herd.memory`."""
        return {}

    def relative_radius(self) -> float:
        """The flock's radius at rest, relative to that of 30 sheep."""
        return float(max(1.0, self.size / 30) ** 0.5)

    def group_gap(self) -> float:
        """Animals belong to one group if a chain of steps no longer than this joins them."""
        return 60.0

    def together_radius(self) -> float | None:
        """A flock is together while every sheep is this near its centre. None: the pen's radius."""
        return None

    def scenery(self) -> Iterable[Scenery]:
        """What every picture should show of the model, such as a roost."""
        return ()

    def check(self, config: World) -> None:
        """Raises `ValueError` with the reason if the model cannot run under `config`."""

    def unused_keys(self, config: World) -> dict[str, str]:
        """Dotted keys, or whole sections, that have no effect under this model, each with why.

        A reason is a clause that can follow "because". If another key than `flock.model` decides,
        give it as a `Reason`.
        """
        if self.has_inertia:
            return {}
        keys = "flock.friction", "dogs.friction", "dogs.rest_distance"
        return dict.fromkeys(keys, f"flock.model is '{self.model}', which has no inertia")

    def native_commands(self, dogs: Dogs, folder: Path) -> list[str]:
        """LAMMPS commands for all forces but friction. Files that they read go into `folder`."""
        raise NotImplementedError


MODELS = Registry[type[FlockModel]]("flock model")
Model = TypeVar("Model", bound=FlockModel)


def register_model(model: type[Model]) -> type[Model]:
    """Makes a model available as `flock.model`, under the default of its `model` field."""
    name = model.model_fields["model"].default
    if not isinstance(name, str) or not hasattr(model, "forces"):
        raise TypeError(
            f'{model.__name__} needs a field `model: str = "name"` and a `forces` kernel'
        )
    if model.dimensions not in (2, 3):
        raise TypeError(f"{model.__name__}.dimensions must be 2 or 3, got {model.dimensions}")
    if model.dimensions == 3 and model.has_native_forces:
        raise TypeError(f"{model.__name__} has 3 dimensions, but native forces are planar")
    MODELS.add(name, model)
    return model
