"""Extra LAMMPS commands, from Python."""

import numpy as np
import pytest

from envs import make, make_vec, play
from herding_env import SimulationError

LONE_SHEEP = {"flock.size": 1, "start.dog_distance": 5000}


@pytest.mark.parametrize("forces", ["compiled", "native"])
def test_a_wind_gives_every_flocks_sheep_its_terminal_speed_in_every_episode(forces):
    wind = ["fix wind sheep addforce 0.09 0 0"]
    batch = make_vec(2, config={**LONE_SHEEP, "engine.forces": forces}, lammps_commands=wind)
    for seed in (0, 1):
        batch.reset(seed=seed)
        play(batch, np.zeros((60, 2, 2)))
        assert batch.state.sheep_velocities[:, 0] == pytest.approx(np.array([[0.09 / 0.45, 0]] * 2))
        assert not batch.state.dog_velocities.any()


def test_lammps_writes_its_own_dump(tmp_path):
    commands = f"""
        dump animals all custom 10 "{tmp_path / "run.dump"}" id type x y
        dump_modify animals format float %.17g
    """
    with make(lammps_commands=commands) as env:
        env.reset(seed=0)
        play(env, [[1, 0]] * 3)
        state = env.state
    lines = (tmp_path / "run.dump").read_text().splitlines()
    assert lines.count("ITEM: TIMESTEP") == 4
    assert (np.loadtxt(lines[-31:])[:, 2:] == [*state.sheep_positions, *state.dog_positions]).all()
    assert (np.loadtxt(lines[9:40])[:, 2:] != 0).all()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fix wind sheep addforse 1 0 0", "addforse"),
        ("delete_atoms group dogs", "must not add or delete atoms"),
    ],
)
def test_a_command_that_fails_is_named(command, message):
    with make(lammps_commands=[command]) as env:
        for _ in range(2):
            with pytest.raises(SimulationError, match=message):
                env.reset()


def test_after_lammps_fails_in_a_step_a_reset_starts_it_again():
    wall = ["fix edge dogs wall/lj93 xhi 30 1 1 0.01 units box"]
    with make(lammps_commands=wall) as env:
        for _ in range(2):
            env.reset(seed=0, options={"dogs": [0, 0]})
            env.step([1, 0])
            with pytest.raises(SimulationError, match="wall"):
                env.step([1, 0])


def test_an_env_prints_nothing_and_leaves_no_file(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for forces in ("compiled", "native"):
        with make(config={"engine.forces": forces}) as env:
            env.reset()
            env.step([0, 0])
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("forces", ["compiled", "native"])
@pytest.mark.parametrize(
    "commands",
    [
        ["variable s equal step", "fix h all halt 1 v_s > 25"],
        ["variable s equal step", "fix h all halt 1 v_s > 25 error continue"],
        ["variable s equal step", "fix h all halt 1 v_s >= 20"],  # At the very end of a step.
        ["timer timeout 0"],
        ["timestep 0.05"],
        ["fix adapt all dt/reset 5 0.001 0.1 0.01 units box"],
    ],
)
def test_a_command_that_stops_or_changes_the_clock_is_an_error(commands, forces):
    def run(env):
        env.reset(seed=0)
        play(env, [[1, 0]] * 3)

    env = make(config={"engine.forces": forces}, lammps_commands=commands)
    with env, pytest.raises(SimulationError, match="must not halt a run or change its timestep"):
        run(env)
