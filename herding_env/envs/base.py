"""What the single, vector and multi-agent envs have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from herding_env.config import Config
from herding_env.config.fields import choose
from herding_env.config.scenarios import ConfigLike, load_config
from herding_env.envs.batch import Batch, Snapshot
from herding_env.tasks.observations import BOUND

if TYPE_CHECKING:
    from herding_env.drawing.renderer import Renderer

_FPS = 30
METADATA = {"render_modes": ["rgb_array", "human"], "render_fps": _FPS}


def _box(bound: float, size: int) -> Any:
    return spaces.Box(-bound, bound, (size,), np.float32)


def action_box(dogs: int) -> Any:
    return _box(1, 2 * dogs)


class BatchEnv:
    """Owns a `Batch`, and offers its config, its saved state and pictures of it."""

    render_mode: str | None
    _renderer: "Renderer | None" = None

    def _open(
        self,
        count: int,
        scenario: str | None,
        config: ConfigLike,
        render_mode: str | None,
        lammps_commands: Sequence[str],
    ) -> Any:
        """Returns the observation space of one flock."""
        modes = METADATA["render_modes"]
        self.render_mode = (
            None if render_mode is None else choose("render_mode", render_mode, modes)
        )
        self.task = Batch(load_config(scenario, config), count, lammps_commands)
        return _box(BOUND, self.task.observer.size)

    @property
    def config(self) -> Config:
        """The scenario with every change applied."""
        return self.task.config

    def get_state(self) -> Snapshot:
        """All that `set_state` needs to continue from here exactly, later resets included."""
        return self.task.snapshot()

    def set_state(self, snapshot: Snapshot) -> None:
        self.task.restore(snapshot)

    def set_target(self, target: Any) -> None:
        """Moves the target for the rest of the episode. The next observation shows it."""
        self.task.set_targets(target)

    def _frame(self, flock: int) -> Any:
        """The flock's pixels or, in the mode `human`, None once they are in the window."""
        if self._renderer is None:
            from herding_env.drawing.renderer import Renderer  # Most envs never draw.

            self._renderer = Renderer(_FPS)
        if self.render_mode == "human":
            self._renderer.show(self.task, flock)
            return None
        return self._renderer.pixels(self.task, flock)

    def _close(self) -> None:
        if self._renderer:
            self._renderer.close()
        if hasattr(self, "task"):  # Gymnasium also closes an env whose constructor raised.
            self.task.close()
