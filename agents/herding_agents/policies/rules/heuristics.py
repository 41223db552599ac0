"""Hand-written dogs. They act on the observation alone, with vectors as complex numbers.

Their settings hold for a world of the default `scale`, and are converted for any other.
"""

import math
from typing import Any, ClassVar

import numpy as np

from herding_agents.policies.base import Policy, PolicyError, action_size, as_actions, directions
from herding_agents.policies.registry import register_policy
from herding_agents.policies.rules.falcons import fly_towards
from herding_agents.policies.rules.pen_exit import PenExit
from herding_env import Config
from herding_env.arrays import Complexes, Floats, Floats32, Integers
from herding_env.config.schema.fields import NonNegative, Positive, Real, Section, Whole
from herding_env.config.schema.sections import Scale
from herding_env.envs.batch import Batch
from herding_env.observations import DecodedObservation


def arc(dogs: int) -> Complexes:
    """Each dog's place, as a turn from behind the flock: 0.6 rad apart, and at most 1.2 off."""
    half_width = min(0.3 * (dogs - 1), 1.2)
    return np.asarray(np.exp(1j * np.linspace(-half_width, half_width, dogs)))


class Heuristic(Policy):
    """A planar rule that reads the named parts of an observation, and takes any that has them."""

    readable: ClassVar[tuple[str, ...]] = ("centre", "summary", "full")
    is_planar: ClassVar[bool] = True
    for_point_dog = True

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        if self.is_planar and self.config.dimensions != 2 and self.config.dogs.count:
            raise PolicyError(
                f"it is planar, and the flock model '{self.config.flock.model}' has "
                f"{self.config.dimensions} dimensions; try chase or guard"
            )
        scale, usual = self.config.scale, Scale()
        self.length_unit = scale.length / usual.length
        self.force_unit = (scale.dog_speed / usual.dog_speed) ** 2 / self.length_unit

    @classmethod
    def observation_in(cls, config: Config) -> str:
        shown = config.task.observation
        return cls.observation or (shown if shown in cls.readable else "summary")


@register_policy
class PushAndTurn(Heuristic):
    """Oroya's heuristic: keep a distance from the flock, and circle it until straight behind it.

    With d the dog, c the centre, r = |d − c|, D the distance to the target and φ the dog's angle
    from its place:  a = gain·[(1/standoff − 1/r)·(c − d) + D/(D + fade)·(1 − cos φ)·(d − c)⊥].
    """

    name = "heuristic"

    class Settings(Section):
        gain: Positive = 2.5
        standoff: Positive = 45.0
        """For 30 sheep. It grows with the flock's radius."""
        fade: Positive = 8.0

    def act(self, observations: Floats32) -> Floats:
        seen, settings = self.batch.observer.read(observations), self.settings
        spokes = seen.dogs - seen.centre
        standoff = settings.standoff * self.length_unit * self.config.relative_radius
        places = directions(seen.centre) * arc(self.config.dogs.count)
        bearings = directions(spokes) / places
        misalignment = 1 - bearings.real
        if self.config.dogs.count > 1:
            # Dogs pull each other past their places, and would each go all the way round again.
            misalignment = np.copysign(misalignment, -bearings.imag)
        distance = np.abs(seen.centre) / self.length_unit
        push = directions(spokes) - spokes / standoff
        turn = distance / (distance + settings.fade) * misalignment * 1j * spokes
        force = settings.gain * self.force_unit * (push + turn / self.length_unit)
        return as_actions(force / self.config.dogs.max_acceleration)


@register_policy
class TunedPushAndTurn(PushAndTurn):
    """Push-and-turn with the settings that `herding tune` finds on `random`."""

    name = "tuned"

    class Settings(PushAndTurn.Settings):
        gain: Positive = 25.7
        standoff: Positive = 62.9
        fade: Positive = 0.367


