"""The starlings' kernel against a plain reading of their rules, and what a flock of them does."""

import contextlib
import math

import numpy as np
import pytest

from envs import assert_same, make, make_vec, play, random_actions
from herding_agents import simulate
from herding_env import ConfigError, DivergenceError, load_config
from herding_env.engine import Engine
from herding_env.kernels.random import seeded_uniform
from herding_env.recording.order_parameters import principal_axes

pytestmark = pytest.mark.slow

MASS, CRUISE, GRAVITY, STEP, UP = 0.08, 10, 9.81, 0.005, np.array([0, 0, 1.0])


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)


def mean(rows):
    return rows.sum(axis=0) / max(len(rows), 1)


class PlainStarlings:
    """The rules with their published numbers, for every pair of birds, and with real angles."""

    def __init__(self, size, seed):
        self.ranges, self.banks, self.counts = np.ones(size), np.zeros(size), np.zeros(size)
        self.steering, self.seed = np.zeros((size, 3)), seed

    def steer(self, bird, x, v, falcon, step):
        others, forward = np.arange(len(x)) != bird, unit(v[bird])
        offsets, headings = x[others] - x[bird], unit(v[others])
        d, e = np.linalg.norm(offsets, axis=1), unit(offsets)
        near = d <= self.ranges[bird]
        seen = near & (np.degrees(np.arccos(e @ forward)) <= 135)
        g = np.where(d <= 0.2, 1, np.exp(-((d - 0.2) ** 2) / 1.77**2))
        force = -mean((g[:, None] * e)[near])
        force += np.linalg.norm(mean(e[d <= 2 * self.ranges[bird]])) * mean(e[seen & (d > 0.2)])
        force += 0.5 * unit((headings[seen] - forward).sum(axis=0))
        force += MASS * (CRUISE - np.linalg.norm(v[bird])) * forward - 0.015 * x[bird, 2] * UP
        if (excess := math.hypot(*x[bird, :2]) - 150) > 0:
            outward, side = unit(x[bird] * [1, 1, 0]), unit(np.cross(UP, forward))
            force -= np.sign(side @ outward) * side * 0.01 * excess * (1 + forward @ outward) / 2
        away = x[bird] - falcon
        force += MASS * 5 * math.exp(-(away @ away) / 20**2) * unit(away)
        with np.errstate(over="ignore"):
            height, turn = (seeded_uniform(self.seed, step, bird, stream) for stream in (0, 1))
        tilt, turn = math.asin(2 * height - 1), 2 * math.pi * turn
        noise = math.cos(tilt) * math.cos(turn), math.cos(tilt) * math.sin(turn), math.sin(tilt)
        self.steering[bird], self.counts[bird] = force + 0.01 * np.array(noise), near.sum()
        self.ranges[bird] = np.clip(
            0.995 * self.ranges[bird] + 0.5 * (1 - near.sum() / 6.5), 0.01, 100
        )

    def accelerations(self, x, v, falcon, step):
        for bird in range(len(x) if step % 10 == 0 else 0):
            self.steer(bird, x, v, falcon, step)
        forward, bank = unit(v), self.banks[:, None]
        left = unit(np.cross(UP, forward))
        e_y = np.cos(bank) * left - np.sin(bank) * np.cross(forward, left)
        lift = MASS * GRAVITY * (v**2).sum(axis=1, keepdims=True) / CRUISE**2
        force = lift * np.cross(forward, e_y) + (MASS * GRAVITY - lift) / 3.3 * forward
        sideways = (self.steering * e_y).sum(axis=1)
        self.banks += np.arctan(10 * sideways * STEP) - np.arctan(np.sin(self.banks) * STEP)
        return (self.steering + force) / MASS - GRAVITY * UP


