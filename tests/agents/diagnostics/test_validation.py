"""`herding validate` passes on the engine, and fails on an engine with a fault put into it."""

import math

import numpy as np
import pytest

from herding_agents.cli import main
from herding_agents.diagnostics import validation
from herding_agents.diagnostics.validation import Check, Simulator, run_group
from herding_agents.diagnostics.validation.fences import crossings, entries
from herding_agents.diagnostics.validation.two_body import rigid_rotation
from herding_env.observations import entities
from herding_env.sensing import sensor

FORCES = ["compiled", "native"]

# The sheep's push turned back on the dog. It is a thousandth of Newton's third law.
REACTION = [
    "variable recoil_x equal -0.001*fx[1]",
    "variable recoil_y equal -0.001*fy[1]",
    "fix recoil dogs addforce v_recoil_x v_recoil_y 0",
]
SWAPPED_FRICTION = ["fix friction all viscous 1 scale 1 5 scale 2 0.45"]
FLIPPED_SIGN = [
    "variable flip_x atom -fx",
    "variable flip_y atom -fy",
    "fix flip sheep setforce v_flip_x v_flip_y NULL",
]


def misses(group, sim):
    checks = run_group(group, sim)
    assert checks
    return {check.name for check in checks if not (check.passed or check.is_known_miss)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("group", "forces"),
    [
        *((group, forces) for group in ("forces", "integration") for forces in FORCES),
        ("two-body", "compiled"),
        ("consistency", "compiled"),
        ("fences", "compiled"),
        ("unicycle", "compiled"),
        ("senses", "compiled"),
    ],
)
def test_the_engine_passes(group, forces):
    assert misses(group, Simulator(forces, episodes=4)) == set()


@pytest.mark.slow
def test_the_published_angle_is_shown_as_not_reproduced_and_the_other_figures_pass(capsys):
    assert main(["validate", "--groups", "article", "--forces", "compiled"]) == 0
    said = capsys.readouterr().out
    (angle,) = [line for line in said.splitlines() if " 39 " in line]
    assert "not reproduced" in angle
    assert " 75.2" in angle  # The balance of forces on a circling centre gives about 76°.
    assert said.count(" ok") == 14
    assert "14 of 14 checks passed\nPublished but not reproduced" in said


@pytest.mark.slow
@pytest.mark.parametrize("forces", FORCES)
@pytest.mark.parametrize(
    ("fault", "caught_by"),
    [
        (REACTION, {"Sheep on dog: no reaction"}),
        (SWAPPED_FRICTION, {"Sheep's friction", "Dog's friction", "Dog's top speed"}),
        (FLIPPED_SIGN, {"Sheep on sheep, r = 5 to 195", "Dog on sheep, r = 5 to 195"}),
    ],
    ids=["reaction", "friction", "sign"],
)
def test_the_force_checks_name_a_fault(forces, fault, caught_by):
    assert misses("forces", Simulator(forces, fault)) >= caught_by


@pytest.mark.slow
@pytest.mark.parametrize("group", ["two-body", "integration", "consistency"])
@pytest.mark.parametrize("fault", [SWAPPED_FRICTION, FLIPPED_SIGN], ids=["friction", "sign"])
def test_the_dynamic_checks_catch_a_fault(group, fault):
    assert misses(group, Simulator("compiled", fault))


@pytest.mark.slow
def test_the_articles_figures_catch_a_friction_that_is_two_percent_off():
    fault = ["fix friction all viscous 1 scale 1 0.46 scale 2 5"]
    assert "Arrival time" in misses("article", Simulator("compiled", fault))


@pytest.mark.slow
def test_the_fence_checks_catch_moves_that_are_longer_than_the_walls_assume():
    missed = misses("fences", Simulator("compiled", ["fix again all nve/noforce"], episodes=1))
    assert missed >= {"Moves across a fence, n = 1", "Moves into an obstacle, n = 1"}


@pytest.mark.slow
def test_the_unicycles_checks_catch_a_dog_that_moves_too_far():
    missed = misses("unicycle", Simulator("compiled", ["fix again all nve/noforce"]))
    assert "Forwards and left: off the circle" in missed


@pytest.mark.slow
@pytest.mark.parametrize(("error", "caught_by"), [(0.01, "into a wall"), (-0.01, "short of one")])
def test_the_senses_checks_catch_wrong_beams_and_sight_through_walls(monkeypatch, error, caught_by):
    lengths, bind = entities.beam_lengths, sensor.BoundCall

    def wrong_lengths(step):
        found = lengths(step)
        return found + error * (found < step.config.sensing.ray_range)

    def without_occlusion(function, *arguments):
        return bind(function, *(False if one is True else one for one in arguments))

    monkeypatch.setattr(entities, "beam_lengths", wrong_lengths)
    monkeypatch.setattr(sensor, "BoundCall", without_occlusion)
    missed = " ".join(misses("senses", Simulator()))
    assert (missed.count(caught_by), missed.count("lines of sight")) == (2, 2)


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [(1 - 1j, 1 + 1j, 1), (1 + 1j, 2 - 9j, 1), (5 - 1j, 5 + 1j, 0), (1 + 1j, 3 + 0.1j, 0)],
)
def test_a_crossing_is_a_move_through_the_segment(before, after, count):
    assert crossings(np.array([before]), np.array([after]), np.array([[0, 0, 4, 0.0]])) == count


@pytest.mark.parametrize(("height", "count"), [(0.9, 1), (1.1, 0)])
def test_a_jump_over_an_obstacle_is_an_entry(height, count):
    before, after = np.array([-5 + height * 1j]), np.array([5 + height * 1j])
    assert entries(before, after, np.array([[0, 0, 1.0]])) == count


def test_the_closed_form_of_circling():
    expected = [1.8176603, 0.7858072, 1.6844115, 0.5120521]
    assert rigid_rotation(1) == pytest.approx(expected, abs=1e-7)


def test_a_nan_or_a_failed_simulation_is_a_miss():
    assert not Check("", 0, math.nan, math.inf).passed
    (check,) = run_group("forces", Simulator("compiled", ["no_such_command"]))
    assert not check.passed
    assert "no_such_command" in check.name


@pytest.mark.slow
def test_the_command_prints_a_table_and_its_verdict(capsys, monkeypatch):
    assert main(["validate", "--groups", "forces"]) == 0
    table = capsys.readouterr().out
    assert all(word in table for word in ("Expected", "Measured", "Error", "20 of 20"))

    def faulty(sim):
        return validation.forces.check_forces(Simulator(sim.forces, REACTION))

    monkeypatch.setitem(validation.GROUPS, "forces", faulty)
    assert main(["validate", "--groups", "forces"]) == 1
    assert "MISS" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--groups force", "did you mean 'forces'"),
        ("--groups fences --forces native", "nothing was checked"),
        ("--episodes 0", "episodes must be"),
    ],
)
def test_the_command_refuses_to_check_nothing(capsys, arguments, message):
    assert main(["validate", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
