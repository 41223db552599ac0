"""Writes a GIF frame by frame. Pillow's `save` holds every frame until it has seen the last."""

from collections.abc import Iterable
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

Pixels = NDArray[np.uint8]

_TRANSPARENT = 255
_KEEP_FOR_NEXT_FRAME = 1
_TRAILER = b";"


def write_gif(file: IO[bytes], frames: Iterable[tuple[Image.Image, int]], colours: bytes) -> None:
    """Writes a looping GIF, in which each frame holds only what has changed.

    Args:
        file: An open binary file.
        frames: Each RGB picture, all of one size, with the milliseconds for which it shows.
        colours: Red, green and blue of up to 255 colours. Each pixel takes the nearest.
    """
    table = Image.new("P", (1, 1))
    table.putpalette(colours)
    shown = None
    for picture, milliseconds in frames:
        pixels = np.asarray(picture.quantize(palette=table, dither=Image.Dither.NONE))
        if shown is None:
            screen = Image.new("P", picture.size)
            screen.putpalette(colours.ljust(3 * 256, b"\0"))
            file.writelines(GifImagePlugin.getheader(screen, info={"loop": 0})[0])
            file.writelines(GifImagePlugin.getdata(Image.fromarray(pixels), duration=milliseconds))
        else:
            patch, corner = _changes(shown, pixels)
            blend = {"transparency": _TRANSPARENT, "disposal": _KEEP_FOR_NEXT_FRAME}
            file.writelines(GifImagePlugin.getdata(patch, corner, duration=milliseconds, **blend))
        shown = pixels
    file.write(_TRAILER)


def _changes(before: Pixels, after: Pixels) -> tuple[Image.Image, tuple[int, int]]:
    """The smallest rectangle that holds every change, transparent elsewhere, and its corner."""
    changed = before != after
    box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
    return Image.fromarray(np.where(changed, after, _TRANSPARENT)).crop(box), box[:2]
