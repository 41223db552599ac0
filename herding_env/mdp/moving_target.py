"""A target that walks from where it starts through `task.waypoints`, and stays at the last."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from herding_env.arrays import Complexes, Floats, as_complex
from herding_env.config import Config
from herding_env.config.schema.fields import Point, Positive
from herding_env.config.schema.reasons import Reason
from herding_env.config.task import EXTENSIONS
from herding_env.kernels.jit import compiled
from herding_env.kernels.vectors import length, unit, vector
from herding_env.mdp.step import Step
from herding_env.mdp.task import Task
from herding_env.scenery import Line, Scenery

MAX_WAYPOINTS = 1000


@compiled
def _places(starts: Floats, travel: Floats, waypoints: Complexes, walked: Floats) -> Floats:
    """Looks a place up by the distance walked, so that more waypoints cost no more."""
    places = starts.copy()
    for env in range(len(starts)):
        start = vector(starts, env)
        beyond = travel[env] - length(waypoints[0] - start)
        if beyond < 0:
            place = start + travel[env] * unit(waypoints[0] - start)
        else:
            leg = np.searchsorted(walked, beyond, "right") - 1
            heading = unit(waypoints[min(leg + 1, len(walked) - 1)] - waypoints[leg])
            place = waypoints[leg] + (beyond - walked[leg]) * heading
        places[env, 0], places[env, 1] = place.real, place.imag
    return places


class MovingTarget(Task):
    """A task whose target can walk through waypoints. Any task that is given some becomes one."""

    waypoints: Annotated[tuple[Point, ...], Field(max_length=MAX_WAYPOINTS)] = ()
    """Points that the target visits in turn. It stays at the last."""
    target_speed: Positive = 0.5
    """The target's speed along the waypoints."""

    def move_target(self, step: Step) -> ArrayLike | None:
        if not self.waypoints:
            return None
        waypoints, walked = step.constant(self._path)
        travel = self.target_speed * (step.state.time + step.config.engine.control_period)
        return _places(step.first_target, travel, waypoints, walked)

    def target_stops(self) -> Sequence[Sequence[float]]:
        return self.waypoints

    def scenery(self, step: Step) -> Iterable[Scenery]:
        if self.waypoints:
            stops = np.tile(self.waypoints, (len(step.actions), 1, 1))
            yield Line(np.hstack([step.first_target[:, None], stops]), "target's route")
        yield from super().scenery(step)

    def check(self, config: Config) -> None:
        super().check(config)
        if self.waypoints and config.dimensions != 2:
            raise ValueError(
                f"task.waypoints lie in a plane, not in {config.dimensions} dimensions"
            )

    def unused_keys(self) -> dict[str, str]:
        why = Reason("{} is empty", "task.waypoints")
        return {} if self.waypoints else {"task.target_speed": why}

    @staticmethod
    def _path(step: Step) -> tuple[Complexes, Floats]:
        """The waypoints, and the distance walked at each."""
        waypoints = as_complex(dict(step.config.task)["waypoints"])
        return waypoints, np.append(0, abs(np.diff(waypoints)).cumsum())


EXTENSIONS[MovingTarget] = {"waypoints", "target_speed"}
