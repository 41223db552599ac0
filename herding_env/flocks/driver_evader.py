"""One driver and one evader (Escobedo, Ibáñez and Zuazua, 2016), as a dog and a single sheep."""

import math
from pathlib import Path

from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.flock import FlockModel, World, register_model
from herding_env.kernels.herd import CORE_RADIUS, Herd
from herding_env.kernels.jit import kernel

DRIVER_MASS = 0.4


@kernel
def driver_evader_forces(herd: Herd, flock: "DriverEvader", dogs: Dogs) -> None:
    ux = herd.dog_positions[0, 0] - herd.sheep_positions[0, 0]
    uy = herd.dog_positions[0, 1] - herd.sheep_positions[0, 1]
    squared = max(ux * ux + uy * uy, CORE_RADIUS**2)
    close_range = 8 / squared**2
    along = (-3 * (1 - 4 / squared) / squared - close_range) / DRIVER_MASS
    across = 2 * herd.actions[0, 0] * close_range / math.sqrt(squared) / DRIVER_MASS
    herd.dog_forces[0, 0] += along * ux - across * uy
    herd.dog_forces[0, 1] += along * uy + across * ux
    herd.sheep_forces[0, 0] -= 2 * ux / squared
    herd.sheep_forces[0, 1] -= 2 * uy / squared


@register_model
class DriverEvader(FlockModel):
    """With u = driver − evader, r = |u|, and κ the first number of the action:

        0.4·v_d' = −3·(1 − 4/r²)·u/r² − 0.5·(2/r)⁴·(u − 2κ·u⊥/r) − v_d
            v_e' = −2·u/r² − 2·v_e

    Animals here have unit mass, so the driver's friction is 1/0.4.
    """

    forces = staticmethod(driver_evader_forces)
    max_size = 1
    has_native_forces = True
    moves_dogs = True

    model: str = "driver-evader"
    """The flock model, which decides what other keys this section has."""

    def check(self, config: World) -> None:
        if config.dogs.count != 1 or config.dogs.max_acceleration != 1:
            raise ValueError(
                "the model 'driver-evader' needs dogs.count 1 and dogs.max_acceleration 1, "
                "as in the scenario 'driver-evader'"
            )

    def unused_keys(self, config: World) -> dict[str, str]:
        keys = "dogs.repulsion_strength", "dogs.repulsion_range", "dogs.rest_distance"
        return dict.fromkeys(keys, f"flock.model is '{self.model}', whose forces are fixed")

    def native_commands(self, dogs: Dogs, folder: Path) -> list[str]:
        core = CORE_RADIUS**2
        return [
            "variable ux equal x[2]-x[1]",
            "variable uy equal y[2]-y[1]",
            "variable raw equal v_ux^2+v_uy^2",
            f"variable r2 equal ternary(v_raw>{core},v_raw,{core})",
            f"variable along equal (-3*(1-4/v_r2)/v_r2-8/v_r2^2)/{DRIVER_MASS}",
            f"variable across equal 16*v_ax1/v_r2^2.5/{DRIVER_MASS}",
            "variable driver_fx equal v_along*v_ux-v_across*v_uy",
            "variable driver_fy equal v_along*v_uy+v_across*v_ux",
            "variable evader_fx equal -2*v_ux/v_r2",
            "variable evader_fy equal -2*v_uy/v_r2",
            "fix action dogs addforce v_driver_fx v_driver_fy 0",
            "fix repulsion sheep addforce v_evader_fx v_evader_fy 0",
        ]
