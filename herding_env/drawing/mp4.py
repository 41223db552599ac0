"""Writes an MP4 frame by frame, with matplotlib's writer for the program ffmpeg."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
from matplotlib.animation import FFMpegWriter
from matplotlib.figure import Figure
from PIL import Image

from herding_env.errors import InputError

_CODEC = "h264"


def write_mp4(file: IO[bytes], frames: Iterable[Image.Image], fps: int) -> None:
    """Writes RGB `frames`, all of one size, to an open binary `file`."""
    if not FFMpegWriter.isAvailable():
        raise InputError("an MP4 needs the program ffmpeg on your PATH; install it, or write a GIF")
    first = next(rest := iter(frames))
    # Slides and browsers play only sides of even length.
    figure = Figure((first.width + first.width % 2, first.height + first.height % 2), dpi=1)
    picture = figure.figimage(np.asarray(first), yo=first.height % 2)
    writer = FFMpegWriter(fps, _CODEC, extra_args=["-crf", "18", "-movflags", "+faststart"])
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder, "video.mp4")
        try:
            with writer.saving(figure, video, dpi=1):
                for frame in itertools.chain([first], rest):
                    picture.set_data(np.asarray(frame))
                    writer.grab_frame()
        except subprocess.CalledProcessError as error:
            raise OSError(f"ffmpeg failed with status {error.returncode}") from None
        with video.open("rb") as finished:
            shutil.copyfileobj(finished, file)
