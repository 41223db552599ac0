"""Posters, GIFs, the palette, and the commands that make them."""

import dataclasses
import itertools
import json
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image, ImageSequence

from herding_agents.cli import main
from herding_env import Trajectory, scenario_names
from herding_env.drawing import animation
from herding_env.drawing.animation import save_gif
from herding_env.drawing.figures import save_figure
from herding_env.drawing.gif import write_gif
from herding_env.drawing.palette import DARK, LIGHT
from herding_env.drawing.poster import poster
from herding_env.drawing.replay import save_replay
from herding_env.drawing.scene import Scene, view_of
from pages import embedded_data
from pictures import (
    AWKWARD_NAME,
    Westward,
    across_the_edge,
    episode,
    lines_of,
    orange_columns,
    pixels_of,
    shrunk,
    staged,
    westward,
)

# Linear RGB as seen without one kind of cone: Machado, Oliveira and Fernandes (2009).
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.fixture
def saved(tmp_path):
    episode(horizon=20).save(tmp_path / "run.npz")
    return tmp_path / "run.npz"


def herding(*arguments):
    return main(list(map(str, arguments)))


def frames_of(path):
    return [frame.convert("RGB") for frame in ImageSequence.Iterator(Image.open(path))]


def cielab(colour, vision):
    encoded = np.array(to_rgb(colour))
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    to_relative_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
    xyz = to_relative_xyz @ np.clip(vision @ linear, 0, 1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 4 / 29)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("palette", [LIGHT, DARK], ids=["light", "dark"])
@pytest.mark.parametrize("vision", VISIONS)
def test_policies_differ_in_every_kind_of_colour_vision(palette, vision):
    seen = [cielab(colour, VISIONS[vision]) for colour in (*palette.policies, palette.ground)]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2)) > 15


@pytest.mark.slow
def test_simulate_writes_and_names_its_files(tmp_path, capsys):
    options = ["--policy", "heuristic", "idle", "--task.horizon", 5, "--dump", "--out", tmp_path]
    assert herding("simulate", *options) == 0
    said = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Wrote")]
    assert sorted(said) == sorted(f"Wrote {path}" for path in tmp_path.glob("[!.]*"))
    assert len(said) == 5
    first, second = (Trajectory.load(tmp_path / f"trajectory{n}.npz") for n in ("", "-2"))
    assert (first.states.sheep_positions[0] == second.states.sheep_positions[0]).all()
    runs = embedded_data(tmp_path / "replay.html")[0]["runs"]
    assert [run["name"] for run in runs] == ["heuristic", "idle"]


def test_without_a_dog_simulate_reports_the_order(tmp_path, capsys):
    assert herding("simulate", "--scenario", "netlogo", "--task.horizon", 3, "--out", tmp_path) == 0
    said = capsys.readouterr().out
    assert f"{Trajectory.load(tmp_path / 'trajectory.npz').order['polarisation'][-1]:.4g}" in said
    assert "Success" not in said


@pytest.mark.parametrize(
    ("policies", "reason"), [(["idle", "heuristik"], "did you mean"), (["idle"] * 13, "1 to 12")]
)
def test_simulate_refuses_before_it_runs(tmp_path, capsys, policies, reason):
    assert herding("simulate", "--policy", *policies, "--out", tmp_path / "out") == 2
    assert reason in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_draw_writes_each_format(saved, tmp_path):
    outs = [
        tmp_path / "new" / f"picture.{suffix}" for suffix in ("PNG", "svg", "pdf", "gif", "html")
    ]
    assert herding("draw", saved, saved, "--until", 12, "--seconds", 0.3, "--out", *outs) == 0
    png, svg, pdf, gif, html = outs
    assert Image.open(png).format == "PNG"
    assert ElementTree.parse(svg).getroot().tag.endswith("svg")
    assert pdf.read_bytes().startswith(b"%PDF")
    assert len(frames_of(gif)) == 6
    assert embedded_data(html)[0]["runs"][1]["tracks"]["time"]["frames"] == 13


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--out", "a.png", "a.avi"], "must end in .png"),
        (["--until", "-1"], "cannot be cut at -1"),
        (["--until", "nan"], "cannot be cut at nan"),
        (["--out", "a.gif", "--width", "5"], "width must be"),
        (["--out", "a.gif", "--width", "2000", "--seconds", "120"], "lower width or seconds"),
    ],
)
def test_draw_refuses_bad_options(saved, capsys, monkeypatch, options, reason):
    monkeypatch.chdir(saved.parent)
    assert herding("draw", saved, *options) == 2
    assert reason in capsys.readouterr().err
    assert list(saved.parent.iterdir()) == [saved]


