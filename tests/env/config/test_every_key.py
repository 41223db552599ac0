"""In every scenario, changing any key changes the run, or is refused, or is listed as harmless.

A new scenario, flock model or task joins by itself. If one of its keys fails here, it probably
belongs in that model's or task's `unused_keys`.
"""

import contextlib
import itertools
import pickle

import numpy as np
import pytest

from herding_env import (
    ConfigError,
    HerdingEnv,
    InputError,
    SimulationError,
    load_config,
    scenario_names,
)
from herding_env.config.schema.flock import MODELS
from herding_env.config.task import TASKS
from herding_env.mdp.rewards import REWARD_TERMS

pytestmark = pytest.mark.slow

# Each key that cannot matter, and where.
HARMLESS = {
    "engine.threads": lambda config: True,  # Batches are the same to the bit on any number.
    "engine.forces": lambda config: True,  # Two ways to compute the same forces.
    "task.pen_radius": lambda config: config.flock.size == 1,  # A lone sheep is its own centre.
    "reward.straggler": lambda config: config.flock.size == 1,
    # Then it only says which animals count as one group, in a recording's order parameters.
    "flock.sight": lambda config: getattr(config.flock, "topological", False),
    # No wall comes between a dog and a sheep in these few steps. test_sight.py shows the effect.
    "sensing.occlusion": lambda config: config.terrain.layout in ("clutter", "course"),
    # It then only decides which starts are drawn again.
    "terrain.clearance": lambda config: config.terrain.layout == "course",
    "reward.dog_away": lambda config: 0 < config.terrain.torus < 2 * config.scale.length,
}


def other_values(config, key, value):
    """Values to try in turn, from a mild change to wild ones."""
    size, dogs, length = config.flock.size, config.dogs.count, config.scale.length
    target = np.array(config.start.target)
    points = (
        np.random.default_rng(0).uniform(0.1, 0.3, (size + dogs, len(target))) * length + target
    )
    corners = target[:2] + length * np.array([[-0.5, 0.3], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.3]])
    given = {
        "flock.model": [name for name in MODELS if name != value],
        "task.kind": [name for name in TASKS if name != value],
        "dogs.model": [name for name in ("point", "unicycle") if name != value],
        "terrain.layout": [name for name in ("clutter", "maze") if name != value],
        "terrain.gap": [2 * length],
        "task.observation": ["full", "centre"],
        "task.horizon": [config.engine.control_period],
        "task.hold_time": [0, 1000],
        "task.waypoints": [points[:1].tolist()],
        "start.flock_centre": [(target + 2 * length).tolist()],
        "start.sheep": [points[:size].tolist()],
        "start.dogs": [points[size:].tolist() or [[0, 0]]],
        "terrain.field": [[-9 * length, -9 * length, 9 * length, 9 * length]],
        "terrain.obstacles": [[[*(target[:2] + 0.7 * length), 0.1 * length]]],
        "terrain.fences": [[[*(target[:2] + 0.7 * length), *(target[:2] + 0.8 * length)]]],
        "terrain.pen": [corners.tolist()],
        "variation.wariness": [0.5],
        "variation.friction": [0.1, 0.2],
        "variation.noise": [0.7],
        "flock.neighbours": [3],
        "randomise.flock": [{"noise": [0.5, 0.6]}],
        "randomise.dogs": [{"repulsion_range": [0.01 * length, 0.02 * length]}],
    }
    if key in given:
        return given[key]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value // 2] if value else [1]
    if isinstance(value, tuple):
        return [(np.array(value) + 1).tolist()]
    return [value / 2, value * 2, value / 100, value * 10] if value else [0.5, 50]


def moments(config):
    """A few steps from a drawn start, and from starts that bring out the rarer rules."""
    size, dogs, axes = config.flock.size, config.dogs.count, config.dimensions
    random, target = np.random.default_rng(1), np.array([*config.start.target, 0][:axes])
    with HerdingEnv(config=config) as env:
        actions = random.uniform(-1, 1, (3, *env.action_space.shape))
        cloud, pack = random.uniform(-1, 1, (size, axes)), random.uniform(1, 1.5, (dogs, axes))
        stages = [
            {"sheep": target + 0.1 * cloud + 0.03, "dogs": target + pack},
            {"sheep": target + 0.1 * cloud, "dogs": target + pack, "goals": target + 0 * cloud},
            {"sheep": target + 20 * cloud + 5, "dogs": target + 15 * pack},
            {"sheep": target + 45 * cloud + [200, 0, 0][:axes], "dogs": target - 200 * pack},
            {"sheep": target + 400 * cloud, "dogs": target + pack},
        ]
        for options in [None, *stages[: -1 if config.terrain.has_walls else None]]:
            yield env.reset(seed=0, options=options), vars(env.unwrapped.state)
            for action in actions:
                yield env.step(action), vars(env.unwrapped.state)


def run(config):
    """The run as bytes, one moment at a time, so that a comparison can stop early."""
    try:
        for moment in moments(config):
            yield pickle.dumps(moment)
    except (SimulationError, InputError):
        yield b"diverged, or a stage is outside a new field"


def has_no_effect(scenario, usual, key, values):
    """Whether some value is accepted, and none changes the run."""
    accepted = False
    for value in values:
        with contextlib.suppress(ConfigError):
            with contextlib.closing(run(load_config(*scenario, {key: value}))) as changed:
                if any(own != other for own, other in itertools.zip_longest(changed, usual)):
                    return False
            accepted = True
    return accepted


# These have no key that another scenario lacks.
REPEATS = ("clutter", "maze", "muster", "search", "gather-clutter", "unknown-flock")
VARIANTS = {"wrong-side", "scattered", "slow-dog", "cucker-smale-dog", "netlogo-hawk"}
SCENARIOS = sorted({*scenario_names()} - {f"suite-{name}" for name in REPEATS} - VARIANTS)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_key_takes_effect_or_is_refused(scenario):
    config = load_config(scenario)
    # The staged starts need a flock of one size.
    fixed = {"flock.size": config.flock.size} if "size" in config.easiest.flock else {}
    fixed |= {"sensing.delay": 1} if config.sensing.delay else {}  # To act within these few steps.
    config, scenario = load_config(scenario, fixed), (scenario, fixed)
    usual = list(run(config))
    assert list(run(config)) == usual
    keys = {
        f"{name}.{key}": value
        for name, section in config
        if name not in ("version", "stored", "scenario", "easiest")
        for key, value in section
    }
    keys = {f"reward.{term}": 0.0 for term in REWARD_TERMS} | keys
    silent = [
        key
        for key, value in keys.items()
        if not (key in HARMLESS and HARMLESS[key](config))
        and has_no_effect(scenario, usual, key, other_values(config, key, value))
    ]
    assert not silent, " ".join(silent)