@register_policy
class CollectAndDrive(Heuristic):
    """The shepherd of Strömbom et al. (2014), with a position controller for a dog that has mass.

    While the flock is together the dog goes behind it, as seen from the target. Otherwise it goes
    behind the farthest sheep, as seen from the centre. It gets there round the flock, not through.
    """

    name = "collect-and-drive"
    readable = ("summary", "full")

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

    def act(self, observations: Floats32) -> Floats:
        seen = self.batch.observer.read(observations)
        return as_actions(self._force(seen) / self.config.dogs.max_acceleration)

    def _way(self, seen: DecodedObservation) -> Complexes:
        return -seen.centre

    def _force(self, seen: DecodedObservation) -> Complexes:
        assert seen.farthest_offset is not None
        settings, way, stray = self.settings, self._way(seen), seen.farthest_offset
        length = self.length_unit
        scale = length * self.config.relative_radius
        retreat = length * settings.retreat * np.exp(-np.abs(way) / (length * settings.fade))
        drive = -directions(way) * (settings.drive_distance * scale + retreat)
        collect = stray + directions(stray) * (length * settings.collect_distance)
        together = np.abs(stray) <= settings.threshold * scale
        places = np.where(together, drive, collect) * arc(self.config.dogs.count)
        spokes = seen.dogs - seen.centre
        angles = np.angle(directions(places) / directions(spokes))
        berth = np.abs(places) * (1 + 0.4 * np.abs(angles) / math.pi)
        radial, round_about = berth - np.abs(spokes), np.abs(spokes) * angles.clip(-0.5, 0.5)
        # A held force moves the dog by about force·period/friction; more than this overshoots.
        dogs, period = self.config.dogs, self.config.engine.control_period
        gain = min(settings.gain * self.force_unit / length, (dogs.friction + 1 / period) / period)
        return np.asarray(gain * directions(spokes) * (radial + 1j * round_about))


@register_policy
class Pathfinder(CollectAndDrive):
    """Collect-and-drive along the route round the terrain, with a dog that skirts walls.

    A dog that is in the pen before the flock leaves by the gate.
    """

    name = "pathfinder"

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        self._exit = PenExit(batch) if self.config.terrain.pen else None

    def start_episodes(self, envs: Integers) -> None:
        if self._exit:
            self._exit.forget(envs)

    def _way(self, seen: DecodedObservation) -> Complexes:
        return seen.route

    def _force(self, seen: DecodedObservation) -> Complexes:
        force = super()._force(seen)
        if seen.dog_walls is None:
            return force
        if self._exit:
            force = self._exit.steer(seen, force)
        # In the wall's axes, x points into it. Near it, the part along x is turned sideways.
        wall = directions(seen.dog_walls)
        local = force / wall
        blocked = local.real.clip(0) * np.abs(seen.dog_walls) ** 8
        return np.asarray(wall * (local + blocked * (np.where(local.imag < 0, -1j, 1j) - 1)))


@register_policy
class Chase(Heuristic):
    """A predator: full force towards the flock's centre."""

    name = "chase"
    is_planar = False

    @classmethod
    def observation_in(cls, config: Config) -> str:
        return "airspace" if config.dimensions == 3 else super().observation_in(config)

    def act(self, observations: Floats32) -> Floats:
        if self.config.dimensions == 3:
            return fly_towards(self.batch.observer.decode(observations)["centre"])
        seen = self.batch.observer.read(observations)
        return as_actions(directions(seen.centre - seen.dogs))


@register_policy
class Constant(Policy):
    """The same action for every dog at every step."""

    name = "constant"

    class Settings(Section):
        x: Real = 0.0
        y: Real = 0.0

    def act(self, observations: Floats32) -> Floats:
        action = [self.settings.x, self.settings.y, 0.0][: self.config.dimensions]
        return np.tile(action, (len(observations), self.config.dogs.count))


@register_policy
class Idle(Policy):
    """Never moves."""

    name = "idle"

    def act(self, observations: Floats32) -> Floats:
        return np.zeros((len(observations), action_size(self.config)))


@register_policy
class Random(Policy):
    """A new uniform action at every step, which its own seed and the episode's decide."""

    name = "random"

    class Settings(Section):
        seed: Whole = 0

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        self._generators: dict[int, np.random.Generator] = {}

    def start_episodes(self, envs: Integers) -> None:
        seeds = self.batch.episode_seeds
        for env in envs.tolist():
            if env < len(seeds) or env not in self._generators:
                # Of a DummyVecEnv only the first env is known.
                key = [seeds[env]] if env < len(seeds) else [seeds[0], env]
                self._generators[env] = np.random.default_rng([self.settings.seed, *key])

    def act(self, observations: Floats32) -> Floats:
        envs, size = np.arange(len(observations)), action_size(self.config)
        self.start_episodes(envs[len(self._generators) :])  # For a caller that never says so.
        return np.array([self._generators[env].uniform(-1, 1, size) for env in envs.tolist()])
