"""Each addition on the page goes through training and the benchmark, by the page's own commands."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from herding_agents.cli import main
from herding_agents.evaluation.results import load_results
from herding_agents.tables import read_csv
from herding_env.plugins import REGISTRIES
from pages import embedded_data

PAGE = (Path(__file__).parents[2] / "docs/make-it-yours.md").read_text("utf-8")
EXAMPLES = {
    name: (code, commands)
    for code, name, commands in re.findall(
        r"```python\n(# (\w+)\.py\n.*?)```\n\n```sh\n(.*?)```", PAGE, re.S
    )
}
SHORT = "--task.horizon 20"
BRIEF = "--steps 300 --training.envs 4 --training.warm_up 100 --training.evaluation_episodes 2"
# Each example's plug-in, and a column of the results that shows it at work.
EXPECTED = {
    "stress": ("reward term", "stress", "return"),
    "box": ("observation", "box", "hold_error"),
    "closest": ("metric", "closest_approach", "closest_approach"),
    "evict": ("task", "evict", "cleared"),
    "normed": ("algorithm", "normed", "hold_error"),
}


def test_the_page_has_five_short_examples():
    assert EXAMPLES.keys() == EXPECTED.keys()
    assert max(len(code.splitlines()) for code, _ in EXAMPLES.values()) < 25


@pytest.mark.slow
@pytest.mark.parametrize("example", EXPECTED)
def test_an_example_is_trained_benchmarked_and_recorded(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (code, commands), (kind, name, column) = EXAMPLES[example], EXPECTED[example]
    Path(f"{example}.py").write_text(code)
    train, benchmark = commands.splitlines()
    try:
        assert main(shlex.split(f"{train} {SHORT} {BRIEF}")[1:]) == 0
        assert main(shlex.split(f"{benchmark} {SHORT} --episodes 2 --out out")[1:]) == 0
    finally:
        sys.modules.pop(example, None)
    run, (rows, summary) = Path(train.split()[-1]), load_results("out")
    assert [row["policy"] for row in rows][2:] == [str(run)] * 2
    assert all(isinstance(row[column], float) for row in rows)
    assert column in read_csv(run / "evaluations.csv")[-1]
    assert REGISTRIES[kind].records[name]["digest"] in json.dumps(summary)
    if kind != "metric":  # A run does not depend on what watched it.
        del REGISTRIES[kind][name]
        capsys.readouterr()
        assert main(["train", "--resume", str(run), "--steps", "400"]) == 2
        assert f"--import {tmp_path / example}.py" in capsys.readouterr().err


@pytest.mark.slow
def test_the_task_gets_its_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    added, command = re.search(r"```text\n(.*?)```\n\n```sh\n(.*?)```", PAGE, re.S).groups()
    code, commands = EXAMPLES["evict"]
    Path("evict.py").write_text(code)
    try:
        assert main(shlex.split(f"{commands.splitlines()[0]} {SHORT} {BRIEF}")[1:]) == 0
        del sys.modules["evict"]
        Path("evict.py").write_text(f"from herding_env import Disc\n{code}{added}")
        assert main(shlex.split(f"{command} {SHORT}")[1:]) == 0
    finally:
        sys.modules.pop("evict", None)
    [replay] = embedded_data(Path("out/evict/replay.html"))
    assert replay["aims"] == [["random", "Drive every sheep 300 away from the target by t = 20."]]
    assert next(iter(replay["curves"].values())) == "Share cleared"
    assert replay["runs"][1]["outcome"]["text"] == "Failed: not cleared at t = 20"
    assert replay["runs"][1]["panes"][0]["shapes"][0]["label"] == "to be cleared"
