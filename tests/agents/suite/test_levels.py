"""The suite's levels, and what its reference policies may know."""

import contextlib
import json
from pathlib import Path

import numpy as np
import pytest

from herding_agents import load_policy, simulate
from herding_agents.evaluation.seeds import MAX_SEED, training_seed
from herding_agents.suite.levels import FAMILIES, MAX_LEVELS, VERSION, LevelSet, family_config
from herding_env import HerdingVectorEnv, load_config

PINNED = Path(__file__).parents[2] / f"release/suite-{VERSION}.json"


def fingerprint(family):
    """Sums over all its test levels: of their starts, and of a few steps from them."""
    _, difficulties, seeds = zip(*LevelSet.of().by_family[family], strict=True)
    config, random = family_config(family), np.random.default_rng(0)
    with contextlib.closing(HerdingVectorEnv(len(seeds), config=config)) as envs:
        first, _ = envs.reset(seed=seeds, options={"difficulty": difficulties})
        arrays = vars(envs.state) | {"first observations": first}
        for _ in range(6):
            envs.step(random.uniform(-1, 1, envs.action_space.shape))
        arrays |= {
            "later sheep": envs.state.sheep_velocities,
            "later dogs": envs.state.dog_positions,
        }
    weights = np.linspace(1, 2, len(seeds))
    sums = {
        name: float(np.abs(rows).reshape(len(seeds), -1).sum(axis=1) @ weights)
        for name, rows in arrays.items()
    }
    return {"sums": sums, "task": config.task.model_dump(mode="json")}


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_the_levels_are_those_of_their_version(family):
    """If a change to them is meant, raise the version, and pin the new levels in a new file."""
    pinned, now = json.loads(PINNED.read_bytes()), fingerprint(family)
    assert tuple(pinned) == FAMILIES
    assert now["task"].items() >= pinned[family]["task"].items()
    for name, value in pinned[family]["sums"].items():
        assert now["sums"][name] == pytest.approx(value, rel=1e-6), name


def test_training_validation_test_and_fresh_seeds_never_meet():
    kinds = [{}, {"validation": True}, {"seed": 0}, {"seed": 1}, {"seed": MAX_SEED}]
    sets = [LevelSet.of(levels=MAX_LEVELS, **kind) for kind in kinds]
    seeds = [level.seed for one in sets for each in one.by_family.values() for level in each]
    assert len(set(seeds)) == len(seeds) == 5 * 10 * MAX_LEVELS
    assert min(seeds) > training_seed(MAX_SEED + 1)


def test_a_family_has_the_same_levels_whichever_others_run():
    assert LevelSet.of(["Suite-Maze"]).by_family["maze"] == LevelSet.of().by_family["maze"]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["search", "robot", "gather-clutter"])
def test_reflex_acts_on_its_observations_alone(family):
    """Its twin's env stands still at another level, and is shown the first's observations."""
    envs = [HerdingVectorEnv(2, config=family_config(family)) for _ in range(2)]
    policy, twin = (load_policy("reflex", env) for env in envs)
    observations, _ = envs[0].reset(seed=0)
    envs[1].reset(seed=50)
    for step in range(40):
        actions, _ = policy.predict(observations, episode_start=not step)
        assert (twin.predict(observations, episode_start=not step)[0] == actions).all()
        observations, *_ = envs[0].step(actions)
    assert np.abs(actions).max() > 0.1
    for env in envs:
        env.close()


@pytest.mark.slow
def test_rehearsal_solves_a_level_that_the_plain_rule_does_not():
    config = load_config("suite-shed", {"task.difficulty": 0.8})
    solved = [
        [simulate(name, config, seed).info["is_success"][-1] for seed in range(3)]
        for name in ("witness:tries=1", "witness:tries=30")
    ]
    assert (np.diff(np.array(solved, int), axis=0) >= 0).all()
    assert sum(solved[1]) > sum(solved[0])
