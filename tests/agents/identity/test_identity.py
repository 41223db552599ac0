"""The record of a plug-in covers all that it runs and reads, and nothing else."""

import functools
import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from herding_env import ConfigError, identity, import_plugins
from herding_env.plugins import records_of, require

FILES = {
    "mine.py": """
import json
from pathlib import Path
import numpy as np
from herding_env import register_reward
import my_helper

HERE = Path(__file__).parent
EARLY = json.loads((HERE / "early.json").read_text())

@register_reward
def bonus(step):
    from my_tools import late
    with open(HERE / "log.txt", "a") as log:
        log.write("called")
    return EARLY + my_helper.GAIN + late.GAIN + np.loadtxt(HERE / f"late.{'txt'}")

def unused():
    return "weights.onnx"
""",
    "my_helper.py": "GAIN = 1",
    "my_tools/late.py": "GAIN = 1",
    "early.json": "1",
    "late.txt": "1",
    "weights.onnx": "1",
}
SCRIPT = """
import json, types
from herding_env import register_reward
from herding_env.plugins import records_of

calls, log = 0, []

def scaled(value):
    return value * SETTINGS.gain

@register_reward
def bonus(step):
    global calls
    calls += 1
    log.append(calls)
    return scaled(1)

for gain in (1, 1, 2):
    SETTINGS = types.SimpleNamespace(gain=gain)
    print(records_of([("reward term", "bonus")])[0]["digest"])
    bonus(None)
    with open("results.json", "w") as file:
        json.dump(calls, file)
    open("results.json").close()
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "a/my_tools").mkdir(parents=True)
    for name, text in FILES.items():
        (tmp_path / "a" / name).write_text(text)
    yield tmp_path / "a"
    forget()


def forget():
    for name in ("mine", "my_helper", "my_tools", "my_tools.late"):
        sys.modules.pop(name, None)


def record(folder, runs=True):
    [module] = import_plugins(folder / "mine.py")
    caller = {"__name__": "herding_env.caller", "module": module}
    exec("def call(): return module.bonus(None)", caller)
    return (caller["call"]() if runs else None), records_of([("reward term", "bonus")])[0]


@pytest.mark.parametrize("name", list(FILES)[1:])
def test_an_edit_to_any_part_is_a_new_version_and_takes_effect(project, name):
    value, before = record(project)
    assert (value, before) == record(project)
    (project / name).write_text(FILES[name].replace("1", "20"))
    forget()
    assert identity.changes(before, record(project, runs=False)[1]) == [name]
    (project / name).write_text(FILES[name].replace("1", "300"))
    value, after = record(project)
    assert value == (4 if name == "weights.onnx" else 303)
    assert after["digest"] != before["digest"]
    assert identity.merged([before], [after]) == [before, after]


def test_a_record_is_of_the_code_that_runs_and_not_of_a_later_edit(project):
    _, before = record(project)
    (project / "my_helper.py").write_text("GAIN = 2")
    assert identity.updated(before) == before
    files = identity.user_files([before])
    assert files == {k: v.encode() for k, v in FILES.items()}


@pytest.mark.filterwarnings("ignore:.*replaces that of")
def test_a_moved_project_is_the_same(project):
    _, before = record(project)
    forget()
    sys.path.remove(str(project))
    _, after = record(shutil.move(project, project.with_name("b")))
    assert (after["digest"], identity.changes(before, after)) == (before["digest"], [])


def test_a_file_that_is_read_later_joins_the_same_version(project):
    _, early = record(project, runs=False)
    _, late = record(project)
    assert late["parts"].keys() - early["parts"].keys() == {"late.txt"}
    assert identity.merged([early], [early]) == [late]


def test_a_record_of_format_2_is_checked_by_the_one_file_that_it_covers(project):
    _, now = record(project)
    stored = {key: now[key] for key in ("kind", "name", "source")}
    stored["digest"] = hashlib.sha256(FILES["mine.py"].encode()).hexdigest()[:16]
    assert identity.changes(stored, now) == []
    assert identity.changes(stored | {"digest": "other"}, now) == [now["source"]]


def test_a_file_that_an_import_finds_anew_is_a_change(project):
    (project / "my_helper.py").write_text(
        "import pathlib\nfiles = pathlib.Path(__file__).parent.glob('*.x')\n"
        "GAIN = len([file.read_text() for file in files])"
    )
    _, before = record(project)
    (project / "more.x").write_text("1")
    forget()
    assert identity.changes(before, record(project)[1]) == ["more.x"]


def test_a_file_that_is_read_at_each_call_counts_as_it_is_on_the_disk(project):
    _, before = record(project)
    (project / "late.txt").write_text("2")
    assert identity.changes(before, records_of([("reward term", "bonus")])[0]) == ["late.txt"]


def test_a_module_whose_name_begins_like_ours_is_a_users():
    made = {"__name__": "herding_env_extras"}
    exec("def bonus(step): pass", made)
    assert identity.describe("reward term", "bonus", made["bonus"])["source"] == made["__name__"]


def test_bound_values_count():
    def closure(factor):
        return lambda step: factor

    for make in (closure, lambda factor: functools.partial(json.dumps, indent=factor)):
        one, again, two = (identity.describe("metric", "m", make(n))["digest"] for n in (1, 1, 2))
        assert one == again != two


@pytest.mark.slow
def test_a_scripts_variables_count_but_not_its_counters_logs_and_results(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    said = subprocess.check_output([sys.executable, "study.py"], cwd=tmp_path, text=True)
    one, again, two = said.split()
    assert one == again != two


def test_seeds_share_a_recipe_unless_one_was_stopped():
    one, two = ({"scenario": "random", "training": {"seed": seed, "steps": 9}} for seed in (1, 2))
    assert identity.recipe(one, []) == identity.recipe(two, []) != identity.recipe(two, [], 3)
    assert identity.describe_file("network", Path(__file__))["name"] == "test_identity.py"


def test_a_missing_plug_in_is_asked_for_from_the_runs_copy_once_the_original_differs(project):
    stored = [record(project)[1] | {"name": "absent"}]
    run = shutil.copytree(project, project.parent / "run/code").parent
    with pytest.raises(ConfigError, match=f"--import {project}/mine.py"):
        require(stored, run)
    (project / "my_helper.py").write_text("GAIN = 2")
    with pytest.raises(ConfigError, match=f"--import {run}/code/mine.py"):
        require(stored, run / "best.npz")
