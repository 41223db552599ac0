"""A flock that follows one of three models in each episode, so that no dog can count on one."""

from typing import Annotated, Any

from pydantic import Field

from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import NonNegative, Positive
from herding_env.config.schema.flock import World, register_model
from herding_env.flocks.boid_settings import BoidSettings
from herding_env.flocks.boids import boid_forces
from herding_env.flocks.cohesion import Cohesion, cohesion_forces
from herding_env.flocks.cucker_smale import CuckerSmale, cucker_smale_forces
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel


@kernel
def mixed_forces(herd: Herd, flock: Any, dogs: Dogs) -> None:
    if herd.seed % 3 == 0:
        cohesion_forces(herd, flock, dogs)
    elif herd.seed % 3 == 1:
        boid_forces(herd, flock, dogs)
    else:
        cucker_smale_forces(herd, flock, dogs)


@register_model
class Mixed(BoidSettings):
    """`cohesion`, `boids` or `cucker-smale`, as the episode's seed decides, with all their keys."""

    forces = staticmethod(mixed_forces)
    max_size = 10_000
    heeds_wariness = True

    model: str = "mixed"
    """The flock model, which decides what other keys this section has."""
    rest_distance: Positive = 30.0
    """As in `cohesion`."""
    cutoff: Annotated[Positive, Field(ge=1, le=4000)] = 200.0
    """As in `cohesion`."""
    normalised: bool = False
    """As in `cohesion`."""
    coupling: NonNegative = 1.0
    """As in `cucker-smale`."""
    beta: NonNegative = 0.25
    """As in `cucker-smale`."""
    hierarchical: bool = False
    """As in `cucker-smale`."""

    def check(self, config: World) -> None:
        super().check(config)
        for model in (Cohesion, CuckerSmale):
            model.parse({key: getattr(self, key) for key in model.model_fields}).check(config)
