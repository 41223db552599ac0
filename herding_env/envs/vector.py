"""Many envs in one LAMMPS instance, as a Gymnasium `VectorEnv`."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.config.schema.fields import choose
from herding_env.envs.base import METADATA, BatchEnv, action_box
from herding_env.envs.member import MemberEnv
from herding_env.errors import ConfigError, InputError
from herding_env.starts.options import read_options
from herding_env.state import State


def _with_masks(info: dict[str, Any], mask: Flags) -> dict[str, Any]:
    """Gymnasium pairs each key with one that says which envs have it."""
    masks = mask[None].repeat(len(info), axis=0)
    return info | {f"_{key}": row for key, row in zip(info, masks, strict=True)}


def _checked_limit(steps: int | None) -> int | None:
    if steps is None or steps == -1:  # To Gymnasium, −1 is no limit of its own.
        return None
    if isinstance(steps, bool) or not isinstance(steps, int | np.integer) or steps < 1:
        raise ConfigError(f"max_episode_steps must be a whole number of at least 1, got {steps!r}")
    return int(steps)


class HerdingVectorEnv(BatchEnv, VectorEnv[Floats32, Floats32, Any]):
    """`num_envs` copies of `HerdingEnv`, each running exactly as it would alone.

    `reset(seed=s)` seeds env i with s + i; a list gives each its own seed. A reset option is given
    once for all envs or once for each, and the option `reset_mask` resets only some.

    Args:
        num_envs: The number of envs. The next four arguments are those of `HerdingEnv`.
        autoreset_mode: One of Gymnasium's three. With `Disabled`, an env may run on past its end.
        max_episode_steps: Truncates episodes, in place of `task.horizon`.
    """

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        spelt = getattr(autoreset_mode, "value", autoreset_mode)
        modes = [mode.value for mode in AutoresetMode]
        self.autoreset_mode = AutoresetMode(choose("autoreset_mode", spelt, modes))
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.num_envs = num_envs
        self._open(num_envs, scenario, config, render_mode, lammps_commands)
        self._limit = _checked_limit(max_episode_steps) or self.batch.episode_steps
        self.single_observation_space = self.batch.observer.space()
        self.single_action_space = action_box(self.config.dogs.count, self.config.dimensions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._everyone = np.ones(num_envs, bool)

    @property
    def state(self) -> State:
        """A copy of the current state, with the env as its first axis."""
        return self.batch.state()

    @functools.cached_property
    def envs(self) -> list[MemberEnv]:
        """Each env on its own, as in `SyncVectorEnv`. They can do all but step."""
        members = [MemberEnv(self.batch, env, self.render_mode) for env in range(self.num_envs)]
        for member in members:
            member.spec = self.spec
        return members

    @property  # type: ignore[misc]  # As in `SyncVectorEnv`, there is one for each env.
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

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
        with self.batch.lock:
            self.batch.reset(np.flatnonzero(mask), self._seeds(seed), given)
            self.closed = False
            return self.batch.observe(), self._show(mask)

    def step(self, actions: Floats32) -> tuple[Floats32, Floats, Flags, Flags, dict[str, Any]]:
        batch, mode = self.batch, self.autoreset_mode
        checked = real_array("the actions", actions, (self.num_envs, batch.actions[0].size))
        with batch.lock:
            restarting = self._ended() if mode is AutoresetMode.NEXT_STEP else ()
            if len(restarting):
                checked[restarting] = 0  # Gymnasium ignores these actions, so they may be anything.
            observations, rewards, terminated = batch.step(checked)
            if len(restarting):
                batch.reset(np.asarray(restarting))
                observations = batch.observe()
            outcome = rewards[:, -1].copy(), terminated.copy(), batch.steps >= self._limit
            final = {}
            if mode is AutoresetMode.SAME_STEP and len(ended := self._ended()):
                final = self._final_step(observations, outcome[1] | outcome[2])
                batch.reset(ended)
                observations = batch.observe()
            return observations, *outcome, self._show(self._everyone) | final

    def render(self) -> Any:
        """A frame of each env. A window shows the first."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute `name` or, if that is a method, its result for these arguments."""
        found = [getattr(env, name) for env in self.envs]
        return tuple(item(*args, **kwargs) if callable(item) else item for item in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each env's attribute `name`."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Sets an attribute of each env, to one value or to those of a list or tuple."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"expected one value or a list of {self.num_envs}, got {len(each)}")
        for env, value in zip(self.envs, each, strict=True):
            setattr(env, name, value)

    def close_extras(self, **_: Any) -> None:
        for env in vars(self).get("envs", ()):
            env.close()
        if hasattr(self, "batch"):  # Gymnasium also closes an env whose constructor raised.
            self.batch.close()

    def _step_limit(self) -> int:
        return self._limit

    def _ended(self) -> Any:
        return (self.batch.terminated | (self.batch.steps >= self._limit)).nonzero()[0]

    def _show(self, mask: Flags) -> dict[str, Any]:
        """The `info`, once a window has been brought up to date."""
        if self.render_mode == "human":
            self.envs[0].render()
        return _with_masks(self.batch.info(), mask)

    def _final_step(self, last: Floats32, ended: Flags) -> dict[str, Any]:
        observations = np.full(self.num_envs, None, object)
        for env in np.flatnonzero(ended):
            observations[env] = last[env]
        info = _with_masks(self.batch.info(), ended)
        return _with_masks({"final_obs": observations, "final_info": info}, ended)

    def _seeds(self, seed: Any) -> list[int | None] | None:
        if seed is None:
            return None
        if isinstance(seed, int | np.integer):
            return [int(seed) + env for env in range(self.num_envs)]
        if np.shape(seed) != (self.num_envs,):
            raise InputError(f"seed must be a whole number or a list of {self.num_envs}")
        return list(seed)
