"""The first steps of every scenario and policy. Run on a release, this file records them.

    python tests/release/first_steps.py tests/release/COMMIT.npz

A record is made once, from the released commit, and holds what no earlier record does.
"""

import sys
from pathlib import Path

import gymnasium
import numpy as np

import herding_agents
import herding_env

STEPS, SEED, ANIMALS = 5, 7, 8

# Where a policy does not fit the scenario `random`, or was made for another.
HOMES = {
    "switching": "driver-evader",
    "pathfinder": "obstacles",
    "farthest-first": "gather",
    "gather-team": "gather",
    "gather-team-blind": "gather-blind",
    "guard": "falcon",
    "strombom": "strombom",
    "ddpg-strombom-local": "strombom",
}


def first_steps(kind, name):
    """Arrays from a reset and `STEPS` steps, of a policy, or of fixed actions in a scenario."""
    scenario = HOMES.get(name, name.removeprefix("ddpg-")) if kind == "policy" else name
    if scenario not in herding_env.scenario_names():
        scenario = "random"
    config = {"task.observation": "full"} if (kind, name) == ("policy", "strombom") else None
    with gymnasium.make("herding_env:Herding-v0", scenario=scenario, config=config) as env:
        dog = herding_agents.load_policy(name, env) if kind == "policy" else None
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


def recorded():
    """Each recorded run's arrays, by its kind and name."""
    runs = {}
    for path in Path(__file__).parent.glob("*.npz"):
        with np.load(path) as record:
            for key, values in record.items():
                run, array = key.split("/")
                runs.setdefault(tuple(run.split()), {})[array] = values
    return runs


if __name__ == "__main__":
    runs = {("scenario", name) for name in herding_env.scenario_names()}
    runs |= {("policy", name) for name in herding_agents.policy_names()}
    np.savez_compressed(
        sys.argv[1],
        **{
            f"{kind} {name}/{key}": values
            for kind, name in sorted(runs - recorded().keys())
            for key, values in first_steps(kind, name).items()
        },
    )
