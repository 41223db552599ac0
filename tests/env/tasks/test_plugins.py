"""Reward terms, observations and tasks from outside the package, singly and in batches."""

import copy
import sys

import numpy as np
import pytest

from envs import assert_same, make, make_vec, play, random_actions
from herding_agents import simulate
from herding_env import (
    ConfigError,
    FormatError,
    Part,
    PluginError,
    Start,
    Task,
    Trajectory,
    import_plugins,
    load_config,
    plugins,
    register_observation,
    register_reward,
    register_task,
)
from herding_env.envs.parallel import HerdingParallelEnv
from herding_env.mdp.rewards import REWARD_TERMS

MINE = """
from herding_env import register_reward

@register_reward
def height(step):
    return {gain} * step.state.dog_positions[:, 0, 1]
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(MINE.format(gain=1))
    yield tmp_path / "mine.py"
    sys.modules.pop("mine", None)


@pytest.fixture
def errand():
    @register_task
    class Errand(Task):
        """The dog must run a way east. It fails by going west."""

        kind: str = "errand"
        way: float = 50.0
        hold_time: float = 0.0
        horizon: float = 8.0
        rewards = {"penned": 2.0}  # noqa: RUF012
        ends_on_success = True

        def draw_start(self, config, random, given):
            return Start(random.uniform(500, 600, (config.flock.size, 2)), [[0, 0]], (1, 2))

        def measure(self, step):
            return {"east": step.state.dog_positions[:, 0, 0]}

        def accumulate(self, step):
            moves = step.state.dog_positions - step.previous.dog_positions
            return {"path": np.linalg.norm(moves[:, 0], axis=1)}

        def at_goal(self, step):
            return step.measures["east"] >= self.way

        def has_failed(self, step):
            return step.measures["east"] < -10

    return Errand


@pytest.mark.parametrize("period", [0.5, 1])
def test_a_reward_term_is_paid_per_unit_of_time_for_the_step_just_made(period):
    @register_reward
    def sprint(step):
        moves = step.state.dog_positions - step.previous.dog_positions
        return moves[:, 0, 0] * step.actions[:, 0, 0] + step.config.flock.size

    config = {"engine.control_period": period}
    envs, plain = make_vec(3, config=config | {"reward.sprint": 0.1}), make_vec(3, config=config)
    envs.reset(seed=0)
    plain.reset(seed=0)
    for actions in 0.5 * random_actions(envs, 3):
        before = envs.state.dog_positions[:, 0, 0]
        _, rewards, _, _, info = envs.step(actions)
        moves = envs.state.dog_positions[:, 0, 0] - before
        expected = 0.1 * period * (moves * actions[:, 0] + 30)
        assert info["reward_sprint"] == pytest.approx(expected)
        assert rewards == pytest.approx(plain.step(actions)[1] + expected)


def test_a_users_compiled_term_pays_what_its_numpy_twin_does():
    @register_reward(compiled=True)
    def eastward(step):
        return step.flock.centre_velocity.real / step.sheep_speed - step.action_length

    @register_reward
    def twin(step):
        lengths = np.linalg.norm(step.actions, axis=2).mean(axis=1)
        return step.measures["centre_velocity"][:, 0] / 2 - lengths

    envs = make_vec(3, config={"reward": {"eastward": 3, "twin": 3}, "engine.control_period": 0.5})
    envs.reset(seed=0)
    for _, rewards, _, _, info, _ in play(envs, random_actions(envs, 2)):
        assert info["reward_eastward"] == pytest.approx(info["reward_twin"])
        assert rewards == pytest.approx(sum(info[key] for key in envs.batch.reward_keys))


def test_a_compiled_term_that_is_not_finite_is_named():
    @register_reward(compiled=True)
    def faulty(step):
        return 1 / step.action_length

    with make(config={"reward.faulty": 1}) as env:
        env.reset(seed=0)
        with pytest.raises(PluginError, match="reward term 'faulty' gave NaN or infinity"):
            env.step([0, 0])


def test_an_observation_gets_its_space_from_a_trial():
    @register_observation
    def leftmost(step):
        return step.state.sheep_positions[..., 0].min(axis=1, keepdims=True) / 100

    with make(config={"task.observation": "Leftmost"}) as env:
        assert env.observation_space.shape == (1,)
        observation, _ = env.reset(seed=0)
        assert observation in env.observation_space
        assert observation == pytest.approx(env.state.sheep_positions[:, 0].min() / 100)


def test_named_parts_of_each_dogs_view_are_decoded_and_given_to_its_agent():
    @register_observation(per_dog=True, parts=lambda _: [Part("to_centre", (2,), 50), Part("one")])
    def bearing(step):
        offsets = step.measures["centre"][:, None] - step.state.dog_positions
        return np.dstack([offsets / 50, np.ones(offsets.shape[:2])])

    team = HerdingParallelEnv(config={"task.observation": "bearing", "dogs.count": 3})
    views, _ = team.reset(seed=0)
    state = team.joint_env.state
    offsets = state.sheep_positions.mean(axis=0) - state.dog_positions
    assert views["dog_2"] == pytest.approx([*offsets[2] / 50, 1])
    assert views["dog_2"] in team.observation_space("dog_2")
    parts = team.batch.observer.decode(team.batch.observe()[0])
    assert parts["to_centre"] == pytest.approx(offsets)
    assert parts["one"].tolist() == [1, 1, 1]


def test_a_task_owns_its_start_measures_reward_and_end(errand):
    with make(config={"task": {"kind": "errand", "way": 60}}) as env:
        _, info = env.reset(seed=0)
        assert (env.state.sheep_positions > 500).all()
        assert (env.state.target.tolist(), info["path"]) == ([1, 2], 0)
        # From rest a dog covers 24·(t − 0.2): 19.2, 43.2 and 67.2.
        outcomes = play(env, [[1, 0]] * 3)
        assert [outcome[1:3] for outcome in outcomes] == [(0, False), (0, False), (2, True)]
        info = outcomes[-1][4]
        assert (info["is_success"], info["path"]) == (True, pytest.approx(67.2, abs=0.4))
        env.reset(options={"dogs": [5, 0]})
        *_, terminated, _, info = env.step([-1, 0])
        assert (terminated, info["is_success"]) == (True, False)
        assert (info["east"], info["path"]) == pytest.approx((5 - 19.2, 19.2), abs=0.4)


def test_a_tasks_totals_go_on_in_a_copy_and_from_a_saved_state(errand):
    with make(config={"task.kind": "errand"}) as env, make(config=env.config) as fresh:
        env.reset(seed=0)
        env.step([0, 1])
        fresh.set_state(env.get_state())
        twin, expected = copy.deepcopy(env), play(env, [[0, 1]] * 2)
        assert_same([play(other, [[0, 1]] * 2) for other in (fresh, twin)], [expected] * 2)


@pytest.mark.parametrize(
    "config",
    [
        {"task.kind": "errand", "task.way": 1000},
        {"task": {"horizon": 8, "hold_time": 3, "target_radius": 1e3}, "reward.penned": 1},
        {"scenario": "waypoints", "task.horizon": 8, "sensing.delay": 2},
    ],
    ids=["errand", "hold", "waypoints"],
)
def test_a_trajectory_gives_again_what_the_env_reported(errand, config, tmp_path):
    simulate("constant:x=0.3,y=1", load_config(None, config), seed=3).save(tmp_path / "run.npz")
    trajectory = Trajectory.load(tmp_path / "run.npz")
    with make(config=config) as env:
        infos = [env.reset(seed=3)[1] | {"reward": 0}]
        infos += [info | {"reward": own} for _, own, _, _, info, _ in play(env, [[0.3, 1]] * 8)]
    assert trajectory.info.keys() == infos[0].keys()
    for key, curve in trajectory.info.items():
        assert curve.astype(float) == pytest.approx([float(info[key]) for info in infos]), key
    assert_same(trajectory.steps.previous.time, np.arange(8))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (lambda count: np.zeros((count, 1)), r"shape \(2,\), got \(2, 1\)"),
        (lambda count: 0.0, r"shape \(2,\), got \(\)"),
        (lambda count: np.array([0, np.nan]), r"NaN or infinity, first at \[1\]"),
        (lambda count: np.zeros(count, complex), "real numbers"),
    ],
)
@pytest.mark.parametrize("hook", ["reward", "at_goal", "has_failed", "measure", "accumulate"])
def test_a_wrong_value_names_its_plugin(errand, hook, wrong, cause):
    def faulty(*arguments):
        values = wrong(len(arguments[-1].actions))
        return {"mine": values} if hook in ("measure", "accumulate") else values

    if hook == "reward":
        register_reward(faulty)
        config, name = {"reward.faulty": 1}, "reward term 'faulty'"
    else:
        setattr(errand, hook, faulty)
        config, name = {"task.kind": "errand"}, "task 'errand'"
    envs = make_vec(2, config=config)
    with pytest.raises(PluginError, match=f"{name} .*{cause}"):
        (envs.reset(seed=0), envs.step(np.zeros((2, 2))))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda step: step.measures["distance"], r"\(envs, size\), got \(5,\)"),
        (lambda step: np.where(step.state.time > 0, np.nan, 0)[:, None], "NaN"),
        (lambda step: np.zeros((len(step.actions), 1 + step.state.time.any())), r"got \(1, 2\)"),
    ],
)
def test_a_wrong_observation_is_named(values, cause):
    @register_observation
    def faulty(step):
        return values(step)

    def run():
        with make(config={"task.observation": "faulty"}) as env:
            env.reset(seed=0)
            env.step([0, 0])

    with pytest.raises(PluginError, match=f"observation 'faulty' .*{cause}"):
        run()


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (Start(np.zeros((29, 2)), [[0, 0]], (0, 0)), r"sheep in .*'errand'.* \(30, 2\)"),
        (Start(np.full((30, 2), np.nan), [[0, 0]], (0, 0)), "'errand' must be finite"),
        (None, "'errand' must be a Start"),
    ],
)
def test_a_wrong_start_is_named(errand, start, cause):
    errand.draw_start = lambda *_: start
    with pytest.raises(PluginError, match=cause):
        make(config={"task.kind": "errand"}).reset()


def test_a_plugin_cannot_change_the_state():
    @register_reward
    def meddle(step):
        step.state.target[:] += 1

    with make(config={"reward.meddle": 1}) as env:
        env.reset(seed=0)
        with pytest.raises(ValueError, match="read-only"):
            env.step([0, 0])


def test_what_cannot_be_registered_is_refused():
    def effort(step): ...
    def summary(step): ...

    class Nameless(Task):
        def at_goal(self, step): ...

    for register, thing, cause in [
        (register_reward, effort, "built in"),
        (register_reward, lambda step: 0, "cannot be called '<lambda>'"),
        (register_observation, summary, "built in"),
        (register_task, Nameless, "needs a field `kind"),
        (register_task, Task, "`at_goal`"),
    ]:
        with pytest.raises((PluginError, TypeError), match=cause):
            register(thing)


def test_a_term_of_ones_own_may_have_the_name_of_one_that_no_task_uses():
    def pressing(step):
        return np.ones(len(step.actions))

    with pytest.warns(UserWarning, match="replaces that of herding"):
        register_reward(pressing)
    with make(config={"reward.pressing": 2}) as env:
        env.reset(seed=0)
        assert env.step([0, 0])[4]["reward_pressing"] == 2


@pytest.mark.parametrize("key", ["reward.height", "task.kind", "task.observation", "flock.model"])
def test_a_config_that_names_what_is_not_registered_says_to_import_it(key):
    with pytest.raises(ConfigError, match="--import its file"):
        load_config(None, {key: 1 if key.startswith("reward") else "height"})


def test_an_edited_file_is_run_again_and_gets_another_digest(mine):
    found = []
    for gain in (1, 1, 2):  # Of one length and within a second, which Python's own cache misses.
        mine.write_text(MINE.format(gain=gain))
        import_plugins(mine)
        with make(config={"reward.height": 1}) as env:
            env.reset(seed=0, options={"dogs": [0, 7]})
            (record,) = env.config.plugins()
            found.append((env.step([0, 0])[4]["reward_height"], record["digest"]))
    assert [reward for reward, _ in found] == [7, 7, 14]
    assert found[0][1] == found[1][1] != found[2][1]
    assert (record["kind"], record["name"], record["source"]) == (
        "reward term",
        "height",
        str(mine),
    )
    assert load_config().plugins() == []


def test_code_without_a_file_has_a_digest_of_its_own():
    digests = []
    for gain in (1, 1, 2):
        exec(MINE.format(gain=gain), {"__name__": "a_notebook"})
        digests.append(REWARD_TERMS.records["height"]["digest"])
    assert digests[0] == digests[1] != digests[2]


def test_a_trajectory_whose_plugin_is_missing_says_what_to_import(mine, tmp_path):
    import_plugins(mine)
    config = load_config(None, {"reward.height": 1, "task.horizon": 1})
    simulate("idle", config).save(tmp_path / "run.npz")
    del REWARD_TERMS["height"]
    with pytest.raises(FormatError, match=f"reward term 'height'.*--import {mine}"):
        Trajectory.load(tmp_path / "run.npz")


def test_an_installed_package_is_found_by_its_entry_point(mine, tmp_path):
    metadata = tmp_path / "mine-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[herding.plugins]\nmine = mine\n")
    sys.path.append(str(tmp_path))
    plugins.load_entry_points.cache_clear()
    assert load_config(None, {"reward.height": 2}).reward.height == 2


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("absent.py", None, "No such file"), ("odd.py", "def (", "line 1"), ("json.py", "", "rename")],
)
def test_a_file_that_cannot_be_imported_is_named(tmp_path, name, text, cause):
    if text is not None:
        (tmp_path / name).write_text(text)
    with pytest.raises(PluginError, match=f"{name}.*{cause}"):
        import_plugins(tmp_path / name)
