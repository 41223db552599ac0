"""The learner `recurrent-ppo`."""

import contextlib
import json
import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from herding_agents import run_benchmark, run_suite, simulate
from herding_agents.cli import main
from herding_agents.policies.networks.actor import Actor
from herding_agents.sweep import load_sweep, run_sweep
from herding_agents.training.config import load_experiment
from herding_agents.training.curriculum import Curriculum
from herding_agents.training.learner import Setup
from herding_agents.training.learners.recurrent_ppo.advantages import advantages
from herding_agents.training.learners.recurrent_ppo.muon import orthogonalised
from herding_agents.training.trainer import resume, train
from herding_env import ConfigError, load_config

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("one_thread")]

TINY = {
    "algorithm": "recurrent-ppo",
    "steps": 128,
    "envs": 4,
    "rollout_steps": 8,
    "batch_size": 16,
    "episode_time": 6,
    "evaluation_interval": 1000,
    "evaluation_episodes": 2,
}
SHORT = {"task.horizon": 5}
MIXED = [
    {"scenario": "suite-robot", **SHORT, "training": {"teacher": "chase", "imitation_steps": 40}},
    {"scenario": "suite-shed", **SHORT},
]


def experiment(config=SHORT, **settings):
    return load_experiment(None, config | {"training": TINY | settings})


def weights(run):
    return Actor.load(Path(run, "last.npz")).network.weights


def collect(learner, envs):
    """The experiences of one rollout."""
    found = []
    while not found or learner.wants_more:
        found.append(envs.step(learner.act(envs.observations)))
        learner.store(found[-1])
    return found


def test_advantages_are_the_weighted_means_of_the_n_step_ones():
    random, gamma, lam = np.random.default_rng(0), 0.9, 0.7
    rewards, values, following = random.normal(size=(3, 12, 6))
    ends = random.random((12, 6)) < 0.25
    following[:-1] = np.where(ends[:-1], following[:-1], values[1:])
    found = advantages(*map(torch.tensor, [rewards, values, following, ends]), gamma, lam)
    for t, row in np.ndindex(ends.shape):
        last = next((at for at in range(t, 12) if ends[at, row]), 11)
        n = np.arange(last - t + 1)
        returns = (
            np.cumsum(gamma**n * rewards[t + n, row]) + gamma ** (n + 1) * following[t + n, row]
        )
        shares = np.append((1 - lam) * lam ** n[:-1], lam ** n[-1])
        assert found[t, row].item() == pytest.approx(shares @ returns - values[t, row])


@pytest.mark.parametrize("scenario", ["random", "suite-defend"])
def test_a_time_limit_is_bootstrapped_and_a_termination_is_not(scenario):
    """With a critic that always says 10 and λ = 0, a return is the reward and γ·10 or nothing."""
    near = {"task.start_distance": [81, 90]} if "defend" in scenario else {}
    one = experiment({"scenario": scenario, **near}, gae_lambda=0, gamma=0.5, rollout_steps=20)
    with contextlib.closing(one.open_envs()) as envs:
        learner = one.training.learner(Setup(envs))
        collector = learner._collector
        collector.value_scale[0] = 10
        _, _, rewards, _, terminated, truncated = map(
            np.array, zip(*collect(learner, envs), strict=True)
        )
        rollout = collector.finish(0.5, 0)
    mean, deviation = collector.value_scale
    assert (terminated if near else truncated).any()
    assert (mean + deviation * rollout.steps.returns).numpy() == pytest.approx(
        rewards + 5 * ~terminated, abs=1e-4
    )


def test_each_dog_is_paid_the_teams_reward_and_its_own_credit():
    """One dog stands behind a stray, one before another, and the third is far from both."""
    places = {"sheep": [[10, 0], [0, 10]], "dogs": [[11, 0], [0, 9], [-20, 0]]}
    world = {"flock": {"size": 2, "noise": 0}, "dogs.count": 3, "start": places}
    one = experiment({"scenario": "gather", **world}, credit=0.5, envs=1)
    with contextlib.closing(one.open_envs()) as envs:
        one.training.learner(Setup(envs))
        rewards = envs.step(np.zeros((3, 2))).rewards
        batch = envs.variants[0].batch
        moves = 10 - np.linalg.norm(batch.state().sheep_positions[0], axis=1)
    assert moves[0] > 0.1 > -0.1 > moves[1]
    credits = 2 * (10 / 5 - 0.5) * moves * [1, 0.5] / 8
    assert rewards - batch.rewards[0, -1] == pytest.approx([*0.5 * credits, 0], abs=1e-6)


