import re
import shlex
from pathlib import Path

import pytest

from herding_agents import cli
from herding_agents.training.config import load_experiment

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.mark.slow
@pages_with("python")
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.slow
@pages_with("sh")
def test_the_commands_have_valid_options_and_settings(page, monkeypatch):
    """Most would run for minutes, so they only get as far as their config.

    Those that import a file are run in full by the tests of what they show.
    """

    def load_only(options):
        config = getattr(options, "config", None)
        if hasattr(options, "load") and (config is None or config.parts[0] == "configs"):
            options.load()

    monkeypatch.chdir(ROOT)
    for name in cli.COMMANDS:
        monkeypatch.setattr(f"herding_agents.cli.{name}.run", load_only)
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if line.startswith("herding ") and "$" not in line and "--import" not in line:
            assert cli.main(shlex.split(line, comments=True)[1:]) == 0, line


def test_the_config_files_load_and_the_default_one_holds_the_defaults():
    experiments = {path.stem: load_experiment(None, path) for path in ROOT.glob("configs/*.yaml")}
    assert experiments["ddpg"] == load_experiment()
    assert all(experiments[name].training.algorithm == name for name in ("td3", "sac", "ppo"))
