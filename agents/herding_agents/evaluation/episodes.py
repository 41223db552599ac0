"""The one loop that runs a policy through episodes. It steps the public vector env."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.loading import config_for
from herding_agents.policies.registry import PolicyMaker
from herding_env import Config, HerdingError, HerdingVectorEnv, InputError
from herding_env.arrays import Floats, Floats32, real_array
from herding_env.envs.batch import Batch

AnyVectorEnv = VectorEnv[Any, Any, Any]
Wrapper = Callable[[AnyVectorEnv], AnyVectorEnv]
Progress = Callable[[int], object]

MAX_RECORDED_NUMBERS = 500_000_000
_BATCH_ANIMALS = 16_000
_NATIVE_BATCH = 16


class EpisodeError(PolicyError, InputError):
    """A policy raised an exception, or gave an action that cannot be taken."""


class EpisodeLoop:
    """Runs one episode from each seed, a batch at a time. A subclass records them in `note`.

    An env whose episode has ended runs on unrecorded, until the last of its batch has ended too.

    Args:
        maker: Makes the policy, anew for each batch.
        config: The env's. Its observation is replaced by the one that the policy was made for.
        seeds: One for each episode.
        progress: Is told of steps as they are taken, or left out by an early end.
        wrapper: Is given the vector env, and returns the env that the policy acts in.
    """

    policy: Policy

    def __init__(
        self,
        maker: PolicyMaker,
        config: Config,
        seeds: Sequence[int],
        progress: Progress | None = None,
        wrapper: Wrapper | None = None,
    ) -> None:
        if not len(seeds):
            raise InputError("there must be at least one seed")
        self.config, self.seeds, self.wrapper = config_for(maker, config), list(seeds), wrapper
        self.maker, self._progress = maker, progress or (lambda _: None)
        self.finished = 0
        """How many of the first episodes are complete."""
        self.lengths = np.zeros(len(seeds), np.int64)
        self.successes, self.returns = np.zeros(len(seeds), bool), np.zeros(len(seeds))
        self.step, self.rows = 0, slice(0, 0)
        """The steps that the present batch has taken, and which episodes are its first envs."""
        self.running = np.zeros(0, bool)
        """For each env of the batch."""

    def note(self, batch: Batch, info: Mapping[str, Any], actions: Floats | None) -> None:
        """Called at the start, with no actions, and after each step of the env under a wrapper."""
        raise NotImplementedError

    def actions_to_take(self, actions: Floats) -> Floats:
        """The last word on what reaches the env."""
        return actions

    def run(self) -> None:
        inner = _WatchedEnv(self, self._batch_size())
        with contextlib.closing(inner), contextlib.closing(self._wrap(inner)) as env:
            while self.finished < len(self.seeds):
                self.policy = self.maker(inner.batch)
                self.rows = slice(self.finished, min(self.finished + env.num_envs, len(self.seeds)))
                try:
                    self._run_batch(env)
                except EpisodeError:
                    raise
                except Exception as error:
                    failed = getattr(error, "flocks", ())
                    error.add_note(f"This was with '{self.policy.name}', {self._where(*failed)}.")
                    raise
                self.finished = self.rows.stop

    def _batch_size(self) -> int:
        if self.maker.envs:
            return self.maker.envs
        config, episodes = self.config, len(self.seeds)
        most = _NATIVE_BATCH
        if config.engine.forces != "native":
            most = _BATCH_ANIMALS // config.flock.size + 1
        return math.ceil(episodes / math.ceil(episodes / most))

    def _wrap(self, inner: HerdingVectorEnv) -> AnyVectorEnv:
        env = self.wrapper(inner) if self.wrapper else inner
        if not isinstance(env, VectorEnv) or env.unwrapped is not inner:
            raise InputError(
                "a wrapper must return a Gymnasium vector wrapper of the env that it is given, "
                f"as those in gymnasium.wrappers.vector do; got {type(env).__name__}"
            )
        return env

    def _run_batch(self, env: AnyVectorEnv) -> None:
        seeds, told = self.seeds[self.rows], 0
        count, spare = len(seeds), env.num_envs - len(seeds)
        self.step, self.running = 0, np.arange(env.num_envs) < count
        observations, _ = env.reset(seed=seeds + seeds[-1:] * spare)  # type: ignore[arg-type]
        while self.running.any():
            acting, actions = self.running[:count].copy(), self._act(env, observations, not told)
            observations, rewards, terminated, truncated, info = env.step(actions)
            self.returns[self.rows] += np.where(acting, rewards[:count], 0)
            if isinstance(info, Mapping) and "is_success" in info:  # A wrapper has the last word.
                np.copyto(self.successes[self.rows], info["is_success"][:count], "unsafe", acting)
            self.running &= ~np.logical_or(terminated, truncated)
            self._progress((self.step - told) * count)
            told = self.step
        if left_out := self.config.episode_steps - told:
            self._progress(left_out * count)

    def _act(self, env: AnyVectorEnv, observations: Floats32, is_first: bool) -> Floats:
        try:
            if is_first:
                self.policy.start_episodes(np.arange(env.num_envs))
            given = self.policy.act(observations)
            actions = real_array("its actions", given, env.action_space.shape or ())
        except HerdingError as error:
            raise self._failure(str(error)) from None
        except Exception as error:
            raise self._failure(f"{type(error).__name__}: {error}".removesuffix(": ")) from error
        actions[~self.running] = 0
        if not np.isfinite(actions).all():
            first = int(np.argwhere(~np.isfinite(actions))[0, 0])
            raise self._failure(f"an action must be finite, got {actions[first]!s:.80}", first)
        return actions

    def _failure(self, cause: str, *envs: int) -> EpisodeError:
        return EpisodeError(f"the policy '{self.policy.name}' failed {self._where(*envs)}: {cause}")

    def _where(self, *envs: int) -> str:
        episodes = range(len(self.seeds))[self.rows]
        first, last, step = episodes[0], episodes[-1], f"at step {self.step + 1:,}"
        if envs:
            first = last = min(first + envs[0], last)
        if first == last:
            return f"in episode {first} (seed {self.seeds[first]}) {step}"
        return f"in episodes {first} to {last} (seeds from {self.seeds[first]}) {step}"


class _WatchedEnv(HerdingVectorEnv):
    """Lies under any wrapper, so that every step is recorded as it really was."""

    def __init__(self, loop: EpisodeLoop, num_envs: int) -> None:
        super().__init__(num_envs, config=loop.config)
        self._loop = loop

    def reset(self, **arguments: Any) -> tuple[Floats32, dict[str, Any]]:
        observations, info = super().reset(**arguments)
        if not self._loop.step:
            self._loop.note(self.batch, info, None)
        return observations, info

    def step(self, actions: Any) -> Any:
        loop = self._loop
        actions = loop.actions_to_take(np.asarray(actions))
        _, _, terminated, truncated, info = outcome = super().step(actions)
        if (running := loop.running[: loop.rows.stop - loop.rows.start]).any():
            loop.step += 1
            loop.lengths[loop.rows] += running
            np.copyto(loop.successes[loop.rows], info["is_success"][: len(running)], where=running)
            loop.note(self.batch, info, actions)
            loop.running &= ~(terminated | truncated)
        return outcome


def check_size(numbers: int) -> None:
    if numbers > MAX_RECORDED_NUMBERS:
        raise InputError(
            f"this would record {numbers:,} numbers, over the limit of {MAX_RECORDED_NUMBERS:,}; "
            "use fewer episodes or animals, or a shorter task.horizon"
        )
