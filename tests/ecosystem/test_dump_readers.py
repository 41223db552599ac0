"""MDAnalysis and ASE read both kinds of dump, and find the recorded episode in them."""

import ase.io
import MDAnalysis
import numpy as np
import pytest
from ase.calculators.lammps import convert

from decks import run_lmp
from herding_agents import simulate
from herding_agents.diagnostics.export import DUMP, export_deck
from herding_env import Trajectory, load_config
from herding_env.recording.dump import write_dump

CONFIG = load_config("three-dogs", {"task.horizon": 6})
# MDAnalysis keeps float32, and a deck follows the env only to rounding.
TOLERANCE = 1e-3


def in_space(*parts):
    """(frames, animals, 3), from the sheep's and the dogs' planar vectors."""
    return np.pad(np.concatenate(parts, axis=1), [(0, 0), (0, 0), (0, 1)])


@pytest.fixture(scope="module", params=["write_dump", "exported deck"])
def dump(request, tmp_path_factory):
    """A dump's path, and the positions and velocities that it should hold."""
    folder = tmp_path_factory.mktemp("dump")
    if request.param == "write_dump":
        run = simulate("heuristic", CONFIG)
        write_dump(run, folder / DUMP)
    else:
        run = export_deck("heuristic", CONFIG, folder)
        run_lmp(folder)
    states = run.states
    positions = in_space(states.sheep_positions, states.dog_positions)
    return folder / DUMP, positions, in_space(states.sheep_velocities, states.dog_velocities)


def test_mdanalysis_reads_every_frame(dump):
    path, positions, velocities = dump
    universe = MDAnalysis.Universe(path, format="LAMMPSDUMP", dt=CONFIG.engine.timestep)
    assert universe.atoms.types.tolist() == ["1"] * CONFIG.flock.size + ["2"] * 3
    assert [frame.time for frame in universe.trajectory] == pytest.approx(range(7))
    for frame, places, motions in zip(universe.trajectory, positions, velocities, strict=True):
        # It measures from the corner of the box.
        offsets = frame.positions - frame.positions[0]
        np.testing.assert_allclose(offsets, places - places[0], atol=TOLERANCE)
        np.testing.assert_allclose(frame.velocities, motions, atol=TOLERANCE)


def test_ase_reads_every_frame(dump):
    path, positions, velocities = dump
    frames = ase.io.read(path, index=":", format="lammps-dump-text")
    assert frames[0].arrays["type"].tolist() == [1] * CONFIG.flock.size + [2] * 3
    np.testing.assert_allclose([frame.positions for frame in frames], positions, atol=TOLERANCE)
    read = np.array([frame.get_velocities() for frame in frames])
    np.testing.assert_allclose(
        convert(read, "velocity", "ASE", "metal"), velocities, atol=TOLERANCE
    )


def test_the_recipe_gives_the_flocks_dispersion(recipe):
    both = recipe("MDAnalysis and ASE")
    both.run_shell()
    names = both.run_python()
    dispersion = Trajectory.load("out/episode/trajectory.npz").measures["dispersion"]
    np.testing.assert_allclose(np.square(names["radii"]), dispersion, rtol=1e-5)
    assert len(names["frames"]) == 21
