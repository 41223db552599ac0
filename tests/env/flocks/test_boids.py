"""The boids kernel in live LAMMPS, against a plain reading of its rules."""

import itertools

import numpy as np
import pytest

import flock_rules as rules
from flock_rules import as_complex
from flock_runs import advance, bolts_of, placed, scatter
from herding_env import load_config

OPTIONS = {
    "topological": {"topological": True, "neighbours": 5},
    "view": {"field_of_view": 250, "lengthwise_cohesion": 0.4},
    "roost": {"roost_radius": 50, "roost_x": 10, "roost_y": -30},
    "fear": {"scent_release": 4, "scent_spread": 2, "scent_fade": 0.3, "fear_gain": 1.5},
    "bolts": {"bolt_rate": 10, "bolt_time": 0.3},
    "informed": {"informed_share": 0.1, "informed_direction": 70},
}
COMBINATIONS = [(), *itertools.combinations(OPTIONS, 1), *itertools.combinations(OPTIONS, 5)]


def boids(size, dogs=0, torus=0, **flock):
    flock = {"model": "boids", "size": size, **flock}
    return load_config(None, {"flock": flock, "dogs.count": dogs, "terrain.torus": torus})


def last_move(engine):
    """Positions, and the half-step velocities that the kernel saw, of the first flock."""
    half_kick = engine.config.engine.timestep / 2 * engine.accelerations()[0]
    return as_complex(engine.positions[0]), as_complex(engine.velocities[0] - half_kick)


@pytest.mark.parametrize(("size", "torus"), [(21, 0), (120, 250), (201, 0), (201, 420)])
@pytest.mark.parametrize("options", COMBINATIONS, ids="+".join)
def test_the_kernel_follows_the_rules(options, size, torus):
    chosen = {key: value for option in options for key, value in OPTIONS[option].items()}
    config = boids(size, 2, torus, cruise_speed=1.5, max_steering=1.2, **chosen)
    random = np.random.default_rng(size)
    positions = scatter(random, size + 2, torus / 2 or 125)
    velocities = scatter(random, size + 2, 2)
    with placed(config, positions, velocities) as engine:
        advance(engine, 8)
        scents = engine.snapshot().memory[0, :size]
        advance(engine, 1)
        (x, dogs), (v, _) = (np.split(vectors, [size]) for vectors in last_move(engine))
        drag = config.flock.friction * as_complex(engine.velocities[0])
        forces, bolts = as_complex(engine.accelerations()[0]) + drag, bolts_of(engine)[0]
        later = engine.snapshot().memory[0, :size]
    assert bolts.any() == ("bolts" in options)
    for boid in range(size):
        fear, downhill, scent = 0, 0, 0
        if "fear" in options:
            fear, downhill, scent = rules.smell(config, x, dogs, scents, boid)
        expected = rules.boid_force(config, x, v, dogs, boid, fear, downhill, bolts[boid])
        assert forces[boid] == pytest.approx(expected, abs=1e-11)
        assert later[boid] == pytest.approx(scent, abs=1e-12)


def first_boids_acceleration(others, **flock):
    config = boids(1 + len(others), **flock)
    with placed(config, [0, *others], [1] + [2j] * len(others)) as engine:
        return as_complex(engine.accelerations())[0, 0]


@pytest.mark.parametrize("topological", [False, True])
def test_an_animal_directly_behind_has_no_effect(topological):
    flock = {"topological": topological, "field_of_view": 300}
    without = first_boids_acceleration([20j], **flock)
    assert first_boids_acceleration([20j, -5], **flock) == without
    assert abs(first_boids_acceleration([20j, -5], topological=topological) - without) > 0.5


@pytest.mark.parametrize(("other", "pull"), [(30, 0.45), (-30, -0.45), (30j, 0.9j)])
def test_cohesion_is_stronger_to_the_sides(other, pull):
    flock = {"lengthwise_cohesion": 0.5, "alignment": 0, "friction": 0}
    assert first_boids_acceleration([other], **flock) == pytest.approx(pull)


def test_separation_comes_before_alignment_and_cohesion():
    assert first_boids_acceleration([3], max_steering=1, friction=0) == pytest.approx(-1)


@pytest.mark.parametrize("speed", [0, 0.2, 5])
def test_speed_relaxes_to_the_cruise_speed(speed):
    with placed(boids(1, cruise_speed=2), [0], [speed]) as engine:
        advance(engine, 30)
        reached = abs(as_complex(engine.velocities)[0, 0])
    assert reached == pytest.approx(2 + (speed - 2) * np.exp(-0.45 * 3), abs=1e-3)


@pytest.mark.parametrize("view", [120, 360])
def test_only_boids_at_the_front_edge_begin_to_bolt(view):
    config = boids(40, cruise_speed=1, field_of_view=view, bolt_rate=2, bolt_time=1)
    start, begun = scatter(np.random.default_rng(0), 40, 40), 0
    with placed(config, start, np.ones(40)) as engine:
        for _ in range(300):
            before = bolts_of(engine)[0]
            advance(engine, 1)
            (x, v), bolts = last_move(engine), bolts_of(engine)[0]
            for boid in np.flatnonzero((bolts != 0) & (bolts != before)):
                _, offsets = rules.neighbours(x, boid, 0, config.flock.sight)
                assert ((offsets / v[boid]).real < 0).all()
                assert bolts[boid] == pytest.approx(rules.unit(-offsets.mean()))
                begun += 1
    print(f"{begun} bolts, all from the front edge")
    assert begun >= 5


@pytest.mark.parametrize("degrees", [10, 60, 85])
def test_the_more_off_centre_a_boid_the_likelier_it_bolts(degrees):
    """With two neighbours at ±θ from straight behind, the urge to bolt is cos θ."""
    follower, flocks = -20 * np.exp(1j * np.radians(degrees)), 4000
    positions = np.tile([0, follower, follower.conjugate()], (flocks, 1))
    config = boids(3, bolt_rate=5, separation=0)
    with placed(config, positions, np.ones_like(positions)) as engine:
        advance(engine, 1)
        share = (bolts_of(engine) != 0).mean(axis=0)
    chance = 1 - np.exp(-5 * 0.1 * np.cos(np.radians(degrees)))
    assert share[0] == pytest.approx(chance, abs=4 * np.sqrt(chance / flocks))
    assert not share[1:].any()
