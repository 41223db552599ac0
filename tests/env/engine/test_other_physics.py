"""Users' models in three dimensions, without inertia, and with keys that are not plain numbers."""

import contextlib
import math

import numpy as np
import pytest

from herding_env import ConfigError, PluginError, load_config
from herding_env.engine import Engine
from herding_env.flocks import FlockModel, kernel, register_model, repel_sheep

pytestmark = pytest.mark.slow


@kernel
def falling_forces(herd, flock, dogs):
    for bird in range(len(herd.sheep_forces)):
        for axis in range(3):
            herd.sheep_forces[bird, axis] += flock.gravity[axis]
        if not math.isnan(flock.lift):
            herd.sheep_forces[bird, 2] += flock.lift
    repel_sheep(herd, dogs)


class Falling(FlockModel):
    forces = staticmethod(falling_forces)
    dimensions = 3

    model: str = "falling"
    gravity: tuple[float, float, float] = (0, 1, -2)
    lift: float | None = None
    title: str = "Text is no obstacle, unless the kernel reads it."


@kernel
def fleeing_forces(herd, flock, dogs):
    for sheep in range(len(herd.sheep_positions)):
        for axis in range(2):
            inside = min(max(herd.sheep_positions[sheep, axis], -25.0), 25.0)
            herd.sheep_positions[sheep, axis] = inside
            herd.sheep_forces[sheep, axis] += 0.3 * (inside - herd.dog_positions[0, axis])


class Fleeing(FlockModel):
    forces = staticmethod(fleeing_forces)
    has_inertia = False

    model: str = "fleeing"


def engine_of(model, count=1, **settings):
    register_model(model)
    flock = {"model": model.model_fields["model"].default, **settings.pop("flock", {})}
    return contextlib.closing(Engine(load_config(None, {"flock": flock, **settings}), count))


@pytest.mark.parametrize(("lift", "rise"), [(None, -2), (0.5, -1.5)])
def test_birds_fall_and_a_dog_climbs_as_the_closed_forms_say(lift, rise):
    with engine_of(Falling, 2, flock={"size": 3, "friction": 0, "lift": lift}) as engine:
        start = np.random.default_rng(0).uniform(-9, 9, (2, 4, 3))
        start[:, 3] += 1e4
        engine.place([0, 1], start)
        actions = np.array([[[0.0, 0, 10]], [[5, 0, -10]]])
        engine.advance(actions, 100)
        fall = np.broadcast_to(np.array([0, 1, rise]) * 10**2 / 2, (2, 3, 3))
        np.testing.assert_allclose((engine.positions - start)[:, :3], fall, atol=1e-9)
        np.testing.assert_allclose(engine.velocities[:, 3:], actions / 5, atol=1e-9)


def test_the_push_the_noise_and_a_saved_state_have_a_third_axis():
    flock = {"size": 4000, "gravity": (0, 0, 0), "friction": 0}
    with engine_of(Falling, flock=flock) as engine:
        engine.place([0], np.array([[0.0, 0, 50]] * 4000 + [[0, 0, 0]]))
        assert engine.accelerations()[0, 0] == pytest.approx([0, 0, 5 / math.e])
    with engine_of(Falling, flock=flock | {"noise": 0.5}, dogs={"count": 0}) as engine:
        engine.place([0], np.zeros((4000, 3)))
        saved, ends = engine.snapshot(), []
        for _ in range(2):
            engine.advance(np.zeros((1, 0, 3)), 40)
            ends.append(engine.velocities[0].copy())
            engine.restore(saved)
    assert (ends[0] == ends[1]).all()
    np.testing.assert_allclose(np.cov(ends[0].T), 0.5**2 * 4 * np.eye(3), atol=0.08)


def test_walls_are_refused_in_three_dimensions():
    with pytest.raises(ConfigError, match="terrain"):
        engine_of(Falling, terrain={"field": [-500, -500, 500, 500]})


def test_without_inertia_sheep_move_from_the_old_state_and_dogs_by_the_new_action():
    random = np.random.default_rng(0)
    with engine_of(Fleeing, 3, flock={"size": 5}, dogs={"count": 2}) as engine:
        expected = random.uniform(-20, 20, (3, 7, 2))
        engine.place([0, 1, 2], expected)
        for steps in [1] * 20 + [3]:
            actions = random.uniform(-8, 8, (3, 2, 2))
            engine.advance(actions, steps)
            for _ in range(steps):
                sheep, dogs = expected[:, :5], expected[:, 5:]
                sheep[:] = np.clip(sheep + 0.1 * 0.3 * (sheep - dogs[:, :1]), -25, 25)
                dogs += 0.1 * actions
            np.testing.assert_allclose(engine.positions, expected, atol=1e-12)
            np.testing.assert_allclose(engine.velocities[:, 5:], actions, atol=1e-12)
        assert abs(expected[:, :5]).max() == 25


def test_without_inertia_noise_spreads_the_positions():
    with engine_of(Fleeing, flock={"size": 4000, "noise": 2}) as engine:
        engine.place([0], np.zeros((4001, 2)))
        engine.advance(np.zeros((1, 1, 2)), 1)
        assert engine.positions[0, :-1].var() == pytest.approx(2**2 * 0.1, rel=0.05)


@kernel
def reads_text(herd, flock, dogs):
    herd.sheep_forces[0, 0] += flock.side == "left"


def test_a_key_that_a_kernel_cannot_read_is_named():
    class Wordy(FlockModel):
        forces = staticmethod(reads_text)
        model: str = "wordy"
        side: str = "left"

    refusal = pytest.raises(PluginError, match=r"'wordy'.* cannot read flock\.side")
    with engine_of(Wordy) as engine, refusal:
        engine.place([0], np.zeros((31, 2)))
