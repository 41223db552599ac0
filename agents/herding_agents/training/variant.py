"""The training envs of one config: their short episodes, and what actor and critic see of them."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorWrapper

from herding_agents.policies.features import Features, features_of, scale_actions
from herding_agents.policies.wrappers import AnyVectorEnv, Wrapper, apply_wrapper
from herding_agents.training.settings import TrainingConfig
from herding_agents.training.teacher import Teacher
from herding_env import Config, HerdingVectorEnv, InputError
from herding_env.arrays import Flags, Floats, Floats32, checked_values
from herding_env.mdp.task import task_of
from herding_env.observations import Observer

FeaturesFor = Callable[[Config, int | None], Features]

# Episodes are cut only this often in `episode_time`, as envs cost less to reset together.
_CUTS_PER_EPISODE = 15


class Variant:
    """The share of the envs that has `config`. `envs` are their places among all of them."""

    def __init__(
        self,
        settings: TrainingConfig,
        base: Config,
        config: Config,
        index: int,
        features: FeaturesFor,
        wrapper: Wrapper | None,
    ) -> None:
        self._settings, variants = settings, len(settings.variants)
        self.envs = settings.envs_of_variants()[index]
        self.training = settings.variant_trainings()[index]
        episode_time = self.training.episode_time or settings.episode_time_in(config)
        self._length = math.ceil(episode_time / config.engine.control_period)
        # Staggered, so that the envs are never all in the same phase of an episode.
        self._first_lengths = 1 + self.envs * self._length // settings.n_envs
        if settings.serves_any_scenario:  # Each variant then needs all phases of its own.
            self._first_lengths = 1 + np.arange(len(self.envs)) * self._length // len(self.envs)
        self._reach = np.zeros(len(self.envs))
        self.draws_difficulty = config.has_levels and config.difficulty is None
        self._log: list[tuple[Floats, Floats, Floats]] = []
        # As a saved policy does, it asks for the same force of a stronger or a weaker dog.
        self._strength = base.dogs.max_acceleration / config.dogs.max_acceleration
        self.teacher: Teacher | None = None
        self.teaching_steps = 0
        if config.task.horizon < episode_time:
            config = config.replace({"task.horizon": episode_time})
        bare = HerdingVectorEnv(
            len(self.envs), config=config, autoreset_mode=AutoresetMode.DISABLED
        )
        self.batch, self.env = bare.batch, _wrap(bare, wrapper) if wrapper else bare
        space = self.env.single_observation_space
        self.is_reshaped = space != bare.single_observation_space
        self.actor = features(base, math.prod(space.shape or ()) if self.is_reshaped else None)
        self._strength = self._strength if self.actor.keeps_force else 1.0
        self._steers = config.dogs.is_robot and not self.actor.for_point_dog
        is_mixed = config.dogs.is_robot != base.dogs.is_robot
        if is_mixed and not (self.actor.for_point_dog or settings.serves_any_scenario):
            raise InputError("training.variants cannot mix point dogs and robots here")
        self._critic, self.turns_actions = None, False
        if (name := settings.critic_observation) not in ("auto", "none"):
            observer = Observer(config, name)  # The critic takes all dogs' views as one.
            critic = features_of(config, name, size=observer.size if observer.is_per_dog else None)
            self._critic, self._label = (critic, observer), np.eye(variants)[index, :-1]
            is_true = not config.sensing.is_limited
            self.turns_actions = critic.frame == "dog" and not (
                settings.serves_any_scenario
                or self._steers
                or (self.actor.frame == "dog" and is_true)
            )

    def add_teacher(self, policy: str, steps: int) -> None:
        """Until the run has so many env steps, `advice` is what `policy` would have done."""
        self.teacher, self.teaching_steps = Teacher(policy, self.batch), steps
        self.advice = np.zeros(self.batch.actions.shape).reshape(-1, self.batch.config.dimensions)

    def reset(self, seeds: list[int], mask: Flags, difficulties: Floats | None = None) -> None:
        options: dict[str, object] = {} if mask.all() else {"reset_mask": mask}
        if difficulties is not None and self.draws_difficulty:
            options["difficulty"] = difficulties
        if self.teacher:
            self.teacher.restart(mask)
        seen, _ = self.env.reset(seed=seeds, options=options or None)  # type: ignore[arg-type]
        self._seen: Floats32 = seen if mask.all() else np.where(mask[:, None], seen, self._seen)
        config, distances = self.batch.config, self.batch.measures["dog_distance"][mask]
        margin = self._settings.stray_distance_in(config) * config.scale.length or math.inf
        self._reach[mask] = distances.clip(config.start.dog_distance[1]) + margin

    def observe(self, width: int = 0) -> Floats:
        """The actor's inputs and, if the critic has an observation, the variant and that.

        The critic is only used in training, so it may read the true state (Pinto et al., 2018).
        With `turns_actions`, a 2×2 matrix for each dog comes last, which takes the actor's outputs
        into the critic's axes. Zeros make the actor's inputs up to `width`.
        """
        batch = self.batch
        inputs, self._to_actions = self.actor.encode(self._seen, batch.observer, batch.config)
        self.agents = len(inputs) // batch.count
        if (missing := width - inputs.shape[1]) > 0:
            inputs = np.pad(inputs, [(0, 0), (0, missing)])
        if not self._critic:
            return np.asarray(inputs)
        (critic, observer), rows = self._critic, len(inputs)
        truth = batch.true_observation(critic.observation).astype(float)
        seen, from_critic = critic.encode(truth, observer, batch.config)
        parts = [inputs, np.tile(self._label, (rows, 1)), seen.repeat(self.agents, axis=0)]
        if self.turns_actions:
            actor_axes = _axes(self._to_actions, rows, self.actor.outputs)
            matrices = _axes(from_critic, batch.count, critic.outputs) @ actor_axes.swapaxes(1, 2)
            parts.append(matrices.reshape(rows, -1))
        return np.hstack(parts, dtype=np.float32)

    def step(self, outputs: Floats, tick: int, is_first: Flags) -> tuple[Floats, Flags, Flags]:
        """Rewards, terminations and ends of any kind. `is_first` marks the run's first episodes."""
        batch = self.batch
        if self.teacher:
            self.advice = self.teacher.advise(self._seen)
        actions = self._to_actions(outputs)
        if not self._steers:
            actions = batch.from_point_dog(scale_actions(actions, self._strength, batch.config))
        self._seen, rewards, terminated, truncated, _ = self.env.step(actions)
        self._log.append((batch.rewards.copy(), rewards, batch.actions.copy()))
        ended = terminated | truncated
        # Every cut is a truncation: to terminate would pay a dog for running away.
        if self._settings.plays_generations:
            ended |= batch.steps >= self._length
        elif tick % max(self._length // _CUTS_PER_EPISODE, 1) == 0:
            ended |= batch.steps >= np.where(is_first[self.envs], self._first_lengths, self._length)
            ended |= batch.measures["dog_distance"] > self._reach
            if self._settings.cuts_solved_episodes:
                ended |= batch.succeeded
        return rewards, terminated, ended

    def credit(self) -> Floats:
        """The task's credit to each dog for the latest step, in a row."""
        batch, task = self.batch, task_of(self.batch.config)
        shape, rates = batch.actions.shape[:2], task.credit(batch.last_step)
        if rates is None:
            return np.zeros(math.prod(shape))
        rates = checked_values(f"credit of the task '{task.kind}'", rates, shape)
        return np.asarray(rates.ravel() * batch.config.engine.control_period)

    def take_log(self) -> dict[str, Floats | Flags]:
        """A value for each env step since the last call, by TensorBoard's tag."""
        if not self._log:
            return {}
        terms, rewards, actions = map(np.concatenate, zip(*self._log, strict=True))
        self._log.clear()
        lengths = np.linalg.norm(actions, axis=2).mean(axis=1)
        tags = [key.replace("_", "/", 1) for key in self.batch.reward_keys]
        log = dict(zip(tags, terms.T, strict=False)) | {"reward/total": rewards}
        return log | {"action/length": lengths, "action/saturation": lengths > 0.99}

    def wrappers(self) -> Iterator[VectorWrapper]:
        env = self.env
        while isinstance(env, VectorWrapper):
            yield env
            env = env.env


def _axes(to_actions: Callable[[Floats], Floats], rows: int, outputs: int) -> Floats:
    """(envs × dogs, 2, 2): the action in world axes that each of a dog's two outputs becomes."""
    units = np.tile(np.eye(2)[:, None], (rows, outputs // 2))
    return np.stack([to_actions(unit).reshape(-1, 2) for unit in units], axis=1)


def _wrap(bare: HerdingVectorEnv, wrapper: Wrapper) -> AnyVectorEnv:
    """`wrapper(bare)`, if a network can be trained in that."""
    try:
        env = apply_wrapper(wrapper, bare)
    except (ValueError, AssertionError) as error:
        error.add_note("Training resets envs one by one, so a wrapper must allow reset_mask.")
        raise
    seen, taken, given = (
        env.single_observation_space,
        env.single_action_space,
        bare.single_action_space,
    )
    if not isinstance(seen, spaces.Box) or len(seen.shape) != 1:
        raise InputError(f"training needs observations in a flat Box, and the wrapper has {seen}")
    if not (taken.contains(given.low) and taken.contains(given.high)):  # type: ignore[attr-defined]
        raise InputError(f"training gives actions in {given}, and the wrapper takes {taken}")
    return env
