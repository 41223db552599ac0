"""One env of a batch, with the attributes and methods of a Gymnasium env."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from herding_env.arrays import Floats32
from herding_env.envs.base import FPS, METADATA, BatchEnv, action_box
from herding_env.envs.batch import Batch
from herding_env.envs.snapshot import Snapshot, check_fit
from herding_env.errors import NotReadyError
from herding_env.starts.options import read_options
from herding_env.state import State

if TYPE_CHECKING:
    from herding_env.drawing.renderer import Renderer


class MemberEnv(BatchEnv, gymnasium.Env[Floats32, Floats32]):
    """The env number `index` of `batch`. It can do all but step, which the batch does as one."""

    metadata = METADATA
    _renderer: "Renderer | None" = None

    def __init__(self, batch: Batch, index: int, render_mode: str | None) -> None:
        self.batch, self.index, self.render_mode = batch, index, render_mode
        self.observation_space = batch.observer.space()
        self.action_space = action_box(batch.config.dogs.count, batch.config.dimensions)

    @property
    def state(self) -> State:
        """A copy of the current state, in float64 and model units."""
        with self.batch.lock:
            self.batch.engine.check_started()
            return self.batch.last_step.state[self.index].copy()

    # Gymnasium keeps an env's generator under these two names. Here the batch has it.
    @property
    def _np_random(self) -> np.random.Generator | None:
        return self.batch.generators[self.index]

    @_np_random.setter
    def _np_random(self, random: np.random.Generator | None) -> None:
        self.batch.generators[self.index] = random

    @property
    def _np_random_seed(self) -> int | None:
        return self.batch.generator_seeds[self.index]

    @_np_random_seed.setter
    def _np_random_seed(self, seed: int | None) -> None:
        self.batch.generator_seeds[self.index] = seed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        batch = self.batch
        given = {
            key: np.broadcast_to(value, (batch.count, *value.shape))
            for key, value in read_options(self.config, options).items()
        }
        with batch.lock:
            batch.reset(np.array([self.index]), [seed] * batch.count, given)
            if self.render_mode == "human":
                self.render()
            return batch.observe()[self.index], batch.info_of(self.index)

    def step(self, action: Floats32) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        raise NotImplementedError("the envs of a batch step together; step the vector env")

    def get_state(self) -> Snapshot:
        return self.batch.snapshot().of_envs([self.index])

    def set_state(self, snapshot: Snapshot) -> None:
        check_fit(snapshot, self.config, 1)
        with self.batch.lock:
            if self.batch.count > 1:
                single, snapshot = snapshot, self.batch.snapshot()
                snapshot.replace_env(self.index, single)
            self.batch.restore(snapshot)

    def set_target(self, target: Any) -> None:
        self.batch.set_targets(target, [self.index])

    def render(self) -> Any:
        """A frame or, in the mode `human`, None. Only the first env of a batch has a window."""
        if self.render_mode is None or (self.render_mode == "human" and self.index):
            return None
        if self._renderer is None:
            from herding_env.drawing.renderer import Renderer  # Most envs never draw.

            self._renderer = Renderer(FPS)
        with self.batch.lock:
            self.batch.engine.check_started()
            if self.index in self.batch.engine.stopped():
                raise NotReadyError(f"call reset() first for env {self.index}")
            draw = self._renderer.show if self.render_mode == "human" else self._renderer.pixels
            return draw(self.batch.step_of(self.index))

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
