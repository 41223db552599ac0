"""The herding task for a batch of flocks. Every env is a thin shell over it."""

import copy
import dataclasses
import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from herding_env.arrays import Flags, Floats, Floats32, Integers, Records, coordinates
from herding_env.config import Config
from herding_env.config.rewards import RewardWeights
from herding_env.engine import Engine
from herding_env.engine.flock_arrays import FlockArrays
from herding_env.errors import InputError, SimulationError
from herding_env.kernels.jit import compiled
from herding_env.state import State
from herding_env.tasks.measures import Gauge
from herding_env.tasks.observations import Observer
from herding_env.tasks.rewards import fill_rewards
from herding_env.tasks.starts import Starts

REWARD_KEYS = tuple(f"reward_{term}" for term in RewardWeights.model_fields)


@compiled
def _limit(actions: Floats, limits: Floats, accelerations: Floats) -> bool:
    """Cuts `actions` back to the square and then the disc, and scales them. False for a NaN."""
    for flock in range(len(actions)):
        for dog in range(actions.shape[1]):
            x, y = actions[flock, dog, 0], actions[flock, dog, 1]
            if not (math.isfinite(x) and math.isfinite(y)):
                return False
            x, y = min(max(x, -1.0), 1.0), min(max(y, -1.0), 1.0)
            excess = max(math.sqrt(x * x + y * y), 1.0)
            for axis, value in enumerate((x / excess, y / excess)):
                actions[flock, dog, axis] = value
                accelerations[flock, dog, axis] = value * limits[flock]
    return True


@compiled
def _count_step(measures: Records, steps: Integers, penned_states: Integers) -> None:
    for flock in range(len(steps)):
        steps[flock] += 1
        penned_states[flock] = penned_states[flock] + 1 if measures[flock].penned else 0


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """All that is needed to continue a run exactly. It can be pickled, but is no file format."""

    config: Config
    flocks: FlockArrays
    episodes: dict[str, Any]
    randoms: list[np.random.Generator]


