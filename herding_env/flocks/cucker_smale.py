"""Cucker and Smale's flock (2007), and Shen's hierarchical leadership in it (2008)."""

from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import NonNegative
from herding_env.config.schema.flock import FlockModel, World, register_model
from herding_env.flocks.dogs import repel_sheep
from herding_env.kernels.herd import Herd
from herding_env.kernels.jit import kernel
from herding_env.kernels.vectors import add, dot, short_way, vector


@kernel
def cucker_smale_forces(herd: Herd, flock: "CuckerSmale", dogs: Dogs) -> None:
    positions, velocities = herd.sheep_positions, herd.sheep_velocities
    strength = flock.coupling / len(positions)
    for agent in range(len(positions)):
        for senior in range(agent):
            offset = short_way(vector(positions, senior) - vector(positions, agent), herd.torus)
            weight = strength * (1 + dot(offset, offset)) ** -flock.beta
            pull = weight * (vector(velocities, senior) - vector(velocities, agent))
            add(herd.sheep_forces, agent, pull)
            if not flock.hierarchical:
                add(herd.sheep_forces, senior, -pull)
    repel_sheep(herd, dogs)


@register_model
class CuckerSmale(FlockModel):
    """v_i' = (coupling/N)·Σ_j (1 + r_ij²)^(−beta)·(v_j − v_i) − friction·v_i + the dogs' push."""

    forces = staticmethod(cucker_smale_forces)
    max_size = 10_000
    works_on_torus = True
    heeds_wariness = True

    model: str = "cucker-smale"
    """The flock model, which decides what other keys this section has."""
    friction: NonNegative = 0.0
    """Drag per unit of speed. With none, the agents alone conserve their mean velocity."""
    coupling: NonNegative = 1.0
    """K: the rate at which agents on one spot agree on a velocity."""
    beta: NonNegative = 0.25
    """How fast influence fades with distance. Below 0.5, every start ends in a common velocity."""
    hierarchical: bool = False
    """Each agent heeds only those numbered before it, so the first one leads."""

    def check(self, config: World) -> None:
        config.engine.check_rate("flock.coupling", self.coupling)
