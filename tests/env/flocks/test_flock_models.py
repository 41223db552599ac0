"""What holds for every flock model: seeded noise, batches, the torus, and clear refusals."""

import gymnasium
import numpy as np
import pytest

from flock_rules import as_complex, short
from flock_runs import placed, scatter, watch
from herding_env import ConfigError, HerdingEnv, load_config
from herding_env.config.schema.flock import FlockModel
from herding_env.flocks import register_model

EVERY_OPTION = {
    "size": 60,
    "topological": True,
    "field_of_view": 300,
    "cruise_speed": 1,
    "roost_radius": 50,
    "scent_release": 2,
    "bolt_rate": 2,
    "bolt_time": 1.5,
    "informed_share": 0.1,
}
MODELS = {
    "cohesion": ("random", {}),
    "driver-evader": ("driver-evader", {}),
    "boids": ("boid-sheep", EVERY_OPTION),
    "netlogo": ("netlogo-hawk", {"size": 60}),
    "cucker-smale": ("cucker-smale-dog", {}),
}
every_model = pytest.mark.parametrize("model", MODELS)


def noisy(model, *layers):
    scenario, flock = MODELS[model]
    settings = {"flock": {**flock, "noise": 0.2}, "task.horizon": 6, "engine.control_period": 1}
    return load_config(scenario, settings, *layers)


@every_model
def test_a_seed_reproduces_its_run_and_another_has_other_noise(model):
    start = watch(noisy(model), [0])[0]
    given = {
        "sheep": as_complex(start.sheep_positions),
        "sheep_velocities": as_complex(start.sheep_velocities) + 1,
        "dogs": as_complex(start.dog_positions),
    }
    first, again, other = (watch(noisy(model), [seed], **given) for seed in (1, 1, 2))
    assert (first.sheep_positions == again.sheep_positions).all()
    assert (first.sheep_positions[-1] != other.sheep_positions[-1]).all()


@every_model
def test_a_flock_in_a_batch_is_unaffected_by_the_others(model):
    actions = np.random.default_rng(0).uniform(-1, 1, (6, 3, 2)).astype(np.float32)
    with HerdingEnv(config=noisy(model)) as alone:
        batch = gymnasium.make_vec("herding_env:Herding-v0", num_envs=3, config=noisy(model))
        alone.reset(seed=11)
        batch.reset(seed=10)
        for step, action in enumerate(actions):
            if step == 3:
                batch.reset(options={"reset_mask": np.array([True, False, True])})
            alone.step(action[1])
            batch.step(action)
        assert (batch.unwrapped.state.sheep_positions[1] == alone.state.sheep_positions).all()
        batch.close()


@every_model
def test_the_chunk_length_changes_nothing(model):
    ends = [
        watch(noisy(model, {"engine.control_period": period}), [0]).sheep_positions[-1]
        for period in (0.1, 1, 3)
    ]
    assert (ends[0] == ends[1]).all()
    assert (ends[0] == ends[2]).all()


@every_model
def test_a_saved_state_continues_exactly(model):
    with HerdingEnv(config=noisy(model)) as env:
        env.reset(seed=0)
        env.step(np.ones(2))
        saved, ends = env.get_state(), []
        for _ in range(2):
            for _ in range(3):
                env.step(np.ones(2))
            ends.append(env.state.sheep_positions)
            env.set_state(saved)
    assert (ends[0] == ends[1]).all()


@pytest.mark.parametrize(("timestep", "period"), [(0.1, 0.1), (0.1, 5), (0.02, 1)])
def test_noise_and_friction_settle_at_the_variance_of_ornstein_and_uhlenbeck(timestep, period):
    flock = {"size": 500, "sight": 1e-6, "noise": 0.3}
    engine = {"timestep": timestep, "control_period": period}
    config = load_config(
        "boid-sheep", {"flock": flock, "engine": engine, "dogs.count": 0, "task.horizon": 60}
    )
    velocities = watch(config, [0], every=round(5 / period)).sheep_velocities[3:]
    # At a full step, velocity Verlet has felt half of that step's random force.
    expected = 0.3**2 / (2 * 0.45) / (1 + 0.45 * timestep / 2)
    print(f"variance {velocities.var():.4f}, against {expected:.4f}")
    assert velocities.var() == pytest.approx(expected, rel=0.04)


