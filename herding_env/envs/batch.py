"""A batch of episodes: the engine, the dogs' actions and a task, stepped together."""

import copy
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from herding_env.arrays import Flags, Floats, Floats32, Integers, coordinates
from herding_env.config import Config
from herding_env.engine import Engine
from herding_env.envs.actions import Actuators
from herding_env.envs.snapshot import Snapshot, check_fit
from herding_env.errors import InputError, SimulationError
from herding_env.state import State
from herding_env.tasks.observations import MODES, Observer
from herding_env.tasks.sensing import Sensor
from herding_env.tasks.start_sampler import StartSampler
from herding_env.tasks.tracker import TaskTracker


class Batch:
    """`count` episodes at once. Every env is a view of one, and policies may read it.

    Its arrays have a row for each env, and change in place. To step it, use the env.
    """

    def __init__(self, config: Config, count: int, lammps_commands: Sequence[str] = ()) -> None:
        self.config, self.count = config, count
        self.lock = threading.RLock()
        self.engine = engine = Engine(config, count, lammps_commands)
        self._sampler, self._actuators = StartSampler(config), Actuators(config, count)
        self.actions, self.accelerations = self._actuators.actions, self._actuators.forces
        self._tracker = tracker = TaskTracker(
            config, engine.positions, engine.velocities, self.actions
        )
        self.observer = Observer(config)
        self._observers: dict[str, Observer] = {}
        is_limited = config.sensing.sight or config.sensing.noise
        self._sensor = Sensor(tracker.step) if is_limited else None
        self.episode_steps = config.episode_steps
        self._chunk_steps = config.engine.chunk_steps
        self._is_stepping = False
        self.steps = tracker.steps
        # Made at their first use, as in Gymnasium, so that copies of an unseeded env differ.
        self.randoms: list[np.random.Generator | None] = [None] * count
        self.random_seeds: list[int | None] = [None] * count
        self.last_step, self.measures = tracker.step, tracker.statistics
        self.targets, self.terminated = tracker.targets, tracker.terminated
        self.rewards, self.reward_keys = tracker.rewards.values, tracker.rewards.keys

    @property
    def episode_seeds(self) -> Integers:
        """A number for each env's episode, which its reset seed fixes. It seeds all noise."""
        return np.array(self.engine.records["seed"])

    def reset(
        self,
        flocks: Integers,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Floats] | None = None,
    ) -> None:
        """Begins new episodes.

        Args:
            flocks: The indices of the envs.
            seeds: A seed or None for every env of the batch.
            options: Checked reset options, with a row for every env of the batch.
        """
        with self.lock:
            self._is_stepping = False
            envs, options = flocks.tolist(), options or {}
            sources = [self._random(env, seeds[env] if seeds else None) for env in envs]
            if options:  # A refused start must leave a generator where it was.
                sources = copy.deepcopy(sources)
            randoms = [random for random, _ in sources]
            starts = [
                self._sampler.draw(random, {key: rows[env] for key, rows in options.items()})
                for env, random in zip(envs, randoms, strict=True)
            ]
            positions, velocities, targets = map(np.array, zip(*starts, strict=True))
            noise_seeds = [int(random.integers(2**63)) for random in randoms]
            self.engine.place(flocks, positions, velocities, noise_seeds, self._draw(randoms))
            for env, source in zip(envs, sources, strict=True):
                self.randoms[env], self.random_seeds[env] = source
            self._actuators.begin(flocks, self.engine.records["dogs"]["max_acceleration"][flocks])
            self._tracker.begin(flocks, targets)

    def step(self, actions: Floats) -> None:
        """Holds `actions`, (count, dogs, dimensions), for one control period."""
        with self.lock:
            if not self._is_stepping:  # Before anything is changed.
                self.engine.check_running()
            self._actuators.take_in(actions)
            self._tracker.leave_state()
            self._is_stepping = False
            try:
                self.engine.advance(self.accelerations, self._chunk_steps)
            except SimulationError:
                self._tracker.advance()  # The flocks that did not fail have moved on.
                raise
            self._is_stepping = True
            self._tracker.advance()

    def set_targets(self, targets: object, envs: Sequence[int] | None = None) -> None:
        """Moves the target of all envs or of `envs`, given once or for each, off its waypoints."""
        with self.lock:
            self.engine.check_running()
            rows = np.arange(self.count) if envs is None else np.array(envs)
            each = (len(rows), self.config.dimensions)
            checked = np.broadcast_to(coordinates("the target", targets, each[1:], each), each)
            for target, centre in zip(checked, self.measures["centre"][rows], strict=True):
                if problem := self._sampler.target_problem(target, complex(centre)):
                    raise InputError(problem)
            self._tracker.set_targets(rows, checked)

    def observe(self) -> Floats32:
        """What the dogs see, (count, size)."""
        with self.lock:
            step = self.last_step
            if self._sensor:
                is_plugin = self.observer.name not in MODES
                step = self._sensor.perceive(self.episode_seeds, self.steps, is_plugin)
            return self.observer.write(step)

    def true_observation(self, name: str) -> Floats32:
        """Any registered observation, with no limit of sight and no noise."""
        if name not in self._observers:
            self._observers[name] = Observer(self.config, name)
        with self.lock:
            return self._observers[name].write(self.last_step)

    def info(self) -> dict[str, Any]:
        """An array for each key of an env's `info`."""
        return self._tracker.info()

    def info_of(self, flock: int) -> dict[str, Any]:
        """The `info` of the env with this index."""
        return self._tracker.info_of(flock)

    def successes(self) -> Flags:
        return self._tracker.succeeded.copy()

    def state(self) -> State:
        """A copy of the true state, with the env as its first axis."""
        with self.lock:
            self.engine.check_started()
            return self.last_step.state.copy()

    def drawn_parameters(self, env: int) -> dict[str, float]:
        """What `randomise` drew for this env's episode, by dotted key."""
        return {
            f"{section}.{key}": float(self.engine.records[section][key][env])
            for section, ranges in self.config.randomise
            for key in ranges
        }

    def snapshot(self) -> Snapshot:
        with self.lock:
            arrays = {**self._actuators.memory(), **self._tracker.memory()}
            episodes = {name: rows.copy() for name, rows in arrays.items()}
            randoms, seeds = copy.deepcopy(self.randoms), list(self.random_seeds)
            return Snapshot(self.config, self.engine.snapshot(), episodes, randoms, seeds)

    def restore(self, snapshot: Snapshot) -> None:
        check_fit(snapshot, self.config, self.count)
        with self.lock:
            self._is_stepping = False
            self.engine.restore(snapshot.flocks)
            for name, own in self._actuators.memory().items():
                own[:] = snapshot.episodes[name]
            self._tracker.restore(snapshot.episodes)
            self.randoms = copy.deepcopy(snapshot.randoms)
            self.random_seeds = list(snapshot.random_seeds)

    def close(self) -> None:
        with self.lock:
            self._is_stepping = False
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

    def _random(self, env: int, seed: int | None) -> tuple[np.random.Generator, int | None]:
        """The generator for this env's next start, and the seed that it came from."""
        if seed is None:
            random = self.randoms[env]
            return (random, self.random_seeds[env]) if random else seeding.np_random()
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"a seed must be a whole number of at least 0, got {seed!r}")
        return seeding.np_random(int(seed))

    def _draw(self, randoms: list[np.random.Generator]) -> dict[tuple[str, str], Floats]:
        return {
            (section, key): np.array([random.uniform(*ends) for random in randoms])
            for section, ranges in self.config.randomise
            for key, ends in sorted(ranges.items())
        }