def cut_short(path):
    path.write_bytes(path.read_bytes()[:2000])


def from_the_future(path):
    header = {**json.loads(str(np.load(path)["header"])), "format_version": 99}
    np.savez(path, **{**np.load(path), "header": json.dumps(header)})


def with_a_nan(path):
    np.savez(path, **{**np.load(path), "target": np.full((21, 2), np.nan)})


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (cut_short, "is damaged"),
        (from_the_future, "version 99, newer"),
        (with_a_nan, "not all finite"),
    ],
)
def test_draw_refuses_a_spoilt_trajectory(saved, capsys, spoil, reason):
    spoil(saved)
    assert herding("draw", saved, "--out", saved.with_suffix(".png")) == 2
    assert reason in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("scenario", scenario_names())
def test_every_scenario_can_be_drawn(tmp_path, scenario):
    run = episode(scenario, "random", horizon=2)
    save_gif([run], tmp_path / "run.gif", seconds=0.1, follow=True)
    assert len(pixels_of(frames_of(tmp_path / "run.gif")[-1], LIGHT.sheep, 60)) >= 10
    save_replay([run], tmp_path / "run.html")
    assert (
        len(embedded_data(tmp_path / "run.html")[0]["runs"][0]["dogColours"])
        == run.config.dogs.count
    )
    field = poster([run]).axes[0]
    sheep = run.states.sheep_positions[..., :2].reshape(-1, 2)
    assert all(field.viewLim.contains(*place) for place in sheep)


@pytest.mark.slow
def test_a_poster_plots_the_run_and_keeps_names_as_text(tmp_path):
    run = dataclasses.replace(episode(), policy=AWKWARD_NAME + "\udcff")
    figure = poster([run])
    save_figure(figure, tmp_path / "poster.svg")
    ElementTree.parse(tmp_path / "poster.svg")
    field, distance, dispersion = figure.axes
    assert field.get_title("left") == "…" + AWKWARD_NAME[-29:] + "\\udcff"
    assert {"t = 0", "t = 900"} <= {text.get_text() for text in field.texts}
    # The article's published start.
    assert distance.lines[0].get_ydata()[0] == pytest.approx(202.16, abs=0.005)
    assert dispersion.lines[0].get_ydata()[0] == pytest.approx(1006.1, abs=0.05)


def test_a_tasks_own_measures_come_first_under_their_labels(tmp_path):
    run = westward()
    x = run.states.sheep_positions[..., 0]
    _, west, astray = poster([run]).axes
    assert [own.get_title("left") for own in (west, astray)] == list(Westward.labels.values())
    assert west.lines[0].get_ydata() == pytest.approx(-x.mean(axis=1) / 1e4)
    assert west.get_ylim()[0] < west.lines[0].get_ydata().min() < 0
    assert astray.lines[0].get_ydata().tolist() == (x.max(axis=1) > 0).tolist()


@pytest.mark.parametrize("scenario", ["article", "pen"])
def test_a_field_in_metres_looks_as_the_same_field_in_model_units(tmp_path, scenario):
    run = episode(scenario, horizon=20)
    small = shrunk(run, 1 / 10)
    for name, own in [("large", run), ("small", small)]:
        save_gif([own], tmp_path / f"{name}.gif", seconds=0.1)
    first, second = (np.array(frames_of(path)) for path in sorted(tmp_path.iterdir()))
    above_the_text = np.s_[:, :-40]
    assert (first != second)[above_the_text].any(axis=-1).mean() < 1e-3
    assert Scene(small.frames).readout(0).endswith(f"distance {run.info['distance'][0] / 10:.2f}")


