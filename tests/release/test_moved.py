"""Every module of the release can still be imported by its old path."""

import importlib

import pytest

import herding_env
from herding_env import moved

IN_MOVED_PACKAGES = [
    "herding_agents.benchmark.statistics",
    "herding_agents.speed.suite",
    "herding_agents.validation.rig",
]


@pytest.mark.parametrize("old", [*moved.MOVED, *IN_MOVED_PACKAGES])
def test_an_old_path_gives_the_very_objects_of_the_new_one(old):
    found = vars(importlib.import_module(old))
    for home in moved._homes(old):
        new = vars(importlib.import_module(home))
        defined = [key for key, own in new.items() if getattr(own, "__module__", "") == home]
        assert [key for key in defined if found[key] is not new[key]] == []
    assert found.keys() >= moved.RENAMED.get(old, {}).keys()


def test_an_old_module_is_an_attribute_of_its_package():
    assert herding_env.trajectory.Trajectory is herding_env.Trajectory
    with pytest.raises(ImportError):
        importlib.import_module("herding_agents.benchmark.absent")
