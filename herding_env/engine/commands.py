"""The LAMMPS commands that set a simulation up. Sheep are atoms of type 1, and dogs of type 2."""

from pathlib import Path

from herding_env.config import Config

# No animal gets near the edge: the engine reports a divergence long before.
BOX = 1e12
# A skin this thick lists every pair once and for all.
_EVERY_PAIR = ["neighbor 1e8 nsq", "neigh_modify once yes one 10000 page 100000"]


def box_commands(dimensions: int = 2) -> list[str]:
    """What comes before the atoms are created."""
    height, top = (1, "p") if dimensions == 2 else (BOX, "f")
    return [
        "units lj",
        f"dimension {dimensions}",
        f"boundary f f {top}",
        "atom_style atomic",
        "atom_modify sort 0 0 map array",
        f"region plane block {-BOX:g} {BOX:g} {-BOX:g} {BOX:g} {-height:g} {height:g}",
        "create_box 2 plane",
    ]


def motion_commands(config: Config) -> list[str]:
    """Integration and friction, once the atoms exist."""
    sheep, dogs = config.flock, config.dogs
    with_inertia = [
        "fix move all nve",
        f"fix friction all viscous 1 scale 1 {sheep.friction} scale 2 {dogs.friction}",
    ]
    # The noise is the kernel's, since LAMMPS would give all the envs of a batch one stream.
    without_inertia = ["fix move all brownian 1.0 1 gamma_t 1.0 rng none"]
    return [
        "group sheep type 1",
        "group dogs type 2",
        f"timestep {config.engine.timestep}",
        *(with_inertia if sheep.has_inertia else without_inertia),
        "thermo_style custom step",
        "timer off",
    ]


def compiled_force_commands(has_pairs: bool) -> list[str]:
    """`has_pairs` says that a user's pair style follows, which needs a list of neighbours."""
    lists = _EVERY_PAIR if has_pairs else ["neighbor 0 nsq", "neigh_modify once yes"]
    return [*lists, "fix kernel all external pf/callback 1 1"]


def native_force_commands(config: Config, folder: Path) -> list[str]:
    """All forces but friction. Dog k's action is the pair of internal variables ax{k}, ay{k}."""
    dogs = range(1, config.dogs.count + 1)
    return [
        *(f"variable a{axis}{dog} internal 0" for dog in dogs for axis in "xy"),
        *config.flock.native_commands(config.dogs, folder),
        *_EVERY_PAIR,
        "fix flat all enforce2d",
    ]
