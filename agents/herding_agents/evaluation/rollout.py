"""Recording episodes: the curves of many, or every state of one."""

import collections
import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from herding_agents.evaluation.episodes import EpisodeLoop, Progress
from herding_agents.evaluation.metrics import Scorable, metrics_of
from herding_agents.policies.base import Policy, action_size
from herding_agents.policies.loading import find_policy
from herding_agents.policies.registry import PolicyLike, PolicyMaker
from herding_agents.policies.wrappers import AnyVectorEnv, Wrapper
from herding_env import Config, InputError, State, Trajectory
from herding_env.arrays import Floats, Floats32
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.envs.batch import Batch

MAX_RECORDED_NUMBERS = 500_000_000
_USUAL_CURVES = 5


@dataclasses.dataclass(frozen=True, eq=False)
class Rollout(Scorable):
    """E episodes of one policy, with all that is needed to run any of them again."""

    policy: Policy
    seeds: list[int]
    actions: Floats | None
    """(E, T, dogs·dimensions), as they reached the env. None if they were too many to keep."""
    maker: PolicyMaker
    lammps_commands: Sequence[str]

    def __repr__(self) -> str:
        return f"<Rollout of {self.policy.name!r}, {len(self.seeds):,} episodes>"

    def trajectory(self, episode: int) -> Trajectory:
        """Records one episode, by taking its actions again or else by asking its policy again."""
        actions = None if self.actions is None else self.actions[episode, : self.lengths[episode]]
        start = self.maker, self.config, [self.seeds[episode]]
        return _StateRecorder(*start, lammps_commands=self.lammps_commands).record(actions)


def roll_out(
    policy: PolicyLike,
    config: ConfigLike,
    seeds: Sequence[int],
    progress: Progress | None = None,
    wrapper: Wrapper | None = None,
    lammps_commands: Sequence[str] = (),
) -> Rollout:
    """Runs one episode from each seed's start, and keeps what `score` needs."""
    maker, config = find_policy(policy), resolve_config(config)
    return CurveRecorder(maker, config, seeds, progress, wrapper, lammps_commands).record()


def record_level(maker: PolicyMaker, config: Config, seed: int, difficulty: float) -> Trajectory:
    """Every state of one episode, in a config with levels."""
    return _StateRecorder(maker, config, [seed], difficulties=[difficulty]).record()


def simulate(
    policy: PolicyLike,
    config: ConfigLike = None,
    seed: int = 0,
    progress: Progress | None = None,
    wrapper: Wrapper | None = None,
) -> Trajectory:
    """Records every state of one episode.

    Args:
        policy: A name or path, a `Policy` or its class, a function from one observation to one
            action, or anything with the `predict` of Stable-Baselines3.
        config: A scenario's name, a config file, a dict or a `Config`.
        seed: Draws the start.
        progress: Is called with the number of steps taken since its last call.
        wrapper: Is given a Gymnasium vector env, and returns the one that the policy acts in.
    """
    maker = find_policy(policy)
    return _StateRecorder(maker, resolve_config(config), [seed], progress, wrapper).record()


