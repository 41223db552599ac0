"""Many envs in one LAMMPS instance, as a Gymnasium `VectorEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.config.fields import choose
from herding_env.config.scenarios import ConfigLike
from herding_env.envs.base import METADATA, BatchEnv, action_box
from herding_env.errors import InputError
from herding_env.state import State
from herding_env.tasks.starts import read_options


def _with_masks(info: dict[str, Any], mask: Flags) -> dict[str, Any]:
    """Gymnasium pairs each key with one that says which envs have it."""
    masks = np.tile(mask, (len(info), 1))
    return info | {f"_{key}": row for key, row in zip(info, masks, strict=True)}


class HerdingVectorEnv(BatchEnv, VectorEnv[Floats32, Floats32, Any]):
    """`num_envs` copies of `HerdingEnv`, each running exactly as it would alone.

    `reset(seed=s)` seeds env i with s + i; a list gives each its own seed. A reset option is given
    once for all envs or once for each, and the option `reset_mask` resets only some.
    """

    def __init__(
        self,
        num_envs: int = 1,
        scenario: str | None = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        spelt = getattr(autoreset_mode, "value", autoreset_mode)
        modes = [mode.value for mode in AutoresetMode]
        self._autoreset_mode = AutoresetMode(choose("autoreset_mode", spelt, modes))
        self.metadata = {**METADATA, "autoreset_mode": self._autoreset_mode}
        self.num_envs = num_envs
        self.single_observation_space = self._open(
            num_envs, scenario, config, render_mode, lammps_commands
        )
        self.single_action_space = action_box(self.config.dogs.count)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everyone = np.ones(num_envs, bool)

    @property
    def state(self) -> State:
        """A copy of the current state, with the env as its first axis."""
        return self.task.state()

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Any = None
    ) -> tuple[Floats32, dict[str, Any]]:
        mask = self._everyone
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)
            mask = np.asarray(options.pop("reset_mask"))
            if mask.dtype != bool or mask.shape != (self.num_envs,) or not mask.any():
                raise InputError(f"reset_mask must be {self.num_envs} booleans, not all false")
        given = read_options(self.config, options, self.num_envs)
        with self.task.lock:
            self.task.reset(np.flatnonzero(mask), self._seeds(seed), given)
            self.closed = False
            return self._outcome(mask)

    def step(self, actions: Floats32) -> tuple[Floats32, Floats, Flags, Flags, dict[str, Any]]:
        task, mode = self.task, self._autoreset_mode
        checked = real_array("the actions", actions, (self.num_envs, 2 * self.config.dogs.count))
        with task.lock:
            had_ended = task.steps >= task.episode_steps
            task.step(checked.reshape(task.actions.shape))
            if mode is AutoresetMode.NEXT_STEP and had_ended.any():
                task.reset(np.flatnonzero(had_ended))
            rewards = task.rewards[:, -1].copy()
            truncated = task.steps >= task.episode_steps
            final = {}
            if mode is AutoresetMode.SAME_STEP and truncated.any():
                final = self._final_step(truncated)
                task.reset(np.flatnonzero(truncated))
            observations, info = self._outcome(self._everyone)
        return observations, rewards, np.zeros_like(truncated), truncated, info | final

    def render(self) -> Any:
        """A frame of each env. A window shows the first."""
        if self.render_mode == "rgb_array":
            return tuple(self._frame(flock) for flock in range(self.num_envs))
        return self._frame(0) if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self._close()

    def _outcome(self, mask: Flags) -> tuple[Floats32, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self.task.observe(), _with_masks(self.task.info(), mask)

    def _final_step(self, ended: Flags) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        for flock, observation in zip(
            np.flatnonzero(ended), self.task.observe()[ended], strict=True
        ):
            observations[flock] = observation
        info = _with_masks(self.task.info(), ended)
        return _with_masks({"final_obs": observations, "final_info": info}, ended)

    def _seeds(self, seed: Any) -> list[int | None] | None:
        if seed is None:
            return None
        if isinstance(seed, int | np.integer):
            return [int(seed) + env for env in range(self.num_envs)]
        if np.shape(seed) != (self.num_envs,):
            raise InputError(f"seed must be a whole number or a list of {self.num_envs}")
        return list(seed)
