"""Extra LAMMPS commands, from Python."""

import numpy as np
import pytest

from envs import make, make_vec, play
from herding_env import ConfigError, SimulationError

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


@pytest.mark.parametrize(
    ("drawn", "group", "friction"),
    [
        ({"randomise.flock.friction": [0.9, 0.9]}, "sheep", 0.9),
        ({"variation.friction": 0.9}, "sheep", 0.9),
        ({"randomise.dogs.friction": [2, 2]}, "dogs", 2),
    ],
)
def test_an_added_force_is_as_given_under_a_drawn_friction(drawn, group, friction):
    batch = make_vec(
        2, config=LONE_SHEEP | drawn, lammps_commands=[f"fix wind {group} addforce 0.09 0 0"]
    )
    batch.reset(seed=0)
    play(batch, np.zeros((40, 2, 2)))
    velocities = batch.state.sheep_velocities if group == "sheep" else batch.state.dog_velocities
    assert velocities[:, 0, 0] == pytest.approx([0.09 / friction] * 2)


SOFT = ["pair_style soft 10", "pair_coeff * * 5"]


@pytest.mark.parametrize(
    "commands",
    [
        SOFT,
        ["fix still sheep momentum 1 linear 1 1 0"],
        ["fix tether sheep spring tether 1 0 0 0 0"],
        ["fix bath sheep langevin 1 1 1 7"],
        ["group first id 1", "fix pull first addforce 1 0 0"],
        ["variable pull equal -xcm(sheep,x)", "fix pull sheep addforce v_pull 0 0"],
        ["variable a equal x[1]", "variable b atom v_a-x", "fix  pull sheep addforce v_b 0 0"],
        ["include in.mine"],
    ],
    ids=lambda commands: commands[0],
)
def test_a_command_that_could_couple_the_envs_of_a_batch_is_refused(commands):
    with pytest.raises(ConfigError, match="could couple the envs"):
        make_vec(2, lammps_commands=commands)


@pytest.mark.parametrize(
    "command",
    ["velocity sheep set 1 0 0", "set group sheep mass 2", "fix g all gravity 1 vector 1 0 0"],
)
def test_a_command_that_would_not_do_what_it_says_is_refused(command):
    with pytest.raises(ConfigError, match=command):
        make(lammps_commands=[command])


def test_a_pair_style_in_a_single_env_acts_on_animals_that_start_out_of_its_reach():
    config = {"flock.size": 1, "dogs.repulsion_strength": 0, "dogs.max_acceleration": 10}
    with make(config=config, lammps_commands=SOFT) as env:
        env.reset(seed=0, options={"sheep": [0, 0], "dogs": [-20, 0]})
        play(env, [[1, 0]] * 10)
        assert env.state.sheep_positions[0, 0] > 1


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
