"""Sheep in metres and seconds, who take flight from farther off the faster a dog comes at them."""

import math

from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.fields import NonNegative, Positive
from herding_env.config.schema.flock import FlockModel, World, register_model
from herding_env.config.schema.reasons import NO_DOGS, Reason
from herding_env.kernels.herd import Herd, wariness
from herding_env.kernels.jit import kernel
from herding_env.kernels.noise import add_noise
from herding_env.kernels.vectors import add, dot, length, unit, vector


@kernel
def flight_zone_forces(herd: Herd, flock: "FlightZone", dogs: Dogs) -> None:
    positions, velocities = herd.sheep_positions, herd.sheep_velocities
    size, centre, drift = len(positions), 0j, 0j
    for sheep in range(size):
        centre += vector(positions, sheep) * (1 / size)
        drift += vector(velocities, sheep) * (1 / size)
    for sheep in range(size):
        point = vector(positions, sheep)
        force = flock.cohesion * (centre - point)
        force += flock.alignment * (drift - vector(velocities, sheep))
        for other in range(sheep):
            offset = point - vector(positions, other)
            if dot(offset, offset) < flock.separation_distance**2:
                shove = flock.cohesion * (flock.separation_distance * unit(offset) - offset)
                force += shove
                add(herd.sheep_forces, other, -shove)
        for dog in range(len(herd.dog_positions)):
            offset = point - vector(herd.dog_positions, dog)
            approach = max(dot(vector(herd.dog_velocities, dog), unit(offset)), 0.0)
            zone = flock.separation_distance + flock.anticipation * approach
            fear = wariness(herd, sheep) * math.exp(-dot(offset, offset) / zone**2)
            force += dogs.repulsion_strength * fear * unit(offset)
        add(herd.sheep_forces, sheep, force)
    if flock.noise:
        add_noise(herd, flock.noise * math.sqrt(length(drift)), herd.memory[:0], 2)


@register_model
class FlightZone(FlockModel):
    """With x̄ and v̄ the flock's centre and mean velocity, d the distance to a sheep, r that to a
    dog, and u the speed at which that dog comes towards the sheep, or 0 if it goes away:

        v' = −friction·v + alignment·(v̄ − v) + cohesion·(x̄ − x)
             + cohesion·(separation_distance − d), away from each sheep that near
             + repulsion_strength·exp(−r²/zone²), away from each dog
             + noise·√|v̄|·(white noise)
        zone = separation_distance + anticipation·u

    The defaults are round numbers for a fit to start from. `real-sheep` has fitted ones.
    """

    forces = staticmethod(flight_zone_forces)
    max_size = 10_000
    heeds_wariness = True
    adds_own_noise = True

    model: str = "flight-zone"
    """The flock model, which decides what other keys this section has."""
    friction: NonNegative = 0.5
    """Drag per unit of speed."""
    noise: NonNegative = 0.5
    """While the flock goes a way s, a random force spreads each velocity component by noise·√s."""
    alignment: NonNegative = 1.0
    """The rate at which a sheep takes on the flock's mean velocity."""
    cohesion: NonNegative = 0.2
    """The stiffness of the pull to the flock's centre, and of the push between near sheep."""
    separation_distance: Positive = 1.0
    """The reach of that push. It is also the flight zone from a dog that comes no nearer."""
    anticipation: NonNegative = 1.0
    """A sheep's flight zone grows by as far as a dog would come towards it in this time."""

    def group_gap(self) -> float:
        return 6 * self.separation_distance

    def check(self, config: World) -> None:
        config.engine.check_rate("flock.alignment", self.alignment)

    def unused_keys(self, config: World) -> dict[str, str]:
        why = f"flock.model is '{self.model}', where the range follows from the dog's speed"
        unused = {"dogs.repulsion_range": why}
        if not config.dogs.count:
            unused["flock.anticipation"] = NO_DOGS
        if self.size == 1:
            keys = "flock.alignment", "flock.cohesion"
            unused |= dict.fromkeys(keys, Reason("{} is 1", "flock.size"))
        return unused