def test_a_variant_has_its_own_share_of_the_envs_and_its_own_episodes_and_teacher():
    own = {"weight": 3, "episode_time": 2, "teacher": "idle", "imitation_steps": 50}
    one = experiment(variants=[{}, {"training": own}], envs=8, teacher="chase")
    with contextlib.closing(one.open_envs()) as envs:
        steps = collect(one.training.learner(Setup(envs)), envs)
        assert envs.advice().any(axis=1).tolist() == [True] * 2 + [False] * 6
    assert sum(step.truncated for step in steps)[[1, 7]].tolist() == [1, 4]
    assert one.training.lesson_at(25, [2, 6]).imitation == pytest.approx([1] * 2 + [0.5] * 6, 1e-4)


def test_muon_keeps_a_gradients_directions_and_evens_out_their_sizes():
    left, _, right = torch.linalg.svd(torch.tensor(np.random.default_rng(0).normal(size=(9, 9))))
    found = left.T @ orthogonalised(left * torch.logspace(0, -1.3, 9) @ right) @ right.T
    assert found.numpy() == pytest.approx(np.diag(found.diag()), abs=1e-9)
    assert 0.6 < found.diag().min() < found.diag().max() < 1.25


def test_an_update_reruns_the_memory_as_it_was_and_clears_it_at_each_start():
    one = experiment()
    with contextlib.closing(one.open_envs()) as envs:
        learner = one.training.learner(Setup(envs))
        collect(learner, envs)
        collect(learner, envs)
        sets, steps, memory, _ = learner._collector.finish(0.9, 0.9)
    model = learner._collector.model
    features = torch.stack([model.actor.encoder(each) for [each] in sets])

    def means(memory):
        return model(features, steps.critic_inputs, memory, steps.starts)[0].detach()

    assert means(memory).numpy() == pytest.approx(steps.means.numpy(), abs=1e-6)
    has_started = steps.starts.cumsum(0) > 0
    assert has_started.any()
    assert ((means(memory + 1) == means(memory)).all(-1) == has_started).all()


def test_a_stopped_run_with_a_teacher_and_a_curriculum_ends_as_an_unbroken_one(tmp_path):
    def stop(step, evaluation):
        if 0 < step < 100:
            os.kill(os.getpid(), signal.SIGINT)

    settings = {"variants": MIXED, "teacher": "reflex", "evaluation_interval": 64}
    one = experiment({}, **settings)
    whole = train(one, tmp_path / "whole")
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    assert train(one, tmp_path / "broken", stop).interrupted
    signal.signal(signal.SIGINT, earlier)
    resume(tmp_path / "broken")
    np.testing.assert_equal(weights(tmp_path / "broken"), weights(tmp_path / "whole"))
    tags = EventAccumulator(str(whole.run.tensorboard / "policy")).Reload().Tags()["scalars"]
    assert {"eval/success/suite-robot", "eval/success/suite-shed", "curriculum/1 suite-shed"} < {
        *tags
    }
    names = "approx_kl clip_fraction explained_variance loss policy_gradient_loss std value_loss"
    assert {f"train/{name}" for name in names.split()} < {*tags}
    for scenario in "suite-robot", "three-dogs":  # It steers robots, and drives point dogs.
        assert len(simulate(tmp_path / "whole", load_config(scenario, SHORT)).actions) == 5


def test_the_command_prints_the_metrics_that_all_its_scenarios_have(tmp_path, capsys):
    variants = [{"scenario": "random", **SHORT}, {"scenario": "suite-defend", **SHORT}]
    (tmp_path / "mixed.yaml").write_text(json.dumps({"training": TINY | {"variants": variants}}))
    assert not main(
        ["train", "--config", str(tmp_path / "mixed.yaml"), "--out", str(tmp_path / "run")]
    )
    assert re.search(r"step +128 .* success +50 % +effort", capsys.readouterr().out)


def test_among_walls_it_gets_beams_unless_it_is_told_otherwise():
    cases = [{"scenario": "pen"}, {"scenario": "pen", "sensing.rays": 0}, {}]
    assert [experiment(case).env.sensing.rays for case in cases] == [16, 0, 0]
    assert [simulate("sheepdog", SHORT | case).config.sensing.rays for case in cases[::2]] == [
        16,
        0,
    ]


