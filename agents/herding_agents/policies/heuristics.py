"""Hand-written dogs. They act on the observation alone, with vectors as complex numbers."""

import math
from typing import Any

import numpy as np

from herding_agents.policies.base import Policy, PolicyError, as_actions, unit
from herding_env.arrays import Complexes, Floats32
from herding_env.config.fields import NonNegative, Positive, Real, Section, Whole
from herding_env.envs.batch import Batch
from herding_env.tasks.observations import Sight


def arc(dogs: int) -> Complexes:
    """Each dog's place, as a turn from behind the flock: 0.6 rad apart, and at most 1.2 off."""
    half_width = min(0.3 * (dogs - 1), 1.2)
    return np.asarray(np.exp(1j * np.linspace(-half_width, half_width, dogs)))


class PushAndTurn(Policy):
    """Oroya's heuristic: keep a distance from the flock, and circle it until straight behind it.

    With d the dog, c the centre, r = |d − c|, D the distance to the target and φ the dog's angle
    from its place:  a = gain·[(1/standoff − 1/r)·(c − d) + D/(D + fade)·(1 − cos φ)·(d − c)⊥].
    """

    class Settings(Section):
        gain: Positive = 2.5
        standoff: Positive = 45.0
        """For 30 sheep. It grows with the flock's radius."""
        fade: Positive = 8.0

    def act(self, observations: Floats32) -> Any:
        sight, settings = self.task.observer.read(observations), self.settings
        spokes = sight.dogs - sight.centre
        standoff = settings.standoff * self.config.flock.relative_radius()
        places = unit(sight.centre) * arc(self.config.dogs.count)
        bearings = unit(spokes) / places
        misalignment = 1 - bearings.real
        if self.config.dogs.count > 1:
            # Dogs pull each other past their places, and would each go all the way round again.
            misalignment = np.copysign(misalignment, -bearings.imag)
        distance = np.abs(sight.centre)
        push = unit(spokes) - spokes / standoff
        turn = distance / (distance + settings.fade) * misalignment * 1j * spokes
        return as_actions(settings.gain * (push + turn) / self.config.dogs.max_acceleration)


class TunedPushAndTurn(PushAndTurn):
    """Push-and-turn with the settings that `herding tune` finds on `random`."""

    class Settings(PushAndTurn.Settings):
        gain: Positive = 25.7
        standoff: Positive = 62.9
        fade: Positive = 0.367


class CollectAndDrive(Policy):
    """The shepherd of Strömbom et al. (2014), with a position controller for a dog that has mass.

    While the flock is together the dog goes behind it, as seen from the target. Otherwise it goes
    behind the farthest sheep, as seen from the centre. It gets there round the flock, not through.
    """

    class Settings(Section):
        threshold: Positive = 50.0
        """The flock is together when every sheep is this near its centre."""
        drive_distance: Positive = 76.0
        collect_distance: Positive = 60.0
        """From the farthest sheep."""
        retreat: NonNegative = 45.0
        """How much farther off the dog stands once the flock is on the target."""
        fade: Positive = 8.0
        """The distance from the target over which it retreats."""
        gain: Positive = 3.0
        """Force per unit of distance from its place."""

    def __init__(self, task: Batch, settings: Any = None) -> None:
        super().__init__(task, settings)
        if self.config.task.observation == "centre":
            raise PolicyError(
                "it must see the farthest sheep: use task.observation summary or full"
            )

    def act(self, observations: Floats32) -> Any:
        sight = self.task.observer.read(observations)
        return as_actions(self._force(sight) / self.config.dogs.max_acceleration)

    def _way(self, sight: Sight) -> Complexes:
        return -sight.centre

    def _force(self, sight: Sight) -> Complexes:
        assert sight.farthest_offset is not None
        settings, way, stray = self.settings, self._way(sight), sight.farthest_offset
        scale = self.config.flock.relative_radius()
        retreat = settings.retreat * np.exp(-np.abs(way) / settings.fade)
        drive = -unit(way) * (settings.drive_distance * scale + retreat)
        collect = stray + unit(stray) * settings.collect_distance
        together = np.abs(stray) <= settings.threshold * scale
        places = np.where(together, drive, collect) * arc(self.config.dogs.count)
        spokes = sight.dogs - sight.centre
        angles = np.angle(unit(places) / unit(spokes))
        berth = np.abs(places) * (1 + 0.4 * np.abs(angles) / math.pi)
        radial, round_about = berth - np.abs(spokes), np.abs(spokes) * angles.clip(-0.5, 0.5)
        # A held force moves the dog by about force·period/friction; more than this overshoots.
        dogs, period = self.config.dogs, self.config.engine.control_period
        gain = min(settings.gain, (dogs.friction + 1 / period) / period)
        return np.asarray(gain * unit(spokes) * (radial + 1j * round_about))


class Pathfinder(CollectAndDrive):
    """Collect-and-drive along the route round the terrain, with a dog that skirts walls."""

    def _way(self, sight: Sight) -> Complexes:
        return sight.route

    def _force(self, sight: Sight) -> Complexes:
        force = super()._force(sight)
        if sight.dog_walls is None:
            return force
        # In the wall's axes, x points into it. Near it, the part along x is turned sideways.
        wall = unit(sight.dog_walls)
        local = force / wall
        blocked = local.real.clip(0) * np.abs(sight.dog_walls) ** 8
        return np.asarray(wall * (local + blocked * (np.where(local.imag < 0, -1j, 1j) - 1)))


class Chase(Policy):
    """A predator: full force towards the flock's centre."""

    def act(self, observations: Floats32) -> Any:
        sight = self.task.observer.read(observations)
        return as_actions(unit(sight.centre - sight.dogs))


class Constant(Policy):
    """The same action for every dog at every step."""

    class Settings(Section):
        x: Real = 0.0
        y: Real = 0.0

    def act(self, observations: Floats32) -> Any:
        action = [self.settings.x, self.settings.y]
        return np.tile(action, (len(observations), self.config.dogs.count))


class Idle(Policy):
    """Never moves."""

    def act(self, observations: Floats32) -> Any:
        return np.zeros((len(observations), 2 * self.config.dogs.count))


class Random(Policy):
    """A new uniform action at every step."""

    class Settings(Section):
        seed: Whole = 0

    def __init__(self, task: Batch, settings: Any = None) -> None:
        super().__init__(task, settings)
        self._random = np.random.default_rng(self.settings.seed)

    def act(self, observations: Floats32) -> Any:
        return self._random.uniform(-1, 1, (len(observations), 2 * self.config.dogs.count))
