"""A stored config says that it is one, keeps its meaning, and is written as it is read."""

import pickle
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from herding_agents.cli import main
from herding_env import Config, ConfigError, HerdingEnv, load_config, resolve_config

FIXTURES = Path(__file__).parents[2] / "fixtures"
SMALL_PEN = [[-3, 2], [-3, 3], [3, 3], [3, -3], [-3, -3], [-3, -2]]


def as_version_2(config, **terrain):
    dump = {key: value for key, value in config.model_dump().items() if key != "stored"}
    dump["terrain"].pop("fence_radius", None)
    return dump | {"version": 2, "terrain": dump["terrain"] | terrain}


@pytest.mark.parametrize("count", [34, 35, 45])
def test_a_file_of_any_length_that_does_not_say_that_it_is_stored_is_obeyed(count):
    sections = Config().model_dump()
    keys = {
        f"{name}.{key}": value
        for name in ("dogs", "flock", "task", "start", "reward", "engine", "scale", "sensing")
        for key, value in sections[name].items()
    }
    given = {"scenario": "random", **dict(list(keys.items())[: count - 1])}
    assert len(given) == count
    assert load_config("slow-dog", given).dogs.max_acceleration == 120


def test_only_the_changes_of_a_stored_config_carry_over_unless_it_loses_its_mark():
    dump = load_config(None, {"flock.size": 9}).model_dump()
    assert load_config("slow-dog", dump) == load_config("slow-dog", {"flock.size": 9})
    del dump["stored"]
    assert load_config("slow-dog", dump).dogs.max_acceleration == 120


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_configs_of_earlier_versions_are_still_taken_for_stored_ones(version):
    config = load_config("slow-dog", FIXTURES / version / "run/config.yaml")
    assert (config.dogs.max_acceleration, config.flock.size) == (25, 5)


def test_an_early_config_keeps_its_fences_and_its_clearance_at_any_scale():
    config = load_config("real-sheep", {"terrain.field": [-90, -90, 90, 90]})
    early = as_version_2(config, clearance=30.0)
    for opened in [Config.parse(early), load_config(None, early), resolve_config(early)]:
        for kept in [opened, resolve_config(opened.model_dump()), opened.replace({})]:
            assert (kept.terrain.clearance, kept.terrain.walls()[0, 4]) == (30, 0.5)


def test_fences_and_clearance_follow_the_scale_unless_they_are_given():
    config = load_config("pen", {"scale.length": 50})
    assert (config.terrain.clearance, config.terrain.walls()[0, 4]) == (15, 0.25)
    for form in [config, config.model_dump()]:
        assert load_config(None, form, {"scale.length": 10}).terrain.clearance == 3
    given = load_config("pen", {"scale.length": 50, "terrain.clearance": 30})
    for form in [given, given.model_dump()]:
        assert load_config(None, form, {"scale.length": 10}).terrain.clearance == 30


@pytest.mark.slow
@pytest.mark.parametrize("pen", [SMALL_PEN, SMALL_PEN[1:-1]], ids=["gate of 4 m", "open side"])
def test_real_sheep_can_start_outside_a_pen_of_six_metres(pen):
    with HerdingEnv("real-sheep", {"terrain.pen": pen}) as env:
        for seed in range(10):
            env.reset(seed=seed)
        assert env.config.terrain.walls()[:, 4] == pytest.approx(0.049)


def test_an_error_holds_each_key_and_cause_and_its_file(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("flock: {size: 0}\ndogs: {friction: -1}")
    with pytest.raises(ConfigError) as caught:
        load_config(None, path)
    for error in [caught.value, pickle.loads(pickle.dumps(caught.value))]:
        assert [problem.key for problem in error.problems] == ["flock.size", "dogs.friction"]
        assert str(error).startswith(f"{path}: flock.size: {error.problems[0].cause}\n")
    with pytest.raises(ConfigError) as caught:
        load_config(None, {"terrain.clearance": 2})
    assert [problem.key for problem in caught.value.problems] == ["terrain.clearance"]


@pytest.mark.slow
def test_a_name_that_looks_like_a_number_comes_back_from_a_runs_config(tmp_path, tiny):
    from herding_agents.training.trainer import train
    from herding_env import register_observation

    def distance(step):
        return step.measures["distance"][:, None] / 100

    distance.__name__ = "3e-4"
    register_observation(distance)
    train(tiny({"task.observation": "3e-4"}, steps=120), tmp_path / "run")
    written = YAML(typ="safe", pure=True).load(tmp_path / "run/config.yaml")
    assert written["task"]["observation"] == "3e-4"
    assert main(["train", "--resume", str(tmp_path / "run"), "--steps", "160"]) == 0


@pytest.mark.parametrize("value", ["3e-4", "1.000", "030", "no", "2024-01-02", "a, b", "ë", 3e-7])
def test_what_is_written_reads_back(value):
    from herding_env.config.files.yaml_files import parse_yaml, yaml_text

    nested = {"z": value, "a": {"list": [value, None], "empty": {}}}
    assert list(parse_yaml(yaml_text(nested), "").items()) == list(nested.items())
    assert parse_yaml(yaml_text([value], inline=True), "") == [value]
    assert parse_yaml(yaml_text(value, inline=True), "") == value
