"""A check's result, and the engine that it is measured on. Vectors are complex, x + iy."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.evaluation.metrics import find_metric
from herding_agents.evaluation.rollout import roll_out
from herding_env import Config, load_config
from herding_env.arrays import Complexes, Floats, as_complex, as_pairs
from herding_env.engine import Engine


class Check(NamedTuple):
    """One measured figure, which passes if it is within `tolerance` of the expected one."""

    name: str
    expected: float
    measured: float
    tolerance: float
    is_known_miss: bool = False
    """A published figure that the published equations do not give: no pass, but no fault either."""

    @property
    def error(self) -> float:
        """How far the measured figure is from the expected one."""
        return abs(self.measured - self.expected)

    @property
    def passed(self) -> bool:
        """False for a NaN too."""
        return bool(self.error <= self.tolerance)


def largest(differences: ArrayLike) -> float:
    """The largest absolute value."""
    return float(np.abs(differences).max())


class Flock:
    """One flock in an engine: the sheep, then the dogs."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def positions(self) -> Complexes:
        return as_complex(self._engine.positions[0])

    @property
    def velocities(self) -> Complexes:
        return as_complex(self._engine.velocities[0])

    @property
    def accelerations(self) -> Complexes:
        return as_complex(self._engine.accelerations()[0])

    def place(self, positions: ArrayLike, velocities: ArrayLike = 0) -> None:
        self._engine.place([0], as_pairs(positions), as_pairs(velocities))

    def advance(self, action: ArrayLike, time: float) -> None:
        """Holds `action`, the force on each dog, for `time`."""
        steps = round(time / self._engine.config.engine.timestep)
        self._engine.advance(as_pairs(action).reshape(1, -1, 2), steps)


@dataclasses.dataclass(frozen=True)
class Simulator:
    """One kind of forces, and LAMMPS commands to run after the engine's own."""

    forces: str = "compiled"
    lammps_commands: Sequence[str] = ()
    episodes: int = 20
    """For the checks that are made over random episodes."""

    def config(self, scenario: str, settings: dict[str, Any] | None = None) -> Config:
        """`settings` has dotted keys, such as `flock.size`."""
        return load_config(scenario, {"engine.forces": self.forces, **(settings or {})})

    @contextlib.contextmanager
    def flock(self, scenario: str, settings: dict[str, Any] | None = None) -> Iterator[Flock]:
        """Placed at the scenario's start, if that lists every animal."""
        config = self.config(scenario, settings)
        with contextlib.closing(Engine(config, 1, self.lammps_commands)) as engine:
            flock = Flock(engine)
            if config.start.sheep and config.start.dogs:
                flock.place(as_complex([*config.start.sheep, *config.start.dogs]))
            yield flock

    def scores(self, policy: str, config: Config, episodes: int, *metrics: str) -> list[Floats]:
        """Each of these metrics, for the starts with the seeds 0, 1, …."""
        rollout = roll_out(policy, config, range(episodes), lammps_commands=self.lammps_commands)
        return [np.asarray(find_metric(name, config).score(rollout)) for name in metrics]
