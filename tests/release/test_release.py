"""A program written against the release at commit 25da769 keeps working, with the same results."""

import csv
import importlib
import inspect
import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import surface

from herding_agents import Policy, load_policy, policy_names, simulate
from herding_agents.sweep import load_sweep, run_sweep
from herding_env import load_config, scenario_names

RECORD = Path(__file__).with_name("25da769")
RELEASED = json.loads(RECORD.with_suffix(".json").read_text())
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def assert_takes_the_old_calls(function, released):
    """The old parameters keep their names, places and defaults, and new ones are optional."""
    if released is None:
        return
    now = {name: (kind, default) for name, kind, default in surface.parameters(function)}
    places = [name for name, (kind, _) in now.items() if kind in POSITIONAL]
    for place, (name, kind, default) in enumerate(released):
        if kind.startswith("VAR"):
            assert kind in [own for own, _ in now.values()]
            continue
        assert name in now
        assert kind not in POSITIONAL or places[place] == name
        assert default is None or now[name][1] is not None
        assert not default or now[name][1] == default
    for name in now.keys() - {name for name, *_ in released}:
        kind, default = now[name]
        assert default is not None or kind.startswith("VAR"), f"{name} is new and required"


@pytest.mark.parametrize("path", RELEASED["names"])
def test_a_name_is_where_it_was_and_takes_the_old_calls(path):
    module, name = path.split(":")
    found, released = getattr(importlib.import_module(module), name), RELEASED["names"][path]
    assert module not in surface.PACKAGES or name in importlib.import_module(module).__all__
    assert_takes_the_old_calls(found, released["parameters"])
    for member, parameters in released["members"].items():
        assert_takes_the_old_calls(inspect.getattr_static(found, member), parameters)


@pytest.mark.parametrize("name", RELEASED["scenarios"])
def test_a_scenario_keeps_every_key_and_value_and_opens_when_written_out(name):
    released = RELEASED["scenarios"][name]
    assert name in scenario_names()
    assert surface.scenario_settings(name).items() >= released.items()
    assert load_config(None, released).model_dump() == load_config(name).model_dump()


@pytest.mark.parametrize("section", RELEASED["sections"])
def test_a_section_keeps_every_key_and_default(section):
    assert surface.section_defaults()[section].items() >= RELEASED["sections"][section].items()


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_a_command_keeps_its_flags(command):
    assert set(surface.flags(command)) >= set(RELEASED["flags"][command])


def test_policies_keep_their_names_and_settings():
    assert set(policy_names()) >= set(RELEASED["policies"])
    with gymnasium.make("herding_env:Herding-v0") as env:
        for name, settings in RELEASED["policy_settings"].items():
            assert load_policy(name, env).settings.model_dump().items() >= settings.items()


def assert_runs_as_released(run, steps, tolerance):
    with np.load(RECORD.with_suffix(".npz")) as record:
        released = {key.split("/")[1]: record[key] for key in record if key.startswith(f"{run}/")}
    assert len(released) > 6
    for key, expected in released.items():
        slack = max(tolerance, 1e-6) if key == "observation" else tolerance  # It is float32.
        np.testing.assert_allclose(steps[key], expected, rtol=slack, atol=slack, err_msg=key)


@pytest.mark.parametrize("name", RELEASED["scenarios"])
def test_a_scenario_takes_the_same_first_steps(name):
    assert_runs_as_released(f"scenario {name}", surface.first_steps(name), 1e-9)


# The draws of `random` depended on the number of episodes, which was a wrong result.
@pytest.mark.parametrize("name", [name for name in RELEASED["policies"] if name != "random"])
def test_a_policy_takes_the_same_first_steps(name):
    # Networks round in float32, and the optimiser of `mpc` magnifies a processor's rounding.
    steps = surface.first_steps(RELEASED["policies"][name], name)
    assert_runs_as_released(f"policy {name}", steps, 0.05 if name == "mpc" else 1e-4)


def test_a_policy_class_still_reads_its_env_through_task():
    class Released(Policy):
        def __init__(self, task, settings=None):
            super().__init__(task, settings)
            self.rows = task.count

        def act(self, observations):
            seen, state = self.task.observer.read(observations), self.task.state()
            assert seen.dogs.real == pytest.approx(state.dog_positions[..., 0], abs=1e-3)
            assert abs(seen.centre[:, 0]) == pytest.approx(self.task.measures["distance"], abs=1e-3)
            return np.tile([self.task.steps[0] / 10, 0], (self.rows, 1))

    run = simulate(Released, load_config(None, {"task.horizon": 3}))
    assert run.actions[:, 0, 0].tolist() == [0, 0.1, 0.2]


def test_a_stored_sweep_reuses_its_jobs_although_the_config_has_gained_keys(tmp_path):
    stored = shutil.copytree(Path(__file__).parents[1] / "fixtures/v1", tmp_path / "v1")

    def rows():
        return list(csv.DictReader((stored / "sweep/results.csv").read_text().splitlines()))

    before = rows()
    assert run_sweep(load_sweep(stored / "sweep.yaml"), stored / "sweep").reused == 2
    for old, new in zip(before, rows(), strict=True):
        del old["format_version"]
        assert new.items() >= old.items()
