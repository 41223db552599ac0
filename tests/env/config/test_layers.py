"""What runs is what was asked for, whichever layer asked and in whichever form."""

import pytest

from herding_env import Config, ConfigError, Drive, load_config, scenario_names
from herding_env.config.files.yaml_files import yaml_text
from herding_env.config.layers import read_layer
from herding_env.config.scenarios import resolve_config
from herding_env.config.task import TASKS
from herding_env.flocks import Boids, Cohesion

RANGE = {"randomise.dogs": {"repulsion_strength": [3.5, 6.5], "friction": [4, 6]}}
TWO_SHEEP = {"flock.size": 2, "start.sheep": [[100, 0], [120, 0]]}
ONE_DOG = {"start.dogs": [[200, 0]]}


@pytest.fixture
def written(tmp_path):
    """Writes a config out in full, as a training run does."""

    def write(config, **sections):
        path = tmp_path / "config.yaml"
        path.write_text(yaml_text({**config.model_dump(mode="json"), **sections}))
        return path

    return write


@pytest.mark.parametrize("name", scenario_names())
def test_every_form_of_a_scenario_is_that_scenario(name, written):
    config = load_config(name)
    dump = config.model_dump(mode="json")
    assert Config(scenario=name) == Config.model_validate({"scenario": name}) == config
    assert Config.parse(dump) == Config(**dump) == config
    for form in [name, {"scenario": name}, dump, written(config), Config.parse(dump)]:
        assert resolve_config(form) == config
    assert resolve_config(config) is config


def test_a_config_that_names_its_scenario_has_its_walls_and_the_changes():
    config = Config(scenario="pen", flock={"size": 9})
    assert (len(config.terrain.pen), config.flock.size) == (6, 9)
    assert resolve_config(Config().model_copy(update={"scenario": "pen"})) == load_config("pen")


def test_a_config_that_names_no_scenario_is_only_its_given_fields():
    changes = Config(task={"target_speed": 2})
    assert load_config("waypoints", changes) == load_config("waypoints", {"task.target_speed": 2})
    with pytest.raises(ConfigError, match=r"target_speed has no effect.*task\.waypoints"):
        resolve_config(changes)


@pytest.mark.parametrize("made_with", ["random", "article", "boid-sheep", "obstacles", "netlogo"])
@pytest.mark.parametrize("asked", ["random", "pen", "slow-dog", "cucker-smale-dog"])
def test_a_stored_config_under_another_scenario_is_that_scenario(made_with, asked, written):
    change = {"task.hold_time": 50}
    config = load_config(made_with, change)
    for stored in [written(config, training={"steps": 9}), config]:
        assert load_config(asked, stored) == load_config(asked, change)
        assert load_config(None, stored, {"scenario": asked}) == load_config(asked, change)


def test_a_stored_change_that_would_undo_the_new_scenario_is_a_clash(written):
    path = written(load_config("random", {"start.dog_bearing": 0}))
    with pytest.raises(ConfigError, match=r"config\.yaml.*'random'.*dog_bearing.*'wrong-side'"):
        load_config("wrong-side", path)
    assert load_config("wrong-side", path, {"start.dog_bearing": 90}).start.dog_bearing == (90, 90)


def test_a_stored_file_whose_scenario_was_edited_by_hand_is_warned_of(written):
    with pytest.warns(UserWarning, match="names the scenario 'pen', but undoes all"):
        load_config(None, written(load_config("random"), scenario="pen"))


def test_a_short_file_wins_over_another_scenario_even_with_a_default():
    short = {"scenario": "random", "flock.size": 30}
    assert load_config("three-dogs", short).flock.size == 30
    assert load_config("three-dogs", load_config(None, short)).flock.size == 30


@pytest.mark.parametrize("strength", [25, 5])
def test_a_later_value_replaces_a_range(strength, written):
    for earlier in [RANGE, written(load_config(None, RANGE))]:
        config = load_config(None, earlier, {"dogs.repulsion_strength": strength})
        assert config.dogs.repulsion_strength == strength
        assert config.randomise.dogs == {"friction": (4, 6)}


def test_a_range_replaces_an_earlier_value_and_null_removes_it():
    config = load_config(None, {"dogs.repulsion_strength": 25}, RANGE)
    assert config.randomise.dogs["repulsion_strength"] == (3.5, 6.5)
    assert resolve_config(config) is config
    removed = load_config(None, RANGE, {"randomise.dogs.friction": None})
    assert list(removed.randomise.dogs) == ["repulsion_strength"]


@pytest.mark.parametrize(
    ("change", "dropped"),
    [
        ({"start.dog_bearing": 180}, {"dogs"}),
        ({"dogs.count": 2}, {"dogs"}),
        ({"flock.size": "10"}, {"sheep"}),
        ({"flock.size": 30}, set()),
        ({"start.radius": 60}, {"sheep"}),
        ({"start.flock_distance": 80}, {"sheep", "flock_centre"}),
    ],
)
def test_a_shipped_scenarios_positions_give_way(change, dropped, written):
    config = load_config("article", change)
    kept = {key for key in ("sheep", "dogs", "flock_centre") if getattr(config.start, key)}
    assert kept == {"sheep", "dogs", "flock_centre"} - dropped
    assert load_config(None, written(load_config("article")), change) == config
    assert load_config(None, written(config)) == resolve_config(config) == config