@pytest.mark.parametrize("size", [30, 150], ids=["one cube", "many cubes"])
def test_the_kernel_is_a_plain_reading_of_the_rules(size):
    """A dense clump and a thin veil at the roost's edge, so that ranges come to differ widely."""
    random = np.random.default_rng(size)
    x = random.normal((152, -20, 1), random.choice([0.4, 2, 30], (size, 1)), (size, 3))
    v = random.normal((8, 3, 0), 3, (size, 3))
    falcon, speed = np.array([140.0, -30, 5]), np.array([20.0, 0, 0])
    plain, config = PlainStarlings(size, 7), load_config("falcon", {"flock.size": size})
    with contextlib.closing(Engine(config)) as engine:
        engine.place([0], np.vstack([x, falcon]), np.vstack([v, speed]), 7)
        a = plain.accelerations(x, v, falcon, 0)
        for step in range(1, 121):
            v = v + a * STEP / 2
            x = x + v * STEP
            a = plain.accelerations(x, v, falcon + speed * step * STEP, step)
            v = v + a * STEP / 2
        engine.advance(np.zeros((1, 1, 3)), 120)
        np.testing.assert_allclose(engine.positions[0, :size], x, atol=1e-8, rtol=0)
        np.testing.assert_allclose(engine.accelerations()[0, :size], a, atol=1e-6)
        reported = engine.report()
    assert plain.ranges.max() > 4 * plain.ranges.min()
    assert reported["bank"] == pytest.approx(np.degrees(plain.banks.mean()))
    assert reported["neighbours"] == plain.counts.mean()


def test_a_flock_flies_as_real_ones_do_and_sinks_in_its_turns():
    run = simulate("idle", load_config("starlings", {"engine.control_period": 0.5}))
    curves = {name: own[60:] for name, own in (run.order | run.reported).items()}
    means, states = {name: own.mean() for name, own in curves.items()}, run.states[60:]
    assert 0.68 < means["nearest_neighbour"] < 1.51
    assert 6 < means["neighbours"] < 7
    assert means["polarisation"] > 0.9
    assert means["width"] > 1.5 * means["thickness"]
    assert np.mean([abs(principal_axes(birds)[2, 0]) for birds in states.sheep_positions]) > 0.9
    assert np.hypot(*states.sheep_positions[..., :2].T).max() < 200
    velocities = states.sheep_velocities.mean(axis=1)
    turns = np.gradient(np.unwrap(np.arctan2(velocities[:, 1], velocities[:, 0])))
    assert np.corrcoef(turns, curves["bank"])[0, 1] > 0.9
    # The pull back to the preferred height takes a few seconds to make up for the lost lift.
    assert np.corrcoef(abs(curves["bank"][:-4]), curves["height"][4:])[0, 1] < -0.5


def test_neither_the_batch_nor_the_control_period_changes_a_flight():
    batch = make_vec(3, "falcon")
    actions = random_actions(batch, 20)
    batch.reset(seed=0)
    play(batch, actions[:7])
    batch.reset(options={"reset_mask": np.array([True, False, True])})
    play(batch, actions[7:])
    with make("falcon", {"engine.control_period": 0.125}) as env:
        env.reset(seed=1)
        play(env, actions[:, 1].repeat(2, axis=0))
        assert_same(vars(env.state), vars(batch.state[1]))
    batch.close()


def test_birds_at_rest_on_one_spot_or_diving_straight_down_fly_on():
    with make("falcon") as env:
        for velocity in ([0, 0, 0], [0, 0, -10]):
            start = {"sheep": np.zeros((100, 3)), "sheep_velocities": np.tile(velocity, (100, 1))}
            env.reset(seed=0, options=start | {"dog_velocities": velocity})
            play(env, np.zeros((40, 3)))
            assert np.linalg.norm(env.state.sheep_velocities, axis=1).mean() == pytest.approx(
                10, 0.2
            )


def test_a_flock_that_diverges_says_so():
    with make("starlings", {"flock.mass": 1e-6}) as env:
        env.reset(seed=0)
        with pytest.raises(DivergenceError):
            play(env, np.zeros((20, 0)))


@pytest.mark.parametrize(
    ("scenario", "changes", "reason"),
    [
        ("falcon", {"flock.reaction_time": 0.012}, "reaction_time .* whole multiple"),
        ("falcon", {"terrain.obstacles": [[0, 0, 5]]}, "terrain are planar.*'starlings'"),
        ("falcon", {"terrain.torus": 500}, "torus cannot be used with .*'starlings'"),
        ("falcon", {"task.kind": "gather"}, "'gather' is set in a plane"),
        ("falcon", {"task.kind": "drive"}, "'drive' starts in a plane.*try task.kind fly"),
        ("falcon", {"start.dogs": [[0, 0]]}, "start.dogs has no effect"),
        ("random", {"task.kind": "protect"}, "'protect' is set in the air"),
    ],
)
def test_what_is_planar_is_refused_by_name(scenario, changes, reason):
    with pytest.raises(ConfigError, match=reason):
        make(scenario, changes).reset()
