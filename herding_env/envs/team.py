"""Many teams of dogs as one Gymnasium `VectorEnv`, with a row for each dog."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.envs.base import action_box
from herding_env.envs.batch import Batch
from herding_env.envs.vector import HerdingVectorEnv
from herding_env.errors import ConfigError, InputError
from herding_env.observations import Observer

Info = dict[str, Any]


def state_observer(batch: Batch) -> Observer:
    """That of the global state: the env's own if it shows dogs and flock, and else `full`."""
    if not batch.config.dogs.count:
        raise ConfigError("dogs.count must be at least 1: each dog is an agent")
    return batch.observer if batch.observer.shows_flock else Observer(batch.config, "full")


class HerdingTeamEnv(VectorEnv[Floats32, Floats32, Any]):
    """The batched multi-agent env, for training one policy that all dogs share.

    Row `team * dogs + dog` has that dog's view and action, and its team's reward, end and `info`.
    So `num_envs` is teams × dogs, and a learner for one agent sees ordinary envs. Seeds and reset
    options are those of `joint_env`, and count teams, but `reset_mask` has a row for each dog.

    Args:
        num_teams: The number of episodes that run side by side.
        arguments: With `keywords`, the further arguments of `HerdingVectorEnv`.
    """

    def __init__(self, num_teams: int = 1, *arguments: Any, **keywords: Any) -> None:
        self.joint_env = joint = HerdingVectorEnv(num_teams, *arguments, **keywords)
        self.batch, self.config = joint.batch, joint.config
        self.metadata, self.render_mode = joint.metadata, joint.render_mode
        self.num_teams, self._dogs = num_teams, joint.config.dogs.count
        self._state_observer = state_observer(self.batch)
        self.single_state_space = self._state_observer.space()
        self.state_space = batch_space(self.single_state_space, num_teams)
        self.autoreset_mode = joint.autoreset_mode
        self.num_envs = num_teams * self._dogs
        self.single_observation_space = self.batch.observer.space(of_one_dog=True)
        self.single_action_space = action_box(1, joint.config.dimensions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property  # type: ignore[misc]  # As in `SyncVectorEnv`, there is one for each row.
    def np_random(self) -> tuple[np.random.Generator, ...]:  # type: ignore[override]
        return self.get_attr("np_random")

    @property
    def np_random_seed(self) -> tuple[int, ...]:  # type: ignore[override]
        return self.get_attr("np_random_seed")

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """For each row, the attribute `name` of its team's env."""
        return tuple(value for value in self.joint_env.get_attr(name) for _ in range(self._dogs))

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Floats32, Info]:
        if isinstance(options, dict) and "reset_mask" in options:
            options = {**options, "reset_mask": self._teams_of(options["reset_mask"])}
        observations, info = self.joint_env.reset(seed=seed, options=options)
        self.closed = False
        return self._views(observations), self._for_each_dog(info)

    def step(self, actions: Floats32) -> tuple[Floats32, Floats, Flags, Flags, Info]:
        checked: Any = real_array("the actions", actions, (self.num_envs, self.config.dimensions))
        observations, *outcome, info = self.joint_env.step(checked.reshape(self.num_teams, -1))
        rewards, terminated, truncated = (np.repeat(rows, self._dogs) for rows in outcome)
        info = self._for_each_dog(info)
        for row in np.flatnonzero(info.get("_final_obs", ())):
            info["final_obs"][row] = self._views(info["final_obs"][row])[row % self._dogs]
        return self._views(observations), rewards, terminated, truncated, info

    def state(self) -> Floats32:
        """Each team's global state, (teams, size), with no limit of sight and no noise."""
        self.batch.engine.check_started()
        return self.batch.true_observation(self._state_observer.name)

    def render(self) -> Any:
        """A frame of each team."""
        return self.joint_env.render()

    def close_extras(self, **_: Any) -> None:
        if hasattr(self, "joint_env"):  # Gymnasium also closes an env whose constructor raised.
            self.joint_env.close()

    def _views(self, observations: Floats32) -> Floats32:
        views = self.batch.observer.for_each_dog(observations)
        return views.reshape(-1, views.shape[-1])

    def _for_each_dog(self, info: Info) -> Info:
        return {
            key: self._for_each_dog(rows) if isinstance(rows, dict) else rows.repeat(self._dogs, 0)
            for key, rows in info.items()
        }

    def _teams_of(self, mask: Any) -> Flags:
        if np.shape(mask) == (self.num_envs,):
            teams = np.reshape(mask, (self.num_teams, self._dogs))
            if (teams == teams[:, :1]).all():
                return teams[:, 0]
        raise InputError(f"reset_mask must be {self.num_envs} booleans, alike within each team")
