import numpy as np
import pytest
import torch

from herding_env import Task, register_task


def opened(experiment, wrapper=None):
    envs = experiment.open_envs(wrapper)
    return envs, envs.observations


def test_only_the_tasks_own_ends_are_terminations(tiny):
    @register_task
    class Brief(Task):
        kind: str = "brief"
        rewards = {"effort": 1.0}  # noqa: RUF012

        def at_goal(self, step):
            return np.zeros(len(step.actions), bool)

        def has_failed(self, step):
            return step.state.time >= 10

    env, _ = opened(tiny({"task.kind": "brief"}))
    ends = []
    for step in range(1, 11):
        *_, terminated, truncated = env.step(np.zeros((4, 2)))
        ends += [(step, row, truncated[row]) for row in np.flatnonzero(terminated | truncated)]
    assert ends == [(2, 0, True), (8, 1, True), (10, 2, False), (10, 3, False)]
    assert env.take_means()["rollout/ep_len_mean"] == (2 + 8 + 10 + 10) / 4


@pytest.mark.parametrize(("leash", "is_cut"), [(0.5, True), (0, False)])
def test_a_dog_that_runs_off_ends_its_episode(leash, is_cut, tiny):
    env, _ = opened(tiny(leash=leash))
    outwards = np.tile([1.0, 0.0], (4, 1))
    assert any(env.step(outwards).truncated[3] for _ in range(15)) == is_cut


def test_a_weaker_dog_among_the_variants_is_asked_for_the_same_force(tiny):
    env, _ = opened(tiny(variants=[{}, {"dogs.max_acceleration": 30}]))
    env.step(np.tile([0.1, 0.0], (4, 1)))
    forces = [np.hypot(*variant.batch.accelerations[-1, 0]) for variant in env.variants]
    assert forces == pytest.approx([12, 12])


def test_the_critic_sees_the_truth_and_the_actor_what_is_sensed(tiny):
    _, true = opened(tiny())
    env, seen = opened(tiny({"sensing.noise": 5}))
    size = env.actor_inputs
    assert size == true.shape[1]
    assert np.array_equal(seen[:, size : 2 * size], true)
    assert np.abs(seen[:, :size] - true).max() > 0.01


def test_the_critics_matrix_turns_an_action_into_the_dogs_frame(tiny):
    in_world, seen = opened(tiny({"task.observation": "centre"}, frame="world"))
    in_frame, _ = opened(tiny())
    actions = np.random.default_rng(0).uniform(-0.7, 0.7, (4, 2))
    turned = np.einsum("eij,ej->ei", seen[:, -4:].reshape(4, 2, 2), actions)
    after = in_world.step(actions).next_observations[:, 8:-4]
    assert after == pytest.approx(in_frame.step(turned).next_observations, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["ddpg", "sac", "ppo"])
def test_the_saved_actor_is_the_learners_and_ignores_the_critics_view(algorithm, tiny, trial):
    keys = {"compiled_update": False} if algorithm == "ddpg" else {}
    started = trial(
        tiny({"task.observation": "centre"}, algorithm=algorithm, batch_size=32, **keys)
    )
    started.learn(256)
    model, network = started.learner.model, started.learner.network()
    seen = np.random.default_rng(0).normal(size=(9, *model.observation_space.shape)).astype("f")
    if algorithm == "ddpg":
        expected = model.actor_target(torch.tensor(seen)).detach().numpy()
    else:
        expected = model.predict(seen, deterministic=True)[0]
    assert network.inputs == 13 < seen.shape[1]
    assert network(seen[:, :13]) == pytest.approx(expected, abs=1e-6)
