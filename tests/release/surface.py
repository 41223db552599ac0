"""What a release offers, as plain data. Run on a release, this file records it for the tests.

    python tests/release/surface.py tests/release/COMMIT

A record is made once, from the released commit, and never again.
"""

import dataclasses
import importlib
import inspect
import json
import sys
import warnings
from pathlib import Path

import gymnasium
import numpy as np

import herding_agents
import herding_env

STEPS, SEED, ANIMALS = 5, 7, 8

PACKAGES = [
    "herding_env",
    "herding_env.engine",
    "herding_env.flocks",
    "herding_agents",
    "herding_agents.sweep",
    "herding_agents.validation",
]
# Named in the manual, or needed to use what it names.
DOCUMENTED = {
    "herding_env.config": "Config TaskConfig StartConfig Randomise EngineConfig",
    "herding_env.drawing.animation": "save_gif",
    "herding_env.drawing.poster": "poster",
    "herding_env.drawing.replay": "save_replay",
    "herding_env.drawing.window": "DisplayError",
    "herding_env.dump": "write_dump",
    "herding_env.env": "HerdingEnv",
    "herding_env.parallel_env": "HerdingParallelEnv",
    "herding_env.rewards": "RewardWeights",
    "herding_env.settings": "Section",
    "herding_env.task": "Task",
    "herding_env.terrain.layout": "Terrain",
    "herding_env.vector_env": "HerdingVectorEnv",
    "herding_agents.benchmark.comparison": "run_benchmark Benchmark Method",
    "herding_agents.benchmark.report": "save_report",
    "herding_agents.benchmark.results": "load_results save_results",
    "herding_agents.cli": "main",
    "herding_agents.export": "export_deck",
    "herding_agents.metrics": "score score_trajectory",
    "herding_agents.planning.plan": "Plan",
    "herding_agents.planning.search": "find_plan",
    "herding_agents.planning.settings": "PlanSettings",
    "herding_agents.rollout": "roll_out simulate",
    "herding_agents.seeds": "benchmark_seeds validation_seeds",
    "herding_agents.training.config": "load_experiment Experiment TrainingConfig",
    "herding_agents.training.run_folder": "RunFolder",
    "herding_agents.training.trainer": "train resume Outcome",
    "herding_agents.tuning": "tune",
    "herding_agents.vec_env": "HerdingVecEnv",
}
# Where a policy does not fit the scenario `random`, or was made for another.
HOMES = {
    "switching": "driver-evader",
    "pathfinder": "obstacles",
    **{
        f"ddpg-{name}": name
        for name in ["boid-sheep", "obstacles", "pen", "slow-dog", "three-dogs"]
    },
}


def parameters(function):
    """Each parameter's name, its kind, and its default as text."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    plain = (type(None), bool, int, float, str, tuple)
    return [
        [
            own.name,
            own.kind.name,
            None
            if own.default is own.empty
            else repr(own.default) * isinstance(own.default, plain),
        ]
        for own in found
    ]


def describe(value):
    """A callable's parameters and, for a class, those of the public members that are ours."""
    if not inspect.isclass(value):
        return {"parameters": parameters(value) if callable(value) else None, "members": {}}
    ours = [base for base in value.__mro__ if base.__module__.startswith("herding_")]
    names = sorted({name for base in ours for name in vars(base) if not name.startswith("_")})
    members = {name: inspect.getattr_static(value, name) for name in names}
    return {
        # A section's signature is its keys, which are recorded on their own.
        "parameters": None if hasattr(value, "model_fields") else parameters(value),
        "members": {
            name: parameters(member) if inspect.isfunction(member) else None
            for name, member in members.items()
        },
    }


def flatten(settings, prefix=""):
    flat = {}
    for key, value in settings.items():
        is_section = isinstance(value, dict) and value
        flat |= flatten(value, f"{prefix}{key}.") if is_section else {f"{prefix}{key}": value}
    return flat


def scenario_settings(name):
    settings = flatten(herding_env.load_config(name).model_dump(mode="json"))
    del settings["version"]
    return settings


def section_defaults():
    from herding_agents.planning.settings import PlanSettings
    from herding_agents.sweep.config import SweepConfig
    from herding_agents.training.config import TrainingConfig

    sections = {"plan": PlanSettings, "sweep": SweepConfig, "training": TrainingConfig}
    sections |= {f"flock {name}": model for name, model in herding_env.flocks.MODELS.items()}
    return {name: kind.parse({}).model_dump(mode="json") for name, kind in sections.items()}


def flags(command):
    options = importlib.import_module(f"herding_agents.cli.{command}").Options
    return [field.name for field in dataclasses.fields(options) if field.name != "settings"]


def first_steps(scenario, policy=None):
    """Arrays from a reset and `STEPS` steps, of `policy` or else of fixed actions."""
    with gymnasium.make("herding_env:Herding-v0", scenario=scenario) as env:
        dog = policy and herding_agents.load_policy(policy, env)
        actions = np.random.default_rng(SEED).uniform(-1, 1, (STEPS, *env.action_space.shape))
        observation, _ = env.reset(seed=SEED)
        rows = []
        for fixed in actions:
            action = dog.predict(observation)[0] if dog else fixed
            observation, reward, terminated, truncated, info = env.step(action)
            state = env.unwrapped.state
            rows.append(
                {
                    "action": action,
                    "observation": observation,
                    "reward": reward,
                    "ended": [terminated, truncated],
                    "sheep": state.sheep_positions[:ANIMALS],
                    "dogs": state.dog_positions,
                    **{f"info {key}": value for key, value in info.items()},
                }
            )
    return {key: np.array([row[key] for row in rows], float) for key in rows[0]}


def record(stem):
    from herding_agents.cli import COMMANDS

    paths = {name: importlib.import_module(name).__all__ for name in PACKAGES}
    paths |= {module: names.split() for module, names in DOCUMENTED.items()}
    scenarios, policies = herding_env.scenario_names(), herding_agents.policy_names()
    with gymnasium.make("herding_env:Herding-v0") as env:
        policy_settings = {
            name: herding_agents.load_policy(name, env).settings.model_dump()
            for name in policies
            if name not in HOMES
        }
    surface = {
        "names": {
            f"{module}:{name}": describe(getattr(importlib.import_module(module), name))
            for module, names in paths.items()
            for name in names
        },
        "scenarios": {name: scenario_settings(name) for name in scenarios},
        "sections": section_defaults(),
        "flags": {command: flags(command) for command in COMMANDS},
        "policies": {name: HOMES.get(name, "random") for name in policies},
        "policy_settings": policy_settings,
    }
    lines = [
        f'"{part}": {{\n'
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for part, entries in surface.items()
    ]
    Path(f"{stem}.json").write_text("{" + ",\n".join(lines) + "}\n")
    runs = {f"scenario {name}": first_steps(name) for name in scenarios}
    for name, home in surface["policies"].items():
        runs[f"policy {name}"] = first_steps(home, name)
    arrays = {f"{run}/{key}": rows for run, own in runs.items() for key, rows in own.items()}
    np.savez_compressed(f"{stem}.npz", **arrays)


if __name__ == "__main__":
    warnings.simplefilter("error", UserWarning)
    record(sys.argv[1])
