"""Collect and drive, for any task, flock and dog of the suite."""

from typing import Any

import numpy as np

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.rules.shepherd.data import JOB, View
from herding_agents.policies.rules.shepherd.driving import take_places
from herding_agents.policies.rules.shepherd.jobs import choose_jobs
from herding_env import Robot
from herding_env.arrays import Floats, Floats32, Integers, as_pairs
from herding_env.engine.parameters import as_record
from herding_env.envs.batch import Batch


class Shepherd(Policy):
    """A subclass says what the dogs know, and how they get round walls."""

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        config = self.config
        if config.dimensions != 2 or config.terrain.torus or not config.dogs.count:
            raise PolicyError("it needs a dog, in a plane that is no torus")
        self.rows = batch.count * config.dogs.count
        self.length_unit, self.speed_unit = config.scale.length / 100, config.scale.sheep_speed / 2
        self.rules = np.full(self.rows, as_record(self.settings))
        self.jobs = np.zeros(self.rows, JOB)
        # In the env's units: each dog's heading, top speed and fastest turn.
        self.headings, self.top_speeds, self.turn_rates = np.ones((3, self.rows))

    def rows_of(self, envs: Integers) -> Integers:
        return np.arange(self.rows).reshape(self.batch.count, -1)[envs].ravel()

    def start_episodes(self, envs: Integers) -> None:
        self.jobs[self.rows_of(envs)] = 0
        self.jobs["gap"][self.rows_of(envs)] = self.rules["first_gap"][self.rows_of(envs)]

    def act(self, observations: Floats32) -> Floats32:
        view = self.perceive(observations)
        pace = self.rules["robot_pace"] if self.config.dogs.is_robot else np.inf
        self.jobs["top_speed"] = pace * self.top_speeds / self.speed_unit
        choose_jobs(view, self.rules, self.jobs)
        self.steer_sheep()
        take_places(view, self.rules, self.jobs)
        self.steer_dogs(view)
        return self._actions().reshape(self.batch.count, -1).astype(np.float32)

    def perceive(self, observations: Floats32) -> View:
        raise NotImplementedError

    def steer_sheep(self) -> None:
        """Turns each job's `way` round the walls, and sets its `room`."""
        raise NotImplementedError

    def steer_dogs(self, view: View) -> None:
        """Turns each job's `move` round the walls."""
        raise NotImplementedError

    def _actions(self) -> Floats:
        dogs, period, jobs = self.config.dogs, self.config.engine.control_period, self.jobs
        time = period * self.rules["robot_lag" if dogs.is_robot else "lag"]
        speeds = (jobs["velocity"] * jobs["way"].conj()).real.clip(0, jobs["speed"])
        with_sheep = jobs["way"] * speeds * (jobs["size"] > 0) * self.speed_unit
        velocities = jobs["move"] * (self.length_unit / time) + with_sheep
        if not isinstance(dogs, Robot):
            return as_pairs(velocities / np.maximum(np.abs(velocities), self.top_speeds))
        limits = {"max_speed": self.top_speeds[:, None], "max_turn_rate": self.turn_rates[:, None]}
        forwards = (velocities * np.exp(-1j * self.headings))[:, None]
        turn_times: Any = period * self.rules["turn_lag"][:, None]
        return dogs.model_copy(update=limits).actions_for(forwards, turn_times)
