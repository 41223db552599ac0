"""Many envs in one LAMMPS instance, as a Gymnasium `VectorEnv`."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.config.fields import choose
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.envs.base import METADATA, BatchEnv, action_box, observation_box
from herding_env.envs.member import MemberEnv
from herding_env.errors import ConfigError, InputError
from herding_env.state import State
from herding_env.tasks.start_sampler import read_options


def _with_masks(info: dict[str, Any], mask: Flags) -> dict[str, Any]:
    """Gymnasium pairs each key with one that says which envs have it."""
    masks = mask[None].repeat(len(info), axis=0)
    return info | {f"_{key}": row for key, row in zip(info, masks, strict=True)}


class HerdingVectorEnv(BatchEnv, VectorEnv[Floats32, Floats32, Any]):
    """`num_envs` copies of `HerdingEnv`, each running exactly as it would alone.

    `reset(seed=s)` seeds env i with s + i; a list gives each its own seed. A reset option is given
    once for all envs or once for each, and the option `reset_mask` resets only some.

    Args:
        num_envs: The number of envs. The next four arguments are those of `HerdingEnv`.
        autoreset_mode: One of Gymnasium's three. With `Disabled`, an env may run on past its end.
        max_episode_steps: Truncates episodes before `task.horizon`.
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
        self._limit = self._checked_limit(max_episode_steps)
        self.single_observation_space = observation_box(self.batch.observer.size)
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
            return self._observe(mask)

    def step(self, actions: Floats32) -> tuple[Floats32, Floats, Flags, Flags, dict[str, Any]]:
        batch, mode = self.batch, self.autoreset_mode
        checked = real_array("the actions", actions, (self.num_envs, batch.actions[0].size))
        with batch.lock:
            restarting = self._ended() if mode is AutoresetMode.NEXT_STEP else ()
            if len(restarting):
                checked[restarting] = 0  # Gymnasium ignores these actions, so they may be anything.
            batch.step(checked.reshape(batch.actions.shape))
            if len(restarting):
                batch.reset(np.asarray(restarting))
            rewards, terminated = batch.rewards[:, -1].copy(), batch.terminated.copy()
            truncated, final = batch.steps >= self._limit, {}
            if mode is AutoresetMode.SAME_STEP and len(ended := self._ended()):
                final = self._final_step(terminated | truncated)
                batch.reset(ended)
            observations, info = self._observe(self._everyone)
        return observations, rewards, terminated, truncated, info | final

    def render(self) -> Any:
        """A frame of each env. A window shows the first."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute `name` or, if that is a method, its result for these arguments."""
        found = [getattr(env, name) for env in self.envs]
        return tuple(own(*args, **kwargs) if callable(own) else own for own in found)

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

    def _checked_limit(self, steps: int | None) -> int:
        most = self.batch.episode_steps
        if steps is None or steps == -1:  # To Gymnasium, −1 is no limit of its own.
            return most
        if (
            isinstance(steps, bool)
            or not isinstance(steps, int | np.integer)
            or not 0 < steps <= most
        ):
            raise ConfigError(
                f"max_episode_steps must be a whole number from 1 to {most:,}, got {steps!r}; "
                "for longer episodes, raise task.horizon"
            )
        return int(steps)

    def _ended(self) -> Any:
        return (self.batch.terminated | (self.batch.steps >= self._limit)).nonzero()[0]

    def _observe(self, mask: Flags) -> tuple[Floats32, dict[str, Any]]:
        if self.render_mode == "human":
            self.envs[0].render()
        return self.batch.observe(), _with_masks(self.batch.info(), mask)

    def _final_step(self, ended: Flags) -> dict[str, Any]:
        observations, last = np.full(self.num_envs, None, object), self.batch.observe()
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