def test_a_lone_animal_at_rest_gets_a_view_in_the_scenarios_scale():
    run = staged("random", [[(3, 4)]], np.zeros((1, 0, 2)), scale={"length": 5})
    assert view_of([Scene(run.frames)])[:3] == (3 + 4j, 0.5, 0.5)


def test_a_gif_has_a_panel_and_a_colour_for_each_policy(tmp_path):
    save_gif([episode(), episode(horizon=20)], tmp_path / "two.gif", width=300, seconds=0.2)
    first, *_, last = frames_of(tmp_path / "two.gif")
    assert set(pixels_of(last, LIGHT.policy(0))[:, 0] // 301) == {0}
    assert set(pixels_of(last, LIGHT.policy(1))[:, 0] // 301) == {1}
    start, end = (
        np.median(pixels_of(own.crop((0, 0, 300, 249)), LIGHT.sheep), 0) for own in (first, last)
    )
    target = np.median(pixels_of(first.crop((0, 0, 300, 249)), LIGHT.pen, 0), 0)
    assert np.hypot(*end - target) < 5 < 80 < np.hypot(*start - target)


def test_a_gif_shows_exactly_the_frames_that_it_was_given(tmp_path):
    random = np.random.default_rng(0)
    colours = (8 * random.permutation(32)[:30].reshape(10, 3)).astype(np.uint8)
    indices = np.tile(random.integers(10, size=(20, 30)), (5, 1, 1))
    indices[1:, 3:9, 11:14] = 0
    indices[3:, -1, -1] = (indices[0, -1, -1] + 1) % 10  # The frames 1 and 2 are the same.
    indices[4] = random.integers(10, size=(20, 30))
    durations = [50, 60, 70, 80, 1200]
    with (tmp_path / "a.gif").open("wb") as file:
        pictures = map(Image.fromarray, colours[indices])
        write_gif(file, zip(pictures, durations, strict=True), colours.tobytes())
    assert np.array_equal(frames_of(tmp_path / "a.gif"), colours[indices])
    gif = Image.open(tmp_path / "a.gif")
    assert gif.info["loop"] == 0
    assert [frame.info["duration"] for frame in ImageSequence.Iterator(gif)] == durations


def test_a_gif_is_written_as_it_is_drawn_and_keeps_no_frames(tmp_path, monkeypatch):
    living, counts, sizes, files, draw = [], [], [], [], animation.draw_frame

    def write(file, *arguments, original=animation.write_gif):
        files.append(file)
        original(file, *arguments)

    def watch(*arguments, **options):
        counts.append(sum(picture() is not None for picture in living))
        sizes.append(files[0].tell())
        return draw(*arguments, **options)

    def quantize(*arguments, original=Image.Image.quantize, **options):
        living.append(weakref.ref(picture := original(*arguments, **options)))
        return picture

    monkeypatch.setattr(animation, "draw_frame", watch)
    monkeypatch.setattr(animation, "write_gif", write)
    monkeypatch.setattr(Image.Image, "quantize", quantize)
    save_gif([episode()], tmp_path / "a.gif", width=160, seconds=2)
    assert len(living) == 40
    assert max(counts) <= 1
    assert sizes[-1] > (tmp_path / "a.gif").stat().st_size / 2


def test_no_trail_streaks_across_a_torus(tmp_path):
    run = across_the_edge()
    save_gif([run], tmp_path / "torus.gif", seconds=0.1)
    left, middle, right = np.array_split(orange_columns(frames_of(tmp_path / "torus.gif")[-1]), 3)
    assert (left.any(), middle.any(), right.any()) == (True, False, True)
    stretches = lines_of(poster([run]).axes[0], edge=LIGHT.policy(0))
    assert [np.ptp(stretch[:, 0]) for stretch in stretches] == [18, 20]