@pytest.mark.parametrize("model", ["boids", "netlogo", "cucker-smale"])
def test_a_flock_across_the_edge_of_a_torus_moves_and_measures_as_in_the_middle(model):
    settings = {"terrain.torus": 400, "flock": {"roost_radius": 0} if model == "boids" else {}}
    config, random = noisy(model, settings), np.random.default_rng(0)
    sheep, ends = random.uniform(-15, 15, (config.flock.size, 2)), []
    for shift in (0, 195):
        with HerdingEnv(config=config) as env:
            start = {"sheep": sheep, "dogs": np.array([[18, 0]]), "target": np.array([30, 40])}
            env.reset(seed=0, options={key: points + shift for key, points in start.items()})
            for _ in range(3):
                observation, *_, info = env.step(np.array([0.1, 0]))
            ends.append((as_complex(env.state.sheep_positions - shift), observation, info))
    (middle, seen, info), (edge, seen_there, info_there) = ends
    assert abs(edge - middle).max() > 399
    assert abs(short(edge - middle, 400)).max() < 1e-7
    assert seen_there == pytest.approx(seen, abs=1e-5)
    assert info_there == pytest.approx(info)


def test_normalised_cohesion_is_divided_by_the_number_of_others():
    positions, forces = scatter(np.random.default_rng(0), 30, 45), []
    for normalised in (False, True):
        config = load_config(None, {"flock.normalised": normalised, "dogs.count": 0})
        with placed(config, positions, 0 * positions) as engine:
            forces.append(engine.accelerations())
    np.testing.assert_allclose(forces[1], forces[0] / 29)


@pytest.mark.parametrize(
    ("scenario", "changes", "reason"),
    [
        ("boid-sheep", {"engine.forces": "native"}, "'boids' has no native forces"),
        ("netlogo", {"engine.forces": "native"}, "'netlogo' has no native forces"),
        ("cucker-smale", {"engine.forces": "native"}, "'cucker-smale' has no native forces"),
        ("random", {"engine.forces": "native", "flock.noise": 1}, "noise has no native forces"),
        ("random", {"terrain.torus": 500}, "torus cannot be used with .* 'cohesion'"),
        ("random", {"flock.model": "netlogo"}, "needs terrain.torus"),
        ("random", {"flock.model": "boid"}, "did you mean 'boids'"),
        ("random", {"flock.sight": 5}, "unknown setting 'sight'"),
        ("netlogo", {"flock.friction": 0.1}, "fixed speed"),
        ("netlogo", {"engine": {"timestep": 0.15, "control_period": 3}}, "whole number of time"),
        ("murmuration", {"flock.friction": 0}, "need flock.friction above 0"),
        ("boid-sheep", {"flock.alignment": 20}, "too large for flock.alignment"),
        ("boid-sheep", {"flock.field_of_view": 400}, "field_of_view.* 360"),
        ("cucker-smale", {"flock.coupling": 20}, "too large for flock.coupling"),
        ("cucker-smale", {"flock.size": 20_000}, "limit of 10,000"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(scenario, changes, reason):
    with pytest.raises(ConfigError, match=reason):
        load_config(scenario, changes)


def test_a_model_without_a_kernel_is_not_registered():
    class Bare(FlockModel):
        model: str = "bare"

    with pytest.raises(TypeError, match=r"Bare needs .* a `forces` kernel"):
        register_model(Bare)


@pytest.mark.parametrize(
    ("scenario", "key", "decider", "cure"),
    [
        ("boid-sheep", "flock.neighbours", "flock.topological", {"flock.topological": True}),
        ("boid-sheep", "flock.roost_x", "flock.roost_radius", {"flock.roost_radius": 50}),
        ("boid-sheep", "flock.flight", "scent_release", {"randomise.flock.scent_release": [1, 2]}),
        ("driver-evader", "dogs.repulsion_range", "flock.model", None),
        ("netlogo-hawk", "dogs.repulsion_strength", "flock.model", None),
    ],
)
def test_a_key_with_no_effect_is_refused_with_the_key_that_decides(scenario, key, decider, cure):
    with pytest.raises(ConfigError, match=rf"{key}.*{decider}"):
        load_config(scenario, {key: 3})
    if cure:
        load_config(scenario, {key: 3, **cure})
