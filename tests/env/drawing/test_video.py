"""`herding draw` to an MP4, decoded again."""

import os
import shutil

import numpy as np
import pytest
from imageio_ffmpeg import read_frames
from PIL import Image

from herding_agents.cli import main
from herding_env.drawing.animation import save_mp4
from pictures import episode

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (shutil.which("ffmpeg") or os.environ.get("CI")), reason="needs ffmpeg"),
]


def test_an_mp4_shows_what_the_gif_does_and_plays_in_slides(tmp_path):
    episode().save(tmp_path / "run.npz")
    files = [str(tmp_path / name) for name in ("run.npz", "a.mp4", "a.gif")]
    assert main(["draw", files[0], "--width", "301", "--seconds", "0.2", "--out", *files[1:]]) == 0
    about, *frames = read_frames(files[1])
    assert (about["codec"], about["pix_fmt"][:7], about["fps"]) == ("h264", "yuv420p", 30)
    assert (about["size"], len(frames)) == ((302, 250), 6)  # Players need even sides.
    video = np.frombuffer(b"".join(frames), np.uint8).reshape(6, 250, 302, 3)[:, :, :301]
    with Image.open(files[2]) as gif:
        for place, expected in [(0, 0), (gif.n_frames - 1, 5)]:
            gif.seek(place)
            errors = abs(video - np.asarray(gif.convert("RGB"), float)).mean(axis=(1, 2, 3))
            assert errors.argmin() == expected


def test_a_failed_encoder_leaves_the_earlier_file(tmp_path, monkeypatch):
    monkeypatch.setattr("herding_env.drawing.mp4._CODEC", "unheard-of")
    (tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(OSError, match="ffmpeg failed"):
        save_mp4([episode()], tmp_path / "a.mp4", seconds=0.2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_missing_ffmpeg_is_named(tmp_path, monkeypatch, capsys):
    episode().save(tmp_path / "run.npz")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["draw", str(tmp_path / "run.npz"), "--out", str(tmp_path / "a.mp4")]) == 2
    assert "needs the program ffmpeg" in capsys.readouterr().err