class Batch:
    """`count` episodes at once. Attributes have one row per flock, and change in place."""

    _EPISODE_ARRAYS = (
        "targets",
        "steps",
        "actions",
        "rewards",
        "_first_targets",
        "_on_waypoints",
        "_penned_states",
        "_route_lengths",
        "_limits",
    )

    def __init__(self, config: Config, count: int, lammps_commands: Sequence[str] = ()) -> None:
        self.config = config
        self.count = count
        self.lock = threading.RLock()
        self.engine = Engine(config, count, lammps_commands)
        self.observer = Observer(config)
        self._starts = Starts(config)
        self._gauge = Gauge(config, count)
        self._weights = np.array([weight for _, weight in config.reward])
        self._reward_rules = config.engine.control_period, config.pen_radius
        self._chunk_steps = config.engine.chunk_steps
        self.episode_steps, self._hold_steps = config.episode_steps, config.hold_steps
        self.randoms = [np.random.default_rng() for _ in range(count)]
        self.measures = self._gauge.values
        self._reported = self.measures[["distance", "dispersion", "farthest", "penned"]]  # A view.
        self.targets = np.zeros((count, 2))
        self.steps = np.zeros(count, np.int64)
        self.actions = np.zeros((count, config.dogs.count, 2))
        self.rewards = np.zeros((count, len(REWARD_KEYS) + 1))  # Each term, then their sum.
        self.accelerations = np.zeros_like(self.actions)
        self._first_targets = np.zeros((count, 2))
        self._on_waypoints = np.zeros(count, bool)
        self._penned_states = np.zeros(count, np.int64)
        self._route_lengths = np.zeros(count)
        self._limits = np.zeros(count)

    def reset(
        self,
        flocks: Integers,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Floats] | None = None,
    ) -> None:
        """Begins new episodes. `seeds` and `options` have an entry for every flock of the batch."""
        with self.lock:
            randoms = [self._random(flock, seeds[flock] if seeds else None) for flock in flocks]
            # A refused start must leave a generator where it was.
            trials = copy.deepcopy(randoms) if options else randoms
            starts = [
                self._starts.draw(
                    random, {key: rows[flock] for key, rows in (options or {}).items()}
                )
                for flock, random in zip(flocks, trials, strict=True)
            ]
            positions, velocities, targets = map(np.array, zip(*starts, strict=True))
            noise_seeds = [int(random.integers(2**63)) for random in trials]
            self.engine.place(flocks, positions, velocities, noise_seeds, self._parameters(trials))
            for flock, random in zip(flocks, trials, strict=True):
                self.randoms[flock] = random
            self.targets[flocks] = self._first_targets[flocks] = targets
            self.steps[flocks] = self.actions[flocks] = self.rewards[flocks] = 0
            self._on_waypoints[flocks] = bool(self.config.task.waypoints)
            self._limits[flocks] = self.engine.records["dogs"]["max_acceleration"][flocks]
            self._penned_states[flocks] = 0
            self._measure_anew(flocks)

    def step(self, actions: Floats) -> None:
        """Holds `actions`, (count, dogs, 2), for one control period. They are cut back in place."""
        with self.lock:
            if not _limit(actions, self._limits, self.accelerations):
                raise InputError(
                    f"the action must be finite, got NaN or infinity in {actions!s:.80}"
                )
            try:
                self.engine.advance(self.accelerations, self._chunk_steps)
            except SimulationError:
                self._account(actions)  # The flocks that did not fail have moved on.
                raise
            self._account(actions)

    def set_targets(self, targets: object) -> None:
        """Moves the target of every flock, or of each, and takes it off its waypoints."""
        with self.lock:
            self.engine.check_running()
            checked = coordinates("the target", targets, (2,), (self.count, 2))
            checked = np.broadcast_to(checked, self.targets.shape)
            for target, centre in zip(checked, self.measures["centre"], strict=True):
                if problem := self._starts.target_problem(target, complex(centre)):
                    raise InputError(problem)
            self.targets[:] = checked
            self._on_waypoints[:] = False
            self._measure_anew(np.arange(self.count))

    def observe(self) -> Floats32:
        engine = self.engine
        return self.observer.write(engine.positions, engine.velocities, self.measures, self.targets)

    def successes(self) -> Flags:
        """Whether each flock has been penned throughout the last `hold_time`."""
        return self._penned_states > self._hold_steps

    def info(self) -> dict[str, Any]:
        """An array for each key of `info`."""
        return {
            **{key: self.measures[key].copy() for key in ("distance", "dispersion", "farthest")},
            "is_penned": self.measures["penned"].copy(),
            "is_success": self.successes(),
            **dict(zip(REWARD_KEYS, self.rewards.T.copy(), strict=False)),
        }

    def info_of(self, flock: int) -> dict[str, Any]:
        """One row of `info`, as Python numbers, and several times faster for it."""
        distance, dispersion, farthest, penned = self._reported.item(flock)
        info = {
            "distance": distance,
            "dispersion": dispersion,
            "farthest": farthest,
            "is_penned": penned,
            "is_success": self._penned_states.item(flock) > self._hold_steps,
        }
        info.update(zip(REWARD_KEYS, self.rewards[flock].tolist(), strict=False))
        return info

    def state(self) -> State:
        with self.lock:
            self.engine.check_started()
            size, engine = self.config.flock.size, self.engine
            return State(
                sheep_positions=engine.positions[:, :size].copy(),
                sheep_velocities=engine.velocities[:, :size].copy(),
                dog_positions=engine.positions[:, size:].copy(),
                dog_velocities=engine.velocities[:, size:].copy(),
                target=self.targets.copy(),
                time=self.steps * self.config.engine.control_period,
            )

    def snapshot(self) -> Snapshot:
        with self.lock:
            episodes = {name: getattr(self, name).copy() for name in self._EPISODE_ARRAYS}
            randoms = copy.deepcopy(self.randoms)
            return Snapshot(self.config, self.engine.snapshot(), episodes, randoms)

    def restore(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"expected the result of get_state(), got {type(snapshot).__name__}")
        for name in ("flock", "dogs", "terrain", "engine"):
            if dict(getattr(snapshot.config, name)) != dict(getattr(self.config, name)):
                raise InputError(f"the state is from an env with other '{name}' settings")
        with self.lock:
            self.engine.restore(snapshot.flocks)
            for name, saved in snapshot.episodes.items():
                getattr(self, name)[:] = saved
            self.randoms = copy.deepcopy(snapshot.randoms)
            self._measure()

    def close(self) -> None:
        with self.lock:
            self.engine.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy or a pickle opens a LAMMPS instance of its own, in the same state."""
        arguments = self.config, self.count, self.engine.extra_commands
        return type(self), arguments, [None if self.engine.closed else self.snapshot()]

    def __setstate__(self, state: list[Snapshot | None]) -> None:
        if state[0] is None:
            self.close()
        else:
            self.restore(state[0])

    def _random(self, flock: int, seed: int | None) -> np.random.Generator:
        if seed is None:
            return self.randoms[flock]
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"a seed must be a whole number of at least 0, got {seed!r}")
        return np.random.default_rng(seed)

    def _parameters(self, randoms: list[np.random.Generator]) -> dict[tuple[str, str], Floats]:
        return {
            (section, key): np.array([random.uniform(*ends) for random in randoms])
            for section, ranges in self.config.randomise
            for key, ends in sorted(ranges.items())
        }

    def _measure(self) -> None:
        self._gauge.update(self.engine.positions, self.engine.velocities, self.targets)

    def _measure_anew(self, flocks: Integers) -> None:
        """After a jump of flock or target, which must not count as progress."""
        self._measure()
        measures = self.measures[flocks]
        self._route_lengths[flocks] = np.abs(measures["route"])
        self._penned_states[flocks] = measures["penned"] * self._penned_states[flocks].clip(1)

    def _account(self, actions: Floats) -> None:
        if self.config.task.waypoints:
            self._move_targets()
        self.actions[:] = actions
        self._measure()
        _count_step(self.measures, self.steps, self._penned_states)
        fill_rewards(
            self.measures,
            self._route_lengths,
            actions,
            self._reward_rules,
            self._weights,
            self.rewards,
        )

    def _move_targets(self) -> None:
        task = self.config.task
        travel = (self.steps + 1) * self.config.engine.control_period * task.target_speed
        here = self._first_targets.copy()
        for waypoint in task.waypoints:
            leg = np.subtract(waypoint, here)
            distance = np.hypot(*leg.T)
            here += leg * (np.minimum(travel, distance) / distance.clip(1e-300))[:, None]
            travel = np.maximum(travel - distance, 0)
        self.targets[self._on_waypoints] = here[self._on_waypoints]
