"""One agent per dog, as a PettingZoo `ParallelEnv`. Needs the `pettingzoo` extra."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from herding_env.arrays import Floats32, real_array
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.envs.base import METADATA, action_box
from herding_env.envs.single import HerdingEnv
from herding_env.envs.team import state_observer
from herding_env.errors import InputError, NotReadyError

ByAgent = dict[str, Any]

# PettingZoo's API test resets with this option. Any other unknown one is a mistake, and is refused.
_API_TEST_OPTION = "options"


class HerdingParallelEnv(ParallelEnv):  # type: ignore[misc]  # PettingZoo has no types
    """`HerdingEnv` with the agents `dog_0`, `dog_1`, …, who share its reward.

    Each agent gets its own view if the observation has one for each dog, and otherwise the joint
    observation with its own dog listed first. `joint_env` is the `HerdingEnv` underneath, which
    takes the same arguments.
    """

    metadata: ClassVar = {**METADATA, "name": "herding_v0", "is_parallelizable": True}

    def __init__(
        self,
        scenario: ScenarioLike = None,
        config: ConfigLike = None,
        render_mode: str | None = None,
        lammps_commands: Sequence[str] = (),
    ) -> None:
        self.joint_env = HerdingEnv(scenario, config, render_mode, lammps_commands)
        self.render_mode = self.joint_env.render_mode
        self.batch = batch = self.joint_env.batch
        self._state_observer = state_observer(batch)
        self.state_space, self.max_cycles = self._state_observer.space(), batch.episode_steps
        self.possible_agents = agents = [f"dog_{dog}" for dog in range(batch.config.dogs.count)]
        self.agents = list(agents)
        self.observation_spaces = {agent: batch.observer.space(of_one_dog=True) for agent in agents}
        self.action_spaces = {agent: action_box(1, batch.config.dimensions) for agent in agents}

    @property
    def np_random(self) -> np.random.Generator:
        """The generator of the starts."""
        return self.joint_env.np_random

    def observation_space(self, agent: str) -> spaces.Space[Floats32]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Box:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[Any, Any]:
        if isinstance(options, dict) and list(options) == [_API_TEST_OPTION]:
            options = None
        observation, info = self.joint_env.reset(seed=seed, options=options)
        self.agents = list(self.possible_agents)
        return self._views(observation), {agent: dict(info) for agent in self.agents}

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.agents
        if not agents:
            raise NotReadyError("call reset() first")
        if not isinstance(actions, dict) or set(actions) != set(agents):
            raise InputError(f"actions must be a dict with the keys {agents}, got {actions!r:.80}")
        shape = (self.batch.config.dimensions,)
        joint: Any = [real_array(f"the action of {dog}", actions[dog], shape) for dog in agents]
        observation, reward, terminated, truncated, info = self.joint_env.step(np.ravel(joint))
        if terminated or truncated:
            self.agents = []
        return (
            self._views(observation),
            dict.fromkeys(agents, reward),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            {agent: dict(info) for agent in agents},
        )

    def state(self) -> Floats32:
        """The global state, with no limit of sight and no noise: in `state_space`."""
        self.batch.engine.check_started()
        return np.array(self.batch.true_observation(self._state_observer.name)[0])

    def render(self) -> Any:
        return self.joint_env.render()

    def close(self) -> None:
        self.joint_env.close()

    def _views(self, observation: Floats32) -> ByAgent:
        views = self.batch.observer.for_each_dog(observation)
        return dict(zip(self.possible_agents, np.ascontiguousarray(views), strict=True))
