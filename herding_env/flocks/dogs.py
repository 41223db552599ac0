"""The dogs: their settings, and the forces that they exert, as kernels and as LAMMPS commands."""

import math

from herding_env.config.schema.dogs import Dogs
from herding_env.kernels.herd import CORE_RADIUS, Herd, wariness
from herding_env.kernels.jit import kernel
from herding_env.kernels.simd import Lanes, exp_of_minus, inverse_sqrt
from herding_env.kernels.vectors import shortest

# Added to r², so that a dog exactly on a sheep gives no push instead of 0/0.
ON_THE_SPOT = 1e-30


@kernel
def _push(herd: Herd, dogs: Dogs, sheep: int, strength: float) -> None:
    for dog in range(len(herd.dog_positions)):
        dx = shortest(herd.sheep_positions[sheep, 0] - herd.dog_positions[dog, 0], herd.torus)
        dy = shortest(herd.sheep_positions[sheep, 1] - herd.dog_positions[dog, 1], herd.torus)
        dz = shortest(herd.sheep_positions[sheep, 2] - herd.dog_positions[dog, 2], herd.torus)
        distance = math.sqrt(dx * dx + dy * dy + dz * dz + ON_THE_SPOT)
        push = strength * math.exp(-((distance / dogs.repulsion_range) ** 2))
        herd.sheep_forces[sheep, 0] += push * dx / distance
        herd.sheep_forces[sheep, 1] += push * dy / distance
        herd.sheep_forces[sheep, 2] += push * dz / distance


@kernel
def repel_sheep(herd: Herd, dogs: Dogs) -> None:
    """Adds each dog's push, wariness·F·exp(−r²/σ²), to every sheep. The dogs feel no reaction."""
    for sheep in range(len(herd.sheep_positions)):
        _push(herd, dogs, sheep, wariness(herd, sheep) * dogs.repulsion_strength)


@kernel
def correct_for_wariness(herd: Herd, dogs: Dogs) -> None:
    """After `push_per_length` has pushed all sheep alike, corrects those that differ."""
    for sheep in range(len(herd.wariness)):
        _push(herd, dogs, sheep, (herd.wariness[sheep] - 1) * dogs.repulsion_strength)


@kernel
def push_per_length(dx: Lanes, dy: Lanes, dogs: Dogs) -> Lanes:
    """`repel_sheep` for a vector of sheep at these offsets from a dog: multiply by the offset."""
    squared = dx * dx + (dy * dy + ON_THE_SPOT)
    fading = exp_of_minus(squared * (1 / dogs.repulsion_range**2))
    return dogs.repulsion_strength * fading * inverse_sqrt(squared)


@kernel
def add_actions(herd: Herd) -> None:
    for dog in range(len(herd.actions)):
        for axis in range(herd.actions.shape[1]):
            herd.dog_forces[dog, axis] += herd.actions[dog, axis]


@kernel
def drive_dogs(herd: Herd, dogs: Dogs) -> None:
    """Adds its action and the pull of the other dogs to each dog."""
    add_actions(herd)
    for dog in range(len(herd.dog_positions)):
        for other in range(dog):
            dx = shortest(herd.dog_positions[other, 0] - herd.dog_positions[dog, 0], herd.torus)
            dy = shortest(herd.dog_positions[other, 1] - herd.dog_positions[dog, 1], herd.torus)
            dz = shortest(herd.dog_positions[other, 2] - herd.dog_positions[dog, 2], herd.torus)
            distance = max(math.sqrt(dx * dx + dy * dy + dz * dz), CORE_RADIUS)
            pull = (1 / dogs.rest_distance - 1 / distance) / distance
            for axis, offset in enumerate((dx, dy, dz)):
                herd.dog_forces[dog, axis] += pull * offset
                herd.dog_forces[other, axis] -= pull * offset


def native_dog_commands(dogs: Dogs, sheep_count: int) -> list[str]:
    """`repel_sheep` and `drive_dogs` as LAMMPS commands. Dog k's action is (v_ax{k}, v_ay{k})."""
    if not dogs.count:
        return []
    commands = []
    atoms = {dog: sheep_count + dog for dog in range(1, dogs.count + 1)}
    core, fading = CORE_RADIUS**2, -1 / dogs.repulsion_range**2
    for dog, atom in atoms.items():
        # Products, not powers, and few references: LAMMPS parses all this at every timestep.
        dx, dy, squared = f"(x-x[{atom}])", f"(y-y[{atom}])", f"v_squared{dog}"
        commands += [
            f"variable squared{dog} atom {dx}*{dx}+{dy}*{dy}+{ON_THE_SPOT}",
            f"variable push{dog} atom {dogs.repulsion_strength}*exp({fading}*{squared})"
            f"/sqrt({squared})",
            f"variable r{dog} atom sqrt(ternary({squared}>{core},{squared},{core}))",
            f"variable pull{dog} atom ({1 / dogs.rest_distance}-1/v_r{dog})/v_r{dog}",
        ]
    for axis in "xy":
        offsets = {dog: f"({axis}-{axis}[{atom}])" for dog, atom in atoms.items()}
        on_sheep = "+".join(f"v_push{dog}*{offsets[dog]}" for dog in atoms)
        on_dogs = "+".join(
            f"(id=={atom})*v_a{axis}{dog}-v_pull{dog}*{offsets[dog]}" for dog, atom in atoms.items()
        )
        on_dogs = f"atom {on_dogs}" if dogs.count > 1 else f"equal v_a{axis}1"
        commands += [f"variable sheep_f{axis} atom {on_sheep}", f"variable dog_f{axis} {on_dogs}"]
    return [
        *commands,
        "fix repulsion sheep addforce v_sheep_fx v_sheep_fy 0",
        "fix action dogs addforce v_dog_fx v_dog_fy 0",
    ]
