"""What an env's `render` does."""

import logging
from typing import Any

import numpy as np
from PIL import Image

from herding_env.arrays import as_complex
from herding_env.drawing.frames import Painter, readout
from herding_env.drawing.scene import sheep_radius, view_of
from herding_env.drawing.window import DisplayError, Window
from herding_env.envs.batch import Batch
from herding_env.errors import NotReadyError

FRAME_SIZE = (480, 480)

# The rest of the episode is unknown, so the view leaves more room than a replay's.
_MARGIN = 0.14


class Renderer:
    """Draws a task's flocks. A view is chosen at each start, and again if the flock leaves it."""

    def __init__(self, fps: float) -> None:
        self._fps = fps
        self._painters: dict[int, Painter] = {}
        self._last_steps: dict[int, int] = {}
        self._window: Window | None = None

    def pixels(self, task: Batch, flock: int) -> Any:
        """(height, width, 3) bytes."""
        return np.array(self._draw(task, flock))

    def show(self, task: Batch, flock: int) -> None:
        frame = self._draw(task, flock)
        try:
            self._window = self._window or Window(f"herding: {task.config.scenario}", self._fps)
        except DisplayError as error:
            if task.steps[flock]:
                raise
            # Gymnasium's `check_env` renders a start in every mode, and must pass on a server.
            logging.getLogger(__name__).warning(error)
        else:
            self._window.show(frame)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._painters.clear()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of an env chooses its own view, and opens its own window."""
        return type(self), (self._fps,)

    def _draw(self, task: Batch, flock: int) -> Image.Image:
        with task.lock:
            state = task.state()[flock]
            if flock in task.engine.stopped():
                raise NotReadyError(f"call reset() first for env {flock}")
            measures, step = task.measures[flock], task.steps.item(flock)
            painter = self._painters.get(flock)
            if (
                painter is None
                or step < max(self._last_steps[flock], 1)
                or not painter.view.holds(as_complex(state.sheep_positions)).all()
                or (task.config.dogs.count and not painter.view.holds(as_complex(state.target)))
            ):
                view = view_of(task.config, [state], _MARGIN)
                first_target = np.array(task.config.start.target) if step else state.target
                painter = Painter(task.config, view, first_target, FRAME_SIZE)
            self._painters[flock], self._last_steps[flock] = painter, step
            text = readout(task.config, state.time, measures)
            radius = sheep_radius(task.config, measures["dispersion"])
            return painter.frame(state, task.actions[flock], radius, readout=text)
