"""The Cucker–Smale model in live LAMMPS, against its theorems."""

import numpy as np
import pytest

import flock_rules as rules
from flock_rules import as_complex
from flock_runs import advance, placed, scatter, watch
from herding_env import load_config


@pytest.mark.parametrize("torus", [0, 60])
@pytest.mark.parametrize("hierarchical", [False, True])
def test_the_kernel_follows_the_equation(hierarchical, torus):
    flock = {"model": "cucker-smale", "beta": 0.7, "coupling": 3, "hierarchical": hierarchical}
    config = load_config(None, {"flock": flock, "terrain.torus": torus})
    random = np.random.default_rng(0)
    x, v = scatter(random, 31, 30), scatter(random, 31, 2)
    with placed(config, x, v) as engine:
        forces = as_complex(engine.accelerations())[0, :30]
    expected = [rules.cucker_smale_force(config, x[:30], v[:30], x[30:], a) for a in range(30)]
    np.testing.assert_allclose(forces, expected, atol=1e-13)


@pytest.mark.parametrize("beta", [0, 0.25, 0.45])
def test_below_a_half_every_start_ends_at_its_mean_velocity(beta):
    config = load_config("cucker-smale", {"flock": {"beta": beta, "coupling": 4}})
    velocities = as_complex(watch(config, range(4), every=20).sheep_velocities)
    means = velocities.mean(axis=-1)
    drift, spread = abs(means - means[0]).max(), abs(velocities[-1] - means[0, :, None]).max()
    print(f"β = {beta}: the mean drifts {drift:.0e}, and agents end {spread:.0e} from it")
    assert drift < 1e-13
    assert spread < 1e-6


@pytest.mark.parametrize(("coupling", "apart"), [(1, 0), (1, 1), (2, 3)])
def test_two_agents_flock_just_below_the_critical_speed_and_not_above(coupling, apart):
    """w + K·arctan x is conserved, which gives the last gap of one pair and speed of the other."""
    flock = {"size": 2, "beta": 1, "coupling": coupling}
    config = load_config("cucker-smale", {"flock": flock, "engine.timestep": 0.01})
    critical = coupling * (np.pi / 2 - np.arctan(apart))
    speeds = np.array([0.95, 1.05]) * critical
    with placed(config, [[0, apart]] * 2, [[0, speed] for speed in speeds]) as engine:
        advance(engine, 1_000_000)
        gaps, ends = (np.diff(rows[..., 0])[:, 0] for rows in (engine.positions, engine.velocities))
    found = speeds[1] - ends[1] + coupling * (np.pi / 2 - np.arctan(gaps[1]))
    print(f"critical speed {found:.4f}, against {critical:.4f}")
    assert found == pytest.approx(critical, rel=0.005)
    assert ends[0] < 0.005 * critical < 0.045 * critical < ends[1]
    assert gaps[0] == pytest.approx(np.tan(np.arctan(apart) + speeds[0] / coupling), rel=0.1)


def test_under_hierarchical_leadership_all_take_the_leaders_velocity():
    velocities = watch(load_config("cucker-smale-leader"), range(4), 200).sheep_velocities
    leaders = velocities[0, :, :1]
    assert (velocities[-1, :, :1] == leaders).all()
    print(f"agents end {abs(velocities[-1] - leaders).max():.0e} from the leader's velocity")
    assert abs(velocities[-1] - leaders).max() < 1e-6
