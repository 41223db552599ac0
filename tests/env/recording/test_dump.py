"""LAMMPS itself reads the dumps back."""

import numpy as np
import pytest

from herding_agents.cli import main
from herding_agents.evaluation.rollout import simulate
from herding_env import State, Trajectory, load_config
from herding_env.engine.library import close_lammps, open_lammps
from herding_env.recording.dump import write_dump


def read_frame(path, timestep, dimensions=2):
    """Ids, types, positions and velocities, in the order of the ids."""
    edges, columns = {2: ("f f p", "x y vx vy"), 3: ("f f f", "x y z vx vy vz")}[dimensions]
    lammps = open_lammps()
    try:
        lammps.commands_list(
            [
                f"dimension {dimensions}",
                f"boundary {edges}",
                "atom_modify map array",
                "region box block -1 1 -1 1 -1 1",
                "create_box 2 box",
                f'read_dump "{path}" {timestep} {columns} box yes add keep',
            ]
        )
        order = np.argsort(lammps.numpy.extract_atom("id")[: lammps.get_natoms()])
        return [lammps.numpy.extract_atom(name)[order] for name in ("id", "type", "x", "v")]
    finally:
        close_lammps(lammps)


@pytest.mark.parametrize("dogs", [0, 1, 3])
def test_lammps_reads_back_every_animal_exactly(tmp_path, dogs):
    config = load_config("random", {"dogs": {"count": dogs}, "task": {"horizon": 5}})
    trajectory = simulate("random", config, seed=3)
    write_dump(trajectory, tmp_path / "run.dump")
    for frame in (0, 2, 5):
        state = trajectory.states[frame]
        ids, types, positions, velocities = read_frame(tmp_path / "run.dump", 10 * frame)
        assert ids.tolist() == list(range(1, 31 + dogs))
        assert types.tolist() == [1] * 30 + [2] * dogs
        assert (positions[:, :2] == [*state.sheep_positions, *state.dog_positions]).all()
        assert (velocities[:, :2] == [*state.sheep_velocities, *state.dog_velocities]).all()


def test_a_dump_has_one_frame_per_state_with_only_the_items_that_every_reader_knows(tmp_path):
    config = load_config("random", {"task": {"horizon": 1}, "engine": {"control_period": 0.5}})
    write_dump(simulate("idle", config), tmp_path / "run.dump")
    lines = (tmp_path / "run.dump").read_text().splitlines()
    steps = [int(lines[at + 1]) for at, line in enumerate(lines) if line == "ITEM: TIMESTEP"]
    assert steps == [0, 5, 10]
    items = [line.split()[1] for line in lines if line.startswith("ITEM:")]
    assert items == ["TIMESTEP", "NUMBER", "BOX", "ATOMS"] * 3


def test_states_with_three_coordinates_keep_all_three(tmp_path):
    random = np.random.default_rng(0)
    sheep, dogs = random.normal(0, 50, (2, 2, 30, 3)), random.normal(0, 50, (2, 2, 1, 3))
    states = State(*sheep, *dogs, np.zeros((2, 3)), np.arange(2.0))
    write_dump(Trajectory(load_config(), states, np.zeros((1, 1, 3))), tmp_path / "run.dump")
    _, _, *vectors = read_frame(tmp_path / "run.dump", 10, dimensions=3)
    assert np.array_equal(vectors, np.concatenate([sheep, dogs], axis=2)[:, 1])


def test_simulate_writes_the_dump_of_its_trajectory(tmp_path):
    assert main(["simulate", "--task.horizon", "3", "--dump", "--out", str(tmp_path)]) == 0
    last = Trajectory.load(tmp_path / "trajectory.npz").states[-1]
    _, _, positions, _ = read_frame(tmp_path / "trajectory.dump", 30)
    assert (positions[:30, :2] == last.sheep_positions).all()
