"""The Gymnasium env."""

from collections.abc import Sequence
from typing import Any

import gymnasium

from herding_env.arrays import Floats32, real_numbers
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.envs.member import MemberEnv


# skrl knows an env by its direct bases.
class HerdingEnv(MemberEnv, gymnasium.Env[Floats32, Floats32]):
    """Dogs that can only repel must drive a flock to a target and hold it there.

    An episode ends at `task.horizon`, whatever longer `max_episode_steps` is given to
    `gymnasium.make`, which never tells an env of it. For longer episodes, raise `task.horizon`.

    The key `task.kind` chooses another task.

    ## Action

    (x, y) for each dog, in world axes: shape (2·dogs,). Each pair is clipped to [−1, 1]², cut back
    to the unit disc, multiplied by `dogs.max_acceleration`, and held for `engine.control_period`.
    With `dogs.model` `unicycle`, a pair is the forward speed and the turn rate, as shares of their
    limits.

    ## Observation

    float32, as `task.observation` chooses and as far as the `sensing` section allows. By default it
    has each dog's position and velocity, those of the flock's centre, the flock's dispersion, and
    the farthest sheep's offset from the centre. `batch.observer.layout.describe()` lists the parts,
    and `batch.observer.decode` takes an observation apart.

    ## Reward

    The sum of the reward terms, weighted by the config's `reward` section. `info` has each as
    `reward_<term>`, and also `distance`, `dispersion`, `farthest`, `is_penned`, `is_success` and
    the task's own measures.

    ## Start

    Drawn by the task, by default as the config's `start` section says. The reset options `sheep`,
    `dogs`, `target`, `sheep_velocities`, `dog_velocities`, `goals` and `dog_headings` each replace
    a part of it.

    ## End

    Truncated at `task.horizon`. `is_success` says that the flock has been at the task's goal
    throughout the last `task.hold_time`. The default task never terminates, since holding the flock
    is half of it; other tasks may.

    Args:
        scenario: One of `scenario_names()`, or a scenario's file. By default the config's, or else
            `random`.
        config: A dict, a YAML path or a `Config`, laid over the scenario.
        render_mode: `rgb_array` or `human`.
        lammps_commands: Run once after the env's own, with the groups `sheep` and `dogs` defined.
    """

    def __init__(
        self,
        scenario: ScenarioLike = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
    ) -> None:
        self._open(1, scenario, config, render_mode, lammps_commands)
        super().__init__(self.batch, 0, self.render_mode)
        self._action_shape = (self.batch.actions.size,)

    def step(self, action: Floats32) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        actions = real_numbers("the action", action, self._action_shape)
        with batch.lock:
            observations, rewards, terminated = batch.step(actions)
            if self.render_mode == "human":
                self.render()
            ends = terminated.item(), batch.steps.item() >= batch.episode_steps
            return observations[0], rewards.item(-1), *ends, batch.info_of(0)

    def close(self) -> None:
        super().close()
        if hasattr(self, "batch"):  # Gymnasium also closes an env whose constructor raised.
            self.batch.close()
