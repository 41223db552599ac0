"""What an env's `render` does."""

import logging
import math
from typing import Any

import numpy as np
from PIL import Image

from herding_env.drawing.frames import draw_frame
from herding_env.drawing.scene import Scene, view_of
from herding_env.drawing.views import Viewport
from herding_env.drawing.window import DisplayError, Window
from herding_env.mdp.step import Step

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
        self.view = Viewport(0j, 0, 0)
        """The part of the plane that the last frame showed."""
        self._last_time = math.inf
        self._window: Window | None = None

    def pixels(self, step: Step) -> Any:
        """(height, width, 3) bytes."""
        return np.array(self.draw(step))

    def show(self, step: Step) -> None:
        frame = self.draw(step)
        try:
            self._window = self._window or Window(f"herding: {step.config.scenario}", self._fps)
        except DisplayError as error:
            if step.state.time[0]:
                raise
            # Gymnasium's `check_env` renders a start in every mode, and must pass on a server.
            logging.getLogger(__name__).warning(error)
        else:
            self._window.show(frame)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._last_time = math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of an env chooses its own view, and opens its own window."""
        return type(self), (self._fps, self._size, self._margin)

    def draw(self, step: Step) -> Image.Image:
        """`step` is of one env."""
        scene, time = Scene(step), step.state.time[0]
        is_start, aspect = not time or time < self._last_time, self._size[0] / self._size[1]
        if scene.is_in_the_air and not step.config.dogs.count:
            least = step.config.scale.length if is_start else self.view.width
            width = max(_FOLLOW_RADII * scene.radii[0], least)
            self.view = Viewport.centred_on(scene.centres[0], width, aspect)
        elif is_start or not self._holds(scene):
            self.view = view_of([scene], self._margin).widened_to(aspect)
        self._last_time = time
        return draw_frame(scene, 0, step.actions[0], self.view, self._size)

    def _holds(self, scene: Scene) -> bool:
        above, last = scene.projections[0], scene.projections[-1]
        return bool(
            above.of_view(self.view).holds(scene.extent()).all()
            and last.of_view(self.view).holds(last.of(scene.states.sheep_positions)).all()
        )
