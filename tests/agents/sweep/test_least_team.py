"""The search for the least team, against the same grid run in full."""

import pytest

from herding_agents.sweep import load_sweep, run_sweep
from herding_agents.sweep.least_team import Search, searches, slope
from herding_env import ConfigError

# The largest team is so large that it fences the sheep out.
GRID = {"flock.size": [6], "dogs.count": [1, 2, 5, 12, 200]}


def sweep_of(**settings):
    section = {"policies": "farthest-first", "episodes": 3, "grid": GRID, **settings}
    return load_sweep({"scenario": "gather", "task.horizon": 22, "sweep": section})


@pytest.mark.slow
def test_it_passes_too_many_dogs_and_stops_at_too_few(tmp_path):
    searched = run_sweep(sweep_of(least_team=True), tmp_path, workers=1)
    assert (tmp_path / "least_team.png").exists()
    full = run_sweep(sweep_of(), tmp_path, workers=1)
    assert 0 < full.reused == len(searched.outcomes) < len(full.outcomes)
    assert not (tmp_path / "least_team.png").exists()
    wins = {
        dogs: sum(row["success"] for row in full.rows() if row["dogs.count"] == dogs)
        for dogs in GRID["dogs.count"]
    }
    (search,) = searches(searched.sweep, searched.outcomes)
    assert wins[200] < 2
    assert search.least_team == min(dogs for dogs in wins if wins[dogs] >= 2)


def test_the_slope_is_that_of_a_line_through_the_origin():
    assert slope([Search("", 9, 3, None), Search("", 16, 2, None)]) == pytest.approx(17 / 25)


def test_it_needs_its_two_axes():
    with pytest.raises(ConfigError, match="least_team needs a grid of just"):
        sweep_of(least_team=True, grid={"dogs.count": [1, 2]})
