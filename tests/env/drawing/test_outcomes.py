"""A replay's last frame says what was asked, and who succeeded."""

import numpy as np
import pytest
from playwright.sync_api import expect

from herding_agents import simulate
from herding_env import Drive, PluginError, load_config, register_task
from herding_env.drawing.outcome import aim_of, outcome_of
from herding_env.drawing.palette import DARK, LIGHT
from herding_env.drawing.recordings import curves_of, cut_at
from herding_env.drawing.replay import save_replay
from pages import PHONE, chromium, fits_its_window, visit
from pictures import staged

pytestmark = pytest.mark.slow

EASY = {"task.difficulty": 0}
# For each task: a world, a policy that succeeds there and one that fails, and words of its aim.
CASES = {
    "drive": ({"task": {"horizon": 120, "hold_time": 20}}, "ddpg", "idle", "from t = 100 to 120"),
    "gather": (
        {"scenario": "gather", "flock.size": 4, "task.horizon": 15},
        *("gather-team", "idle", "every sheep in its goal at once, by t = 15"),
    ),
    "deliver": (
        {"scenario": "strombom", "flock.size": 10, "task.horizon": 500},
        *("strombom", "idle", "together at the target by t = 500"),
    ),
    "defend": (
        {"scenario": "suite-defend", **EASY, "task.horizon": 200},
        *("reflex", "idle", "out of the zone until t = 200"),
    ),
    "shed": ({"scenario": "suite-shed", **EASY}, "reflex", "idle", "the marked sheep in one goal"),
    "trial": ({"scenario": "suite-trial", **EASY}, "witness:tries=1", "idle", "three gates"),
    "protect": (
        {"scenario": "falcon", "flock.size": 20, "task": {"horizon": 40, "hold_time": 30}},
        *("guard", "idle", "every bird out of the protected zone from t = 10 to 40"),
    ),
}


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def rgb(colour):
    return f"rgb({', '.join(str(part) for part in bytes.fromhex(colour[1:]))})"


@pytest.mark.parametrize("task", CASES)
def test_the_last_frame_gives_the_task_and_each_outcome(browser, task, tmp_path):
    world, *policies, aim = CASES[task]
    # A flock in the air is chaotic, so another processor may need another seed.
    seeds = range(2, 30) if task == "protect" else [2]
    pairs = ([simulate(policy, world, seed) for policy in policies] for seed in seeds)
    runs = next(two for two in pairs if [run.info["is_success"][-1] for run in two] == [1, 0])
    reached = runs[0].states.time[1:][np.diff(runs[0].info["is_penned"])]
    when = f"from t = {reached[-1]:g}" if len(reached) else "throughout"
    save_replay(runs, tmp_path / "replay.html")
    with visit(browser, tmp_path / "replay.html", **PHONE, color_scheme="dark") as page:
        page.keyboard.press("End")
        won, lost = page.locator(".outcome").all()
        for palette, scheme, width in (DARK, "dark", 360), (LIGHT, "light", 1280):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            expect(page.locator(".aim")).to_contain_text(aim)
            expect(won).to_contain_text(f"Succeeded: {runs[0].config.task.goal_word} {when}")
            expect(lost).to_contain_text("Failed")
            expect(won).to_have_css("background-color", rgb(palette.pen))
            expect(lost).to_have_css("background-color", rgb(palette.danger_zone))
            expect(page.locator(".penned").last).to_be_hidden()
            for part in won, lost, page.locator(".aim"):
                expect(part).to_be_in_viewport(ratio=1)
            assert fits_its_window(page)
        text = page.locator("body").inner_text()
        assert ("Distance to target" in text) == (task in ("drive", "deliver"))
        assert ("falcon" in text, "dog" in text) == (task == "protect", task != "protect")


def test_a_replay_of_two_scenarios_says_which_panel_has_which_task(browser, tmp_path):
    runs = [simulate("idle", {"scenario": name, "task.horizon": 2}) for name in ("pen", "gather")]
    save_replay(runs, tmp_path / "replay.html")
    with visit(browser, tmp_path / "replay.html") as page:
        text = page.locator("body").inner_text()
    assert "The task in pen: Have the flock in the pen" in text
    assert "The task in gather: Have every sheep" in text
    assert text.index("idle in pen") < text.index("idle in gather")


def arriving_at(time):
    """Within a horizon of 10, whose last 4 are the hold."""
    sheep = np.where(np.arange(11)[:, None, None] < time, 200, 0) + np.eye(2)
    return staged("random", sheep, np.full((11, 1, 2), 300), task={"horizon": 10, "hold_time": 4})


@pytest.mark.parametrize(
    ("time", "kind", "text"),
    [
        (6, "success", "Succeeded: penned from t = 6"),
        (7, "failure", "Failed: too late, penned only from t = 7"),
        (11, "failure", "Failed: not penned at t = 10"),
    ],
)
def test_a_late_delivery_is_told_from_none(time, kind, text):
    assert outcome_of(arriving_at(time)) == (kind, text)


def test_a_part_of_an_episode_is_not_judged_and_nor_is_a_flock_that_is_only_watched():
    assert outcome_of(cut_at(arriving_at(0), 8)).kind == "unfinished"
    assert aim_of(load_config("starlings")) == aim_of(load_config("netlogo")) == ""


def test_a_subclass_with_another_goal_has_its_own_aim_and_curves():
    @register_task
    class Near(Drive):
        """Come within 50."""

        kind: str = "near"
        curves = ("farthest",)

        def at_goal(self, step):
            return step.measures["distance"] < 50

    run = simulate("idle", {"task": {"kind": "near", "horizon": 2}})
    assert (aim_of(run.config), [*curves_of(run)]) == ("Come within 50.", ["farthest"])
    Near.curves = ("furthest",)
    with pytest.raises(PluginError, match=r"no measure 'furthest'.*farthest"):
        curves_of(run)
