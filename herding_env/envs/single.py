"""The Gymnasium env."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from herding_env.arrays import Floats32, real_array
from herding_env.config.scenarios import ConfigLike
from herding_env.envs.base import METADATA, BatchEnv, action_box
from herding_env.state import State
from herding_env.tasks.starts import read_options

_ONLY_FLOCK = np.zeros(1, np.int64)


class HerdingEnv(BatchEnv, gymnasium.Env[Floats32, Floats32]):
    """Dogs that can only repel must drive a flock to a target and hold it there.

    ## Action

    (x, y) for each dog, in world axes: shape (2·dogs,). Each pair is clipped to [−1, 1]², cut back
    to the unit disc, multiplied by `dogs.max_acceleration`, and held for `engine.control_period`.

    ## Observation

    float32, in this order. Positions are relative to the target.

    | When | Numbers | Divided by |
    |---|---|---|
    | always | each dog's position and velocity | 100, 20 |
    | always | the position and velocity of the flock's centre | 100, 2 |
    | `summary`, `full` | dispersion; the farthest sheep's offset from the centre | 1000, 50 |
    | with walls | the route: along its first leg, as long as all of it | 100 |
    | with walls | for the centre, then each dog: towards the nearest wall, exp(−gap/50) long | |
    | `full` | each sheep's position and velocity | 100, 2 |

    ## Reward

    The sum of the terms in `herding_env.rewards`, weighted by the config's `reward` section.
    `info` has each as `reward_<term>`, and `distance`, `dispersion`, `farthest`, `is_penned` and
    `is_success`.

    ## Start

    Drawn as the config's `start` section says. The reset options `sheep`, `dogs`, `target`,
    `sheep_velocities` and `dog_velocities` each replace a part of it.

    ## End

    Truncated at `task.horizon`, and never terminated: holding the flock is half of the task.
    `is_success` says that the flock has been penned throughout the last `task.hold_time`.

    ## Arguments

    - `scenario`: one of `scenario_names()`. By default the config's, or else `random`.
    - `config`: a dict, a YAML path or a `Config`, laid over the scenario.
    - `render_mode`: `rgb_array` or `human`.
    - `lammps_commands`: run once after the env's own, with the groups `sheep` and `dogs` defined.
    """

    metadata = METADATA

    def __init__(
        self,
        scenario: str | None = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
    ) -> None:
        self.observation_space = self._open(1, scenario, config, render_mode, lammps_commands)
        self.action_space = action_box(self.config.dogs.count)
        self._action_shape = (2 * self.config.dogs.count,)

    @property
    def state(self) -> State:
        """A copy of the current state, in float64 and model units."""
        return self.task.state()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats32, dict[str, Any]]:
        task = self.task
        given = {key: value[None] for key, value in read_options(self.config, options).items()}
        with task.lock:
            if self._np_random is not None:
                task.randoms[0] = self._np_random
            task.reset(_ONLY_FLOCK, [seed], given)
            self._np_random = task.randoms[0]
            if seed is not None:
                self._np_random_seed = int(seed)
            if self.render_mode == "human":
                self.render()
            return task.observe()[0], task.info_of(0)

    def step(self, action: Floats32) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        task = self.task
        actions = real_array("the action", action, self._action_shape)
        with task.lock:
            task.step(actions.reshape(task.actions.shape))
            if self.render_mode == "human":
                self.render()
            truncated = task.steps.item() >= task.episode_steps
            return task.observe()[0], task.rewards.item(-1), False, truncated, task.info_of(0)

    def set_state(self, snapshot: Any) -> None:
        super().set_state(snapshot)
        self._np_random = self.task.randoms[0]

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._np_random = self.task.randoms[0]

    def render(self) -> Any:
        return self._frame(0) if self.render_mode else None

    def close(self) -> None:
        self._close()
