"""What an env's `render` does."""

import logging
from typing import Any

import numpy as np
from PIL import Image

from herding_env.arrays import as_complex
from herding_env.drawing.frames import Painter, readout
from herding_env.drawing.scene import Viewport, body_of, sheep_radius, view_of
from herding_env.drawing.window import DisplayError, Window
from herding_env.tasks.step import Step

FRAME_SIZE = (480, 480)

# The rest of the episode is unknown, so the view leaves more room than a replay's.
_MARGIN = 0.14
# A view that travels with a flock is at least this many of its radii wide.
_FOLLOW_RADII = 3.2


class Renderer:
    """Draws one env. A view is chosen at each start, and again if the flock leaves it.

    The view travels with a flock that flies with no dog.

    Args:
        fps: The most frames that the window shows in a second.
        size: The width and height of a frame, in pixels.
        margin: The room round the animals and the target, as a share of their extent.
    """

    def __init__(
        self, fps: float, size: tuple[int, int] = FRAME_SIZE, margin: float = _MARGIN
    ) -> None:
        self._fps, self._size, self._margin = fps, size, margin
        self._painter: Painter | None = None
        self._last_time = 0.0
        self._window: Window | None = None

    @property
    def view(self) -> Viewport:
        """The part of the plane that the last frame showed."""
        assert self._painter
        return self._painter.view

    def pixels(self, step: Step, env: int) -> Any:
        """(height, width, 3) bytes."""
        return np.array(self.draw(step, env))

    def show(self, step: Step, env: int) -> None:
        frame = self.draw(step, env)
        try:
            self._window = self._window or Window(f"herding: {step.config.scenario}", self._fps)
        except DisplayError as error:
            if step.state.time[env]:
                raise
            # Gymnasium's `check_env` renders a start in every mode, and must pass on a server.
            logging.getLogger(__name__).warning(error)
        else:
            self._window.show(frame)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._painter = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of an env chooses its own view, and opens its own window."""
        return type(self), (self._fps, self._size, self._margin)

    def draw(self, step: Step, env: int) -> Image.Image:
        config, state, statistics = step.config, step.state[env], step.packed.statistics[env]
        painter = self._painter
        if not state.time or state.time < self._last_time:
            painter = None
        if config.dimensions == 3 and not config.dogs.count:
            least = painter.view.width if painter else config.scale.length
            (x, y, z), extent = body_of(state.sheep_positions)
            view = Viewport(complex(x, y), max(_FOLLOW_RADII * float(extent), least), 0.0, z)
            painter = Painter(config, view, state.target, self._size)
        elif (
            painter is None
            or not painter.shows(state.sheep_positions)
            or (config.dogs.count and not painter.view.holds(as_complex(state.target[:2])))
        ):
            view = view_of(config, [state], self._margin)
            first_target = np.array(config.start.target if state.time else state.target)
            painter = Painter(config, view, first_target, self._size)
        self._painter, self._last_time = painter, state.time
        text = readout(config, state.time, statistics)
        radius = sheep_radius(config, statistics["dispersion"])
        return painter.frame(state, step.actions[env], radius, readout=text)
