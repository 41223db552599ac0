"""The scenario that a fit starts from, and the file that it writes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.forecasting import with_counts
from herding_agents.tracks.statistics import Statistics, measure_drives
from herding_agents.tracks.windows import Timing
from herding_env import Config, load_config
from herding_env.config.files.yaml_files import yaml_text
from herding_env.config.layers import Layer, flatten, read_layer, selectors
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.config.schema.fields import Section, nest
from herding_env.config.unused import reason

# Round numbers in metres and seconds. Those of `real-sheep` would bring its tracks into every fit.
_GUESSES = {
    "flock.model": "flight-zone",
    "dogs.friction": 2.0,
    "dogs.repulsion_strength": 1.0,
    "dogs.repulsion_range": 4.0,  # For other models.
    "engine.control_period": 0.2,
}
# The tracked dog was slower than the scenario's top speed for this share of the time.
_TOP_SPEED_SHARE = 0.99


def rounded(value: float, digits: int = 2) -> float:
    """`value` to that many significant digits."""
    return float(f"{value:.{digits}g}")


def first_config(
    drives: Sequence[Drive],
    timing: Timing,
    scenario: ScenarioLike,
    layers: Sequence[ConfigLike],
    guess_noise: bool,
) -> Config:
    """The config with the first guesses, and as many animals as the longest drive has.

    Where no scenario is named, the drives also give the scale, the starts, the task's sizes and the
    dog's top speed. None of those reaches a forecast.
    """
    given, measured = [read_layer(layer) for layer in layers], measure_drives(drives, timing)
    longest = max(drives, key=lambda drive: len(drive.sheep))
    sheep, dogs = longest.sheep.shape[1], longest.dogs.shape[1]
    if scenario or any("scenario" in layer.settings for layer in given):
        config = load_config(scenario, *given)
    else:
        world = _GUESSES | _measured_world(measured, sheep, dogs)
        # As a shipped scenario's, these give way to whatever the user sets.
        config = load_config(None, Layer(nest(world), "the tracks", role="shipped"), *given)
    config = with_counts(config, sheep, dogs)
    has_noise = config.flock.noise or any("flock.noise" in layer.values for layer in given)
    if guess_noise and not has_noise:  # A search cannot leave 0, and real sheep are not all alike.
        power = round(math.log10(measured["jostling"].mean() + 1e-3))
        config = config.replace({"flock.noise": 10.0**power})
    return config


def _measured_world(measured: Statistics, sheep: int, dogs: int) -> dict[str, Any]:
    length = rounded(2 * float(np.median(measured["dog_distance"])))
    speed = max(rounded(measured["speed"].mean()), 0.01)
    top_speed = max(float(np.quantile(measured["dog_speed"], _TOP_SPEED_SHARE)), 0.1)
    top_speed = np.floor(10 * top_speed).item() / 10
    # Sheep that fill a disc are two thirds of its radius from the centre, on average.
    radius = rounded(max(1.5 * measured["cohesion"].mean(), 0.01 * length))
    return {
        "flock.size": sheep,
        "dogs.count": dogs,
        "dogs.max_acceleration": rounded(top_speed * 2.0, 6),
        "dogs.rest_distance": rounded(length / 10),
        "scale": {"length": length, "dog_speed": top_speed, "sheep_speed": speed},
        "start": {
            "flock_distance": [rounded(2 * length), rounded(4 * length)],
            "radius": radius,
            "spacing": rounded(radius / sheep**0.5),
            "dog_distance": [rounded(length), rounded(1.5 * length)],
        },
        "task": {
            "horizon": rounded(15 * length / speed),
            "hold_time": rounded(length / speed, 1),
            "target_radius": rounded(0.4 * length),
            "pen_radius": rounded(max(0.6 * length, 3 * radius)),
        },
    }


def scenario_text(config: Config, heading: str, remarks: Mapping[str, str]) -> str:
    """`config` as a scenario file that needs no other.

    It has the keys that differ from their defaults, and those with `remarks`, which head it.
    """
    dumped, kept = flatten(config.model_dump(mode="json")), {*remarks, "flock.model"}
    for name, section in config:
        if isinstance(section, Section):
            # The defaults of the rewards are the task's, and not the section's.
            is_reward = name == "reward"
            changed = section.model_dump(exclude_unset=is_reward, exclude_defaults=not is_reward)
            kept |= flatten(changed, f"{name}.").keys()
    kept |= {key for key, (default, _) in selectors().items() if dumped[key] != default}
    unused = config.unused_keys()
    settings = {key: dumped[key] for key in dumped if key in kept and not reason(key, unused)}
    comments = [*heading.splitlines(), *(f"  {key}: {text}" for key, text in remarks.items())]
    text = yaml_text({"version": config.version} | nest(settings))
    return "".join(f"# {line}\n" for line in comments) + text
