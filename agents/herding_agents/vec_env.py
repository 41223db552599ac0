"""Many envs in one LAMMPS instance, as a Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from herding_env import State
from herding_env.arrays import real_array
from herding_env.config.scenarios import ConfigLike
from herding_env.envs.base import METADATA, BatchEnv, action_box
from herding_env.tasks.starts import read_options


class BatchedVecEnv(VecEnv):
    """A `VecEnv` that is one object, so that all its envs share each attribute and method."""

    metadata: dict[str, Any] = METADATA
    render_mode: str | None = None

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._check_whole(indices)
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        self._check_whole(indices)
        return [getattr(self, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _check_whole(self, indices: Any) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise NotImplementedError("the envs of a batch can only be changed all together")


class HerdingVecEnv(BatchEnv, BatchedVecEnv):
    """`num_envs` copies of `HerdingEnv`, which takes the other arguments too."""

    def __init__(
        self,
        num_envs: int = 1,
        scenario: str | None = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
    ) -> None:
        observation_space = self._open(num_envs, scenario, config, render_mode, lammps_commands)
        super().__init__(num_envs, observation_space, action_box(self.config.dogs.count))

    @property
    def state(self) -> State:
        """A copy of the current state, with the env as its first axis."""
        return self.task.state()

    def reset(self) -> Any:
        task, count = self.task, self.num_envs
        options = [read_options(self.config, given, count) for given in self._options]
        with task.lock:
            if any(options):
                for flock, given in enumerate(options):
                    task.reset(np.array([flock]), self._seeds, given)
            else:
                task.reset(np.arange(count), self._seeds)
            self._reset_seeds()
            self._reset_options()
            self.reset_infos = [task.info_of(flock) for flock in range(count)]
            return task.observe()

    def step_wait(self) -> Any:
        task, count = self.task, self.num_envs
        actions = real_array("the actions", self._actions, (count, 2 * self.config.dogs.count))
        with task.lock:
            task.step(actions.reshape(task.actions.shape))
            rewards = task.rewards[:, -1].astype(np.float32)
            ended = task.steps >= task.episode_steps
            infos = [task.info_of(flock) | {"TimeLimit.truncated": False} for flock in range(count)]
            if ended.any():
                flocks, last = np.flatnonzero(ended), task.observe()
                task.reset(flocks)
                for flock in flocks.tolist():
                    infos[flock] |= {
                        "TimeLimit.truncated": True,
                        "terminal_observation": last[flock],
                    }
                    self.reset_infos[flock] = task.info_of(flock)
            return task.observe(), rewards, ended, infos

    def get_images(self) -> list[Any]:
        return [self._frame(flock) for flock in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """Every env's frame in one picture. A window shows the first env."""
        return self._frame(0) if self.render_mode == "human" else super().render(mode)

    def close(self) -> None:
        self._close()
