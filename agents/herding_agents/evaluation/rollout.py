"""The one loop that runs a policy through episodes."""

import dataclasses
import os
from collections.abc import Callable, Sequence

import numpy as np

from herding_agents.policies.base import Policy
from herding_agents.policies.loading import load_policy
from herding_env import Config, InputError, State, Trajectory
from herding_env.arrays import Flags, Floats, Floats32, real_array
from herding_env.envs.batch import Batch

PolicyLike = str | os.PathLike[str] | Callable[[Batch], Policy]
Progress = Callable[[int], object]

MAX_RECORDED_NUMBERS = 500_000_000
_BATCH_ANIMALS = 16_000


@dataclasses.dataclass(frozen=True, eq=False)
class Rollout:
    """E episodes of one policy. Curves are (E, T + 1): the start, then each of T steps."""

    config: Config
    policy: Policy
    seeds: list[int]
    distance: Floats
    dispersion: Floats
    farthest: Floats
    penned: Flags
    effort: Floats
    """(E, T): Σ|a|²·period in each step."""
    actions: Floats
    """(E, T, 2·dogs), as the policy gave them."""

    def trajectory(self, episode: int) -> Trajectory:
        """Runs one episode's actions again, which gives the same episode, and records it."""
        actions = self.actions[episode]

        class Replay(Policy):
            name = self.policy.name

            def act(self, observations: Floats32) -> Floats:
                return np.asarray(actions[self.task.steps])

        return simulate(Replay, self.config, self.seeds[episode])


def roll_out(
    policy: PolicyLike, config: Config, seeds: Sequence[int], progress: Progress | None = None
) -> Rollout:
    """One episode from each seed's start. `progress` is told of each batch of steps taken."""
    steps, width = config.episode_steps, 2 * config.dogs.count
    _check_size(len(seeds) * steps * (width + 5))
    names = ("distance", "dispersion", "farthest", "penned")
    curves = {name: np.empty((len(seeds), steps + 1)) for name in names}
    effort, actions = np.empty((len(seeds), steps)), np.empty((len(seeds), steps, width))
    batch = 16 if config.engine.forces == "native" else _BATCH_ANIMALS // config.flock.size + 1
    for first in range(0, len(seeds), batch):
        rows = slice(first, first + batch)

        def note(task: Batch, step: int, given: Floats, rows: slice = rows) -> None:
            for name, curve in curves.items():
                curve[rows, step] = task.measures[name]
            if step:
                actions[rows, step - 1] = given
                power = np.square(task.accelerations).sum(axis=(1, 2))
                effort[rows, step - 1] = power * config.engine.control_period
                if progress:
                    progress(task.count)

        actor = _run(policy, config, seeds[rows], note)
    distance, dispersion, farthest, penned = curves.values()
    return Rollout(
        config, actor, list(seeds), distance, dispersion, farthest, penned > 0, effort, actions
    )


def simulate(
    policy: PolicyLike, config: Config, seed: int = 0, progress: Progress | None = None
) -> Trajectory:
    """Records every state of one episode."""
    _check_size(4 * config.episode_steps * (config.flock.size + config.dogs.count))
    states, actions = [], []

    def note(task: Batch, step: int, _given: Floats) -> None:
        states.append(vars(task.state()))
        actions.append(task.actions[0].copy())
        if progress and step:
            progress(1)

    actor = _run(policy, config, [seed], note)
    fields = {name: np.concatenate([state[name] for state in states]) for name in states[0]}
    return Trajectory(config, State(**fields), np.array(actions[1:]), actor.name, seed)


def _run(
    policy: PolicyLike,
    config: Config,
    seeds: Sequence[int],
    note: Callable[[Batch, int, Floats], None],
) -> Policy:
    task = Batch(config, len(seeds))
    shape = (task.count, 2 * config.dogs.count)
    try:
        actor = policy(task) if callable(policy) else load_policy(policy, task)
        task.reset(np.arange(task.count), seeds)
        note(task, 0, np.zeros(shape))
        for step in range(1, config.episode_steps + 1):
            given = real_array(f"the actions of {actor.name}", actor.act(task.observe()), shape)
            task.step(given.reshape(task.actions.shape).copy())
            note(task, step, given)
    finally:
        task.close()
    return actor


def _check_size(numbers: int) -> None:
    if numbers > MAX_RECORDED_NUMBERS:
        raise InputError(
            f"this would record {numbers:,} numbers, over the limit of {MAX_RECORDED_NUMBERS:,}; "
            "use fewer episodes or animals, or a shorter task.horizon"
        )