@pytest.mark.parametrize(
    ("earlier", "later", "message"),
    [
        (TWO_SHEEP, {"flock.size": 3}, r"start\.sheep has 2 positions for 3.*flock\.size"),
        (ONE_DOG, {"dogs.count": 2}, r"start\.dogs has 1 positions for 2.*dogs\.count"),
        (TWO_SHEEP, {"start.radius": 9}, r"start\.radius has no effect.*start\.sheep"),
        (ONE_DOG, {"start.dog_bearing": 9}, r"dog_bearing has no effect.*start\.dogs"),
        ({"start.flock_centre": [90, 0]}, {"start.flock_distance": 9}, r"start\.flock_centre"),
    ],
)
def test_a_users_positions_are_never_dropped(earlier, later, message, written):
    config = load_config(None, earlier)
    for form in [earlier, config, written(config)]:
        with pytest.raises(ConfigError, match=message):
            load_config(None, form, later)


@pytest.mark.parametrize(
    ("scenario", "settings", "decider"),
    [
        ("random", {**RANGE, "dogs.repulsion_strength": 25}, "randomise.dogs.repulsion_strength"),
        ("random", {**ONE_DOG, "start.dog_distance": 50}, "start.dogs"),
        ("random", {"task.target_speed": 2}, "task.waypoints"),
        ("random", {"terrain.clearance": 9}, "terrain.field"),
        ("pen", {"task.target_radius": 5}, "terrain.pen"),
        ("netlogo", {"start.flock_distance": 5}, "terrain.torus"),
        ("murmuration", RANGE, "dogs.count"),
    ],
)
def test_a_key_without_effect_is_refused_with_the_key_that_decides(scenario, settings, decider):
    with pytest.raises(ConfigError, match=f"has no effect, because .*{decider}"):
        load_config(scenario, settings)
    with pytest.raises(ConfigError, match=decider):
        Config(scenario=scenario, **settings)
    derived = load_config(scenario).replace(settings)
    assert resolve_config(derived) is derived


def test_a_refusal_names_both_layers(tmp_path):
    (tmp_path / "mine.yaml").write_text("start: {dogs: [[200, 0]]}")
    flags = read_layer({"start.dog_bearing": 9}, "the command line")
    with pytest.raises(ConfigError, match=r"\(from the command line\).*\(from .*mine\.yaml\)"):
        load_config(None, tmp_path / "mine.yaml", flags)


def test_a_study_may_switch_off_what_a_key_belongs_to():
    for count in range(3):
        assert load_config(None, {"dogs.count": count, "start.dog_gap": 9}).dogs.count == count
        assert load_config(None, {"start.dog_gap": 9}, {"dogs.count": count}).dogs.count == count
    nominal = load_config(None, {**RANGE, "dogs.repulsion_strength": 4})
    assert (nominal.dogs.repulsion_strength, len(nominal.randomise.dogs)) == (4, 2)


def test_a_stored_config_with_a_key_that_had_no_effect_opens_as_it_ran(written):
    dump = load_config("article").model_dump(mode="json")
    dump["start"]["dog_bearing"] = [180, 180]
    stored = Config.parse(dump)
    assert stored.start.dogs == ((-250, 170),)
    assert load_config(None, dump) == resolve_config(stored) == stored
    with pytest.warns(UserWarning, match=r"dog_bearing .*config\.yaml.* has no effect"):
        assert load_config(None, written(stored)) == stored


def test_another_model_drops_the_scenarios_keys_but_not_the_users(written):
    to_cohesion = {"flock.model": "cohesion"}
    for earlier in [{"scenario": "panic"}, written(load_config("panic"))]:
        assert load_config(None, earlier, to_cohesion).flock == Cohesion(size=100)
    assert load_config("panic", {"flock.friction": 2}, to_cohesion).flock.friction == 2
    with pytest.raises(ConfigError, match=r"flock\.sight.*because flock\.model is cohesion"):
        load_config("panic", {"flock.sight": 9}, to_cohesion)


def test_another_task_brings_its_own_defaults_and_rewards(written, tmp_path):
    class Linger(type(Config().task)):
        rewards = {"penned": 1.0}  # noqa: RUF012
        kind: str = "linger"
        hold_time: float = 7.0
        patience: float = 3.0

    TASKS.add("linger", Linger)
    earlier = load_config("three-dogs", {"reward.effort": 0.5})
    for form in [earlier, written(earlier)]:
        config = load_config(None, form, {"task.kind": "linger"})
        assert (config.task.horizon, config.task.hold_time) == (400, 7)
        assert {term: w for term, w in config.reward if w} == {"penned": 1, "effort": 0.5}
    (tmp_path / "own.yaml").write_text("task: {kind: linger, patience: 9}\nreward: {near: 2}")
    back = load_config(tmp_path / "own.yaml", {"task.kind": "drive"})
    assert (back.task, back.reward) == (Config().task, Config().reward)


def test_a_sections_class_chooses_the_model_and_a_subclass_is_not_lost():
    class Mine(Cohesion):
        pass

    config = Config(scenario="pen", flock=Boids(), task=Drive(horizon=5))
    assert (config.flock, config.task.horizon) == (Boids(), 5)
    with pytest.raises(ConfigError, match="Mine would run as the flock model 'cohesion'"):
        load_config(None, Config(flock=Mine()))
