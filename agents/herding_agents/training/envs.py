"""The envs as a learner meets them: features in, the network's outputs out, and short episodes."""

import collections
import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from herding_agents.evaluation.seeds import training_seed
from herding_agents.policies.networks import Arrays
from herding_agents.policies.wrappers import Wrapper
from herding_agents.training.attributes import Attributes
from herding_agents.training.curriculum import Curriculum
from herding_agents.training.settings import TrainingConfig
from herding_agents.training.variant import FeaturesFor, Variant
from herding_env import Config, ConfigError
from herding_env.arrays import Flags, Floats, Floats32, Integers

# Episodes' seeds lie this far apart for each step, beyond those of validation and benchmark.
_SEEDS_PER_STEP = 10**16


class Experience(NamedTuple):
    """One step, with a row for each agent."""

    observations: Floats32
    actions: Floats | Floats32
    rewards: Floats32
    next_observations: Floats32
    """Where an episode ended, its last observation."""
    terminated: Flags
    truncated: Flags
    """Cut short, and not terminated."""


class TrainingEnvs:
    """A vector env for each variant, as one with a row for each agent. Ended episodes restart.

    Args:
        settings: Those of the run.
        config: The env's.
        variants: `config` with each of `training.variants` applied.
        features: Gives the actor's features for a config and the size of a wrapped observation.
        wrapper: Is put round each vector env.
    """

    steps = 0
    """Env steps so far, summed over the envs."""
    credit_weight = 0.0
    """How much of the task's `credit` is added to each dog's reward, if each is an agent."""
    observations: Floats32
    """The actor's inputs, `actor_inputs` of them, and then any that only the critic sees."""

    def __init__(
        self,
        settings: TrainingConfig,
        config: Config,
        variants: Sequence[Config],
        features: FeaturesFor,
        wrapper: Wrapper | None = None,
    ) -> None:
        self._settings, self.config, self.wrapper = settings, config, wrapper
        self.variants: list[Variant] = []
        self._starts, self._returns = np.zeros(settings.n_envs, int), np.zeros(settings.n_envs)
        self._episodes = collections.deque[tuple[float, int]](maxlen=100)
        self._actions, self._first_step = list[Floats | Floats32](), 0
        self._curriculum, self._width = None, 0
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.close)
            for index, variant in enumerate(variants):
                self.variants.append(Variant(settings, config, variant, index, features, wrapper))
            if settings.curriculum and any(one.draws_difficulty for one in self.variants):
                counts = [len(variant.envs) for variant in self.variants]
                self._curriculum = Curriculum(np.repeat(range(len(counts)), counts))
            if settings.serves_any_scenario:
                self._width = max(variant.batch.observer.layout.size for variant in self.variants)
            self.reset()
            on_failure.pop_all()
        self.features, self.turns_actions = self.variants[0].actor, self.variants[0].turns_actions
        self.actor_inputs = self._width or len(self.features.input_names(config))
        rows = [variant.envs.repeat(variant.agents) for variant in self.variants]
        self._env_of_row, self._splits = np.concatenate(rows), np.cumsum([*map(len, rows)])[:-1]
        self.first_rows = np.unique(self._env_of_row, return_index=True)[1]
        """The row of each env's first agent."""
        self.num_envs, size = self.observations.shape
        self.observation_space = Box(-np.inf, np.inf, (size,))
        self.action_space = Box(-1, 1, (self.features.outputs,))
        wrappers = [wrapper for variant in self.variants for wrapper in variant.wrappers()]
        self._wrappers = Attributes("envs/wrappers", wrappers)

    def by_variant(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(rows, self._splits) if len(self._splits) else [rows]

    def reset(self, seeds: Sequence[int] | None = None, mask: Flags | None = None) -> None:
        """Begins episodes in all envs or those of `mask`. By default the step decides the seeds."""
        mask = np.ones(len(self._starts), bool) if mask is None else mask
        first = training_seed(self._settings.seed) + self.steps * _SEEDS_PER_STEP
        seeds = seeds or range(first, first + len(mask))
        drawn = self._curriculum.difficulties(seeds, mask) if self._curriculum else None
        for variant in self.variants:
            if (chosen := mask[variant.envs]).any():
                own = None if drawn is None else drawn[variant.envs]
                variant.reset([seeds[env] for env in variant.envs.tolist()], chosen, own)
        self._starts[mask], self._returns[mask] = self.steps, 0
        self._observe()

    def step(self, actions: Floats | Floats32) -> Experience:
        """Takes the network's outputs."""
        if not np.isfinite(actions).all():
            raise FloatingPointError
        before, rows = self.observations, self._env_of_row
        rewards, terminated, ended = self._advance(actions)
        rewards = rewards[rows]
        if self.credit_weight:
            rewards += self.credit_weight * np.concatenate([one.credit() for one in self.variants])
        outcome = rewards.astype(np.float32), self.observations, terminated[rows]
        if not self._settings.plays_generations:
            self._actions.append(actions)
            if ended.any():
                self._episodes.extend(zip(self._returns[ended], self._ages()[ended], strict=True))
                if self._curriculum:
                    at_goal = [one.batch.last_step.measures["is_penned"] for one in self.variants]
                    self._curriculum.note(ended, np.concatenate(at_goal))
                self.reset(mask=ended)
                del self._actions[: len(self._actions) - self._ages().max()]
        return Experience(before, actions, *outcome, (ended & ~terminated)[rows])

    def advice(self) -> Floats32:
        """The teachers' actions for the latest step, with a row for each dog."""
        return np.concatenate([variant.advice for variant in self.variants], dtype=np.float32)

    def take_means(self) -> dict[str, float]:
        """Means since the last call, and of the last 100 episodes, under TensorBoard's tags."""
        columns = collections.defaultdict(list)
        for variant in self.variants:
            for tag, values in variant.take_log().items():
                columns[tag].append(values)
        means = {tag: float(np.concatenate(parts).mean()) for tag, parts in columns.items()}
        for index, variant in enumerate(self.variants):
            if self._curriculum and variant.draws_difficulty:
                name = f"{index} {variant.batch.config.scenario}"
                means[f"curriculum/{name}"] = self._curriculum.ceilings[index]
        if self._episodes:
            reward, length = np.mean(self._episodes, axis=0)
            means |= {"rollout/ep_rew_mean": reward, "rollout/ep_len_mean": length}
        return means

    def state(self) -> Arrays:
        """When each episode began, which gives its seed, and the actions since."""
        return self._wrappers.state() | {
            **(self._curriculum.state() if self._curriculum else {}),
            "envs/first_step": np.array(self._first_step),
            "envs/starts": self._starts,
            "envs/actions": np.array(self._actions, float),
            "envs/observations": self.observations,
        }

    def restore(self, steps: int, state: Arrays) -> None:
        """Plays the running episodes again. Before format version 3, new ones have to begin."""
        if self._curriculum:
            self._curriculum.restore(state)
        self._first_step = int(state.get("envs/first_step", steps))
        starts = state.get("envs/starts", np.full_like(self._starts, steps))
        self._actions = list(state.get("envs/actions", []))
        self.steps = steps - len(self._actions) * len(starts)
        for actions in self._actions:
            self.reset(mask=starts == self.steps)
            self._advance(actions)
        self.reset(mask=starts == self.steps)
        self._wrappers.restore(state)
        self.observations = state.get("envs/observations", self.observations)
        self.take_means()

    def close(self) -> None:
        for variant in self.variants:
            variant.env.close()

    def _advance(self, actions: Floats | Floats32) -> tuple[Floats, Flags, Flags]:
        for variant in self.variants:
            if self.steps >= variant.teaching_steps:
                variant.teacher = None
        self.steps += len(self._starts)
        tick, is_first = self.steps // len(self._starts), self._starts == self._first_step
        pairs = zip(self.variants, self.by_variant(np.asarray(actions, float)), strict=True)
        outcomes = [variant.step(outputs, tick, is_first) for variant, outputs in pairs]
        rewards, terminated, ended = map(np.concatenate, zip(*outcomes, strict=True))
        self._returns += rewards
        self._observe()
        return rewards, terminated, ended

    def _ages(self) -> Integers:
        return np.asarray((self.steps - self._starts) // len(self._starts))

    def _observe(self) -> None:
        parts = [variant.observe(self._width) for variant in self.variants]
        if any(part.shape[1] != parts[0].shape[1] for part in parts):
            raise ConfigError("training.variants differ in the size of what the critic sees")
        self.observations = np.concatenate(parts, dtype=np.float32)