class CurveRecorder(EpisodeLoop):
    """Time is its arrays' first axis, so that steps which are never taken never take memory."""

    def record(self, metrics: Iterable[str] = (), keeps_actions: bool = True) -> Rollout:
        self._metrics = metrics_of(self.config, metrics)
        self._curves: dict[str, Floats] = {}
        self._shape = self.config.episode_steps + 1, len(self.seeds)
        points, width = math.prod(self._shape), action_size(self.config)
        _check_size(points * _USUAL_CURVES)
        keeps_actions &= points * (_USUAL_CURVES + width) <= MAX_RECORDED_NUMBERS
        self._actions = np.zeros((*self._shape, width)) if keeps_actions else None
        self.run()
        return self.finished_rollout()

    def note(self, batch: Batch, info: Mapping[str, Any], actions: Floats | None) -> None:
        count = self.rows.stop - self.rows.start
        if not self._curves:
            unused = {"is_success", *batch.reward_keys} - self._metrics.keys()
            self._keys = [key for key in info if key[0] != "_" and key not in unused]
            self._of_step = [metric for metric in self._metrics.values() if metric.of_step]
            names = [*self._keys, "effort", *(metric.curve for metric in self._of_step)]
            self._curves = {name: np.zeros(self._shape) for name in names}
        curves, now = self._curves, (self.step, self.rows)
        for key in self._keys:
            curves[key][now] = info[key][:count]
        if actions is None:
            return
        if self._actions is not None:
            self._actions[now] = actions[:count]
        power = np.square(batch.accelerations[:count]).sum(axis=(1, 2))
        curves["effort"][now] = power * self.config.engine.control_period
        for metric in self._of_step:
            curves[metric.curve][now] = metric.measure(batch.last_step, self.running)[:count]

    def finished_rollout(self) -> Rollout:
        """The episodes that are complete, even if a later one failed. Call it once."""
        done = slice(self.finished)
        lengths, curves = self.lengths[done], {}
        times = np.arange(lengths.max() + 1)
        held = np.minimum(times, lengths[:, None])
        for name in list(self._curves):
            curves[name] = self._curves.pop(name)[held, np.arange(len(lengths))[:, None]]
        actions = self._actions
        if actions is not None:
            actions = actions[1 : len(times), done].swapaxes(0, 1)
            actions[times[1:] > lengths[:, None]] = 0
        outcomes = curves, lengths, self.successes[done], self.returns[done], self._metrics
        origin = self.policy, self.seeds[done], actions, self.maker, self.lammps_commands
        return Rollout(self.config, *outcomes, *origin)


class _StateRecorder(EpisodeLoop):
    def record(self, replayed: Floats | None = None) -> Trajectory:
        """`replayed` are actions that reach the env in place of the policy's."""
        config, self._replayed = self.config, replayed
        frames = 1 + (config.episode_steps if replayed is None else len(replayed))
        sheep, dogs = config.flock.size, config.dogs.count
        _check_size(config.dimensions * (frames - 1) * (3 * sheep + 2 * dogs))

        def room(*rows: int) -> Floats:
            return np.zeros((frames, *rows, config.dimensions))

        self._changing: dict[str, Any] = {
            "sheep_positions": room(sheep),
            "sheep_velocities": room(sheep),
            "dog_positions": room(dogs),
            "dog_velocities": room(dogs),
            "target": room(),
            "time": np.zeros(frames),
            "dog_headings": np.zeros((frames, dogs)),
            "goals": room(sheep),
        }
        self._actions = room(dogs)
        self._reported = collections.defaultdict[str, Floats](lambda: np.zeros(frames))
        self.run()
        end, level = self.lengths[0] + 1, self._level
        walls = self._walls[: level.terrain.max_pieces]
        states = State(**self._changing, walls=np.broadcast_to(walls, (frames, *walls.shape)))
        return Trajectory(
            level,
            states[:end].first_sheep(level.flock.size),
            self._actions[1:end],
            self.policy.name,
            self.seeds[0],
            self._parameters,
            {name: values[:end] for name, values in self._reported.items()},
        )

    def act(self, env: AnyVectorEnv, observations: Floats32, is_first: bool) -> Floats:
        if self._replayed is None:
            return super().act(env, observations, is_first)
        return np.zeros(env.action_space.shape or (), env.action_space.dtype)

    def actions_to_take(self, actions: Floats) -> Floats:
        if self._replayed is None or not self.running[0]:
            return actions
        return np.tile(self._replayed[self.step], (len(self.running), 1))

    def note(self, batch: Batch, info: Mapping[str, Any], actions: Floats | None) -> None:
        state = batch.last_step.state
        if actions is None:
            self._parameters = batch.drawn_parameters(0)
            self._level, self._walls = batch.level(0), state.walls[0].copy()
        for name, values in self._changing.items():
            values[self.step] = getattr(state, name)[0]
        for name, values in batch.engine.report().items():
            self._reported[name][self.step] = values[0]
        self._actions[self.step] = batch.actions[0]
        if self.step + 1 == len(self._actions):
            self.running[:] = False


def _check_size(numbers: int) -> None:
    if numbers > MAX_RECORDED_NUMBERS:
        raise InputError(
            f"this would record {numbers:,} numbers, over the limit of {MAX_RECORDED_NUMBERS:,}; "
            "use fewer episodes or animals, or a shorter task.horizon"
        )