def test_it_learns_its_teachers_action(tmp_path):
    settings = {"teacher": "chase", "steps": 3000, "envs": 8, "evaluation_interval": 50_000}
    train(experiment(**settings), tmp_path)
    pupil, teacher = (
        simulate(one, SHORT, 1).actions[0, 0] for one in (tmp_path / "last.npz", "chase")
    )
    assert pupil @ teacher > 0.7


def test_the_reward_alone_teaches_it(tmp_path):
    """It is paid for nothing but effort."""
    paid = dict.fromkeys(["distance", "progress", "near", "straggler", "dog_away"], 0) | {
        "effort": -1
    }
    settings = {"steps": 8000, "envs": 32, "batch_size": 64, "evaluation_interval": 100_000}
    first, *_, last = train(experiment(SHORT | {"reward": paid}, **settings), tmp_path).history
    assert first["return"] < 0.5 < 3.5 < last["return"]


def test_the_curriculum_rises_with_success_for_each_variant_alone():
    curriculum, everyone = Curriculum(np.repeat([0, 1], 50)), np.ones(100, bool)
    for _ in range(4):
        curriculum.note(everyone, np.arange(100) < 50)
    solved, failed = curriculum.difficulties(range(100), everyone).reshape(2, 50)
    assert (solved.max(), failed.max()) == pytest.approx((0.1 + 200 * 0.002, 0.1), rel=0.1)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(experiment(), tmp_path_factory.mktemp("recurrent") / "run").run.path


def test_its_run_serves_in_a_benchmark_a_sweep_and_the_suite(run, tmp_path):
    [alone] = run_benchmark([run], SHORT, 1).rows()
    sweep = load_sweep(SHORT | {"sweep": {"policies": [str(run)], "episodes": 1}})
    assert run_sweep(sweep, tmp_path, workers=1).rows()[0]["effort"] == alone["effort"] > 0
    [row] = run_suite([run], families="robot", levels=1, validation=True, workers=1).rows()
    assert row["privileged"] == 0


def test_it_starts_from_a_run_in_another_scenario_and_holds_it_at_first(run, tmp_path):
    settings = {key: TINY[key] for key in ("steps", "envs", "evaluation_episodes")}
    layer = {"training": settings | {"init": str(run / "last.npz")}}
    train(load_experiment("suite-shed", SHORT, layer), tmp_path)
    np.testing.assert_equal(weights(tmp_path), weights(run))


@pytest.mark.parametrize(
    ("config", "settings"),
    [({"scenario": "falcon", "task.horizon": 0.5}, {"episode_time": 0.5}), (SHORT, {"memory": 0})],
)
def test_it_also_trains_in_the_air_and_with_no_memory(config, settings, tmp_path):
    train(experiment(config, steps=32, **settings), tmp_path)
    assert simulate(tmp_path, config).actions.any()


def test_the_manuals_encoder_takes_the_place_of_the_shipped_one(tmp_path):
    page = (Path(__file__).parents[3] / "docs/recurrent-ppo.md").read_text("utf-8")
    exec(re.search(r"```python\n(# pooled.py.*?)```", page, re.S)[1], {"__name__": "pooled"})
    train(experiment(algorithm="pooled", steps=32), tmp_path)
    assert "encoder.layers.0.weight" in weights(tmp_path)
    assert simulate(tmp_path, SHORT).actions.any()


@pytest.mark.parametrize(
    ("config", "settings", "message"),
    [
        ({"task.observation": "summary"}, {}, "reads task.observation entities"),
        ({}, {"imitation_steps": 5}, "training.teacher is not set"),
        ({}, {"variants": [{"training.teacher": "chase"}]}, "training.teacher is not set"),
        ({}, {"variants": [{"training.seed": 1}]}, "seed"),
        ({}, {"credit": 2}, "gives the dogs no credit"),
        ({"dogs.model": "unicycle"}, {"compass": True}, "robot, which has none"),
        ({}, {"buffer_size": 500}, "no effect"),
        ({}, {"curriculum": False}, "no episode draws"),
        ({}, {"teacher": "nobody"}, "nobody"),
        ({}, {"teacher": "ddpg-three-dogs"}, "training.teacher"),
        ({}, {"init": "ddpg"}, "entities|cannot start"),
        ({"flock.size": 9}, {"variants": MIXED}, "names its own scenario"),
        ({}, {"variants": [{}, {"scenario": "falcon"}]}, "dimensions"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_before_any_file(config, settings, message, tmp_path):
    with pytest.raises((ConfigError, ValueError), match=message):
        train(experiment(config, **settings), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="This machine has a GPU.")
def test_a_gpu_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="finds no GPU"):
        train(experiment(device="cuda"), tmp_path / "run")
