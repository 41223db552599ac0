"""Runs the recipes of docs/ecosystem.md as they are printed, in an empty folder."""

import os
import re
import subprocess
import sys
import sysconfig
import types
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/ecosystem.md"


class Recipe:
    """The blocks of code under one heading of the page."""

    def __init__(self, heading):
        self.text = PAGE.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]

    def block(self, language):
        (code,) = re.findall(rf"^```{language}\n(.*?)^```", self.text, re.M | re.S)
        return code

    def run_python(self):
        """Returns the names that the code defines."""
        sys.modules["recipe"] = module = types.ModuleType("recipe")  # So that its classes pickle.
        names = vars(module)
        exec(compile(self.block("py"), PAGE.name, "exec"), names)
        return names

    def run_shell(self):
        """Returns what the commands print."""
        return subprocess.check_output(["bash", "-ec", self.block("sh")], text=True)


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    return Recipe
