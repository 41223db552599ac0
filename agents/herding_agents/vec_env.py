"""The package's vector env as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from herding_env import HerdingVectorEnv, InputError, State
from herding_env.arrays import Flags, Floats32
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.envs.base import METADATA, BatchEnv
from herding_env.envs.member import MemberEnv

Infos = list[dict[str, Any]]


def _is_uniform(values: Any) -> bool:
    """Whether this is one number repeated, bit for bit."""
    if isinstance(values, dict) or values.ndim != 1 or values.dtype.kind not in "biuf":
        return False
    bits: bytes = values.tobytes()
    return bits == bits[: values.itemsize] * len(values)


def _by_env(info: dict[str, Any], count: int) -> Infos:
    """A vector env's `info` as a dict for each env."""
    columns = {key: values for key, values in info.items() if key[0] != "_"}
    # A copy of a dict costs far less than a new one, and many values are the same in every env.
    shared = {key: values.item(0) for key, values in columns.items() if _is_uniform(values)}
    template = dict.fromkeys(columns) | shared
    infos = [template.copy() for _ in range(count)]
    for key, values in columns.items():
        if key not in shared:
            column = _by_env(values, count) if isinstance(values, dict) else values.tolist()
            for env_info, value in zip(infos, column, strict=True):
                env_info[key] = value
        if (mask := info.get(f"_{key}")) is not None and np.count_nonzero(mask) < count:
            for env in np.flatnonzero(~mask):
                del infos[env][key]
    return infos


class HerdingVecEnv(BatchEnv, VecEnv):
    """`num_envs` copies of `HerdingEnv`, which takes the other arguments too.

    It does the work of a `Monitor` round each env. At an episode's last step, `info` also has
    `terminal_state`, since the env's own state is by then that of the next start.
    """

    metadata: dict[str, Any] = METADATA
    render_mode: str | None = None

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
    ) -> None:
        arguments = num_envs, scenario, config, render_mode, lammps_commands
        self._adopt(HerdingVectorEnv(*arguments, autoreset_mode=AutoresetMode.DISABLED))

    @classmethod
    def over(cls, vector_env: VectorEnv[Any, Any, Any]) -> Self:
        """The `VecEnv` of a `HerdingVectorEnv`, which may have Gymnasium's wrappers round it."""
        inner = getattr(vector_env, "unwrapped", None)
        if not isinstance(inner, HerdingVectorEnv) or inner.autoreset_mode.value == "SameStep":
            raise InputError("expected a HerdingVectorEnv whose autoreset_mode is not SameStep")
        adapter = cls.__new__(cls)
        adapter._adopt(vector_env)
        return adapter

    def _adopt(self, vector_env: Any) -> None:
        self.vector_env, self.batch = vector_env, vector_env.unwrapped.batch
        spaces = vector_env.single_observation_space, vector_env.single_action_space
        super().__init__(vector_env.num_envs, *spaces)
        self.metadata = METADATA
        self._returns, self._opened = np.zeros(self.num_envs), time.time()

    @property
    def state(self) -> State:
        """A copy of the current state, with the env as its first axis."""
        return self.batch.state()

    @property
    def envs(self) -> list[MemberEnv]:
        """Each env on its own, as in `DummyVecEnv`. They can do all but step."""
        members: list[MemberEnv] = self.vector_env.unwrapped.envs
        return members

    def reset(self) -> Any:
        with self.batch.lock:
            if any(self._options):
                for env, options in enumerate(self._options):
                    observations = self._reset(
                        np.arange(self.num_envs) == env, self._seeds, options
                    )
            else:
                observations = self._reset(np.ones(self.num_envs, bool), self._seeds, {})
            self._reset_seeds()
            self._reset_options()
            return observations

    def step_async(self, actions: Any) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        with self.batch.lock:
            observations, rewards, terminated, truncated, info = self.vector_env.step(self.actions)
            self._returns += rewards
            ended = terminated | truncated
            infos = _by_env(info | {"TimeLimit.truncated": ended & ~terminated}, self.num_envs)
            if ended.any():
                for env in np.flatnonzero(ended).tolist():
                    infos[env] |= self._ending(env, observations[env].copy())
                observations[ended] = self._reset(ended, None, {})[ended]
            return observations, rewards.astype(np.float32), ended, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(env, attr_name) for env in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for env in self._chosen(indices):
            setattr(env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return [getattr(env, method_name)(*args, **kwargs) for env in self._chosen(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [issubclass(Monitor, wrapper_class) for _ in self._chosen(indices)]

    def get_images(self) -> list[Any]:
        return list(self.vector_env.render())

    def render(self, mode: str | None = None) -> Any:
        """Every env's frame in one picture. A window shows the first env."""
        return super().render(mode)

    def close(self) -> None:
        self.vector_env.close()

    def _chosen(self, indices: Any) -> list[MemberEnv]:
        return [self.envs[env] for env in self._get_indices(indices)]

    def _reset(self, mask: Flags, seeds: Any, options: dict[str, Any]) -> Floats32:
        # Some of Gymnasium's wrappers refuse any mask.
        options = options if mask.all() else {**options, "reset_mask": mask}
        observations, info = self.vector_env.reset(seed=seeds, options=options or None)
        infos, self._returns[mask] = _by_env(info, self.num_envs), 0
        for env in np.flatnonzero(mask).tolist():
            self.reset_infos[env] = infos[env]
        return np.asarray(observations)

    def _ending(self, env: int, observation: Floats32) -> dict[str, Any]:
        episode = {
            "r": round(self._returns.item(env), 6),
            "l": self.batch.steps.item(env),
            "t": round(time.time() - self._opened, 6),
        }
        state = self.envs[env].state
        return {"episode": episode, "terminal_observation": observation, "terminal_state": state}
