"""A start leaves nothing of the past, and needs no LAMMPS setup."""

import contextlib

import numpy as np
import pytest

from herding_env import load_config
from herding_env.engine import Engine, sizing

START = np.random.default_rng(0).uniform(-60, 60, (2, 2, 31, 2))
ACTIONS = np.array([[[30.0, -20]], [[0, 50]]])


def engine_of(settings=None, commands=()):
    return contextlib.closing(Engine(load_config(None, settings or {}), 2, commands))


def run(engine, **arguments):
    engine.place([0, 1], START[0], START[1] / 30, **arguments)
    engine.advance(ACTIONS, 20)
    return engine.positions.copy()


def test_a_start_after_a_restored_state_with_drawn_physics_has_the_configs_physics():
    drawn = {("flock", "friction"): [0.1, 0.9], ("dogs", "repulsion_strength"): [1, 20]}
    with engine_of() as randomised, engine_of() as plain, engine_of() as fresh:
        assert (run(randomised, parameters=drawn) != run(fresh)).any()
        run(plain)
        plain.restore(randomised.snapshot())
        assert (run(plain) == run(fresh)).all()


@pytest.mark.parametrize("drawn", [{}, {("dogs", "friction"): [2, 8]}])
def test_a_start_has_the_forces_that_a_lammps_setup_finds(drawn):
    with engine_of() as direct, engine_of(commands=["variable idle equal 0"]) as set_up:
        assert run(direct, parameters=drawn) == pytest.approx(
            run(set_up, parameters=drawn), abs=1e-12
        )


def test_only_the_first_start_runs_a_setup(monkeypatch):
    with engine_of() as engine:
        first = run(engine)
        monkeypatch.setattr("lammps.lammps.command", lambda *_: pytest.fail("a command was run"))
        assert (run(engine) == first).all()


def test_a_chunk_that_is_run_in_pieces_ends_where_a_whole_one_does(monkeypatch):
    with engine_of({"flock.noise": 0.3}) as whole:
        monkeypatch.setattr(sizing, "_PAIRS_IN_A_RUN", 15_000)
        assert sizing.longest_run(whole.config, 2) == 3
        with engine_of({"flock.noise": 0.3}) as divided:
            assert (run(divided) == run(whole)).all()
