"""Libraries for reinforcement learning drive the envs, and get what a plain env gives."""

import csv
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import supersuit
import torch
from skrl.envs.wrappers.torch import wrap_env

from herding_agents import simulate
from herding_env import HerdingTeamEnv
from herding_env.envs.parallel import HerdingParallelEnv

ID = "herding_env:Herding-v0"


def test_cleanrls_batch_gives_what_its_own_vector_env_would(recipe):
    envs = recipe("CleanRL").run_python()["envs"]
    makers = [lambda: gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(ID))] * 2
    theirs = gymnasium.vector.SyncVectorEnv(makers, autoreset_mode="SameStep")
    assert np.array_equal(envs.reset(seed=1)[0][:2], theirs.reset(seed=1)[0])
    for actions in np.random.default_rng(0).normal(size=(900, 64, 2)):
        (found, *_, infos), (expected, *_, own) = envs.step(actions), theirs.step(actions[:2])
        assert np.array_equal(found[:2], expected)
    assert "final_info" in infos
    assert infos["_episode"].all()
    for key in "rl":
        assert infos["episode"][key][:2] == pytest.approx(own["final_info"]["episode"][key])


def test_rllib_trains_on_one_batch(recipe):
    names = recipe("RLlib").run_python()
    envs, scores = names["algorithm"].env_runner.env.unwrapped, names["result"]["env_runners"]
    assert (envs.batch.count, envs.config.scenario) == (8, "wrong-side")
    assert scores["episode_len_mean"] == 900
    assert np.isfinite(names["result"]["learners"]["default_policy"]["total_loss"])


def test_benchmarl_trains_on_a_batch_of_teams(recipe):
    names = recipe("BenchMARL").run_python()
    assert names["experiment"].total_frames == 6000
    assert names["experiment"].mean_return < 0
    config = {"scenario": "gather", "task.horizon": 1}
    rollout = names["Teams"](3, config, 0).rollout(30, break_when_any_done=False)
    assert rollout["next", "done"][..., 0].nonzero()[:, 1].tolist() == [19] * 3
    plain = HerdingTeamEnv(3, config=config)
    plain.reset(seed=0)
    plain.reset()
    views, rewards, *_ = plain.step(rollout["agents", "action"][:, 0].flatten(0, 1).numpy())
    assert np.array_equal(rollout["next", "agents", "observation"][:, 0].flatten(0, 1), views)
    assert rollout["next", "agents", "reward"][:, 0].flatten().tolist() == pytest.approx(rewards)


def test_supersuit_trains_ppo_on_copies_that_draw_different_starts(recipe, capsys):
    names = recipe("SuperSuit").run_python()
    envs, model = names["envs"], names["model"]
    assert envs.num_envs == 4 * 3
    assert model.num_timesteps > 900 * envs.num_envs  # So every copy has ended an episode.
    assert np.isfinite(model.policy.parameters_to_vector()).all()
    first_dogs = envs.reset()[::3]
    assert len(np.unique(first_dogs, axis=0)) == 4
    assert "shared" in capsys.readouterr().out
    views = HerdingParallelEnv("three-dogs").reset(seed=1)[0]
    expected = model.predict(np.array(list(views.values())), deterministic=True)[0]
    episode = simulate(model, {"scenario": "three-dogs", "task.horizon": 2}, seed=1)
    assert episode.actions[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("scenario", ["three-dogs", "gather"])
def test_supersuits_indicator_is_one(scenario):
    env = supersuit.agent_indicator_v0(HerdingParallelEnv(scenario))
    views = env.reset(seed=0)[0]
    assert np.array_equal([view[-len(views) :] for view in views.values()], np.eye(len(views)))
    assert all(view in env.observation_space(dog) for dog, view in views.items())


def test_supersuit_does_not_normalise_by_bounds_that_are_none():
    with pytest.raises(AssertionError, match="infinite bounds"):
        supersuit.normalize_obs_v0(HerdingParallelEnv("three-dogs"))


def test_skrl_steps_the_vector_env_as_it_is(recipe):
    envs, plain = recipe("skrl").run_python()["envs"], gymnasium.make_vec(ID, 8)
    actions = np.random.default_rng(0).uniform(-1, 1, (8, 2)).astype(np.float32)
    plain.unwrapped.set_state(envs.get_state())
    observations, rewards, *_ = envs.step(torch.tensor(actions))
    expected, expected_rewards, *_ = plain.step(actions)
    assert np.array_equal(observations, expected)
    assert rewards[:, 0].tolist() == pytest.approx(expected_rewards)


def test_skrl_knows_the_single_env_and_the_pettingzoo_env():
    assert wrap_env(gymnasium.make(ID)).reset()[0].shape == (1, 11)
    assert wrap_env(HerdingParallelEnv("three-dogs")).reset()[0]["dog_2"].shape == (1, 19)


def test_torchrl_rolls_out_the_native_vector_env_across_an_episodes_end(recipe):
    rollout = recipe("TorchRL").run_python()["rollout"]
    assert rollout.shape == (8, 1000)
    assert rollout["next", "truncated"][..., 0].nonzero()[:, 1].tolist() == [899] * 8
    seen, following = rollout["observation"][3].numpy(), rollout["next"][3]
    with gymnasium.make(ID) as env:
        env.reset(seed=3)  # TorchRL resets once to seed, and again to start its rollout.
        assert np.array_equal(env.reset()[0], seen[0])
        for step, action in enumerate(rollout["action"][3].numpy()):
            observation, reward, _, truncated, _ = env.step(action)
            assert np.array_equal(observation, following["observation"][step])
            assert reward == pytest.approx(following["reward"][step].item())
            if truncated:
                env.reset()  # The autoreset. When all envs end at once, TorchRL resets them again.
                assert np.array_equal(env.reset()[0], seen[step + 1])


def test_the_zoo_trains_and_replays_ppo(recipe):
    zoo = recipe("RL Baselines3 Zoo")
    Path("zoo.yml").write_text(zoo.block("yaml"))
    said = zoo.run_shell()
    run = Path("logs/ppo/Herding-v0_1")
    assert (run / "Herding-v0.zip").stat().st_size
    assert "wrong-side" in (run / "Herding-v0/args.yml").read_text()
    episodes = list(csv.DictReader((run / "0.monitor.csv").read_text().splitlines()[1:]))
    assert {episode["l"] for episode in episodes} == {"900"}
    assert "success_rate" in said
    assert re.search(r"Episode Length:? 900", said)


def test_minari_records_episodes_that_its_recovered_env_repeats(recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    names = recipe("Minari").run_python()
    env, data = names["recovered"], names["minari"].load_dataset("herding/heuristic-v0")
    assert (data.total_episodes, data.total_steps) == (3, 2700)
    assert env.unwrapped.config.scenario == "wrong-side"
    for seed, episode in enumerate(data):
        observations = [env.reset(seed=seed)[0]]
        observations += [env.step(action)[0] for action in episode.actions]
        assert np.array_equal(observations, episode.observations)
