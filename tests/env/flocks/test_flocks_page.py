"""The recipe that ends docs/flocks.md runs as it is written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[3] / "docs" / "flocks.md").read_text("utf-8")


@pytest.mark.slow
def test_a_users_model_runs_on_the_command_line(tmp_path):
    recipe = PAGE[PAGE.index("## Adding a model") :]
    (tmp_path / "springs.py").write_text(re.search(r"```python\n(.*?)```", recipe, re.S)[1])
    arguments = shlex.split(re.search(r"^herding (.*--import.*)", recipe, re.M)[1])
    subprocess.run([sys.executable, "-m", "herding_agents", *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "out" / "springs" / "trajectory.npz").exists()
