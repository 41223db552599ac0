"""Writes an MP4 frame by frame, with the program ffmpeg."""

import contextlib
import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from PIL import Image

from herding_env.errors import InputError

_RAW = "-loglevel error -f rawvideo -pixel_format rgb24"
# H.264 with halved colour is what slides and browsers play. It needs sides of even length.
_ENCODING = (
    "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white -c:v libx264 -crf 18 -pix_fmt yuv420p "
    "-movflags +faststart"
)


def write_mp4(file: IO[bytes], frames: Iterable[Image.Image], fps: float) -> None:
    """Writes RGB `frames`, all of one size, to an open binary `file`."""
    if not shutil.which("ffmpeg"):
        raise InputError("an MP4 needs the program ffmpeg on your PATH; install it, or write a GIF")
    first = next(rest := iter(frames))
    with tempfile.TemporaryDirectory() as folder:
        video = Path(folder) / "video.mp4"
        source = f"{_RAW} -video_size {first.width}x{first.height} -framerate {fps} -i -"
        command = ["ffmpeg", *source.split(), *_ENCODING.split(), str(video)]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin
            with contextlib.suppress(BrokenPipeError), ffmpeg.stdin:  # Its status says so below.
                for frame in itertools.chain([first], rest):
                    ffmpeg.stdin.write(frame.tobytes())
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg failed with status {ffmpeg.returncode}")
        with video.open("rb") as finished:
            shutil.copyfileobj(finished, file)
