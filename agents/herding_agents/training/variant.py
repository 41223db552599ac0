"""The training envs of one config: their short episodes, and what a learner sees of them."""

import math
from collections.abc import Callable

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from herding_agents.policies.features import Features, scale_actions
from herding_agents.training.learner import AnyVectorEnv, Setup, Wrapper
from herding_agents.training.privileged import PrivilegedView
from herding_agents.training.settings import TrainingConfig
from herding_env import Config, HerdingVectorEnv, InputError
from herding_env.arrays import Flags, Floats, Floats32

FeaturesFor = Callable[[Config, int | None], Features]

# Episodes are cut only this often in `episode_time`, as envs cost less to reset together.
_CUTS_PER_EPISODE = 15


class Variant:
    """One config's share of the envs. `rows` are their places among all of them."""

    def __init__(
        self, training: TrainingConfig, setup: Setup, features: FeaturesFor, index: int
    ) -> None:
        config, wrapper = setup.variants[index], setup.wrapper
        self.rows = rows = np.array_split(np.arange(training.envs), len(training.variants))[index]
        self._length = math.ceil(training.episode_time / config.engine.control_period)
        self._clock, self._cut_interval = 0, max(self._length // _CUTS_PER_EPISODE, 1)
        self._leash = training.leash * config.scale.length or math.inf
        if config.task.horizon < training.episode_time:
            config = config.replace({"task.horizon": training.episode_time})
        bare = HerdingVectorEnv(len(rows), config=config, autoreset_mode=AutoresetMode.DISABLED)
        self.batch, self.env = bare.batch, wrap(bare, wrapper) if wrapper else bare
        space = self.env.single_observation_space
        self.wrapped_size = None if space == bare.single_observation_space else space.shape[0]  # type: ignore[index]
        # As a saved policy does, it asks for the same force of a stronger or a weaker dog.
        self._strength = setup.config.dogs.max_acceleration / config.dogs.max_acceleration
        # Staggered, so that the envs are never all in the same phase of an episode.
        self._last_steps = 1 + rows * self._length // training.envs
        self._reach = np.zeros(len(rows))
        self.features = features(setup.config, self.wrapped_size)
        name = training.critic_observation
        self.view = (
            None if name in ("auto", "none") else PrivilegedView(name, config, self.features)
        )
        self._label = np.eye(len(training.variants))[index, : len(training.variants) - 1]

    def reset(self, mask: Flags, seeds: list[int] | None = None) -> None:
        options = None if mask.all() else {"reset_mask": mask}
        observations, _ = self.env.reset(seed=seeds, options=options)  # type: ignore[arg-type]
        if seeds is None:
            observations = np.where(mask[:, None], observations, self._observations)
            self._last_steps[mask] = self._length
        self._observations: Floats32 = observations
        nearest = self.batch.config.start.dog_distance[1]
        self._reach[mask] = self.batch.measures["dog_distance"][mask].clip(nearest) + self._leash

    def look(self) -> Floats:
        """The actor's inputs. For a privileged critic, then which variant this is, and its view."""
        batch = self.batch
        encoding = self.features.encode(self._observations, batch.observer, batch.config)
        inputs, self._to_actions = encoding
        if not self.view:
            return np.asarray(inputs)
        seen = self.view.observe(batch, len(inputs) // batch.count, self._to_actions)
        return np.hstack([inputs, self._label[None].repeat(len(inputs), axis=0), seen])

    def step(self, outputs: Floats) -> tuple[Floats, Flags, Flags]:
        """Rewards, terminations and ends of any kind."""
        actions = self._to_actions(outputs)
        if self._strength != 1:
            actions = scale_actions(actions, self._strength, self.batch.config)
        self._observations, rewards, terminated, truncated, _ = self.env.step(actions)
        self._clock += 1
        if self._clock % self._cut_interval:
            return rewards, terminated, terminated | truncated
        # Both cuts are truncations: to terminate would pay a dog for running away.
        is_cut = self.batch.steps >= self._last_steps
        is_cut |= self.batch.measures["dog_distance"] > self._reach
        return rewards, terminated, terminated | truncated | is_cut


def wrap(bare: HerdingVectorEnv, wrapper: Wrapper) -> AnyVectorEnv:
    """`wrapper(bare)`, if a network can be trained in that."""
    try:
        env = wrapper(bare)
    except (ValueError, AssertionError) as error:
        error.add_note("Training resets envs one by one, so a wrapper must allow reset_mask.")
        raise
    if not isinstance(env, VectorEnv) or env.unwrapped is not bare:
        raise InputError(
            f"the wrapper must return a vector env round the one given, got {env!r:.60}"
        )
    seen, actions, own = (
        env.single_observation_space,
        env.single_action_space,
        bare.single_action_space,
    )
    if not isinstance(seen, spaces.Box) or len(seen.shape) != 1:
        raise InputError(f"training needs observations in a flat Box, and the wrapper has {seen}")
    if not (actions.contains(own.low) and actions.contains(own.high)):  # type: ignore[attr-defined]
        raise InputError(f"training gives actions in {own}, and the wrapper takes {actions}")
    return env
