"""A batch of episodes: the engine, the dogs' actions and a task, stepped together."""

import copy
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from herding_env.arrays import Flags, Floats, Floats32, Integers, coordinates, real_array
from herding_env.config import Config
from herding_env.engine import Engine
from herding_env.envs.snapshot import Snapshot, check_fit
from herding_env.errors import InputError, SimulationError
from herding_env.flocks.robots import Robot
from herding_env.mdp.episodes import Episodes
from herding_env.mdp.sampler import StartSampler
from herding_env.mdp.step import Step
from herding_env.observations import Observer
from herding_env.sensing.actuators import Actuators, Wheels
from herding_env.sensing.sensor import Sensor
from herding_env.state import State


class Batch:
    """`count` episodes at once. Every env is a view of one, and policies may read it.

    Its arrays have a row for each env, and change in place. To step it, use the env.
    """

    def __init__(self, config: Config, count: int, lammps_commands: Sequence[str] = ()) -> None:
        self.config, self.count = config, count
        self.lock = threading.RLock()
        self.engine = Engine(config, count, lammps_commands)
        self._sampler, self._actuators = StartSampler(config), Actuators(config, count)
        self._wheels = None
        if isinstance(config.dogs, Robot) and config.dogs.count:
            self._wheels = Wheels(config, config.dogs, self.engine.records["dogs"])
        self._episodes = episodes = Episodes(config, count)
        self.observer, self._sensor = Observer(config), None
        if config.sensing.is_limited:
            self._sensor = Sensor(config, count, self.observer.reads_measures)
        self._observers: dict[str, Observer] = {}
        self.episode_steps, self._timesteps = config.episode_steps, config.engine.chunk_steps
        self._is_running = False
        # Made at their first use, as in Gymnasium, so that copies of an unseeded env differ.
        self.generators: list[np.random.Generator | None] = [None] * count
        self.generator_seeds: list[int | None] = [None] * count
        self.actions, self.accelerations = self._actuators.actions, self._actuators.forces
        self.last_step, self.steps = episodes.step, episodes.tracker.steps
        self.targets, self.measures = episodes.step.packed[2:4]
        self.has_goals = episodes.tracker.has_goals
        self.difficulties = episodes.tracker.difficulties
        self.rewards, self.reward_keys = episodes.rewards.values, episodes.rewards.keys
        self.terminated, self.succeeded = episodes.terminated, episodes.succeeded
        self.info, self.info_of = episodes.info, episodes.info_of

    @property
    def episode_seeds(self) -> Integers:
        """A number for each env's episode, which its reset seed fixes. It seeds all noise."""
        return np.array(self.engine.records["seed"])

    def reset(
        self,
        envs: Integers,
        seeds: Sequence[int | None] | None = None,
        options: Mapping[str, Floats] | None = None,
    ) -> None:
        """Begins new episodes.

        Args:
            envs: The indices of the envs.
            seeds: A seed or None for every env of the batch.
            options: Checked reset options, with a row for every env of the batch.
        """
        with self.lock:
            self._is_running = False
            indices, options = envs.tolist(), options or {}
            sources = [self._generator(env, seeds[env] if seeds else None) for env in indices]
            if options:  # A refused start must leave a generator where it was.
                sources = copy.deepcopy(sources)
            generators = [generator for generator, _ in sources]
            given = ({key: rows[env] for key, rows in options.items()} for env in indices)
            starts = list(map(self._sampler.draw, generators, given))
            positions = np.array([start.positions for start in starts])
            velocities = np.array([start.velocities for start in starts])
            noise_seeds = [int(generator.integers(2**63)) for generator in generators]
            engine, levels = self.engine, [start.level or self.config for start in starts]
            surroundings = [start.walls for start in starts], [one.variation for one in levels]
            parameters = self._parameters(generators, levels)
            engine.place(envs, positions, velocities, noise_seeds, parameters, *surroundings)
            for env, source in zip(indices, sources, strict=True):
                self.generators[env], self.generator_seeds[env] = source
            limits = engine.records["dogs"][self.config.dogs.action_unit][envs]
            self._actuators.begin(envs, limits, [level.sensing.delay for level in levels])
            self._episodes.begin(envs, starts, engine.positions[envs], engine.velocities[envs])
            if self._wheels:
                engine.face(envs, self.last_step.state.dog_headings[envs])
            if self._sensor:
                self._sensor.restart(envs, starts)
                self._sensor.look_again(self.last_step, self.episode_seeds, self.steps, envs)

    def step(self, given: Floats) -> tuple[Floats32, Floats, Flags]:
        """Holds each env's action for one control period. The caller holds `lock`."""
        engine, episodes, sensor = self.engine, self._episodes, self._sensor
        if not self._is_running:
            engine.check_running()

        # Act: the actions are cut back to their limit, and delayed. They steer a robot.
        actions, forces = self._actuators.act(given)
        headings = None
        if self._wheels:
            engine.steer(*self._wheels.motion(actions, self.last_step.state))
            headings = engine.headings

        # Advance: LAMMPS runs, and calls the flock model's compiled kernel at each timestep.
        failure, self._is_running = None, False
        try:
            engine.advance(forces, self._timesteps)
            self._is_running = True
        except SimulationError as error:
            failure = error  # The other envs have moved on, so it is raised once they are scored.
        targets, goals = episodes.next_targets(self.last_step), episodes.next_goals(self.last_step)

        # Measure: the flock's statistics, the task's own, and whether it is at its goal.
        positions, velocities = engine.positions, engine.velocities
        step = episodes.tracker.measure(positions, velocities, targets, actions, headings, goals)
        terminated = episodes.find_ends(step)

        # Reward: each weighted term and, last, their sum.
        rewards = episodes.rewards.pay(step)

        # Sense: the same step, as far as the dogs' sight and its noise let them know it.
        seen = sensor.sense(step, self.episode_seeds, self.steps, goals) if sensor else step
        if failure:
            raise failure

        # Observe: the numbers that the policy is given.
        observations = self.observer.observe(seen)
        return observations, rewards, terminated

    def from_point_dog(self, actions: Any, in_own_axes: bool = False) -> Any:
        """The actions with which these dogs follow `actions`, which were meant for point dogs.

        Args:
            actions: A row for each env, as `step` takes them. Point dogs get them as they are.
            in_own_axes: They are forwards and leftwards, and not along the world's x and y.
        """
        if not self._wheels:
            return actions
        rows = (self.count, self.actions[0].size)
        shapes = [rows, self.actions.shape, *([rows[1:]] if self.count == 1 else [])]
        given = real_array("the actions for every env of the batch", actions, *shapes)
        headings = 0.0 if in_own_axes else self.engine.headings
        converted = self._wheels.from_point_dog(given.reshape(self.actions.shape), headings)
        return np.where(np.isfinite(given), converted.reshape(given.shape), given)

    def set_targets(self, targets: object, envs: Sequence[int] | None = None) -> None:
        """Moves the target of all envs or of `envs`, given once or for each, off its waypoints."""
        with self.lock:
            self.engine.check_running()
            rows = np.arange(self.count) if envs is None else np.array(envs)
            each = (len(rows), self.config.dimensions)
            checked = np.broadcast_to(coordinates("the target", targets, each[1:], each), each)
            for target, env in zip(checked, rows, strict=True):
                centre, walls = self.measures["centre"][env], self.last_step.packed.walls[env]
                if problem := self._sampler.target_problem(target, complex(centre), walls):
                    raise InputError(problem)
            self._episodes.set_targets(rows, checked)
            if self._sensor:
                self._sensor.look_again(self.last_step, self.episode_seeds, self.steps, rows)

    def observe(self) -> Floats32:
        """What the dogs see now, (count, size)."""
        with self.lock:
            return self.observer.observe(self._sensor.step if self._sensor else self.last_step)

    def true_observation(self, name: str) -> Floats32:
        """Any registered observation, with no limit of sight and no noise."""
        if name not in self._observers:
            self._observers[name] = Observer(self.config, name)
        with self.lock:
            return self._observers[name].observe(self.last_step)

    def seen_as(self, observation: str) -> "Batch":
        """The same episodes, for a policy that reads another observation. Do not step it."""
        view = object.__new__(Batch)
        config = self.config.replace({"task.observation": observation})
        vars(view).update(vars(self), config=config, observer=Observer(config))
        return view

    def state(self) -> State:
        """A copy of the true state, with the env as its first axis."""
        with self.lock:
            self.engine.check_started()
            return self.last_step.state.copy()

    def drawn_parameters(self, env: int) -> dict[str, float]:
        """What `randomise` drew for this env's episode, and its difficulty, by dotted key."""
        level = {"task.difficulty": float(self.difficulties[env])} if self.config.has_levels else {}
        return level | {
            f"{section}.{key}": float(self.engine.records[section][key][env])
            for section, ranges in self.config.randomise
            for key in ranges
        }

    def level(self, env: int) -> Config:
        """The config of this env's episode. Without levels, that is the batch's."""
        config = self.config
        return config.at_difficulty(float(self.difficulties[env])) if config.has_levels else config

    def step_of(self, env: int) -> Step:
        """The latest step of one env, with its level's config and only the sheep that it has."""
        step = self.last_step[env : env + 1]
        if not self.config.has_levels:
            return step
        level = self.level(env)
        return Episodes.over_time(
            level, step.state.first_sheep(level.flock.size), step.actions[1:]
        ).step

    def snapshot(self) -> Snapshot:
        with self.lock:
            tracker = self._episodes.tracker
            parts = self._actuators, self._episodes, tracker, self._sensor or tracker
            memories = [{key: rows.copy() for key, rows in part.memory().items()} for part in parts]
            generators, seeds = copy.deepcopy(self.generators), list(self.generator_seeds)
            return Snapshot(self.config, self.engine.snapshot(), memories, generators, seeds)

    def restore(self, snapshot: Snapshot) -> None:
        check_fit(snapshot, self.config, self.count)
        with self.lock:
            self._is_running = False
            self.engine.restore(snapshot.flocks)
            of_actuators, of_episodes, of_tracker, of_sensor = snapshot.memories
            for key, array in self._actuators.memory().items():
                array[:] = of_actuators[key]
            self._episodes.restore(of_episodes)
            self._episodes.tracker.restore(of_tracker)
            if self._sensor:
                self._sensor.restore(of_sensor)
                everyone = np.arange(self.count)
                self._sensor.look_again(self.last_step, self.episode_seeds, self.steps, everyone)
            self.generators = copy.deepcopy(snapshot.generators)
            self.generator_seeds = list(snapshot.generator_seeds)

    def close(self) -> None:
        with self.lock:
            self._is_running = False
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

    def _generator(self, env: int, seed: int | None) -> tuple[np.random.Generator, int | None]:
        """The generator for this env's next start, and the seed that it came from."""
        if seed is None:
            generator = self.generators[env]
            return (generator, self.generator_seeds[env]) if generator else seeding.np_random()
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"a seed must be a whole number of at least 0, got {seed!r}")
        return seeding.np_random(int(seed))

    def _parameters(
        self, generators: list[np.random.Generator], levels: list[Config]
    ) -> dict[tuple[str, str], Floats]:
        """Each episode's values for the keys of `flock` and `dogs` that differ among them."""
        of_levels = {
            (section, key): np.array([getattr(getattr(level, section), key) for level in levels])
            for section in ("flock", "dogs")
            for key in getattr(self.config.easiest, section)
        }
        return of_levels | {
            (section, key): np.array([generator.uniform(*ends) for generator in generators])
            for section, ranges in self.config.randomise
            for key, ends in sorted(ranges.items())
        }
