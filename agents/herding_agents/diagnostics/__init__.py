"""Checks of the physics, timings, and the stand-alone LAMMPS deck."""

from herding_env import load_config, scenario_names


def scenario_of(model: str) -> str:
    """The first shipped scenario with this flock model, which sets it up as it was published."""
    return next(name for name in scenario_names() if load_config(name).flock.model == model)
