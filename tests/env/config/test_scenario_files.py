"""A scenario by the path of its file: labelled with the file's name, and stored without it."""

import csv
import json
from pathlib import Path

import pytest

from herding_agents.cli import main
from herding_env import Config, ConfigError, HerdingEnv, Trajectory, load_config
from herding_env.config.files.yaml_files import yaml_text
from herding_env.config.scenarios import resolve_config

FIELD = """\
scenario: slow-dog
flock: {size: 4}
task: {horizon: 3}
terrain: {obstacles: [[400, 0, 9]]}
"""
CHANGES = {"flock.size": 4, "task.horizon": 3, "terrain.obstacles": [[400, 0, 9]]}


@pytest.fixture(autouse=True)
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fields").mkdir()
    Path("fields/pen.yaml").write_text(FIELD)
    return Path("fields/pen.yaml")


def assert_is_the_field(config):
    """And not the shipped `pen`, whose name its file has."""
    expected = load_config("slow-dog", CHANGES).model_dump() | {"scenario": "pen.yaml"}
    assert config.model_dump() == expected


def test_every_way_to_name_the_file(field):
    Path("fields/study.yaml").write_text("scenario: pen.yaml")
    for config in [
        load_config(field),
        load_config(str(field)),
        load_config(None, {"scenario": field}),
        load_config(None, "fields/study.yaml"),
        Config(scenario=str(field)),
        HerdingEnv(field).config,
    ]:
        assert_is_the_field(config)


def test_a_file_alone_is_a_scenario_unless_it_names_one(field):
    Path("mine.yaml").write_text("flock.size: 4")
    config = resolve_config("mine.yaml")
    assert (config.scenario, config.flock.size) == ("mine.yaml", 4)
    assert resolve_config(field) == load_config("slow-dog", CHANGES)


def test_a_file_without_a_suffix_is_not_taken_for_a_shipped_scenario():
    Path("pen").write_text("flock.size: 4")
    assert resolve_config("pen") == load_config("pen")
    own = load_config("./pen")
    assert (own.scenario, resolve_config(own.model_dump()).terrain.pen) == ("./pen", ())


def test_what_was_resolved_needs_the_file_no_more(field):
    config = load_config(field)
    Path("config.yaml").write_text(yaml_text(config.model_dump(mode="json")))
    field.unlink()
    for form in [config, config.model_dump(), "config.yaml"]:
        assert_is_the_field(resolve_config(form))
        assert_is_the_field(load_config(None, form))
        assert load_config(None, form, {"flock.model": "boids"}).flock.size == 4
    assert config.replace({"task.observation": "full"}).terrain == config.terrain


def test_a_stored_config_is_not_silently_run_under_another_or_an_edited_scenario(field):
    stored = load_config(field).model_dump()
    assert_is_the_field(load_config(field, stored))
    with pytest.raises(ConfigError, match=r"whole of the scenario 'pen\.yaml'.*'pen'"):
        load_config("pen", stored)
    field.write_text(FIELD.replace("size: 4", "size: 5"))
    with pytest.raises(ConfigError, match=r"flock\.size 4, which clashes with 5"):
        load_config(field, stored)


@pytest.mark.parametrize(
    ("text", "later", "message"),
    [
        ("flock: {sise: 3}", {}, r"pen\.yaml.*did you mean 'size'"),
        ("scenario: pne", {}, r"pen\.yaml.*did you mean 'pen'"),
        ("scenario: pen.yaml", {}, r"pen\.yaml.*builds on a shipped scenario"),
        ("training: {steps: 9}", {}, r"pen\.yaml.*no 'training' section"),
        ("task: {target_speed: 9}", {}, r"pen\.yaml.*task\.waypoints is empty"),
        ("start: {dogs: [[200, 0]]}", {"dogs.count": 2}, "1 positions for 2 dogs"),
    ],
)
def test_mistakes(text, later, message, field):
    field.write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_config(field, later)


@pytest.mark.slow
def test_commands_label_their_results_which_open_without_the_file(field):
    sweep = {"episodes": 1, "metrics": "effort", "grid": {"scenario": ["pen", str(field)]}}
    Path("study.yaml").write_text(yaml_text({"task.horizon": 3, "sweep": sweep}))
    scenario = ["--scenario", str(field)]
    assert main(["simulate", *scenario]) == 0
    assert main(["benchmark", *scenario, "--policies", "idle", "--episodes", "2"]) == 0
    assert main(["sweep", "study.yaml", "--workers", "1"]) == 0
    field.unlink()
    assert_is_the_field(Trajectory.load("out/simulate/trajectory.npz").config)
    assert main(["draw", "out/simulate/trajectory.npz", "--out", "again.html"]) == 0
    for results, labels in [("benchmark", {"pen.yaml"}), ("sweep/study", {"pen", "pen.yaml"})]:
        rows = csv.DictReader(Path("out", results, "results.csv").read_text().splitlines())
        assert {row["scenario"] for row in rows} == labels


@pytest.mark.slow
def test_a_run_resumes_and_is_benchmarked_without_the_file(field, tiny):
    from herding_agents.training.trainer import train

    train(tiny({"scenario": field}, steps=200), Path("run"))
    field.unlink()
    assert main(["train", "--resume", "run", "--steps", "240"]) == 0
    stored = ["--config", "run/config.yaml", "--policies", "run", "--episodes", "1"]
    assert main(["benchmark", *stored]) == 0
    config = json.loads(Path("out/benchmark/summary.json").read_text())["config"]
    assert (config["scenario"], config["terrain"]["obstacles"]) == ("pen.yaml", [[400, 0, 9]])
