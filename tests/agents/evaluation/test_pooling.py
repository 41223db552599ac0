"""Real runs are pooled only if all that went into them is the same."""

import signal
import sys

import pytest

from herding_agents import run_benchmark
from herding_agents.training.trainer import train
from herding_env import InputError
from herding_env.plugins import import_plugins

pytestmark = pytest.mark.slow

PLUGIN = """
from pathlib import Path

from herding_env import register_reward


@register_reward
def stress(step):
    return float(Path(__file__).with_name("weight.txt").read_text()) + 0 * step.state.time
"""


def test_a_run_that_was_stopped_stands_apart_and_is_marked(tiny, tiny_run, tmp_path):
    def stop(step, evaluation):
        if evaluation and step == 400:
            signal.raise_signal(signal.SIGINT)

    twin = train(tiny(seed=1), tmp_path / "twin").run.path
    stopped = train(tiny(seed=2), tmp_path / "stopped", stop).run.path
    runs, config = [tiny_run.path, stopped, twin], tiny().env
    finished, apart = run_benchmark(runs, config, 2).methods
    assert finished.name.endswith("(2 seeds)")
    assert apart.name.startswith(f"{stopped} (unfinished at step 4")
    with pytest.raises(InputError, match="one is unfinished"):
        run_benchmark({"ours": runs}, config, 2)
    assert "ours (unfinished" in run_benchmark({"ours": stopped}, config, 2).table()


def test_an_edit_to_a_plug_ins_data_between_seeds_tells_them_apart(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "stress_term.py").write_text(PLUGIN)
    runs = []
    for seed, weight in enumerate(["1", "1", "20"]):
        (tmp_path / "weight.txt").write_text(weight)
        import_plugins(tmp_path / "stress_term.py")
        experiment = tiny({"reward": {"stress": 1}}, seed=seed, steps=200)
        runs.append(train(experiment, tmp_path / f"run-{seed}").run.path)
    methods = run_benchmark(runs, tiny().env, 2).methods
    assert [len(method.rollouts) for method in methods] == [2, 1]
