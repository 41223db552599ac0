"""Config files as people write them: the same result as a clean one, or a message that helps."""

import os
import tempfile

import numpy as np
import pytest

from herding_env import ConfigError, HerdingEnv, HerdingVectorEnv, load_config

CLEAN = """\
# Für Zoë
scenario: slow-dog
flock:
  size: 40
  friction: 0.25
  normalised: true
task:
  observation: full
  waypoints: [[100, 50.5]]
engine:
  timestep: 0.001
"""
AWKWARD_NAMES = ["two words", "it's", 'a "b" c', 'a"""b', "#1", "$HOME ${x} $(1)", "Zoë 羊", "a &"]


def load(folder, content):
    path = folder / "my.yaml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_config(None, path)


def test_the_clean_file_means_what_it_says(tmp_path):
    config = load(tmp_path, CLEAN)
    assert (config.flock.size, config.flock.friction, config.flock.normalised) == (40, 0.25, True)
    assert (config.task.observation, config.task.waypoints) == ("full", ((100, 50.5),))
    assert (config.engine.timestep, config.dogs.max_acceleration) == (0.001, 25)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings_and_line_ends(tmp_path, encoding, line_end):
    assert load(tmp_path, CLEAN.replace("\n", line_end).encode(encoding)) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("clean", "written"),
    [
        ("0.001", "1e-3"),
        ("0.001", "1E-03"),
        ("0.001", "'1e-3'"),
        ("0.25", ".25"),
        ("0.25", '"0.25"  # drag'),
        ("40", '"40"'),
        ("40", "040"),
        ("40", "4e1"),
        ("40", "40.0"),
        ("size: 40", "size:\t40\t"),
        ("full", "FULL"),
        ("slow-dog", "Slow-Dog"),
        ("flock:\n", "flock:\n  model: Cohesion\n"),
        ("true", "Yes"),
        ("true", "'TRUE'"),
        ("100, 50.5", "100.000,'50.5'"),
        ("task:", "dogs:\nstart: {}\nterrain:\n  pen:\nrandomise:\n  flock:\ntask:"),
        ("  ", "\N{NO-BREAK SPACE}" * 2),
        ("  ", "\t"),
        ("# Für Zoë", "---"),
        ("engine:\n  timestep", "engine.timestep"),
        ("flock:\n  size: 40", "flock.size: 40\nflock:"),
        ("  size: 40", "  <<: {size: 40, friction: 9}"),
    ],
)
def test_other_spellings(tmp_path, clean, written):
    assert clean in CLEAN
    assert load(tmp_path, CLEAN.replace(clean, written)) == load(tmp_path, CLEAN)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("name", ["µ", "5°", "“€”", "Größe"])
def test_a_short_file_keeps_its_letters(tmp_path, name, encoding):
    (tmp_path / f"{name}.csv").write_text("x,y\n200,7")
    assert load(tmp_path, f"start.dogs: {name}.csv".encode(encoding)).start.dogs == ((200, 7),)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "flock:\n"])
def test_a_file_without_settings_changes_nothing(tmp_path, text):
    assert load(tmp_path, text).model_dump() == load_config().model_dump()


@pytest.mark.parametrize(
    ("clean", "written", "message"),
    [
        ("0.25", "0,25", "flock.friction: '0,25' has a comma; write a decimal point"),
        ("\n  timestep: 0.001", " {timestep: 0,001}", "line 10: ',001' looks like a decimal comma"),
        ("50.5", "50,5", "line 9: '50,5' looks like a decimal comma"),
        ("40", "1.000", "flock.size: '1.000' may mean thousands"),
        ("  size", "\tsize", "line 5: .*indent with spaces, not tabs"),
        ("  friction", "\tfriction", "line 5: .*indent with spaces, not tabs"),
        ("friction: 0.25", "size: 41", "line 5: the key 'size' is repeated"),
        ("engine:", "flock:", "line 10: the key 'flock' is repeated"),
        ("engine:", "flock.size: 3\nengine:", "'flock.size' is given twice"),
        ("friction", "fricton", "flock: unknown setting 'fricton'; did you mean 'friction'"),
        ("task", "Task", "did you mean 'task'"),
        ("  timestep", "timestep", "did you mean 'engine.timestep'"),
        ("full", "ful", "unknown observation 'ful'; did you mean 'full'"),
        ("slow-dog", "slow_dog", "did you mean 'slow-dog'"),
        ("0.25", "", "flock.friction: has no value"),
        ("0.25", "nan", "flock.friction: should be a finite number"),
        ("0.25", "-1", "flock.friction: should be greater than or equal to 0"),
        ("40", "true", "flock.size: must be a number"),
        ("40", "40.5", "flock.size: should be a valid integer"),
        ("[[100, 50.5]]", "(100, 50)", "task.waypoints: must be a list in square brackets"),
        ("timestep: ", "timestep = ", "engine: must be a section of 'key: value' settings"),
        ("# Für Zoë", "```yaml", "line 1: .*```yaml"),
        ("40", "!!python/name:os.sep ''", "line 4: .*the tag .*python/name"),
        ("task:", "---\ntask:", "a second document, after '---'"),
        ("# Für Zoë", "stored: maybe", "stored: must be true or false"),
        ("# Für Zoë", "version: 99", "upgrade herding"),
        ("# Für Zoë", "PK\3\4", "is not YAML text"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(tmp_path, clean, written, message):
    with pytest.raises(ConfigError, match=f"my.yaml.*{message}"):
        load(tmp_path, CLEAN.replace(clean, written))


@pytest.mark.parametrize(("name", "cause"), [("absent.yaml", "No such file"), ("", "directory")])
def test_an_unreadable_file_is_named(tmp_path, name, cause):
    with pytest.raises(ConfigError, match=f"{tmp_path.name}.*{cause}"):
        load_config(None, tmp_path / name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": {"flock": {"size": 3}}}, "pass settings as `config`"),
        ({"lammps_commands": [3]}, "list of strings"),
        ({"autoreset_mode": "same_step"}, "did you mean 'SameStep'"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(ConfigError, match=message):
        HerdingVectorEnv(**arguments)


def native_episode(config_folder):
    (config_folder / "native.yaml").write_text("engine: {forces: native}\nflock: {size: 5}")
    with HerdingEnv(config=config_folder / "native.yaml") as env:
        env.reset(seed=0)
        return env.step(np.ones(2))[0]


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "two\nlines", os.fsdecode(b"caf\xe9")])
def test_awkward_paths_also_where_they_reach_lammps(tmp_path, monkeypatch, name):
    """Native forces hand LAMMPS a table in the folder for temporary files."""
    expected = native_episode(tmp_path)
    folder = tmp_path / name
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    assert tempfile.gettempdir() == str(folder)
    assert np.array_equal(native_episode(folder), expected)
    assert [path.name for path in folder.iterdir()] == ["native.yaml"]
