"""The recipe that ends docs/flocks.md runs as it is written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PAGE = (Path(__file__).parents[3] / "docs" / "flocks.md").read_text("utf-8")


@pytest.mark.slow
def test_a_users_model_runs_on_the_command_line(tmp_path):
    recipe = PAGE[PAGE.index("## Adding a model") :]
    (tmp_path / "springs.py").write_text("".join(re.findall(r"```py\w*\n(.*?)```", recipe, re.S)))
    # The second model calls the first one's kernel, and each takes long to compile.
    arguments = shlex.split(re.findall(r"^herding (.*--import.*)", recipe, re.M)[-1])
    subprocess.run([sys.executable, "-m", "herding_agents", *arguments], cwd=tmp_path, check=True)
    episode = np.load(tmp_path / "out/tiring/trajectory.npz")
    speeds, expected = np.linalg.norm(episode["sheep_velocities"], axis=2).mean(axis=1), [0.0]
    for speed in (speeds[1:] + speeds[:-1]) / 2:
        expected.append(expected[-1] + (speed - expected[-1]) / 50)
    assert episode["reported_tiredness"] == pytest.approx(expected, abs=0.1 * max(expected))
