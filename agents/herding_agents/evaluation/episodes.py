"""The one loop that runs a policy through episodes, in the public vector env and its wrappers."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.loading import wrapped
from herding_agents.policies.registry import PolicyMaker
from herding_agents.policies.wrappers import AnyVectorEnv, Wrapper
from herding_env import Config, HerdingError, HerdingVectorEnv, InputError, identity
from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.envs.batch import Batch

Progress = Callable[[int], object]

_BATCH_ANIMALS = 16_000
_NATIVE_BATCH = 16


class EpisodeError(PolicyError, InputError):
    """A policy raised an exception, or gave an action that cannot be taken."""


class EpisodeLoop:
    """Runs one episode from each seed, a batch at a time. A subclass records them in `note`.

    An env whose episode has ended runs on unrecorded, until the last of its batch has ended too.
    `progress` is told of steps as they are taken, or left out by an early end.

    A policy's wrappers leave the return and success to the bare env, so that policies compare. A
    `wrapper` that is given here is part of the problem, and has the last word on both.

    In a config with levels, `difficulties` may give one for each seed.
    """

    policy: Policy
    step: int
    """How many the present batch has taken."""
    rows: slice
    """Which episodes its first envs run. Any other envs are spare."""

    def __init__(
        self,
        maker: PolicyMaker,
        config: Config,
        seeds: Sequence[int],
        progress: Progress | None = None,
        wrapper: Wrapper | None = None,
        lammps_commands: Sequence[str] = (),
        difficulties: Sequence[float] = (),
    ) -> None:
        if not len(seeds):
            raise InputError("there must be at least one seed")
        self.maker = wrapped(maker, wrapper) if wrapper else maker
        self.config, self.seeds, self.wrapper = self.maker.config_for(config), list(seeds), wrapper
        self._progress, self.lammps_commands = progress or (lambda _: None), lammps_commands
        self.difficulties, self.finished = list(difficulties), 0
        self.lengths = np.zeros(len(seeds), np.int64)
        self.successes, self.returns = np.zeros(len(seeds), bool), np.zeros(len(seeds))

    def note(self, batch: Batch, info: Mapping[str, Any], actions: Floats | None) -> None:
        """Called at the start, with no actions, and after each step of the env under a wrapper."""
        raise NotImplementedError

    def actions_to_take(self, actions: Floats) -> Floats:
        """The last word on what reaches the env."""
        return actions

    def run(self) -> None:
        inner = _WatchedEnv(self, self.maker.envs or self._batch_size())
        with contextlib.closing(inner), contextlib.closing(self.maker.wrap(inner)) as env:
            while self.finished < len(self.seeds):
                self.policy = self.maker(inner.batch)
                self.rows = slice(self.finished, min(self.finished + env.num_envs, len(self.seeds)))
                try:
                    self._run_batch(env)
                except Exception as error:
                    if not isinstance(error, EpisodeError):
                        where = self._where(*getattr(error, "flocks", ()))
                        error.add_note(f"This was with '{self.policy.name}', {where}.")
                    raise
                self.finished = self.rows.stop
        self.policy.plugins = [  # Code may read its data files only as it runs.
            identity.updated(record) if record in self.maker.plugins else record
            for record in self.policy.plugins
        ]

    def _batch_size(self) -> int:
        is_native = self.config.engine.forces == "native"
        most = _NATIVE_BATCH if is_native else _BATCH_ANIMALS // self.config.flock.size + 1
        return math.ceil(len(self.seeds) / math.ceil(len(self.seeds) / most))

    def _run_batch(self, env: AnyVectorEnv) -> None:
        seeds, told = self.seeds[self.rows], 0
        count, spare = len(seeds), env.num_envs - len(seeds)
        self.step, self.running = 0, np.arange(env.num_envs) < count
        observations, _ = env.reset(seed=seeds + seeds[-1:] * spare)  # type: ignore[arg-type]
        while self.running.any():
            acting, actions = self.running[:count].copy(), self.act(env, observations, not told)
            observations, rewards, terminated, truncated, info = env.step(actions)
            if self.wrapper:
                self.tally(acting, rewards, info)
            self.running &= ~np.logical_or(terminated, truncated)
            self._progress((self.step - told) * count)
            told = self.step
        if left_out := self.config.episode_steps - told:
            self._progress(left_out * count)

    def tally(self, acting: Flags, rewards: Floats, info: object) -> None:
        self.returns[self.rows] += np.where(acting, rewards[: len(acting)], 0)
        if isinstance(info, Mapping) and "is_success" in info:
            np.copyto(
                self.successes[self.rows], info["is_success"][: len(acting)], "unsafe", acting
            )

    def act(self, env: AnyVectorEnv, observations: Floats32, is_first: bool) -> Floats:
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
        first, last, step = self.rows.start, self.rows.stop - 1, f"at step {self.step + 1:,}"
        if envs:
            first = last = min(first + envs[0], last)
        if first == last:
            return f"in episode {first} (seed {self.seeds[first]}) {step}"
        return f"in episodes {first} to {last} (seeds from {self.seeds[first]}) {step}"


class _WatchedEnv(HerdingVectorEnv):
    """Lies under any wrapper, so that every step is recorded as it really was."""

    def __init__(self, loop: EpisodeLoop, num_envs: int) -> None:
        super().__init__(num_envs, config=loop.config, lammps_commands=loop.lammps_commands)
        self._loop = loop

    def reset(self, **arguments: Any) -> tuple[Floats32, dict[str, Any]]:
        # Set here, since a wrapper may drop the options.
        if chosen := self._loop.difficulties[self._loop.rows]:
            arguments["options"] = {"difficulty": np.resize(chosen, self.num_envs)}
        observations, info = super().reset(**arguments)
        if not self._loop.step:
            self._loop.note(self.batch, info, None)
        return observations, info

    def step(self, actions: Any) -> Any:
        loop = self._loop
        actions = loop.actions_to_take(np.asarray(actions))
        _, rewards, terminated, truncated, info = outcome = super().step(actions)
        if (running := loop.running[: loop.rows.stop - loop.rows.start]).any():
            loop.step += 1
            loop.lengths[loop.rows] += running
            loop.tally(running, rewards * (not loop.wrapper), info)
            loop.note(self.batch, info, actions)
            loop.running &= ~(terminated | truncated)
        return outcome
